#pragma once

#include "sim/packed/contact.hpp"
#include "sim/packed/shape_assets.hpp"
#include "sim/task/expression.hpp"
#include "sim/task/host_robot.hpp"

namespace kinegraph {

/// Distances in a pose, on the host.
class Clearances {
 public:
  /// The model must outlive it.
  explicit Clearances(const Model& model);

  HostRobot& robot() { return robot_; }
  /// The pose of every body.
  std::vector<Posed> bodiesAt(std::span<const double> qpos);
  double least(const Gap& gap, std::span<const Posed> bodies) const { return nearest(gap, bodies).dist; }
  /// The two nearest points of a gap; none beyond its reach.
  std::optional<std::array<Vec3d, 2>> nearestPoints(const Gap& gap, std::span<const Posed> bodies) const;
  double distanceTo(int geom, const Vec3d& point, std::span<const double> qpos);

 private:
  Shape<double> shapeOf(int geom) const;
  ContactPoint<double> nearest(const Gap& gap, std::span<const Posed> bodies) const;

  HostRobot robot_;
  std::unique_ptr<Device> cpu_;
  DeviceShapeAssets<double> assets_;
  std::vector<double> radii_;
};

}  // namespace kinegraph

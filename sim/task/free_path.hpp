// A way for an arm round what stands between it and a point. An optimiser's window cannot see one, since it
// first leads away from the goal.
#pragma once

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
  /// Over all the gaps.
  double least(const std::vector<Gap>& gaps, std::span<const double> qpos);
  /// The two nearest points of a gap, with the bodies at these poses; none beyond its reach.
  std::optional<std::array<Vec3d, 2>> nearestPoints(const Gap& gap, std::span<const Posed> bodies);
  double distanceTo(int geom, const Vec3d& point, std::span<const double> qpos);

 private:
  Shape<double> shapeOf(int geom) const;

  HostRobot robot_;
  std::unique_ptr<Device> cpu_;
  DeviceShapeAssets<double> assets_;
  std::vector<double> radii_;
};

struct ReachProblem {
  std::vector<int> joints;
  std::vector<double> start;  // qpos
  FrameId frame;
  Vec3d target;
  std::vector<Gap> gaps;
  double clearance;
};

/// Poses from the start to one that reaches the target, between which straight lines keep the clearance. It
/// is empty if the straight way does, or none was found.
std::vector<std::vector<double>> detour(Clearances& clearances, const ReachProblem& problem);

/// From the first pose to each, by the joint that moves most.
std::vector<double> lengthsAlong(const std::vector<std::vector<double>>& path);

}  // namespace kinegraph

#pragma once

#include "sim/task/host_robot.hpp"

namespace kinegraph {

/// An object that is to be moved, in the box around it that lies along its own axes.
struct Load {
  /// Where the robot now has it, with that as its target.
  Load(const HostRobot& robot, int id);

  FrameId body;
  std::vector<int> geoms;
  Posed pose;              // at the start
  Vec3d centre{}, half{};  // of that box, in the body
  int upward;              // the axis that is nearest to vertical
  Vec3d target;
  std::optional<Quatd> turn;

  double halfHeight() const { return half[upward]; }
  /// Of the circle around it on the ground.
  double radius() const { return std::hypot(half[(upward + 1) % 3], half[(upward + 2) % 3]); }
  double tolerance() const { return std::min(0.02, norm(half)); }
  /// Along a unit vector in the world, where the robot now has it.
  Bounds<double> extent(const HostRobot& robot, const Vec3d& direction) const;
};

/// A body on a free joint that is not the robot.
struct LooseBody {
  int qposAddress, dofAddress;
  double radius;  // of the ball round its box

  /// Between its poses in two states, in its radii and in radians.
  double distance(std::span<const double> a, std::span<const double> b) const;
};

/// Those that have geoms.
std::vector<LooseBody> looseBodiesOf(const Model& model);

}  // namespace kinegraph

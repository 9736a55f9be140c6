// Inverse kinematics, for posing a robot by hand and for planning its ways.
#pragma once

#include <functional>
#include <optional>

#include "sim/model/model.hpp"

namespace kinegraph {

using Qpos = std::vector<double>;

/// Where a point of a body is to be, and perhaps how the body is to be turned; in the world.
struct Grip {
  int body = 0;
  Vec3d local{};
  Vec3d point{};
  std::optional<Quatd> orientation;
};

/// Those that move a body, from the root down.
std::vector<int> jointsAbove(const Model& model, int body);

/// Of a hinge or a slide. The joints that equalities couple to it follow.
void setJoint(const Model& model, int joint, double position, Qpos& qpos);

/// With each hinge and slide inside its range.
Qpos clampedToLimits(const Model& model, Qpos qpos);

/// Some joints, and a body that they move.
class Limb {
 public:
  using PoseOf = std::function<Posed(const Qpos&)>;

  /// Misses count in `size`, a length like the robot's. The model must outlive it.
  Limb(const Model& model, std::vector<int> joints, double size, PoseOf poseOf)
      : model_(model), joints_(std::move(joints)), size_(size), poseOf_(std::move(poseOf)) {}

  /// Takes the grip as near as the joints can within their limits, in at most so many steps.
  void move(const Grip& grip, int steps, Qpos& qpos) const;

 private:
  static constexpr int kMissRows = 6;
  using Miss = std::array<double, kMissRows>;  // the position in sizes, then the weighted turn

  Miss missOf(const Grip& grip, const Qpos& qpos) const;
  Qpos stepTowards(const Grip& grip, Qpos qpos) const;

  const Model& model_;
  std::vector<int> joints_;
  double size_;
  PoseOf poseOf_;
};

}  // namespace kinegraph

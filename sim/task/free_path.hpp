// Ways for an arm round what stands before it. An optimiser's window cannot see one, since it first leads
// away from the goal.
#pragma once

#include "sim/task/host_robot.hpp"
#include "sim/task/limb.hpp"

namespace kinegraph {

/// Poses, with straight lines in joint space between them.
using Path = std::vector<Qpos>;
using IsFree = std::function<bool(const Qpos&)>;

/// By the joint that moves most.
double wayBetween(const Qpos& a, const Qpos& b);
/// From the first pose to each.
std::vector<double> lengthsAlong(const Path& path);
/// The pose that is so far along it.
Qpos poseAlong(const Path& path, double length);
/// Its first pose is taken on trust.
bool isFreeAlong(const Path& path, const IsFree& isFree);
/// With an arc in place of each corner, as wide as is free.
Path rounded(const Path& path, const IsFree& isFree);

/// Moves one body by the joints above it. The same questions get the same answers.
class Planner {
 public:
  /// The robot must outlive it, and is left in any pose. A grip counts as reached within `tolerance` metres.
  Planner(HostRobot& robot, int body, const Qpos& start, double tolerance);

  Posed poseAt(const Qpos& qpos) const;
  /// As near as the joints come from there.
  Qpos towards(const Grip& grip, Qpos qpos) const;
  bool reaches(const Grip& grip, const Qpos& qpos) const;
  /// A few free poses that reach the grip, found from ever further away.
  std::vector<Qpos> posesFor(const Grip& grip, const Qpos& from, const IsFree& isFree);
  /// To any of the goals; empty if none was found.
  Path connect(const Qpos& from, const std::vector<Qpos>& goals, const IsFree& isFree);

 private:
  struct Axis {
    int address;
    Bounds<double> range;
  };

  double uniform();
  Qpos sample(Qpos qpos);
  Path shortened(Path path, const IsFree& isFree);

  HostRobot& robot_;
  int body_;
  double tolerance_;
  std::vector<int> joints_;
  std::vector<Axis> axes_;
  double size_;
  std::uint64_t draws_ = 0;
};

}  // namespace kinegraph

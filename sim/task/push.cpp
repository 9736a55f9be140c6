#include "sim/task/push.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

/// From the middle of an object, in half its height: a push that is low does not rock it.
constexpr double kPushHeight = -0.35;
/// Radians by which fingertips lead. Flat against the object, their contacts would come and go by chance.
constexpr double kPushLean = 0.35;
/// Radians: a quarter turn and a lean, since either side of the fingers may lead.
constexpr double kLongestPushTurn = 1.7;
/// In radii of the load: how far back the hand's tip comes down at least and at most, and the gap that is
/// left.
constexpr double kNearest = 1.2, kFurthest = 12, kGap = 0.1;

/// How far the arm gets.
enum class Reach { Nowhere, Pose, Way, Target };

/// Sets the hand back until it clears the load, and notes the way there.
Reach rehearse(Push& push, const Quatd& quat, const Hand& hand, const Load& load, Arm& arm) {
  const Vec3d way{load.target.x - load.pose.pos.x, load.target.y - load.pose.pos.y, 0};
  const Vec3d along = way / std::max(norm(way), 1e-9), centre = load.pose * load.centre;
  const auto at = [&](double back, double up) {
    return Posed{centre - along * back + kUp * up - quat * hand.tip, quat};
  };
  const Qpos start = arm.withFingersAt(push.forked && hand.gripper ? hand.gripper->opening : 0);
  const double gap = kGap * load.radius();
  const auto clears = [&](double up) { return arm.toLoad(start, at(push.behind, up), gap) >= gap; };
  while (push.behind < kFurthest * load.radius() &&
         !(clears(push.low) && clears(0) && clears(load.halfHeight())))
    push.behind += gap;

  const auto [reachable, path, there] =
      arm.approach(start, at(push.behind, push.hover), at(push.behind, push.low), kLongestPushTurn);
  push.approach = path;
  if (!there) return reachable ? Reach::Pose : Reach::Nowhere;
  return arm.straightTo(at(push.behind - norm(way), push.low), *there, {}) ? Reach::Target : Reach::Way;
}

}  // namespace

Push planPush(const Hand& hand, const Load& load, Arm& arm) {
  const double bearing = std::atan2(load.target.y - load.pose.pos.y, load.target.x - load.pose.pos.x);
  const Vec3d across{-std::sin(bearing), std::cos(bearing), 0};
  // Two fingertips side by side push straight, where one lets the object veer.
  const bool forked = hand.gripper && hand.gripper->opening < 2 * load.radius();
  arm.tryHarder();
  Push best{};
  std::optional<Reach> furthest;
  for (const double lean : hand.gripper ? std::vector{kPushLean, 0.0} : std::vector{0.0}) {
    const Vec3d ahead = Quatd::aboutAxis(across, -lean) * -kUp;
    std::vector<Quatd> turns{arm.pointing(ahead)};
    if (forked) turns = {arm.pointing(ahead, across), arm.pointing(ahead, -across)};
    std::ranges::stable_sort(turns, {}, [&](const Quatd& it) { return arm.turnTo(it); });
    for (const Quatd& quat : turns) {
      Push push{ahead, forked, kNearest * load.radius(), 2 * load.halfHeight(),
                kPushHeight * load.halfHeight()};
      const Reach done = rehearse(push, quat, hand, load, arm);
      if (done == Reach::Target) return push;
      if (done <= furthest) continue;
      best = push;
      furthest = done;
    }
  }
  return best;
}

}  // namespace kinegraph

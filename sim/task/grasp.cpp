#include "sim/task/grasp.hpp"

#include <algorithm>

#include "sim/task/anatomy.hpp"

namespace kinegraph {
namespace {

/// Radians from straight down, about the line between the fingers.
constexpr std::array kTilts{0.0, 0.7, -0.7, 1.4, -1.4};
/// Level directions in half a turn, along which the load's width is taken.
constexpr int kBearings = 60;
/// Grasps from which the way on is looked for in vain, before the target counts as out of reach.
constexpr int kMostCrossings = 8;
constexpr double kLongestPull = 1;  // radians

Vec3d levelAt(double bearing) { return {std::cos(bearing), std::sin(bearing), 0}; }

class PickPlanner {
 public:
  PickPlanner(const Task& task, const Hand& hand, const Gripper& gripper, const Load& load, Arm& arm)
      : hand_(hand),
        gripper_(gripper),
        load_(load),
        arm_(arm),
        robot_(*task.model),
        rises_(isLoose(*task.model, load.body.id)) {
    robot_.place(task.start.qpos);
  }

  std::optional<Pick> plan() {
    std::optional<Pick> best;
    int furthest = -1;
    const std::vector<Grasp> grasps = candidates();
    for (const bool harder : {false, true}) {
      if (harder) arm_.tryHarder();
      int crossings = 0;
      for (Grasp grasp : grasps) {
        if (!fit(grasp)) continue;
        Pick pick{grasp};
        const int done = rehearse(pick);
        if (done == kAll) return pick;
        if (done > furthest) best = pick;
        furthest = std::max(furthest, done);
        if (done == kApproached && ++crossings == kMostCrossings) break;
      }
    }
    // The straight way to the top of something leads into its side, so the load first rises above that.
    if (best && rises_)
      best->lift =
          load_.halfHeight() + (arm_.setsDown() ? std::max(load_.target.z - load_.pose.pos.z, 0.0) : 0);
    return best;
  }

 private:
  enum { kNothing, kReached, kApproached, kAll };

  double widthAt(double bearing) const {
    const auto [low, high] = load_.extent(robot_, levelAt(bearing));
    return high - low;
  }

  /// Squeezed anywhere else, the load would turn until its width is least.
  std::vector<double> narrowestBearings(const std::vector<double>& widths) const {
    constexpr double kStep = kPi<double> / kBearings;
    std::vector<double> bearings;
    for (int i = 0; i < kBearings; ++i) {
      if (widths[i] >= widths[(i + 1) % kBearings] || widths[i] > widths[(i + kBearings - 1) % kBearings])
        continue;
      double low = (i - 1) * kStep, high = (i + 1) * kStep;
      while (high - low > 1e-6) {
        const double third = (high - low) / 3;
        if (widthAt(low + third) < widthAt(high - third))
          high -= third;
        else
          low += third;
      }
      bearings.push_back(low);
    }
    return bearings;
  }

  /// From above first, and then by how little the hand has to turn.
  std::vector<Grasp> candidates() {
    std::vector<double> widths(kBearings);
    for (int i = 0; i < kBearings; ++i) widths[i] = widthAt(i * kPi<double> / kBearings);
    const bool round = std::ranges::max(widths) < 1.03 * std::ranges::min(widths);
    const Vec3d now = robot_.pose(hand_.frame).quat * gripper_.across;
    std::vector<double> bearings = round ? std::vector<double>{} : narrowestBearings(widths);
    for (int i = 0; round && i < 6; ++i) bearings.push_back(std::atan2(now.y, now.x) + i * kPi<double> / 6);
    std::erase_if(bearings, [&](double bearing) { return widthAt(bearing) > 0.9 * gripper_.opening; });

    std::vector<Grasp> grasps;
    for (const double tilt : kTilts) {
      const auto first = std::ssize(grasps);
      for (const double bearing : bearings) {
        const Vec3d across = levelAt(bearing), ahead = Quatd::aboutAxis(across, tilt) * -kUp;
        // Held beside its centre of mass, a load would swing.
        Vec3d centre = robot_.centreOfMass(load_.body);
        for (const Vec3d& along : {across, kUp}) {
          const auto [low, high] = load_.extent(robot_, along);
          centre += along * ((low + high) / 2 - dot(centre, along));
        }
        for (const double side : {1, -1})
          grasps.push_back({centre, across * side, ahead, round, widthAt(bearing)});
      }
      std::ranges::stable_sort(grasps.begin() + first, grasps.end(), {}, [&](const Grasp& it) {
        return arm_.turnTo(arm_.pointing(it.ahead, it.across));
      });
    }
    return grasps;
  }

  /// A little past the centre, or as deep as the palm and the scene allow; false if that is hardly at all.
  bool fit(Grasp& grasp) {
    const double top = dot(grasp.centre, grasp.ahead) - load_.extent(robot_, grasp.ahead).low;
    const double gap =
        std::min({0.35 * (gripper_.opening - grasp.width), 0.3 * top, 0.06 * gripper_.opening});
    const Qpos open = arm_.withFingersAt(gripper_.opening), closed = arm_.withFingersAt(grasp.width);
    const Quatd quat = arm_.pointing(grasp.ahead, grasp.across);
    const double deepest = std::min({0.65 * top, 0.3 * gripper_.length, gripper_.length - top}),
                 shallowest = std::min(0.5 * top, 0.25 * gripper_.length) - top;
    for (int step = 0; step <= 20; ++step) {
      grasp.depth = std::lerp(deepest, shallowest, step / 20.0);
      grasp.hover = top + grasp.depth + 0.6 * gripper_.opening;
      grasp.hand = {grasp.centre + grasp.ahead * grasp.depth - quat * hand_.tip, quat};
      if (arm_.toLoad(open, grasp.hand, gap) >= gap && arm_.toScene(open, grasp.hand, gap) >= gap &&
          arm_.toScene(closed, grasp.hand, gap) >= gap)
        return true;
    }
    return false;
  }

  /// Goes through the motion's poses, notes the ways that it takes, and says how far it came.
  int rehearse(Pick& pick) {
    const Grasp& grasp = pick.grasp;
    const Posed waiting{grasp.hand.pos - grasp.ahead * grasp.hover, grasp.hand.quat};
    const auto [reachable, way, there] =
        arm_.approach(arm_.withFingersAt(gripper_.opening), waiting, grasp.hand, kLongestPull);
    pick.approach = way;
    if (!there) return reachable ? kReached : kNothing;
    return !rises_ || cross(pick, *there) ? kAll : kApproached;
  }

  bool cross(Pick& pick, Qpos qpos) {
    const Grasp& grasp = pick.grasp;
    const Qpos closed = arm_.withFingersAt(grasp.width);
    for (const int address : gripper_.positions) qpos[address] = closed[address];
    const Posed held = grasp.hand.inverse() * load_.pose;
    // The way ends a little high, since a target may be typed a little into what the load is to stand on.
    const Vec3d end = load_.target + kUp * (load_.tolerance() / 2);
    const auto placing = [&](const Quatd& turn) { return Posed{end, turn} * held.inverse(); };
    pick.lift = load_.halfHeight();
    const Posed place = placing(load_.turn.value_or(load_.pose.quat));
    const Room room = arm_.roomFor(qpos, place, held);
    const std::optional<Qpos> lifted =
        arm_.straightTo({grasp.hand.pos + kUp * pick.lift, grasp.hand.quat}, qpos, room);
    if (lifted && arm_.straightTo(place, *lifted, room)) return true;
    if (!lifted) pick.lift = 0;
    const Qpos from = lifted.value_or(qpos);
    // With no turn asked for, the load may face whichever way lets the hand in.
    for (const double yaw : {0.0, 0.5, -0.5, 1.0}) {
      const Posed turned =
          load_.turn ? place : placing(Quatd::aboutAxis(kUp, yaw * kPi<double>) * load_.pose.quat);
      const Room own = arm_.roomFor(qpos, turned, held);
      Path path = arm_.wayTo(arm_.posesFor(turned, from, own), from, grasp.ahead, own);
      if (!path.empty() &&
          (pick.crossing.empty() || lengthsAlong(path).back() < lengthsAlong(pick.crossing).back()))
        pick.crossing = std::move(path);
      if (load_.turn) break;
    }
    return !pick.crossing.empty();
  }

  const Hand& hand_;
  const Gripper& gripper_;
  const Load& load_;
  Arm& arm_;
  HostRobot robot_;  // at the start
  bool rises_;       // a load on joints of another kind goes where those lead it
};

}  // namespace

std::optional<Pick> planPick(const Task& task, const Hand& hand, const Load& load, Arm& arm) {
  return hand.gripper ? PickPlanner(task, hand, *hand.gripper, load, arm).plan() : std::nullopt;
}

}  // namespace kinegraph

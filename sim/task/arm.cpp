#include "sim/task/arm.hpp"

#include <algorithm>

#include "sim/task/geom_sets.hpp"

namespace kinegraph {
namespace {

/// Of the way from the arm's root to the load.
constexpr double kMargin = 0.025;
/// In margins: how deep what may touch may seem to be, the steps by which a way over things rises, and how
/// far a hand may fall behind on a line.
constexpr double kOverlap = 0.2, kRise = 2, kMostLag = 4;
constexpr int kMostRises = 14, kMostSearches = 3;
/// Radians by which a hand turns between two poses of a straight line.
constexpr double kTurnStep = 0.1;

/// The least turn that takes one unit vector to another.
Quatd turnBetween(const Vec3d& from, const Vec3d& to, const Vec3d& axisIfOpposite) {
  const Quatd turn{1 + dot(from, to), cross(from, to)};
  return turn.w < 1e-9 ? Quatd{0, axisIfOpposite} : normalized(turn);
}

double marginFor(HostRobot& placed, const std::vector<int>& robot, const Load& load, const Qpos& start) {
  placed.place(start);
  double furthest = 4 * norm(load.half);
  for (const int geom : robot)
    furthest = std::max(furthest, norm(placed.pose({FrameKind::Geom, geom}).pos - load.pose.pos));
  return kMargin * furthest;
}

}  // namespace

Arm::Arm(const Task& task, const Hand& hand, const Load& load, const std::vector<int>& robot,
         std::vector<int> scene)
    : model_(*task.model),
      hand_(hand),
      load_(load),
      start_(task.start.qpos),
      gauge_(model_),
      margin_(marginFor(gauge_.robot(), robot, load, start_)),
      planner_(gauge_.robot(), hand.link, task.start.qpos, 0.1 * margin_),
      bodiesAtStart_(gauge_.bodiesAt(task.start.qpos)) {
  handInLink_ = bodiesAtStart_[hand.link].inverse() * gauge_.robot().pose(hand.frame);
  firstTurn_ = gauge_.robot().pose(hand.frame).quat;
  std::erase_if(scene, [&](int geom) { return std::ranges::count(load.geoms, geom) > 0; });
  std::vector<int> arm = robot;
  std::erase_if(arm, [&](int geom) { return std::ranges::count(hand.geoms, geom) > 0; });
  const GeomPairs pairs(model_);
  handToLoad_ = pairs.between(hand.geoms, load.geoms);
  armToLoad_ = pairs.between(arm, load.geoms);
  handToScene_ = pairs.between(hand.geoms, scene);
  loadToScene_ = pairs.between(load.geoms, scene);
  others_ = pairs.between(arm, arm);
  std::erase_if(others_, [](const auto& pair) { return pair[0] > pair[1]; });
  for (const std::vector<int>& against : {hand.geoms, scene})
    std::ranges::copy(pairs.between(arm, against), std::back_inserter(others_));
}

void Arm::tryHarder() {
  kept_ = margin_ / 3;
  searches_ = kMostSearches;
}

Quatd Arm::pointing(const Vec3d& ahead, const std::optional<Vec3d>& across) const {
  // A hand with no fingers is held as it starts, so it never has to turn right round.
  const Vec3d fingers = hand_.gripper ? hand_.gripper->across : Vec3d{};
  const Quatd point = turnBetween(firstTurn_ * hand_.ahead, ahead, firstTurn_ * fingers) * firstTurn_;
  return across ? turnBetween(point * fingers, *across, ahead) * point : point;
}

double Arm::turnTo(const Quatd& orientation) const {
  return norm(rotationVector(orientation * firstTurn_.inverse()));
}

Qpos Arm::withFingersAt(double width) const {
  Qpos qpos = start_;
  if (const auto& gripper = hand_.gripper) {
    for (const int address : gripper->positions)
      qpos[address] =
          std::lerp(gripper->closedPose[address], gripper->openPose[address], width / gripper->opening);
  }
  return qpos;
}

Posed Arm::handAt(const Qpos& qpos) { return planner_.poseAt(qpos) * handInLink_; }

Grip Arm::gripFor(const Posed& hand) const {
  return {hand_.link, handInLink_ * hand_.tip, hand * hand_.tip, hand.quat * handInLink_.quat.inverse()};
}

std::vector<Posed> Arm::bodiesAt(const Qpos& qpos, const Posed& hand, const std::optional<Posed>& held) {
  std::vector<Posed> bodies = gauge_.bodiesAt(qpos);
  const auto put = [&](int top, const Posed& pose) {
    const Posed shift = pose * bodies[top].inverse();
    for (int body = top; body < std::ssize(bodies) && isBelow(model_, body, top); ++body)
      bodies[body] = shift * bodies[body];
  };
  put(hand_.link, hand * handInLink_.inverse());
  if (held) put(load_.body.id, hand * *held);
  return bodies;
}

double Arm::toLoad(const Qpos& qpos, const Posed& hand, double reach) {
  return gauge_.least({handToLoad_, reach}, bodiesAt(qpos, hand, {}));
}

double Arm::toScene(const Qpos& qpos, const Posed& hand, double reach) {
  return gauge_.least({handToScene_, reach}, bodiesAt(qpos, hand, {}));
}

bool Arm::setsDown() {
  const Posed held = handAt(start_).inverse() * Posed{load_.target, load_.turn.value_or(load_.pose.quat)};
  const double near = load_.tolerance();
  return gauge_.least({loadToScene_, near}, bodiesAt(start_, handAt(start_), held)) < near;
}

Room Arm::roomFor(const Qpos& from, const Posed& hand, const std::optional<Posed>& held) {
  Room room{.wide = {.reach = kept_}, .tight = {.reach = -kOverlap * margin_}, .held = held};
  const std::vector<Posed> first = bodiesAt(from, handAt(from), held), last = bodiesAt(from, hand, held);
  const auto sort = [&](const Pairs& pairs, bool placed) {
    for (const auto& pair : pairs) {
      const Gap gap{{pair}, kept_};
      // What overlaps from the start, as a base does its floor, is meant to.
      if (gauge_.least(gap, bodiesAtStart_) < room.tight.reach) continue;
      const bool near = gauge_.least(gap, first) < kept_ || (placed && gauge_.least(gap, last) < kept_);
      (near ? room.tight : room.wide).pairs.push_back(pair);
    }
  };
  sort(held ? loadToScene_ : handToLoad_, true);
  sort(handToScene_, true);
  sort(others_, false);
  // A short hand brings its wrist near.
  std::ranges::copy(armToLoad_, std::back_inserter(room.tight.pairs));
  return room;
}

IsFree Arm::isFreeIn(const Room& room) {
  return [this, &room](const Qpos& qpos) {
    const std::vector<Posed> bodies = bodiesAt(qpos, handAt(qpos), room.held);
    return gauge_.least(room.wide, bodies) >= room.wide.reach &&
           gauge_.least(room.tight, bodies) >= room.tight.reach;
  };
}

std::optional<Qpos> Arm::straightTo(const Posed& hand, Qpos qpos, const Room& room) {
  const Grip first = gripFor(handAt(qpos)), last = gripFor(hand);
  const Vec3d way = last.point - first.point,
              turn = rotationVector(*last.orientation * first.orientation->inverse());
  const double count = 1 + std::floor(std::max(norm(way) / margin_, norm(turn) / kTurnStep));
  const IsFree isFree = isFreeIn(room);
  Grip grip = first;
  for (int i = 1; i <= count; ++i) {
    const double share = i / count;
    grip.point = first.point + way * share;
    grip.orientation = quatFromRotationVector(turn * share) * *first.orientation;
    qpos = planner_.towards(grip, std::move(qpos));
    if (norm(gripFor(handAt(qpos)).point - grip.point) > kMostLag * margin_ || !isFree(qpos))
      return std::nullopt;
  }
  return planner_.reaches(last, qpos) ? std::optional(qpos) : std::nullopt;
}

std::vector<Qpos> Arm::posesFor(const Posed& hand, const Qpos& from, const Room& room) {
  std::vector<Qpos> poses = planner_.posesFor(gripFor(hand), from, isFreeIn(room));
  std::ranges::stable_sort(poses, {}, [&](const Qpos& it) { return wayBetween(from, it); });
  return poses;
}

Path Arm::wayOver(const Qpos& from, const Qpos& to, const Vec3d& outward, const IsFree& isFree) {
  std::array grips{gripFor(handAt(from)), gripFor(handAt(to))};
  Path path{from, from, to, to};
  // Both ends go out to one level.
  const double level = std::max(dot(grips[0].point, outward), dot(grips[1].point, outward));
  for (int rise = 1; rise <= kMostRises; ++rise) {
    for (int end = 0; end < 2; ++end) {
      grips[end].point += outward * (level + rise * kRise * margin_ - dot(grips[end].point, outward));
      path[1 + end] = planner_.towards(grips[end], path[1 + end]);
    }
    if (isFreeAlong(path, isFree)) return path;
  }
  return {};
}

Path Arm::wayTo(const std::vector<Qpos>& goals, const Qpos& from, const Vec3d& ahead, const Room& room) {
  const IsFree isFree = isFreeIn(room);
  for (const Qpos& goal : goals) {
    if (isFreeAlong({from, goal}, isFree)) return {from, goal};
    Path path = wayOver(from, goal, kUp, isFree);
    if (path.empty() && ahead.z > -0.99) path = wayOver(from, goal, -ahead, isFree);
    if (!path.empty()) return rounded(path, isFree);
  }
  return !goals.empty() && searches_-- > 0 ? rounded(planner_.connect(from, goals, isFree), isFree) : Path{};
}

Approach Arm::approach(const Qpos& from, const Posed& waiting, const Posed& hand, double longestPull) {
  const Room outside = roomFor(from, waiting, {}), inside = roomFor(from, hand, {});
  std::optional<Qpos> there;
  if (turnTo(waiting.quat) < longestPull) there = straightTo(waiting, from, outside);
  if (there) there = straightTo(hand, *there, inside);
  if (there) return {true, {}, there};
  std::vector<Qpos> goals = posesFor(waiting, from, outside);
  std::erase_if(goals, [&](const Qpos& it) { return !straightTo(hand, it, inside); });
  const Path way = wayTo(goals, from, hand.quat * hand_.ahead, outside);
  return {!goals.empty(), way, way.empty() ? std::nullopt : straightTo(hand, way.back(), inside)};
}

}  // namespace kinegraph

// RRT-Connect (Kuffner and LaValle, 2000) towards several poses that reach the target, then short cuts.
#include "sim/task/free_path.hpp"

#include <algorithm>

#include "sim/math/random.hpp"

namespace kinegraph {
namespace {

/// Radians or metres: between the poses that are checked along a line, and the longest branch of a tree.
constexpr double kResolution = 0.03, kBranch = 0.4;
/// Radians, within which an orientation counts as reached.
constexpr double kAimTolerance = 0.06;
constexpr int kLimbSteps = 100, kGoalTries = 60, kMostGoals = 6, kMostSamples = 2000, kShortCuts = 150;

Qpos between(Qpos a, const Qpos& b, double share) {
  for (size_t i = 0; i < a.size(); ++i) a[i] = std::lerp(a[i], b[i], share);
  return a;
}

struct SearchTree {
  Path poses;
  std::vector<int> parents;

  bool extend(const Qpos& towards, const IsFree& isFree) {
    const auto nearest =
        std::ranges::min_element(poses, {}, [&](const Qpos& it) { return wayBetween(it, towards); });
    const Qpos next = between(*nearest, towards, std::min(1.0, kBranch / wayBetween(*nearest, towards)));
    if (!isFreeAlong({*nearest, next}, isFree)) return false;
    parents.push_back(static_cast<int>(nearest - poses.begin()));
    poses.push_back(next);
    return true;
  }

  Path fromRootToLast() const {
    Path path;
    for (int i = static_cast<int>(poses.size()) - 1; i != kNone; i = parents[i])
      path.insert(path.begin(), poses[i]);
    return path;
  }
};

}  // namespace

double wayBetween(const Qpos& a, const Qpos& b) {
  double longest = 0;
  for (size_t i = 0; i < a.size(); ++i) longest = std::max(longest, std::abs(a[i] - b[i]));
  return longest;
}

std::vector<double> lengthsAlong(const Path& path) {
  std::vector<double> lengths{0};
  for (size_t i = 1; i < path.size(); ++i)
    lengths.push_back(lengths.back() + wayBetween(path[i - 1], path[i]) + 1e-6);
  return lengths;
}

Qpos poseAlong(const Path& path, double length) {
  const std::vector<double> lengths = lengthsAlong(path);
  const auto end = std::lower_bound(lengths.begin() + 1, lengths.end() - 1, length) - lengths.begin();
  return between(path[end - 1], path[end], (length - lengths[end - 1]) / (lengths[end] - lengths[end - 1]));
}

bool isFreeAlong(const Path& path, const IsFree& isFree) {
  for (size_t leg = 1; leg < path.size(); ++leg) {
    const int count = static_cast<int>(wayBetween(path[leg - 1], path[leg]) / kResolution) + 1;
    for (int i = count; i > 0; --i) {
      if (!isFree(between(path[leg - 1], path[leg], static_cast<double>(i) / count))) return false;
    }
  }
  return true;
}

Path rounded(const Path& path, const IsFree& isFree) {
  if (path.size() < 3) return path;
  Path smooth{path.front()};
  for (size_t i = 1; i + 1 < path.size(); ++i) {
    const Qpos &before = path[i - 1], &corner = path[i], &after = path[i + 1];
    Path arc{corner};
    for (const double cut : {0.45, 0.3, 0.15}) {
      // A quadratic Bezier curve.
      const Qpos first = between(corner, before, cut), last = between(corner, after, cut);
      Path curve;
      for (const double t : {0.0, 1 / 3.0, 2 / 3.0, 1.0})
        curve.push_back(between(between(first, corner, t), between(corner, last, t), t));
      if (!isFreeAlong(curve, isFree)) continue;
      arc = std::move(curve);
      break;
    }
    std::ranges::copy(arc, std::back_inserter(smooth));
  }
  smooth.push_back(path.back());
  return smooth;
}

Planner::Planner(HostRobot& robot, int body, const Qpos& start, double tolerance)
    : robot_(robot), body_(body), tolerance_(tolerance), joints_(jointsAbove(robot.model(), body)) {
  const Vec3d end = poseAt(start).pos;
  size_ = 100 * tolerance;
  for (const int index : joints_) {
    const Joint& joint = robot.model().joints[index];
    size_ = std::max(size_, norm(robot.pose({FrameKind::Body, joint.body}).pos - end));
    if (dofCount(joint.type) > 1) continue;
    const double at = start[joint.qposAddress], half = joint.type == JointType::Hinge ? kPi<double> : 1;
    const Range& range = joint.range;
    axes_.push_back({joint.qposAddress,
                     {range.limited ? std::max(range.low, at - 2 * half) : at - half,
                      range.limited ? std::min(range.high, at + 2 * half) : at + half}});
  }
}

Posed Planner::poseAt(const Qpos& qpos) const {
  robot_.place(qpos);
  return robot_.pose({FrameKind::Body, body_});
}

Qpos Planner::towards(const Grip& grip, Qpos qpos) const {
  const Limb limb(robot_.model(), joints_, size_, [this](const Qpos& it) { return poseAt(it); });
  limb.move(grip, kLimbSteps, qpos);
  return qpos;
}

bool Planner::reaches(const Grip& grip, const Qpos& qpos) const {
  const Posed pose = poseAt(qpos);
  return norm(pose * grip.local - grip.point) < tolerance_ &&
         norm(rotationVector(grip.orientation.value_or(pose.quat) * pose.quat.inverse())) < kAimTolerance;
}

std::vector<Qpos> Planner::posesFor(const Grip& grip, const Qpos& from, const IsFree& isFree) {
  std::vector<Qpos> found;
  for (int attempt = 0; attempt < kGoalTries && std::ssize(found) < kMostGoals; ++attempt) {
    const Qpos qpos = towards(grip, between(from, sample(from), 0.6 * attempt / kGoalTries));
    if (reaches(grip, qpos) && isFree(qpos)) found.push_back(qpos);
  }
  return found;
}

Path Planner::connect(const Qpos& from, const std::vector<Qpos>& goals, const IsFree& isFree) {
  if (goals.empty()) return {};
  std::array trees{SearchTree{{from}, {kNone}}, SearchTree{goals, std::vector<int>(goals.size(), kNone)}};
  for (int round = 0; round < kMostSamples; ++round) {
    SearchTree &growing = trees[round % 2], &other = trees[1 - round % 2];
    if (round > 0 && !growing.extend(sample(from), isFree)) continue;
    while (other.extend(growing.poses.back(), isFree)) {
      if (wayBetween(other.poses.back(), growing.poses.back()) > 1e-9) continue;
      Path path = trees[0].fromRootToLast();
      const Path rest = trees[1].fromRootToLast();
      path.insert(path.end(), rest.rbegin() + 1, rest.rend());
      return shortened(path, isFree);
    }
  }
  return {};
}

double Planner::uniform() { return RandomKey{}[draws_++].uniform(); }

Qpos Planner::sample(Qpos qpos) {
  for (const auto& [address, range] : axes_) qpos[address] = std::lerp(range.low, range.high, uniform());
  return qpos;
}

Path Planner::shortened(Path path, const IsFree& isFree) {
  for (int attempt = 0; attempt < kShortCuts && path.size() > 2; ++attempt) {
    const double last = static_cast<double>(path.size()) - 1;
    const auto [from, to] = std::minmax({uniform() * last, uniform() * last});
    const int i = static_cast<int>(from), j = static_cast<int>(to);
    const Qpos a = between(path[i], path[i + 1], from - i), b = between(path[j], path[j + 1], to - j);
    if (i == j || !isFreeAlong({a, b}, isFree)) continue;
    path.erase(path.begin() + i + 1, path.begin() + j + 1);
    path.insert(path.begin() + i + 1, {a, b});
  }
  for (size_t i = 1; i + 1 < path.size();) {
    if (isFreeAlong({path[i - 1], path[i + 1]}, isFree))
      path.erase(path.begin() + static_cast<std::ptrdiff_t>(i));
    else
      ++i;
  }
  return path;
}

}  // namespace kinegraph

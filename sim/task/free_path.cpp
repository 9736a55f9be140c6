// RRT-Connect (Kuffner and LaValle, 2000) towards several poses that reach the target, then short cuts.
#include "sim/task/free_path.hpp"

#include <algorithm>

#include "sim/collide/nearest_points.hpp"
#include "sim/math/random.hpp"
#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

using Qpos = std::vector<double>;
using Path = std::vector<Qpos>;

/// Radians or metres: between the poses that are checked along a line, and the longest branch of a tree.
constexpr double kResolution = 0.03, kBranch = 0.4;
constexpr int kGoalTries = 60, kMostGoals = 6, kMostSamples = 2000, kShortCuts = 150;

double span(const Qpos& a, const Qpos& b) {
  double longest = 0;
  for (size_t i = 0; i < a.size(); ++i) longest = std::max(longest, std::abs(a[i] - b[i]));
  return longest;
}

Qpos between(Qpos a, const Qpos& b, double share) {
  for (size_t i = 0; i < a.size(); ++i) a[i] = std::lerp(a[i], b[i], share);
  return a;
}

struct Tree {
  Path poses;
  std::vector<int> parents;

  Path fromRootToLast() const {
    Path path;
    for (int i = static_cast<int>(poses.size()) - 1; i != kNone; i = parents[i])
      path.insert(path.begin(), poses[i]);
    return path;
  }
};

class Planner {
 public:
  Planner(Clearances& clearances, const ReachProblem& problem) : clearances_(clearances), problem_(problem) {
    for (const int index : problem.joints) {
      const Joint& joint = clearances.robot().model().joints[index];
      if (dofCount(joint.type) > 1) continue;
      const double at = problem.start[joint.qposAddress],
                   half = joint.type == JointType::Hinge ? kPi<double> : 1;
      const Range& range = joint.range;
      axes_.push_back({joint.qposAddress,
                       {range.limited ? std::max(range.low, at - 2 * half) : at - half,
                        range.limited ? std::min(range.high, at + 2 * half) : at + half}});
    }
  }

  Path find() {
    Path goals;
    for (int attempt = 0; attempt < kGoalTries && std::ssize(goals) < kMostGoals; ++attempt) {
      const std::optional<Qpos> goal =
          reaching(between(problem_.start, sample(), 0.6 * attempt / kGoalTries));
      if (!goal || !isFree(*goal)) continue;
      if (attempt == 0 && isFree(problem_.start, *goal)) return {};
      goals.push_back(*goal);
    }
    if (goals.empty()) return {};
    std::array trees{Tree{{problem_.start}, {kNone}}, Tree{goals, std::vector<int>(goals.size(), kNone)}};
    for (int round = 0; round < kMostSamples; ++round) {
      Tree &growing = trees[round % 2], &other = trees[1 - round % 2];
      if (round > 0 && !extend(growing, sample())) continue;
      while (extend(other, growing.poses.back())) {
        if (span(other.poses.back(), growing.poses.back()) > 1e-9) continue;
        Path path = trees[0].fromRootToLast();
        const Path rest = trees[1].fromRootToLast();
        path.insert(path.end(), rest.rbegin() + 1, rest.rend());
        return shortened(path);
      }
    }
    return {};
  }

 private:
  double uniform() { return RandomKey{}[draws_++].uniform(); }

  Qpos sample() {
    Qpos qpos = problem_.start;
    for (const auto& [address, range] : axes_) qpos[address] = std::lerp(range.low, range.high, uniform());
    return qpos;
  }

  Vec3d miss(const Qpos& qpos) {
    clearances_.robot().place(qpos);
    return problem_.target - clearances_.robot().pose(problem_.frame).pos;
  }

  /// By damped least squares, with the 3 by 3 system solved by Cramer's rule.
  std::optional<Qpos> reaching(Qpos qpos) {
    constexpr double kNudge = 1e-6;
    for (int step = 0; step < 100; ++step) {
      const Vec3d error = miss(qpos);
      if (norm(error) < 0.05 * problem_.clearance) return qpos;
      std::vector<Vec3d> columns;
      const double damping = 0.3 * dot(error, error) + 1e-9;
      Mat3d normal{Vec3d::unit(0) * damping, Vec3d::unit(1) * damping, Vec3d::unit(2) * damping};
      for (const Axis& axis : axes_) {
        Qpos nudged = qpos;
        nudged[axis.address] += kNudge;
        const Vec3d c = columns.emplace_back((error - miss(nudged)) / kNudge);
        normal = {normal.x + c * c.x, normal.y + c * c.y, normal.z + c * c.z};
      }
      const Mat3d adjugate{cross(normal.y, normal.z), cross(normal.z, normal.x), cross(normal.x, normal.y)};
      const Vec3d pull = adjugate * error / dot(normal.x, adjugate.x);
      for (size_t i = 0; i < axes_.size(); ++i)
        qpos[axes_[i].address] = axes_[i].range.clamp(qpos[axes_[i].address] + dot(columns[i], pull));
    }
    return std::nullopt;
  }

  bool isFree(const Qpos& qpos) { return clearances_.least(problem_.gaps, qpos) >= problem_.clearance; }

  bool isFree(const Qpos& from, const Qpos& to) {
    const int count = static_cast<int>(span(from, to) / kResolution) + 1;
    for (int i = count; i > 0; --i) {
      if (!isFree(between(from, to, static_cast<double>(i) / count))) return false;
    }
    return true;
  }

  bool extend(Tree& tree, const Qpos& towards) {
    const auto nearest =
        std::ranges::min_element(tree.poses, {}, [&](const Qpos& it) { return span(it, towards); });
    const Qpos next = between(*nearest, towards, std::min(1.0, kBranch / span(*nearest, towards)));
    if (!isFree(*nearest, next)) return false;
    tree.parents.push_back(static_cast<int>(nearest - tree.poses.begin()));
    tree.poses.push_back(next);
    return true;
  }

  Path shortened(Path path) {
    for (int attempt = 0; attempt < kShortCuts && path.size() > 2; ++attempt) {
      const double last = static_cast<double>(path.size()) - 1;
      const auto [from, to] = std::minmax({uniform() * last, uniform() * last});
      const int i = static_cast<int>(from), j = static_cast<int>(to);
      const Qpos a = between(path[i], path[i + 1], from - i), b = between(path[j], path[j + 1], to - j);
      if (i == j || !isFree(a, b)) continue;
      path.erase(path.begin() + i + 1, path.begin() + j + 1);
      path.insert(path.begin() + i + 1, {a, b});
    }
    for (size_t i = 1; i + 1 < path.size();) {
      if (isFree(path[i - 1], path[i + 1]))
        path.erase(path.begin() + static_cast<std::ptrdiff_t>(i));
      else
        ++i;
    }
    return path;
  }

  struct Axis {
    int address;
    Bounds<double> range;
  };

  Clearances& clearances_;
  const ReachProblem& problem_;
  std::vector<Axis> axes_;
  std::uint64_t draws_ = 0;
};

}  // namespace

Clearances::Clearances(const Model& model) : robot_(model), cpu_(openDevice(kCpu, 1)), assets_(*cpu_, model) {
  for (const Geom& geom : model.geoms)
    radii_.push_back(geom.type == GeomType::Plane ? kInfinity<double> : boundingRadius(model, geom));
}

Shape<double> Clearances::shapeOf(int geom) const {
  const Geom& own = robot_.model().geoms[geom];
  return {own.type, own.asset, own.size};
}

double Clearances::least(const std::vector<Gap>& gaps, std::span<const double> qpos) {
  robot_.place(qpos);
  ContactPoint<double> nearest{.dist = kInfinity<double>};
  for (const Gap& gap : gaps) {
    nearest.dist = std::min(nearest.dist, gap.reach);
    for (const auto& [a, b] : gap.pairs) {
      const Posed first = robot_.pose({FrameKind::Geom, a}), second = robot_.pose({FrameKind::Geom, b});
      if (norm(first.pos - second.pos) - radii_[a] - radii_[b] < nearest.dist)
        keepNearer(assets_.view(), shapeOf(a), first, shapeOf(b), second, std::max(nearest.dist, 0.0),
                   nearest);
    }
  }
  return nearest.dist;
}

std::optional<std::array<Vec3d, 2>> Clearances::nearestPoints(const Gap& gap, std::span<const Posed> bodies) {
  const std::vector<Geom>& geoms = robot_.model().geoms;
  ContactPoint<double> nearest{.dist = gap.reach};
  for (const auto& [a, b] : gap.pairs) {
    const Posed first = bodies[geoms[a].body] * geoms[a].pose, second = bodies[geoms[b].body] * geoms[b].pose;
    if (norm(first.pos - second.pos) - radii_[a] - radii_[b] < nearest.dist)
      keepNearer(assets_.view(), shapeOf(a), first, shapeOf(b), second, std::max(nearest.dist, 0.0), nearest);
  }
  if (nearest.dist >= gap.reach) return std::nullopt;
  const Vec3d half = nearest.normal * (nearest.dist / 2);
  return std::array{nearest.pos - half, nearest.pos + half};
}

double Clearances::distanceTo(int geom, const Vec3d& point, std::span<const double> qpos) {
  robot_.place(qpos);
  ContactPoint<double> nearest{.dist = 1};
  keepNearer(assets_.view(), shapeOf(geom), robot_.pose({FrameKind::Geom, geom}),
             {GeomType::Sphere, kNone, {1e-6, 0, 0}}, Posed{point, Quatd::identity()}, nearest.dist, nearest);
  return nearest.dist;
}

std::vector<std::vector<double>> detour(Clearances& clearances, const ReachProblem& problem) {
  return Planner(clearances, problem).find();
}

std::vector<double> lengthsAlong(const std::vector<std::vector<double>>& path) {
  std::vector<double> lengths{0};
  for (size_t i = 1; i < path.size(); ++i)
    lengths.push_back(lengths.back() + span(path[i - 1], path[i]) + 1e-6);
  return lengths;
}

}  // namespace kinegraph

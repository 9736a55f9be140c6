#include "sim/task/limb.hpp"

#include <algorithm>
#include <numeric>

#include "sim/math/matrix.hpp"

namespace kinegraph {
namespace {

double clampedToRange(const Joint& joint, double position) {
  return joint.range.limited ? std::clamp(position, joint.range.low, joint.range.high) : position;
}

/// One degree of freedom.
struct Freedom {
  int joint, axis;
};

void nudge(const Model& model, const Freedom& freedom, double step, Qpos& qpos) {
  const Joint& joint = model.joints[freedom.joint];
  double* own = &qpos[joint.qposAddress];
  if (dofCount(joint.type) == 1)
    return setJoint(model, freedom.joint, clampedToRange(joint, *own + step), qpos);
  const int slides = dofCount(joint.type) - 3;
  if (freedom.axis < slides) {
    own[freedom.axis] += step;
    return;
  }
  const Quatd turn = Quatd::aboutAxis(Vec3d::unit(freedom.axis - slides), step);
  Quatd quat = normalized(Quatd::load(own + slides) * turn);
  if (const Vec3d whole = rotationVector(quat); joint.range.limited && norm(whole) > joint.range.high)
    quat = Quatd::aboutAxis(normalized(whole), joint.range.high);
  quat.store(own + slides);
}

double lengthOf(std::span<const double> numbers) {
  return std::sqrt(std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0));
}

}  // namespace

std::vector<int> jointsAbove(const Model& model, int body) {
  std::vector<int> joints;
  for (; body > 0; body = model.bodies[body].parent) {
    const Body& own = model.bodies[body];
    for (int i = own.jointCount - 1; i >= 0; --i) joints.push_back(own.firstJoint + i);
  }
  std::ranges::reverse(joints);
  return joints;
}

void setJoint(const Model& model, int joint, double position, Qpos& qpos) {
  const auto offset = [&](int id) {
    return qpos[model.joints[id].qposAddress] - model.qpos0[model.joints[id].qposAddress];
  };
  const auto set = [&](int id, double by) {
    qpos[model.joints[id].qposAddress] = model.qpos0[model.joints[id].qposAddress] + by;
  };
  const auto couples = [](const Equality& it) {
    return it.active && it.type == EqualityType::Joint && it.object2 != kNone;
  };
  qpos[model.joints[joint].qposAddress] = position;
  // The first joint of each is a polynomial of the second. A linear one can be read backwards.
  int leader = joint;
  for (const Equality& it : model.equalities) {
    const auto& c = it.data;
    if (!couples(it) || it.object1 != joint || c[1] == 0 || c[2] != 0 || c[3] != 0 || c[4] != 0) continue;
    leader = it.object2;
    set(leader, (offset(joint) - c[0]) / c[1]);
  }
  for (const Equality& it : model.equalities) {
    if (!couples(it) || it.object2 != leader) continue;
    const double x = offset(leader);
    set(it.object1, it.data[0] + x * (it.data[1] + x * (it.data[2] + x * (it.data[3] + x * it.data[4]))));
  }
}

Qpos clampedToLimits(const Model& model, Qpos qpos) {
  for (const Joint& joint : model.joints) {
    if (dofCount(joint.type) == 1) qpos[joint.qposAddress] = clampedToRange(joint, qpos[joint.qposAddress]);
  }
  return qpos;
}

Limb::Miss Limb::missOf(const Grip& grip, const Qpos& qpos) const {
  constexpr double kTurnWeight = 0.3;
  const Posed body = poseOf_(qpos);
  Miss miss{};
  ((grip.point - body * grip.local) / size_).store(miss.data());
  if (grip.orientation)
    (rotationVector(*grip.orientation * body.quat.inverse()) * kTurnWeight).store(&miss[3]);
  return miss;
}

/// A step of damped least squares: J' (J J' + damping^2)^-1 miss, with J by differences.
Qpos Limb::stepTowards(const Grip& grip, Qpos qpos) const {
  constexpr double kProbe = 2e-3, kLeastDamping = 0.02;
  struct Column {
    Freedom freedom;
    double unit;
    Miss slope;
  };
  Miss miss = missOf(grip, qpos);
  std::vector<Column> columns;
  for (const int index : joints_) {
    const Joint& joint = model_.joints[index];
    for (int axis = 0; axis < dofCount(joint.type); ++axis) {
      const bool slides = joint.type == JointType::Slide || (joint.type == JointType::Free && axis < 3);
      const double unit = slides ? size_ : 1, position = qpos[joint.qposAddress];
      const auto blocked = [&](double sign) {
        return dofCount(joint.type) == 1 &&
               sign * (clampedToRange(joint, position + sign * kProbe * unit) - position) <
                   0.5 * kProbe * unit;
      };
      const double probe = blocked(1) ? -kProbe : kProbe;
      Qpos moved = qpos;
      nudge(model_, {index, axis}, probe * unit, moved);
      Miss slope = missOf(grip, moved);
      for (int row = 0; row < kMissRows; ++row) slope[row] = (miss[row] - slope[row]) / probe;
      const double pull = std::inner_product(miss.begin(), miss.end(), slope.begin(), 0.0);
      if (!blocked(pull > 0 ? 1 : -1)) columns.push_back({{index, axis}, unit, slope});
    }
  }
  // Far from the target the steps are short, so that a limb stretches towards it and does not thrash.
  const double damping = square(kLeastDamping) + 0.5 * square(lengthOf(miss));
  const auto entry = [&](int i, int j) {
    double sum = i == j ? damping : 0;
    for (const Column& column : columns) sum += column.slope[i] * column.slope[j];
    return sum;
  };
  std::vector<double> memory(Matrix<double>::size(kMissRows, kMissRows));
  const Matrix<double> factor(memory.data(), kMissRows);
  factorCholesky(SerialTeam{}, kMissRows, entry, kTiny<double>, factor);
  solveCholesky(factor, kMissRows, miss.data());
  for (const auto& [freedom, unit, slope] : columns)
    nudge(model_, freedom, unit * std::inner_product(miss.begin(), miss.end(), slope.begin(), 0.0), qpos);
  return qpos;
}

void Limb::move(const Grip& grip, int steps, Qpos& qpos) const {
  double miss = lengthOf(missOf(grip, qpos));
  for (int step = 0; step < steps; ++step) {
    Qpos next = stepTowards(grip, qpos);
    const double nextMiss = lengthOf(missOf(grip, next));
    if (!(nextMiss < miss - 1e-6)) return;
    miss = nextMiss;
    qpos = std::move(next);
  }
}

}  // namespace kinegraph

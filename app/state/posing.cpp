#include "app/state/posing.hpp"

#include <algorithm>
#include <numeric>

#include "sim/math/matrix.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

bool roams(const Joint& joint) {
  return joint.type == JointType::Free || (joint.type == JointType::Slide && !joint.range.limited);
}

/// Whether the body is the first of its tree to have joints, and travels on them.
bool carriesRobot(const Model& model, int id) {
  const Body& body = model.bodies[id];
  return !isMoved(model, body.parent) &&
         std::ranges::any_of(std::span(model.joints).subspan(body.firstJoint, body.jointCount), roams);
}

double clampedToRange(const Joint& joint, double position) {
  return joint.range.limited ? std::clamp(position, joint.range.low, joint.range.high) : position;
}

/// One degree of freedom.
struct Freedom {
  int joint, axis;
};

void nudge(const Model& model, const Freedom& freedom, double step, std::vector<double>& qpos) {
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

std::vector<Freedom> freedomsAbove(const Model& model, int id) {
  std::vector<Freedom> freedoms;
  for (; id > 0; id = model.bodies[id].parent) {
    const Body& body = model.bodies[id];
    if (body.jointCount == 0 || (!freedoms.empty() && carriesRobot(model, id))) continue;
    for (int joint = body.firstJoint; joint < body.firstJoint + body.jointCount; ++joint) {
      for (int axis = 0; axis < dofCount(model.joints[joint].type); ++axis) freedoms.push_back({joint, axis});
    }
  }
  return freedoms;
}

constexpr int kMissRows = 6;
using Miss = std::array<double, kMissRows>;  // the position in the robot's sizes, then the turn in radians

Miss missOf(const Scene& scene, const Grip& grip, const Posture& posture) {
  constexpr double kTurnWeight = 0.3;
  const Posed body = scene.placeBodies(posture.numbers())[grip.body].as<double>();
  Miss miss{};
  ((grip.point - body * grip.local) / double{scene.size()}).store(miss.data());
  if (grip.orientation)
    (rotationVector(*grip.orientation * body.quat.inverse()) * kTurnWeight).store(&miss[3]);
  return miss;
}

double lengthOf(const Miss& miss) {
  return std::hypot(norm(Vec3d::load(&miss[0])), norm(Vec3d::load(&miss[3])));
}

/// A step of damped least squares: J' (J J' + damping^2)^-1 miss, with J by differences.
Posture stepTowards(const Scene& scene, const Grip& grip, const std::vector<Freedom>& freedoms,
                    Posture posture) {
  constexpr double kProbe = 2e-3, kLeastDamping = 0.02;
  const Model& model = scene.model();
  Miss miss = missOf(scene, grip, posture);
  std::vector<Miss> columns;
  std::vector<double> units;
  for (const Freedom& freedom : freedoms) {
    const Joint& joint = model.joints[freedom.joint];
    const bool slides = joint.type == JointType::Slide || (joint.type == JointType::Free && freedom.axis < 3);
    const double unit = units.emplace_back(slides ? scene.size() : 1);
    const double position = posture.qpos[joint.qposAddress];
    const auto blocked = [&](double sign) {
      return dofCount(joint.type) == 1 &&
             sign * (clampedToRange(joint, position + sign * kProbe * unit) - position) < 0.5 * kProbe * unit;
    };
    const double probe = blocked(1) ? -kProbe : kProbe;
    Posture moved = posture;
    nudge(model, freedom, probe * unit, moved.qpos);
    Miss& column = columns.emplace_back(missOf(scene, grip, moved));
    double pull = 0;
    for (int row = 0; row < kMissRows; ++row) {
      column[row] = (miss[row] - column[row]) / probe;
      pull += column[row] * miss[row];
    }
    if (blocked(pull > 0 ? 1 : -1)) column = {};
  }
  // Far from the target the steps are short, so that a limb stretches towards it and does not thrash.
  const double damping = square(kLeastDamping) + 0.5 * square(lengthOf(miss));
  const auto entry = [&](int i, int j) {
    double sum = i == j ? damping : 0;
    for (const Miss& column : columns) sum += column[i] * column[j];
    return sum;
  };
  std::vector<double> memory(Matrix<double>::size(kMissRows, kMissRows));
  const Matrix<double> factor(memory.data(), kMissRows);
  factorCholesky(SerialTeam{}, kMissRows, entry, kTiny<double>, factor);
  solveCholesky(factor, kMissRows, miss.data());
  for (size_t i = 0; i < freedoms.size(); ++i)
    nudge(model, freedoms[i],
          units[i] * std::inner_product(miss.begin(), miss.end(), columns[i].begin(), 0.0), posture.qpos);
  return posture;
}

}  // namespace

Posture Posture::from(const Model& model, std::span<const float> numbers) {
  Posture posture{{numbers.begin(), numbers.begin() + model.nq}};
  const std::vector<double> rest(numbers.begin() + model.nq, numbers.end());
  for (size_t i = 0; i < rest.size(); i += kMocapNumbers)
    posture.mocap.push_back({Vec3d::load(&rest[i]), normalized(Quatd::load(&rest[i + 3]))});
  for (const Joint& joint : model.joints) {
    if (dofCount(joint.type) == 1) continue;
    double* quat = &posture.qpos[joint.qposAddress + positionCount(joint.type) - 4];
    normalized(Quatd::load(quat)).store(quat);
  }
  return posture;
}

std::vector<float> Posture::numbers() const {
  std::vector<float> all(qpos.begin(), qpos.end());
  for (const double number : numbersOf(mocap)) all.push_back(static_cast<float>(number));
  return all;
}

void setJoint(const Model& model, int joint, double position, std::vector<double>& qpos) {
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

bool moveMocap(const Scene& scene, const Grip& grip, Posture& posture) {
  const int carrier = mocapCarrying(scene.model(), grip.body);
  if (carrier == kNone) return false;
  const std::vector<int> bodies = mocapBodies(scene.model());
  Posed& pose = posture.mocap[std::ranges::find(bodies, carrier) - bodies.begin()];
  const Posed now = scene.placeBodies(posture.numbers())[grip.body].as<double>();
  const Quatd quat = grip.orientation.value_or(now.quat);
  pose = Posed{grip.point - quat * grip.local, quat} * now.inverse() * pose;
  pose.quat = normalized(pose.quat);
  return true;
}

void moveLimb(const Scene& scene, const Grip& grip, Posture& posture) {
  constexpr int kMostTries = 12;
  const Model& model = scene.model();
  const std::vector<Freedom> freedoms = freedomsAbove(model, grip.body);
  if (freedoms.empty()) return;
  Grip whole = grip;
  // A robot that is carried by its trunk does not swing.
  if (!whole.orientation && carriesRobot(model, model.joints[freedoms.front().joint].body))
    whole.orientation = scene.placeBodies(posture.numbers())[grip.body].quat.as<double>();
  double miss = lengthOf(missOf(scene, whole, posture));
  for (int step = 0; step < kMostTries; ++step) {
    Posture next = stepTowards(scene, whole, freedoms, posture);
    const double nextMiss = lengthOf(missOf(scene, whole, next));
    if (!(nextMiss < miss - 1e-6)) return;
    miss = nextMiss;
    posture = std::move(next);
  }
}

std::vector<double> clampedToLimits(const Model& model, std::vector<double> qpos) {
  for (const Joint& joint : model.joints) {
    if (dofCount(joint.type) == 1) qpos[joint.qposAddress] = clampedToRange(joint, qpos[joint.qposAddress]);
  }
  return qpos;
}

Task withStart(Task task, const Posture& posture) {
  const Model& model = *task.model;
  const std::vector<double> held = defaultActionSpace(model, task.start.qpos, {}).rest,
                            toHold = defaultActionSpace(model, posture.qpos, {}).rest;
  for (int u = 0; u < model.nu(); ++u) {
    if (std::abs(task.actionSpace.rest[u] - held[u]) < 1e-6) task.actionSpace.rest[u] = toHold[u];
  }
  for (const Action& action : task.actionSpace.actions) {
    if (action.hasServo())
      task.actionSpace.rest[action.actuator] = *holdingControl(model, action, posture.qpos);
  }
  task.start = {posture.qpos, std::vector<double>(model.nv), std::vector<double>(model.na)};

  // A posture has been through floats, which must not count as a move; and waypoints place their own body.
  std::vector<Posed> poses = mocapPoses(model);
  const std::vector<int> bodies = mocapBodies(model);
  for (size_t i = 0; i < bodies.size(); ++i) {
    const Posed& to = posture.mocap[i];
    const auto motion = std::ranges::find(task.mocap, bodies[i], &MocapMotion::body);
    const bool steered = motion != task.mocap.end() && motion->axes() > 0;
    if (norm(to.pos - poses[i].pos) + norm((to.quat.inverse() * poses[i].quat).v) < 1e-5 ||
        (motion != task.mocap.end() && !steered))
      continue;
    poses[i] = to;
    for (int axis = 0; steered && axis < 3; ++axis) {
      motion->low[axis] = std::min(motion->low[axis], to.pos[axis]);
      motion->high[axis] = std::max(motion->high[axis], to.pos[axis]);
    }
  }
  task.model = withMocapAt(task.model, poses);
  return task;
}

Task withWaypoint(Task task, const std::vector<double>& qpos, double time) {
  constexpr double kWeightSeconds = 30;  // about that of a pose that a goal holds at the end
  const Model& model = *task.model;
  const double half = std::max(0.03, task.intervalSeconds());
  Term term{.residual = Residual::JointPosition,
            .weight = kWeightSeconds / (2 * half),
            .span = {std::max(time - half, 0.0), time + half},
            .wrap = true};
  for (int number = 1; term.name.empty() || std::ranges::count(task.terms, term.name, &Term::name) > 0;
       ++number)
    term.name = "waypoint_" + std::to_string(number);
  for (int joint = 0; joint < std::ssize(model.joints); ++joint) {
    if (!carriesRobot(model, model.joints[joint].body)) term.joints.push_back(joint);
  }
  // One that has no limbs flies, swims or rolls there.
  if (term.joints.empty()) term.joints = Anatomy(model).rootJoints;
  if (term.joints.empty()) throw InputError("The robot has no joints for a waypoint to hold.");
  term.target.values = positionsOf(model, term.joints, qpos);
  addTerm(task, std::move(term));
  return task;
}

std::vector<Posture> posesAskedFor(const Task& task, const Posture& posture) {
  std::vector<Posture> poses;
  for (const Term& term : task.terms) {
    if (term.residual != Residual::JointPosition || term.isConstraint() ||
        (term.span.from == 0 && std::isinf(term.span.until)))
      continue;
    const std::vector<double> target = term.target.at(term.span.within(task.seconds).from);
    Posture& pose = poses.emplace_back(posture);
    auto next = target.begin();
    for (const int id : term.joints) {
      const Joint& joint = task.model->joints[id];
      for (int i = 0; i < positionCount(joint.type); ++i) pose.qpos[joint.qposAddress + i] = *next++;
    }
  }
  return poses;
}

}  // namespace kinegraph

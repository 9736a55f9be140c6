#include "app/state/posing.hpp"

#include <algorithm>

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

std::vector<int> limbOf(const Model& model, int body) {
  std::vector<int> joints = jointsAbove(model, body);
  if (joints.empty()) return joints;
  const int own = model.joints[joints.back()].body;
  std::erase_if(joints, [&](int joint) {
    return model.joints[joint].body != own && carriesRobot(model, model.joints[joint].body);
  });
  return joints;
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
  const std::vector<int> joints = limbOf(model, grip.body);
  if (joints.empty()) return;
  const Limb limb(model, joints, scene.size(), [&](const Qpos& qpos) {
    return scene.placeBodies(Posture{qpos, posture.mocap}.numbers())[grip.body].as<double>();
  });
  Grip whole = grip;
  // A robot that is carried by its trunk does not swing.
  if (!whole.orientation && carriesRobot(model, model.joints[joints.back()].body))
    whole.orientation = scene.placeBodies(posture.numbers())[grip.body].quat.as<double>();
  limb.move(whole, kMostTries, posture.qpos);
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

#include "sim/task/mocap_motion.hpp"

#include <cmath>

#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

constexpr std::array kAxisNames{"x", "y", "z", "rx", "ry", "rz"};

/// The body with the first joint above it.
int shoulderOf(const Model& model, int body) {
  int shoulder = body;
  for (; body > 0; body = model.bodies[body].parent) {
    if (model.bodies[body].jointCount > 0) shoulder = body;
  }
  return shoulder;
}

Posed waypoint(const Track& track, size_t index) {
  const double* numbers = &track.values[kMocapNumbers * index];
  return {Vec3d::load(numbers), normalized(Quatd::load(numbers + 3))};
}

/// q and -q are one rotation; with the nearer of them, a body's numbers never jump.
void alignQuaternions(Track& track) {
  for (size_t i = 1; i < track.times.size(); ++i) {
    double* numbers = &track.values[kMocapNumbers * i + 3];
    const Quatd turn = Quatd::load(numbers);
    if ((waypoint(track, i - 1).quat.inverse() * turn).w >= 0) continue;
    Quatd{0 - turn.w, Vec3d{} - turn.v}.store(numbers);  // with no -0, which a task file cannot hold
  }
}

}  // namespace

double reachOfArm(const Model& model, int body) {
  const int shoulder = shoulderOf(model, body);
  double reach = 0;
  for (; body >= shoulder && body > 0; body = model.bodies[body].parent) {
    const Body& part = model.bodies[body];
    if (body != shoulder) reach += norm(part.pose.pos);
    for (const Joint& joint :
         std::span(model.joints).subspan(part.jointCount > 0 ? part.firstJoint : 0, part.jointCount)) {
      const bool slides = joint.type == JointType::Slide;
      if (joint.type == JointType::Free || (slides && !joint.range.limited)) return kInfinity<double>;
      reach += slides ? joint.range.high - joint.range.low : 2 * norm(joint.pos);
    }
  }
  return reach;
}

MocapMotion defaultMocapMotion(const Model& model, std::span<const double> qpos, int body, MocapMode mode) {
  const Posed& pose = model.bodies[body].pose;
  MocapMotion motion{.body = body, .mode = mode, .waypoints = {.values = numbersOf(std::array{pose})}};
  motion.low.fill(-kInfinity<double>);
  motion.high.fill(kInfinity<double>);
  const std::vector<MocapWeld> welds = mocapWelds(model);
  const auto weld = std::ranges::find(welds, body, &MocapWeld::mocap);
  const double reach = weld == welds.end() ? 0 : reachOfArm(model, weld->body);
  if (!std::isfinite(reach) || reach < 1e-3) return motion;

  // The weld may hold the hand at a distance, which turns with the body.
  HostRobot robot(model);
  robot.place(qpos);
  const Vec3d offset = pose.pos - robot.pose({FrameKind::Body, weld->body}).pos;
  const Vec3d centre = robot.pose({FrameKind::Body, shoulderOf(model, weld->body)}).pos + offset;
  const double half = reach + (mode == MocapMode::Pose || !weld->holdsOrientation ? 2 * norm(offset) : 0);
  for (int i = 0; i < 3; ++i) {
    motion.low[i] = std::floor(100 * std::min(centre[i] - half, pose.pos[i]) - 1) / 100;
    motion.high[i] = std::ceil(100 * std::max(centre[i] + half, pose.pos[i]) + 1) / 100;
  }
  motion.speed = std::stod(fmt::format("{:.2g}", reach));  // an arm's length in a second
  return motion;
}

void setMocapMotions(Task& task, std::vector<MocapMotion> motions) {
  std::ranges::sort(motions, {}, [](const MocapMotion& it) { return std::pair(it.axes() > 0, it.body); });
  const bool sameColumns = std::ranges::equal(
      motions, task.mocap,
      [](const MocapMotion& a, const MocapMotion& b) { return a.body == b.body && a.mode == b.mode; });
  for (MocapMotion& motion : motions) alignQuaternions(motion.waypoints);
  task.mocap = std::move(motions);
  ActionSpace& space = task.actionSpace;
  const int nu = task.model->nu();
  std::vector<Action> former = space.actions;
  std::erase_if(space.actions, [&](const Action& action) { return action.actuator >= nu; });
  space.rest.resize(nu);
  for (const MocapMotion& motion : task.mocap) {
    for (int axis = 0; axis < motion.axes(); ++axis) {
      const double speed = axis < 3 ? motion.speed : motion.turnSpeed;
      space.actions.push_back({static_cast<int>(space.rest.size()), -speed, speed, speed});
      space.rest.push_back(0);
    }
  }
  if (sameColumns) return;
  for (Action& action : former) {
    if (action.actuator >= nu) action.actuator = kNone;  // its place may now be another body's
  }
  fitTermsToActions(task, former);
}

void addMocapMotions(const Task& task, Model& model) {
  for (const MocapMotion& motion : task.mocap) {
    model.movingMocap.push_back(motion.body);
    const Vec3d first = model.bodies[motion.body].pose.pos;
    for (int axis = 0; axis < motion.axes(); ++axis) {
      Actuator integrator;
      integrator.transmission = Transmission::Mocap;
      integrator.target = motion.body;
      integrator.gear = {};
      integrator.gear[axis] = 1;
      integrator.dynamics = ActuatorDynamics::Integrator;
      integrator.gainParams = {};
      integrator.states.add(0);
      integrator.actAddress = model.na++;
      integrator.ctrlAddress = model.nu();
      model.controls.emplace_back().actuator = static_cast<int>(model.actuators.size());
      integrator.actRange = axis < 3
                                ? Range{true, motion.low[axis] - first[axis], motion.high[axis] - first[axis]}
                                : Range{true, -kMostSteeredTurn, kMostSteeredTurn};
      model.actuators.push_back(integrator);
    }
  }
}

bool sameMocapShape(const Task& a, const Task& b) {
  return std::ranges::equal(a.mocap, b.mocap, [](const MocapMotion& x, const MocapMotion& y) {
    return x.body == y.body && x.mode == y.mode && (x.axes() == 0 || (x.low == y.low && x.high == y.high));
  });
}

Posed poseAt(const Model& model, const MocapMotion& motion, double time) {
  if (motion.mode != MocapMode::Waypoints) return model.bodies[motion.body].pose;
  const std::vector<double>& times = motion.waypoints.times;
  const auto next = static_cast<size_t>(std::ranges::upper_bound(times, time) - times.begin());
  const Posed from = waypoint(motion.waypoints, next == 0 ? 0 : next - 1);
  if (next == 0 || next == times.size()) return from;
  const Posed to = waypoint(motion.waypoints, next);
  const double share = (time - times[next - 1]) / (times[next] - times[next - 1]);
  return {from.pos + (to.pos - from.pos) * share,
          from.quat * quatFromRotationVector(rotationVector(from.quat.inverse() * to.quat) * share)};
}

std::vector<Posed> firstMocapPoses(const Task& task) {
  std::vector<Posed> poses;
  for (const int body : mocapBodies(*task.model)) {
    const auto motion = std::ranges::find(task.mocap, body, &MocapMotion::body);
    poses.push_back(motion == task.mocap.end() ? task.model->bodies[body].pose
                                               : poseAt(*task.model, *motion, 0));
  }
  return poses;
}

std::vector<double> withStillMocap(const Task& task, const std::vector<double>& moving) {
  const std::vector<int> bodies = mocapBodies(*task.model);
  std::vector<double> rows, row = numbersOf(mocapPoses(*task.model));
  for (auto pose = moving.begin(); pose != moving.end();) {
    for (const MocapMotion& motion : task.mocap) {
      const auto place = std::ranges::find(bodies, motion.body) - bodies.begin();
      std::copy_n(pose, kMocapNumbers, row.begin() + kMocapNumbers * place);
      pose += kMocapNumbers;
    }
    rows.insert(rows.end(), row.begin(), row.end());
  }
  return rows;
}

std::vector<std::string> controlNames(const Task& task) {
  std::vector<std::string> names = namesOf(task.model->controls);
  const std::vector<std::string> bodies = namesOf(task.model->bodies);
  for (const MocapMotion& motion : task.mocap) {
    for (int axis = 0; axis < motion.axes(); ++axis)
      names.push_back(bodies[motion.body] + "." + kAxisNames[axis]);
  }
  return names;
}

std::optional<std::string> whyUnfit(const Model& model, const MocapMotion& motion) {
  const std::string name = namesOf(model.bodies)[motion.body];
  if (model.nv == 0)
    return fmt::format("the model has no joint, so mocap body '{}' has nothing to act on", name);
  const Vec3d first = model.bodies[motion.body].pose.pos;
  for (int i = 0; i < 3 && motion.axes() > 0; ++i) {
    if (first[i] >= motion.low[i] && first[i] <= motion.high[i]) continue;
    return fmt::format("mocap body '{}' starts at {} = {:g}, outside its 'low' and 'high' of {:g} and {:g}",
                       name, kAxisNames[i], first[i], motion.low[i], motion.high[i]);
  }
  return std::nullopt;
}

std::optional<std::string> whyNoVelocity(const Task& task, FrameId frame) {
  const Model& model = *task.model;
  const int body = mocapCarrying(model, bodyOf(model, frame));
  if (std::ranges::count(task.mocap, body, &MocapMotion::body) == 0) return std::nullopt;
  return fmt::format(
      "the velocity of mocap body '{}' is not supported, since MuJoCo gives it none; use its position",
      namesOf(model.bodies)[body]);
}

std::optional<std::string> whyBlindToMocap(const Task& task, const Term& term) {
  std::vector<FrameId> frames;
  if (term.residual == Residual::Velocity || term.residual == Residual::AngularVelocity ||
      term.residual == Residual::CentreOfMassVelocity)
    frames = {term.frame, term.relativeTo.value_or(term.frame)};
  for (size_t i = 0; term.expression && i < term.expression->code.size(); ++i) {
    const Instruction<double>& step = term.expression->code[i];
    if (step.op == Op::Velocity || step.op == Op::MassVelocity) frames.push_back(step.item);
  }
  for (const FrameId frame : frames) {
    if (const auto reason = whyNoVelocity(task, frame))
      return fmt::format("term '{}': {}", term.name, *reason);
  }
  return std::nullopt;
}

}  // namespace kinegraph

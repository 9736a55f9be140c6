#include "sim/task/servo.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/task/anatomy.hpp"

namespace kinegraph {
namespace {

/// The error at which a servo asks for its motor's whole force: radians, or metres along a slide. Legged
/// robots are deployed with 0.5 to 1.5 rad.
constexpr double kSaturatingAngle = 0.7, kSaturatingShift = 0.05;
/// Of the joint's own swing in one step, in radians, at no less than the longest step of a search.
constexpr double kFastestSwing = 0.4, kLeastStep = 0.005;
constexpr double kDampingRatio = 0.9;

const Actuator& actuatorOf(const Model& model, int control) {
  return model.actuators[model.controls[control].actuator];
}

bool drivesScalarJoint(const Model& model, const Actuator& actuator) {
  const bool onJoint =
      actuator.transmission == Transmission::Joint || actuator.transmission == Transmission::JointInParent;
  return onJoint && dofCount(model.joints[actuator.target].type) == 1;
}

/// Of the actuator's own force, before its gear.
Bounds<double> forceRange(const Model& model, int control) {
  const Actuator& motor = actuatorOf(model, control);
  Bounds<double> range{-kInfinity<double>, kInfinity<double>};
  if (const Range& own = model.controls[control].range; own.limited)
    std::tie(range.low, range.high) =
        std::minmax({own.low * motor.gainParams[0], own.high * motor.gainParams[0]});
  if (!motor.forceRange.limited) return range;
  const Bounds<double> limit{motor.forceRange.low, motor.forceRange.high};
  return {limit.clamp(range.low), limit.clamp(range.high)};
}

double swingOf(const Joint& joint) {
  return joint.type == JointType::Hinge ? kSaturatingAngle : kSaturatingShift;
}

std::optional<ServoGains> gainsFor(const Model& model, int control) {
  const Actuator& motor = actuatorOf(model, control);
  const Joint& joint = model.joints[motor.target];
  const Bounds<double> range = forceRange(model, control);
  double most = std::abs(motor.gear[0]) * (range.high - range.low) / 2;
  if (const Range& own = joint.actuatorForceRange; own.limited)
    most = std::min(most, (own.high - own.low) / 2);
  if (!isFinite(most) || range.low >= 0 || range.high <= 0) return std::nullopt;
  const double inertia = 1 / model.dofInvWeight[joint.dofAddress];
  const double fastest = kFastestSwing / std::max(model.options.timestep, kLeastStep);
  const double stiffness = std::min(most / swingOf(joint), inertia * square(fastest));
  const double damping = std::max(2 * kDampingRatio * std::sqrt(stiffness * inertia) - joint.damping, 0.0);
  const auto rounded = [](double value) { return std::stod(fmt::format("{:.2g}", value)); };
  return ServoGains{rounded(stiffness), rounded(damping)};
}

}  // namespace

bool hasServos(const Task& task) { return std::ranges::any_of(task.actionSpace.actions, &Action::hasServo); }

bool takesServo(const Model& model, int control) {
  if (control >= model.nu()) return false;
  const Actuator& motor = actuatorOf(model, control);
  return drivesScalarJoint(model, motor) && motor.dynamics == ActuatorDynamics::None &&
         motor.gain == ActuatorGain::Fixed && motor.bias == ActuatorBias::None &&
         motor.gainParams[0] * motor.gear[0] != 0 && model.controls[control].historyLength == 0;
}

void setServo(const Model& model, std::span<const double> qpos, ServoGains gains, int action,
              ActionSpace& space) {
  Action& own = space.actions[action];
  const Joint& joint = jointOf(model, own);
  own = {own.actuator, -kInfinity<double>, kInfinity<double>, swingOf(joint), gains.stiffness, gains.damping};
  space.rest[own.actuator] = qpos[joint.qposAddress];
}

int addServos(const Model& model, std::span<const double> qpos, ActionSpace& space) {
  int count = 0;
  for (int i = 0; i < space.size(); ++i) {
    const int control = space.actions[i].actuator;
    const std::optional<ServoGains> gains =
        takesServo(model, control) ? gainsFor(model, control) : std::nullopt;
    if (gains) setServo(model, qpos, *gains, i, space);
    count += gains.has_value();
  }
  return count;
}

std::optional<std::string> whyNoServos(const Task& task) {
  if (!hasServos(task) || task.model->options.integrator != Integrator::RK4) return std::nullopt;
  return "servos before motors are not supported under RK4, which holds a control through its four "
         "evaluations; "
         "take another integrator, or set actions.servo=false";
}

void installServos(const ActionSpace& space, Model& model) {
  for (const Action& action : space.actions) {
    if (!action.hasServo()) continue;
    const Bounds<double> range = forceRange(model, action.actuator);
    Actuator& motor = model.actuators[model.controls[action.actuator].actuator];
    const double gear = motor.gear[0];
    motor.forceRange = {isFinite(range.low) || isFinite(range.high), range.low, range.high};
    motor.gainParams = {action.stiffness / gear};
    motor.bias = ActuatorBias::Sampled;
    motor.biasParams = {0, -action.stiffness / square(gear), -action.damping / square(gear)};
    model.controls[action.actuator].range = {};
  }
}

const Joint& jointOf(const Model& model, const Action& action) {
  return model.joints[actuatorOf(model, action.actuator).target];
}

double setpointFor(const Model& model, const Action& action, double control, double position, double speed) {
  return position + (control * forcePerControl(model, action) + action.damping * speed) / action.stiffness;
}

double forcePerControl(const Model& model, const Action& action) {
  const Actuator& motor = actuatorOf(model, action.actuator);
  return motor.gainParams[0] * motor.gear[0];
}

double motorControl(const Model& model, const Action& servo, double setpoint, std::span<const double> state) {
  const Joint& joint = jointOf(model, servo);
  const double force = servo.stiffness * (setpoint - state[joint.qposAddress]) -
                       servo.damping * state[model.nq + joint.dofAddress];
  const double control = force / forcePerControl(model, servo);
  const Range& range = model.controls[servo.actuator].range;
  return range.limited ? std::clamp(control, range.low, range.high) : control;
}

std::optional<double> holdingControl(const Model& model, const Action& action, std::span<const double> qpos) {
  if (action.hasServo()) return qpos[jointOf(model, action).qposAddress];
  return action.actuator < model.nu() ? holdingControl(model, action.actuator, qpos) : std::nullopt;
}

bool isSetpoint(const Model& model, const Action& action) {
  return action.hasServo() || (action.actuator < model.nu() && isPositionServo(model, action.actuator));
}

std::optional<JointServo> jointServoOf(const Task& task, const Action& action) {
  const Model& model = *task.model;
  if (!isSetpoint(model, action)) return std::nullopt;
  const Actuator& actuator = actuatorOf(model, action.actuator);
  const double rest = task.actionSpace.rest[action.actuator];
  if (action.hasServo())
    return JointServo{actuator.target, rest, action.scale, {action.stiffness, action.damping}};
  const bool plain = drivesScalarJoint(model, actuator) && actuator.gain == ActuatorGain::Fixed &&
                     actuator.bias == ActuatorBias::Affine &&
                     actuator.dynamics != ActuatorDynamics::Integrator;
  if (!plain) return std::nullopt;
  // force = gain ctrl + bias[0] + bias[1] gear q + bias[2] gear v,  and the torque is gear force.
  const double gear = actuator.gear[0], gain = actuator.gainParams[0],
               spring = -actuator.biasParams[1] * gear;
  return JointServo{actuator.target,
                    (gain * rest + actuator.biasParams[0]) / spring,
                    gain * action.scale / spring,
                    {spring * gear, 0 - actuator.biasParams[2] * square(gear)}};
}

std::vector<JointServo> jointServosOf(const Task& task) {
  std::vector<JointServo> servos;
  for (const Action& action : task.actionSpace.actions) {
    const std::optional<JointServo> servo = jointServoOf(task, action);
    if (!servo || std::ranges::count(servos, servo->joint, &JointServo::joint) > 0) return {};
    servos.push_back(*servo);
  }
  return servos;
}

}  // namespace kinegraph

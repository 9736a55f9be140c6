// A joint servo before a motor, as a robot's drives have one. At every physics step it sets
//     force = stiffness (setpoint - position) - damping speed
// within the motor's range, and the optimisers choose the setpoint. Results have the motor's own controls.
#pragma once

#include <span>

#include "sim/task/task.hpp"

namespace kinegraph {

/// At the joint: N m/rad and N m s/rad, or N/m and N s/m.
struct ServoGains {
  double stiffness, damping;
};

bool hasServos(const Task& task);

/// Whether a control is that of a plain motor on a hinge or a slide.
bool takesServo(const Model& model, int control);

/// Makes an action the setpoint of a servo, which rests at `qpos`.
void setServo(const Model& model, std::span<const double> qpos, ServoGains gains, int action,
              ActionSpace& space);
/// Before each motor that takes one and has a limited force, with gains from the model. Returns their number.
int addServos(const Model& model, std::span<const double> qpos, ActionSpace& space);

std::optional<std::string> whyNoServos(const Task& task);

/// Turns those motors of the model into their servos.
void installServos(const ActionSpace& space, Model& model);

/// The joint that an action's motor drives, and its force there for one unit of control.
const Joint& jointOf(const Model& model, const Action& action);
double forcePerControl(const Model& model, const Action& action);
/// At which the servo gives its motor that control.
double setpointFor(const Model& model, const Action& action, double control, double position, double speed);

/// What the motor gets in a state, which begins with qpos and qvel.
double motorControl(const Model& model, const Action& servo, double setpoint, std::span<const double> state);

/// The control at which an action holds a pose, if it is a setpoint of ours or of the model's.
std::optional<double> holdingControl(const Model& model, const Action& action, std::span<const double> qpos);
bool isSetpoint(const Model& model, const Action& action);

/// An action as a robot's drive takes it: the joint's target is rest + scale * action.
struct JointServo {
  int joint;
  double rest, scale;
  ServoGains gains;
};

/// Of an action that is the setpoint of our servo or the model's, on a hinge or a slide.
std::optional<JointServo> jointServoOf(const Task& task, const Action& action);
/// Of every action; empty unless each has one, on a joint of its own.
std::vector<JointServo> jointServosOf(const Task& task);

}  // namespace kinegraph

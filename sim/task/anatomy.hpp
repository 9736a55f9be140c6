// What can be told about a robot by looking at its model. Nothing here goes by a name.
#pragma once

#include "sim/task/task.hpp"

namespace kinegraph {

class HostRobot;

struct Anatomy {
  /// A body that is `carried`, by a mocap body, makes its tree the robot, and one that does not float.
  explicit Anatomy(const Model& model, int carried = kNone);

  int root = 0;                    // the first jointed body of the tree with the most actuators
  bool actuated = false;           // it has one at all
  bool floating = false;           // the root travels on joints that nothing drives
  std::vector<int> rootJoints;     // those joints
  std::vector<int> postureJoints;  // the tree's others
  std::vector<int> geoms;          // of the tree, that can collide

  FrameId rootFrame() const { return {FrameKind::Body, root}; }
};

/// The robot in a pose, lowered until it touches the ground.
struct Stance {
  Stance(HostRobot& robot, const Anatomy& anatomy, std::span<const double> qpos);

  double ground = 0;
  double height = 0;              // of the root above the ground
  std::vector<FrameId> feet;      // the lowest geom of each limb that reaches the ground
  std::vector<Vec3d> footPlaces;  // x and y from the middle of the feet, z in the world
};

/// The model's own warnings, and what bodes ill for a motion that begins at `qpos`.
std::vector<std::string> warningsAbout(const Model& model, const std::vector<double>& qpos);

/// Whether a body has a free joint, and is not the robot.
bool isLoose(const Model& model, int body);

/// Whether a joint is an endless hinge through the middle of one of the feet.
bool isWheel(const Model& model, const Stance& stance, int joint);

/// `qpos`, with each joint that lies outside its range put in the middle of it.
std::vector<double> withinLimits(const Model& model, std::vector<double> qpos);

/// `withinLimits`, after which the other hinges turn to bring the limbs' ends back over the places where they
/// were: a knee that has to bend takes its hip with it.
std::vector<double> bentToLimits(HostRobot& robot, const Anatomy& anatomy, const std::vector<double>& qpos);

/// The numbers of `qpos` that belong to `joints`.
std::vector<double> positionsOf(const Model& model, const std::vector<int>& joints,
                                std::span<const double> qpos);
/// Their positions and then their speeds, from qpos and qvel in a row.
std::vector<double> jointStatesOf(const Model& model, const std::vector<int>& joints,
                                  std::span<const double> state);

/// Whether a control is the setpoint of a position servo.
bool isPositionServo(const Model& model, int control);

/// The control at which a position servo on a joint or a fixed tendon exerts no force in a pose.
std::optional<double> holdingControl(const Model& model, int control, std::span<const double> qpos);

/// Every control, over its whole range. Servos rest at `qpos`; others at `ctrl`, or without it nearest 0.
ActionSpace defaultActionSpace(const Model& model, std::span<const double> qpos,
                               std::span<const double> ctrl);

/// Gives the terms about the actions, which were written for `former`, a column for each of the task's own.
void fitTermsToActions(Task& task, const std::vector<Action>& former);

}  // namespace kinegraph

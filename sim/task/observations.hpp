// What a task's observations measure, and those that a real robot has under names of their own.
#pragma once

#include "sim/task/task.hpp"

namespace kinegraph {

/// Those up to Actions read the robot. The others are cues: they are exact, and have no history.
enum class StandardObservation {
  BaseLinearVelocity,
  BaseAngularVelocity,
  ProjectedGravity,
  Heading,
  JointPositions,
  JointSpeeds,
  Actions,
  Command,
  Phase,
  Clock
};

/// As mjlab and Isaac Lab call them.
constexpr std::array kStandardObservationNames{"base_lin_vel", "base_ang_vel", "projected_gravity", "heading",
                                               "joint_pos",    "joint_vel",    "actions",           "command",
                                               "phase",        "clock"};

constexpr int kLongestHistory = 32;
/// Under a shorter command the phase reads zero, as it does in Unitree's runtime.
constexpr double kLeastCommand = 0.1;

std::optional<StandardObservation> standardOf(const Observation& observation);
Observation observationOf(StandardObservation standard, double noise = 0, int history = 1);
bool isCue(const Observation& observation);

std::optional<std::string> whyUnobservable(const Task& task, const Observation& observation);

/// The task with a term for each observation that is no cue, in place of its own.
Task observedTask(const Task& task);

}  // namespace kinegraph

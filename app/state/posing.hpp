// Posing a robot by hand, and putting a pose into a task.
#pragma once

#include "render/scene.hpp"
#include "sim/task/limb.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

struct Posture {
  std::vector<double> qpos;
  std::vector<Posed> mocap;  // of every mocap body

  /// From and to the numbers that a Scene takes.
  static Posture from(const Model& model, std::span<const float> numbers);
  std::vector<float> numbers() const;
};

/// If the gripped body is fixed to a mocap body, moves that there and returns true.
bool moveMocap(const Scene& scene, const Grip& grip, Posture& posture);

/// Takes the grip as near as the joints above it can, within their limits. Those that carry the whole robot
/// about move only when they are the body's own.
void moveLimb(const Scene& scene, const Grip& grip, Posture& posture);

/// The task from rest in that posture. Servos that held the old start hold the new one.
Task withStart(Task task, const Posture& posture);
/// With a term that takes the limbs through `qpos` at `time`.
Task withWaypoint(Task task, const std::vector<double>& qpos, double time);
/// The postures that the task asks for at some time and not throughout. Joints that a term leaves out are as
/// in `posture`.
std::vector<Posture> posesAskedFor(const Task& task, const Posture& posture);

}  // namespace kinegraph

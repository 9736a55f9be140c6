#include "sim/task/guess.hpp"

#include <numeric>

#include "sim/task/anatomy.hpp"
#include "sim/task/reference.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {

Track guessFrom(const std::filesystem::path& file, const Task& task) {
  const Model& model = *task.model;
  if (task.steeringCount() > 0)
    throw InputError({file}, "a guess from a file is not supported for steered mocap bodies");
  Task whole = task;
  whole.actionSpace = defaultActionSpace(model, task.start.qpos, {});
  const Track controls = readReference(file, "ctrl", whole, {.name = "guess", .residual = Residual::Effort},
                                       whole.actionSpace.rest);
  Track positions, speeds;
  if (hasServos(task)) {
    Term joints{.name = "guess",
                .residual = Residual::JointPosition,
                .joints = std::vector<int>(model.joints.size())};
    std::iota(joints.joints.begin(), joints.joints.end(), 0);
    positions = readReference(file, "", task, joints, task.start.qpos);
    joints.residual = Residual::JointSpeed;
    speeds = readReference(file, "", task, joints, task.start.qvel);
  }
  const ActionSpace& space = task.actionSpace;
  const int hold = task.stepsPerInterval();
  Track guess{.times = {}};
  for (int k = 0; k < task.intervals() && k * task.intervalSeconds() < controls.times.back() + 1e-9; ++k) {
    guess.times.push_back(k * task.intervalSeconds());
    std::vector<double> action(space.size());
    // A spline reaches its action at the interval's last step.
    const int first = space.spline ? hold - 1 : 0;
    for (int step = first; step < hold; ++step) {
      const double time = guess.times.back() + step * model.options.timestep;
      const std::vector<double> ctrl = controls.at(time), qpos = positions.at(time), qvel = speeds.at(time);
      for (int i = 0; i < space.size(); ++i) {
        const Action& own = space.actions[i];
        double control = ctrl[own.actuator];
        if (own.hasServo()) {
          const Joint& joint = jointOf(model, own);
          control = setpointFor(model, own, control, qpos[joint.qposAddress], qvel[joint.dofAddress]);
        }
        action[i] += (control - space.rest[own.actuator]) / own.scale / (hold - first);
      }
    }
    std::ranges::copy(action, std::back_inserter(guess.values));
  }
  return guess.times.empty() ? Track{} : guess;
}

Track guessAlong(const std::filesystem::path& file, const Task& task, const Track& positions) {
  const Track given = hasReferenceArray(file, "ctrl") ? guessFrom(file, task) : Track{};
  Track guess{positions.times};
  for (const double time : positions.times) {
    if (!given.values.empty()) {
      std::ranges::copy(given.at(time), std::back_inserter(guess.values));
      continue;
    }
    const std::vector<double> next = positions.at(time + task.intervalSeconds());
    for (const Action& action : task.actionSpace.actions) {
      const double rest = task.actionSpace.rest[action.actuator];
      guess.values.push_back((holdingControl(*task.model, action, next).value_or(rest) - rest) /
                             action.scale);
    }
  }
  return guess;
}

}  // namespace kinegraph

#include "sim/run/feedback.hpp"

#include <algorithm>

#include "sim/run/tracking_gains.hpp"
#include "sim/task/methods.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

/// The weights of actions that are tried, in turn. Legged robots hold with the first.
constexpr std::array kEfforts{10.0, 1.0, 100.0, 1000.0};
constexpr ByDevice kTrials{.cpu = 16, .gpu = 96}, kAveragedTrials{.cpu = 4, .gpu = 12};
constexpr int kQuickTrials = 2;
/// A share that so few trials cannot tell from none.
constexpr double kFewFailures = 0.04;

/// A servo passes a gain on its setpoint on to its motor.
Replay withGains(const Task& task, Replay replay, const Rows& gains) {
  const Model& model = *task.model;
  std::vector<double> factors(model.nu(), 1);
  for (const Action& action : task.actionSpace.actions) {
    if (action.hasServo()) factors[action.actuator] = action.stiffness / forcePerControl(model, action);
  }
  for (size_t i = 0; i < gains.values.size(); ++i)
    replay.gains.values[i] += gains.values[i] * factors[i % gains.width / (2 * model.nv + model.na)];
  return replay;
}

struct Candidate {
  Replay replay;
  int failed = 0, diverged = 0;
  double drift = 0;

  Candidate(Replay given, TrialRunner& runner) : replay(std::move(given)) {
    for (const Trial& trial : runner.run(replay).all) {
      failed += !trial.met();
      diverged += trial.diverged;
      drift += trial.drift;
    }
  }
  bool operator<(const Candidate& other) const {
    // A world that diverges stands still, and may seem to drift little.
    return std::tuple(failed, diverged, drift) < std::tuple(other.failed, other.diverged, other.drift);
  }
};

}  // namespace

Replay openLoop(const Task& task, const Plan& motion) {
  const Model& model = *task.model;
  const size_t nu = model.nu(), width = 2 * model.nv + model.na;
  // An actuator that is not driven has no feedback to give, and stays at rest.
  Replay replay{.ctrl = modelControls(task, motion), .gains = {static_cast<int>(nu * width)}};
  replay.low = replay.high = {task.actionSpace.rest.begin(), task.actionSpace.rest.begin() + model.nu()};
  std::vector<double> gain(nu * width);
  for (const Action& action : task.actionSpace.actions) {
    const size_t u = action.actuator;
    if (u >= nu) continue;
    if (!action.hasServo()) {
      replay.low[u] = action.low;
      replay.high[u] = action.high;
      continue;
    }
    // A servo's bounds are on its setpoint, so its motor keeps the model's.
    const Range& range = model.controls[u].range;
    replay.low[u] = range.limited ? range.low : -kInfinity<double>;
    replay.high[u] = range.limited ? range.high : kInfinity<double>;
    const int dof = jointOf(model, action).dofAddress;
    gain[u * width + dof] = -action.stiffness / forcePerControl(model, action);
    gain[u * width + model.nv + dof] = -action.damping / forcePerControl(model, action);
  }
  for (int step = 0; step < motion.steps(); ++step) replay.gains.append(gain);
  // f32 rounds a bound to either side of it.
  std::vector<double>& ctrl = replay.ctrl.values;
  for (size_t i = 0; i < ctrl.size(); ++i)
    ctrl[i] = std::clamp(ctrl[i], replay.low[i % nu], replay.high[i % nu]);
  return replay;
}

Replay designFeedback(const Task& task, const Plan& motion, Device& device, Precision precision,
                      RandomKey key, Care care) {
  Replay open = openLoop(task, motion);
  if (task.actionSpace.size() == task.steeringCount()) return open;
  const bool onGpu = device.info().isGpu(), quick = care == Care::Quick;
  const int trials = quick ? kQuickTrials : kTrials.on(onGpu);
  TrialRunner runner(task, motion, device, precision, trials, key);
  Candidate best(open, runner);
  const std::unique_ptr<TrackingGains> regulator = TrackingGains::about(task, motion, device, precision);
  const auto findsOneThatHolds = [&] {
    return std::ranges::any_of(kEfforts, [&](double effort) {
      const Rows gains = regulator->gains(effort);
      if (!std::ranges::all_of(gains.values, [](double gain) { return isFinite(gain); })) return false;
      Candidate tried(withGains(task, open, gains), runner);
      if (tried < best) best = std::move(tried);
      return quick || best.failed <= kFewFailures * trials;
    });
  };
  // A task is sampled where its gradients say little, and their average says no more.
  if (findsOneThatHolds() || task.optimizer.method == Method::Sampling) return best.replay;
  runner.run(best.replay);
  std::vector<Rows> ways(kAveragedTrials.on(onGpu));
  for (int trial = 0; trial < std::ssize(ways); ++trial) ways[trial] = runner.states(trial);
  if (regulator->averageOver(ways)) findsOneThatHolds();
  return best.replay;
}

}  // namespace kinegraph

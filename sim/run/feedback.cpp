#include "sim/run/feedback.hpp"

#include <algorithm>

#include "sim/run/tracking_gains.hpp"
#include "sim/task/methods.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

/// The regulators that are tried, in turn, by their weights of actions.
struct Recipe {
  std::vector<double> ownEfforts;   // on the motion's own Jacobians
  std::vector<double> meanEfforts;  // on the mean Jacobians of some of the trials
  ByDevice trials, averagedTrials;
  int averagings;
  bool heedsLooseBodies = false;
};

Recipe recipeFor(Method method) {
  // In a hand, each variant has other contacts at each step. Only the mean of many says what a finger can do.
  if (method == Method::Ensemble)
    return {{10}, {100, 20}, {.cpu = 48, .gpu = 96}, {.cpu = 32, .gpu = 32}, 3, true};
  const std::vector<double> efforts{10, 1, 100, 1000};  // legged robots hold with the first
  // A task is sampled where its gradients say little, and their average says no more.
  return {
      efforts, efforts, {.cpu = 16, .gpu = 96}, {.cpu = 4, .gpu = 12}, method == Method::Sampling ? 0 : 1};
}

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

Design designFeedback(const Task& task, const Plan& motion, Device& device, Precision precision,
                      RandomKey key, Care care) {
  const Replay open = openLoop(task, motion);
  const bool onGpu = device.info().isGpu(), quick = care == Care::Quick;
  const Recipe recipe = recipeFor(task.optimizer.method);
  const int trials = quick ? kQuickTrials : recipe.trials.on(onGpu);
  TrialRunner runner(task, motion, device, precision, trials, key);
  const auto holds = [&](const Candidate& it) { return quick || it.failed <= kFewFailures * trials; };
  Candidate best(open, runner);
  const auto chosen = [&] { return Design{std::move(best.replay), 1 - 1.0 * best.failed / trials}; };
  if (task.actionSpace.size() == task.steeringCount()) return chosen();
  std::vector<Rows> ways;  // of its first trials, while they may yet be averaged over
  const auto keepWays = [&] {
    if (recipe.averagings > 0 && !holds(best)) ways = runner.states(recipe.averagedTrials.on(onGpu));
  };
  keepWays();
  const std::unique_ptr<TrackingGains> regulator = TrackingGains::about(task, motion, device, precision);
  const auto findsOneThatHolds = [&](const std::vector<double>& efforts) {
    return std::ranges::any_of(efforts, [&](double effort) {
      const Rows gains = regulator->gains(effort);
      if (!std::ranges::all_of(gains.values, [](double gain) { return isFinite(gain); })) return false;
      Candidate tried(withGains(task, open, gains), runner);
      if (tried < best) {
        best = std::move(tried);
        keepWays();
      }
      return holds(best);
    });
  };
  if (findsOneThatHolds(recipe.ownEfforts) || holds(best)) return chosen();
  if (recipe.heedsLooseBodies) regulator->heedLooseBodies();
  // Better feedback takes the trials along other ways, which have other Jacobians.
  for (int round = 0; round < recipe.averagings; ++round) {
    const int failed = best.failed;
    if (!regulator->averageOver(ways) || findsOneThatHolds(recipe.meanEfforts) || best.failed == failed)
      break;
  }
  return chosen();
}

}  // namespace kinegraph

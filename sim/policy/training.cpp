#include "sim/policy/training.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/math/random.hpp"
#include "sim/policy/network/table.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

std::vector<int> padded(int features, std::vector<int> widths, int outputs) {
  widths.insert(widths.begin(), features + 1);
  widths.push_back(outputs);
  for (int& width : widths) width = roundUp(width, kWidthMultiple);
  return widths;
}

/// Hidden layers keep the size of their inputs; the outputs start near zero.
std::vector<double> randomWeights(const std::vector<int>& widths, int features, RandomKey key) {
  std::vector<double> weights;
  for (size_t layer = 0; layer + 1 < widths.size(); ++layer) {
    const int inputs = widths[layer], outputs = widths[layer + 1],
              varying = layer == 0 ? features : inputs - 1;
    const bool hidden = layer + 2 < widths.size();
    for (int i = 0; i < outputs * inputs; ++i) {
      const bool constant = hidden && i / inputs == outputs - 1;
      const double random = (hidden ? 1.2 : 0.05) / std::sqrt(varying) * key[layer][i].normal();
      weights.push_back(constant ? i % inputs == inputs - 1 : i % inputs < varying ? random : 0);
    }
  }
  return weights;
}

}  // namespace

PolicyShape policyShapeOf(const Task& task) {
  const std::vector<Feature> features = featuresOf(task);
  const int count = static_cast<int>(features.size());
  return {features, padded(count, task.policy.actor, task.actionSpace.size()),
          padded(count, task.policy.critic, 1)};
}

bool samePolicyShape(const Task& a, const Task& b) { return policyShapeOf(a) == policyShapeOf(b); }

size_t weightCount(const std::vector<int>& widths) {
  size_t count = 0;
  for (size_t i = 1; i < widths.size(); ++i) count += static_cast<size_t>(widths[i - 1]) * widths[i];
  return count;
}

Training newTraining(const Task& task) {
  Training training{.shape = policyShapeOf(task)};
  const int features = static_cast<int>(training.shape.features.size());
  const RandomKey key = RandomKey{task.optimizer.seed}[-1];
  training.actor = randomWeights(training.shape.actor, features, key[0]);
  training.critic = training.slowCritic = randomWeights(training.shape.critic, features, key[1]);
  training.actorMoments.resize(2 * training.actor.size());
  training.criticMoments.resize(2 * training.critic.size());
  for (int i = 0; i < features; ++i) training.statistics.insert(training.statistics.end(), {0, 1});
  return training;
}

Task stationary(Task task) {
  if (!task.policy.speeds.empty() && commandedTerm(task) == kNone) {
    throw InputError("The policy's 'speeds' need a term on velocity or com_velocity to command.");
  }
  for (const MocapMotion& motion : task.mocap) {
    if (motion.mode != MocapMode::Waypoints) continue;
    throw InputError(fmt::format("A policy has no clock, so mocap body '{}' can have no waypoints.",
                                 namesOf(task.model->bodies)[motion.body]));
  }
  if (!task.stages.empty()) throw InputError("A policy has no clock, so its task can have no stages.");
  for (Term& term : task.terms) {
    if (term.span.final || (term.expression && term.expression->uses(Op::Clock)))
      throw InputError(
          fmt::format("A policy has no clock, so term '{}' cannot depend on the time.", term.name));
    if (term.span.until < task.seconds - 1e-9 || term.target.times.size() > 1) {
      throw InputError(fmt::format(
          "A policy has no clock, so term '{}' can have no waypoints and cannot end early.", term.name));
    }
    if (term.residual == Residual::Gait && term.gait.period != gaitPeriod(task)) {
      throw InputError("A policy follows one gait phase, so its gait terms must share a period.");
    }
    term.span = {};
    term.ramp = 0;
  }
  return task;
}

double gaitPeriod(const Task& task) {
  const auto term = std::ranges::find(task.terms, Residual::Gait, &Term::residual);
  return term == task.terms.end() ? 0 : term->gait.period;
}

int commandedTerm(const Task& task) {
  const auto term = std::ranges::find_if(task.terms, [](const Term& t) {
    return t.residual == Residual::Velocity || t.residual == Residual::CentreOfMassVelocity;
  });
  return term == task.terms.end() ? kNone : static_cast<int>(term - task.terms.begin());
}

double defaultCommand(const Task& task) {
  const int term = commandedTerm(task);
  return term == kNone ? 0 : task.terms[term].target.values[0];
}

std::vector<ActionReach> actionReaches(const Task& task) {
  constexpr double kFarthest = 2;  // for a servo, or an actuator with no range
  std::vector<ActionReach> reaches;
  for (const Action& action : task.actionSpace.actions) {
    const double rest = task.actionSpace.rest[action.actuator];
    const double low = std::max((action.low - rest) / action.scale, -kFarthest);
    const double high = std::min((action.high - rest) / action.scale, kFarthest);
    reaches.push_back({(low + high) / 2, (high - low) / 2});
  }
  return reaches;
}

}  // namespace kinegraph

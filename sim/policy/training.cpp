#include "sim/policy/training.hpp"

#include <algorithm>

#include "sim/math/random.hpp"
#include "sim/policy/network/table.hpp"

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
  PolicyShape shape{.features = featuresOf(task), .criticFeatures = criticFeaturesOf(task)};
  shape.actor = padded(static_cast<int>(shape.features.size()), task.policy.actor, task.actionSpace.size());
  shape.critic = padded(shape.criticInputs(), task.policy.critic, 1);
  for (const Observation& it : task.observations)
    shape.sources.push_back({it.name, it.sensor, it.expression});
  shape.guessed = !task.guess.values.empty();
  shape.startsAlongGuess = !task.guessedPositions.values.empty();
  shape.mirrored = task.policy.mirror;
  return shape;
}

bool samePolicyShape(const Task& a, const Task& b) { return policyShapeOf(a) == policyShapeOf(b); }

size_t weightCount(const std::vector<int>& widths) {
  size_t count = 0;
  for (size_t i = 1; i < widths.size(); ++i) count += static_cast<size_t>(widths[i - 1]) * widths[i];
  return count;
}

Training newTraining(const Task& task) {
  Training training{.shape = policyShapeOf(task)};
  const PolicyShape& shape = training.shape;
  training.actor = randomWeights(shape.actor, static_cast<int>(shape.features.size()),
                                 RandomKey{task.optimizer.seed}[-1][0]);
  for (size_t i = 0; i < shape.features.size() + shape.criticFeatures.size(); ++i)
    training.statistics.insert(training.statistics.end(), {0, 1});
  handOver(task, training);
  return training;
}

void handOver(const Task& task, Training& training) {
  const PolicyShape& shape = training.shape;
  training.learner = task.policy.learner;
  training.learnerStep = training.steps;
  training.critic = training.slowCritic =
      randomWeights(shape.critic, shape.criticInputs(), RandomKey{task.optimizer.seed}[-1][1]);
  training.actorMoments.assign(2 * training.actor.size(), 0);
  training.criticMoments.assign(2 * training.critic.size(), 0);
  training.usualCost = training.usualAdjoint = training.rateShare = 1;
  training.baseline = 0.5;
}

}  // namespace kinegraph

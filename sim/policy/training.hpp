// A policy in training, on the host. As with plans, nothing else is remembered, so a step can be repeated,
// moved to another device or saved.
#pragma once

#include "sim/policy/episode_tables.hpp"
#include "sim/policy/observation.hpp"

namespace kinegraph {

/// All that fixes the shape of a policy's networks.
struct PolicyShape {
  std::vector<Feature> features, criticFeatures;    // the second are none if the critic has the first
  std::vector<int> actor, critic;                   // padded widths, from the inputs to the outputs
  std::vector<std::array<std::string, 3>> sources;  // of each observation: its name, sensor and expression
  bool guessed = false, startsAlongGuess = false, mirrored = false;

  int criticInputs() const {
    return static_cast<int>((criticFeatures.empty() ? features : criticFeatures).size());
  }
  bool operator==(const PolicyShape&) const = default;
};
PolicyShape policyShapeOf(const Task& task);

std::size_t weightCount(const std::vector<int>& widths);

/// Training steps in one iteration of the optimiser.
constexpr int kTrainingStepsInRound = 20;

struct Training {
  PolicyShape shape;
  int steps = 0;
  int firstStep = 0;  // under the present task, from which the pace slows
  Learner learner = Learner::Shac;
  int learnerStep = 0;               // its first, which only measures
  double gaitPeriod = 0, speed = 0;  // of the task that it last learnt
  std::vector<double> actor, critic, slowCritic;
  std::vector<double> actorMoments, criticMoments;
  std::vector<double> statistics;  // [features, then the critic's][the mean, the variance]
  std::vector<double> worlds;      // where each goes on from (Episodes); empty to start afresh
  double usualCost = 1;            // of an interval, in the first step: the unit of costs
  double usualAdjoint = 1;         // SHAC: the length of a gradient by the state, in recent steps
  double rateShare = 1;            // PPO: of the task's rate, at which the actor keeps to its divergence
  double baseline = 0;             // PPO: the bounded cost of an interval, in recent steps
};

/// Whether the networks of a policy for one task serve the other.
bool samePolicyShape(const Task& a, const Task& b);

/// With random weights.
Training newTraining(const Task& task);

/// Keeps the actor, for the task's learner to go on with. Each learner's critic has units of its own.
void handOver(const Task& task, Training& training);

}  // namespace kinegraph

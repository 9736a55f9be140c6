// A policy in training, on the host. As with plans, nothing else is remembered, so a step can be repeated,
// moved to another device or saved.
#pragma once

#include "sim/policy/observation.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

/// All that fixes the shape of a policy's networks.
struct PolicyShape {
  std::vector<Feature> features;
  std::vector<int> actor, critic;  // padded widths, from the inputs to the outputs

  bool operator==(const PolicyShape&) const = default;
};
PolicyShape policyShapeOf(const Task& task);

std::size_t weightCount(const std::vector<int>& widths);

/// Training steps in one iteration of the optimiser.
constexpr int kTrainingStepsInRound = 20;

struct Training {
  PolicyShape shape;
  int steps = 0;
  int firstStep = 0;                 // under the present task, from which the pace slows
  double gaitPeriod = 0, speed = 0;  // of the task that it last learnt
  std::vector<double> actor, critic, slowCritic;
  std::vector<double> actorMoments, criticMoments;
  std::vector<double> statistics;  // [features][the mean, the variance]
  std::vector<double> worlds;      // where each goes on from (Episodes); empty to start afresh
  double usualCost = 1;            // of an interval, in the first step: the unit of costs
  double usualAdjoint = 1;         // the length of a gradient by the state, in recent steps
};

/// Whether the networks of a policy for one task serve the other.
bool samePolicyShape(const Task& a, const Task& b);

/// With random weights.
Training newTraining(const Task& task);

/// A policy has no clock, so each term counts all the time. Throws InputError for a task that needs one.
Task stationary(Task task);

/// Of the first gait term, in seconds; 0 if there is none.
double gaitPeriod(const Task& task);
/// The first term on a velocity, whose x is what a commanded speed sets; else kNone.
int commandedTerm(const Task& task);
/// That term's own speed, or 0.
double defaultCommand(const Task& task);

/// action = middle + half tanh(the network's output).
struct ActionReach {
  double middle, half;
};
std::vector<ActionReach> actionReaches(const Task& task);

}  // namespace kinegraph

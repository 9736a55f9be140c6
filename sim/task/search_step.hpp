// A window's search may take longer physics steps than the model's own, and leave out colliders, since a
// rollout's time is its steps'. What it commits is then simulated again on the true model.
#pragma once

#include <optional>

#include "sim/task/task.hpp"

namespace kinegraph {

/// The physics steps of an interval in a window's search: no longer than `optimizer.timestep`, and no more
/// than the model's own.
int searchStepsPerInterval(const Task& task);

bool searchesAnotherModel(const Task& task);
/// The task's model with that step, and with only its `optimizer.colliders`.
Model searchedModel(const Task& task);

/// Seconds. At twice the first, plans lean on the errors of the step, and fall on the true model. A policy
/// has its feedback, and has met many models.
constexpr double kLongestPlanningStep = 0.005, kLongestTrainingStep = 0.01;

/// A longer step than the model's own that leaves its physics nearly the same, if it is known to have one and
/// a window of that many seconds is costly enough to be worth it.
std::optional<double> coarseTimestep(const Model& model, double window,
                                     double longest = kLongestPlanningStep);

/// Why the task's `optimizer.timestep` cannot be used, if so.
std::optional<std::string> whyNoSearchStep(const Task& task);

}  // namespace kinegraph

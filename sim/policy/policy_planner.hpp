// Policy training as one more optimiser. An iteration is a round of training steps, and its plan is what the
// policy then does, with no noise, from the first state of the plan that it is given.
#pragma once

#include "sim/optim/planner.hpp"

namespace kinegraph {

constexpr int kTrainingStepsInRound = 20;

/// With no worlds in the budget, it only acts. `form` is resolved.
template <class T>
std::unique_ptr<Planner> makePolicyPlanner(const Simulator<T>& simulator, const Task& task,
                                           const Budget& budget, const PipelineSettings& settings,
                                           ProductForm form);

}  // namespace kinegraph

// Changes to a model's physics. They go into its text, which is compiled again, so that a saved run or task
// carries just the model that was simulated. No file on disk changes.
#pragma once

#include <functional>

#include "sim/task/task.hpp"

namespace kinegraph {

/// It may set the fields of packed/parameters.hpp, and the options that the Robot tab has.
using ModelEdit = std::function<void(Model&)>;

/// `bare`, a task that has only its model, after the edits. Any thread may call it. Throws InputError.
Task withEditedModel(Task bare, const std::vector<ModelEdit>& edits);

/// The task for the edited model of `bare`. Throws InputError if that cannot take it.
Task onEditedModel(Task task, const Task& bare);

}  // namespace kinegraph

#pragma once

#include "sim/task/task.hpp"

namespace kinegraph {

/// The task's model as the simulator gets it: with its servos, and its mocap bodies that move. It is the
/// task's own if there are none.
std::shared_ptr<const Model> simulatedModel(const Task& task);

/// Whether that comes to the same for both.
bool sameSimulatedModel(const Task& a, const Task& b);

}  // namespace kinegraph

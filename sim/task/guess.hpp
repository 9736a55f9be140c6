#pragma once

#include <filesystem>

#include "sim/task/task.hpp"

namespace kinegraph {

/// An action for each of the task's intervals that the controls of a saved run or a table reach into. A
/// servo's setpoint needs the joint's position and speed too. Throws InputError.
Track guessFrom(const std::filesystem::path& file, const Task& task);

}  // namespace kinegraph

#pragma once

#include <filesystem>

#include "sim/task/task.hpp"

namespace kinegraph {

/// An action for each of the task's intervals that the controls of a saved run or a table reach into. A
/// servo's setpoint needs the joint's position and speed too. Throws InputError.
Track guessFrom(const std::filesystem::path& file, const Task& task);

/// At the times of `positions`, which are the file's: the controls of an .npz file that has them, or else
/// setpoints on those positions.
Track guessAlong(const std::filesystem::path& file, const Task& task, const Track& positions);

}  // namespace kinegraph

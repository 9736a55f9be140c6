// A task as episodes for a learner outside, one interval at a time. With W worlds, the arrays are:
//
//   BeginEpisodes   in:  rows, ages, a bool for each world that is to start afresh
//                   out: rows, ages, observations
//   StepEpisodes    in:  rows, ages, actions from -1 to 1, each given field
//                   out: rows, ages, observations, reports, rewards, the terms' costs, terminated, truncated
//
// A row is an Environment's, and begins with the state. An age is an int, in intervals.
#pragma once

#include "sim/arrays/program.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

struct EpisodeShape {
  int intervals;  // of an episode that does not fail
  int row, observations, actions;
};
/// Throws InputError.
EpisodeShape episodeShapeOf(const Task& task);

std::unique_ptr<ProgramSource> episodePrograms(Device& device, const Task& task, Precision precision);

}  // namespace kinegraph

// From a file and the command line's flags to a Problem.
#pragma once

#include "sim/run/optimization.hpp"

namespace kinegraph {

/// What `openProblem` does once it has read `file`, which only errors name. A task with no terms gets a goal.
Problem withOptions(Problem problem, const ProblemOptions& options, const std::string& file = {});

}  // namespace kinegraph

#pragma once

#include "sim/identify/identify.hpp"

namespace kinegraph {

/// The report of `identify --json`.
std::string fitJson(const FitProblem& problem, const FitResult& result);

}  // namespace kinegraph

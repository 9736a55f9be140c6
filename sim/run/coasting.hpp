#pragma once

#include "sim/run/gauge.hpp"
#include "sim/run/progress.hpp"

namespace kinegraph {

/// Whether the task has a `coast`, and a pass is past needing much search: for the last window's length and
/// in this window it meets the task's outcomes, or it is stuck short of them and another try can take its
/// place.
bool coasts(const Task& task, const Progress& progress, Gauge& gauge);

}  // namespace kinegraph

// Which of its task's stages a motion is in.
#pragma once

#include "sim/motion/plan.hpp"
#include "sim/run/gauge.hpp"

namespace kinegraph {

/// Looks at the stage's conditions in the plan's first state, which is at interval `first`, and puts the
/// whole plan into the stage that they lead to. Returns whether that is another.
bool changeStage(const Task& task, Gauge& gauge, int first, Plan& plan);

}  // namespace kinegraph

// Constraints, as the optimisers hold them: by a penalty that begins a margin inside each bound, and that is
// made stiffer for as long as a plan goes past the bound itself.
#pragma once

#include "sim/motion/plan.hpp"

namespace kinegraph {

/// By how many margins a plan passes its constraints at worst; 0 if it holds them all.
double violationOf(const Task& task, const Plan& plan);

/// Feasible first, and then cheaper.
bool isBetter(const Task& task, const Plan& plan, const Plan& than);

/// The task that an optimiser gets: its constraints weigh as much more as the memory says.
Task stiffened(Task task, const SearchMemory& memory);

/// A cost knows one instant, and a loop joins two. So a plan that holds both ends keeps each within half the
/// bounds of the state between them, and a plan that holds one goes by the start that `along` gave.
Task withLoopsSplit(Task task, const Plan& plan, int first);

/// Takes that weight out of a result's costs again, so that plans stay comparable, and sets the next.
void settleStiffness(const Task& task, const SearchMemory& used, Plan& plan, SearchMemory& next);

}  // namespace kinegraph

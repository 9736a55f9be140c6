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

/// Takes that weight out of a result's costs again, so that plans stay comparable, and sets the next.
void settleStiffness(const Task& task, const SearchMemory& used, Plan& plan, SearchMemory& next);

}  // namespace kinegraph

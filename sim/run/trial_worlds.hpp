// What the trials of motions and of policies share.
#pragma once

#include <functional>

#include "sim/motion/plan_batch.hpp"
#include "sim/run/trials.hpp"

namespace kinegraph {

/// With only the terms that trials judge.
Task withJudgedTerms(Task task);

/// `residuals` are those of `judged` at every step, and ghosts have a row every `hold` steps. Drifts are from
/// `motion`, if it is given.
template <class T>
Trials judgeWorlds(const Task& judged, const PlanBatch<T>& batch, Series<T> residuals, int hold,
                   const Plan* motion);

/// All that `run(first, count)` gives, with the ghosts of its first call.
Trials inBatches(int count, int mostInBatch, const std::function<Trials(int, int)>& run);

}  // namespace kinegraph

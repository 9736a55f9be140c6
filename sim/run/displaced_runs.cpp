#include "sim/run/displaced_runs.hpp"

#include <algorithm>

#include "sim/policy/training.hpp"
#include "sim/run/progress.hpp"

namespace kinegraph {

bool carriesOver(const Task& from, const Progress& progress, const Task& to) {
  return sameMotionShape(from, to) && (!progress.training || samePolicyShape(from, to));
}

void DisplacedRuns::put(Problem work) {
  constexpr size_t kMostWorks = 4;
  if (work.history.empty()) return;
  works_.push_back(std::move(work));
  if (works_.size() > kMostWorks)
    works_.erase(
        std::ranges::min_element(works_, {}, [](const Problem& kept) { return kept.history.size(); }));
}

std::optional<Problem> DisplacedRuns::take(const Task& task) {
  const auto fits = [&](const Problem& work) { return carriesOver(work.task, *work.progress, task); };
  const auto found = std::ranges::find_if(works_, fits);
  if (found == works_.end()) return std::nullopt;
  std::optional<Problem> work = *found;
  std::erase_if(works_, fits);
  return work;
}

}  // namespace kinegraph

#include "sim/run/verification.hpp"

#include <algorithm>

#include "sim/policy/training.hpp"
#include "sim/run/progress.hpp"
#include "sim/run/saved_run.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {

RandomKey verificationKey(std::uint64_t seed) {
  constexpr std::uint64_t kStream = 0x766572696679;
  return RandomKey{seed}[kStream];
}

std::vector<std::pair<std::string, double>> Verification::sharesByTerm() const {
  std::vector<std::pair<std::string, double>> shares;
  const std::vector<Verdict>& judged = trials.all.front().verdicts;
  for (const Term& term : task.terms) {
    if (std::ranges::none_of(judged, [&](const Verdict& it) { return it.asked.term == term.name; })) continue;
    const auto met =
        std::ranges::count_if(trials.all, [&](const Trial& it) { return !it.misses(term.name); });
    shares.emplace_back(term.name, static_cast<double>(met) / static_cast<double>(trials.all.size()));
  }
  return shares;
}

Verification verifyRun(const std::string& file, const Problem& run,
                       const std::vector<std::string>& assignments, Device& device, Precision precision,
                       int count, std::uint64_t seed) {
  const SourceLocation where{file};
  if (!run.progress || run.progress->best.intervals == 0)
    throw InputError(where, "the run has no whole motion yet; optimise it to go on");
  const Task task = withAssignments(run.task, assignments);
  if (!sameMotionShape(task, run.task))
    throw InputError("--set cannot change the start, length or actions of a run");
  if (allOutcomes(task).empty())
    throw InputError(where, "the run's task has no [[outcome]] or [[constraint]] to meet");
  const RandomKey key = verificationKey(seed);
  if (run.task.trainsPolicy() && run.progress->training) {
    if (!samePolicyShape(task, run.task))
      throw InputError("--set cannot change the layers or observations of a policy");
    return {task, runTrials(task, *run.progress->training, device, precision, count, key)};
  }
  const Plan& motion = run.progress->best;
  return {task, runTrials(task, motion, readReplay(file, task, motion), device, precision, count, key)};
}

}  // namespace kinegraph

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/commands/commands.hpp"
#include "sim/run/progress.hpp"
#include "sim/run/saved_run.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

/// Apart from those that the run's feedback was chosen and reported by.
constexpr std::uint64_t kOwnStream = 0x766572696679;

nlohmann::ordered_json asJson(const Task& task, const Trials& trials) {
  nlohmann::ordered_json outcomes = nlohmann::ordered_json::array();
  const auto count = static_cast<double>(trials.all.size());
  const std::vector<Verdict>& judged = trials.all.front().verdicts;
  for (const Term& term : task.terms) {
    if (std::ranges::none_of(judged, [&](const Verdict& it) { return it.asked.term == term.name; })) continue;
    const auto missed =
        std::ranges::count_if(trials.all, [&](const Trial& it) { return it.misses(term.name); });
    outcomes.push_back({{"term", term.name}, {"share", (count - static_cast<double>(missed)) / count}});
  }
  return {{"trials", trials.all.size()},
          {"share", trials.share()},
          {"needed", task.uncertainty.share},
          {"diverged", std::ranges::count_if(trials.all, &Trial::diverged)},
          {"outcomes", outcomes}};
}

}  // namespace

void runVerify(const Arguments& arguments) {
  const SourceLocation where{arguments.file};
  if (!isRunFile(arguments.file))
    throw InputError(where, "verify takes a saved run, which `optimize --out` writes");
  const Problem problem = readRun(arguments.file);
  if (problem.task.trainsPolicy()) throw InputError(where, "verifying a policy is not supported");
  const Plan& motion = problem.progress->best;
  if (motion.intervals == 0) throw InputError(where, "the run has no whole motion yet; optimise it to go on");
  const Task task = withAssignments(problem.task, arguments.assignments);
  if (!sameMotionShape(task, problem.task))
    throw InputError("--set cannot change the start, length or actions of a run");
  if (allOutcomes(task).empty())
    throw InputError(where, "the run's task has no [[outcome]] or [[constraint]] to meet");

  const Execution execution = chooseExecution(arguments);
  const std::unique_ptr<Device> device = openDevice(execution.device, execution.threads);
  const Trials trials = runTrials(task, motion, readReplay(arguments.file, task, motion), *device,
                                  arguments.precision.value_or(*problem.precision), arguments.trials,
                                  RandomKey{arguments.seed.value_or(0)}[kOwnStream]);
  const nlohmann::ordered_json report = asJson(task, trials);
  if (arguments.json) {
    fmt::print("{}\n", report.dump());
  } else {
    fmt::print("{}\n", task.title);
    for (const auto& outcome : report["outcomes"])
      fmt::print("  {:<16}{:>5.0f}%\n", outcome["term"].get<std::string>(),
                 100 * outcome["share"].get<double>());
    fmt::print("{}", summaryOf(task, trials));
  }
  std::fflush(stdout);
  if (trials.share() < task.uncertainty.share) {
    throw std::runtime_error(
        fmt::format("{:.0f}% of the trials meet every outcome, and the task asks for {:g}%",
                    100 * trials.share(), 100 * task.uncertainty.share));
  }
}

}  // namespace kinegraph

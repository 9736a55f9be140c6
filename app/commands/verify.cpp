#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/commands/commands.hpp"
#include "sim/run/saved_run.hpp"
#include "sim/run/verification.hpp"

namespace kinegraph {
namespace {

nlohmann::ordered_json asJson(const Verification& verification) {
  const auto& [task, trials] = verification;
  nlohmann::ordered_json outcomes = nlohmann::ordered_json::array();
  for (const auto& [term, share] : verification.sharesByTerm())
    outcomes.push_back({{"term", term}, {"share", share}});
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
  const Execution execution = chooseExecution(arguments);
  const std::unique_ptr<Device> device = openDevice(execution.device, execution.threads);
  const Verification verification = verifyRun(arguments.file, problem, arguments.assignments, *device,
                                              arguments.precision.value_or(*problem.precision),
                                              arguments.trials, arguments.seed.value_or(0));
  const auto& [task, trials] = verification;
  if (arguments.json) {
    fmt::print("{}\n", asJson(verification).dump());
  } else {
    fmt::print("{}\n", task.title);
    for (const auto& [term, share] : verification.sharesByTerm())
      fmt::print("  {:<16}{:>5.0f}%\n", term, 100 * share);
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

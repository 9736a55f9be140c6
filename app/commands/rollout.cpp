#include <fmt/format.h>

#include <algorithm>

#include "app/commands/commands.hpp"
#include "app/commands/rollout_json.hpp"

namespace kinegraph {
namespace {

void warnOfTrouble(size_t world, const WorldStatus& status) {
  if (status.divergedAt != kNone) {
    fmt::print(stderr, "warning: world {} diverged at step {}; each such step repeats the state before it\n",
               world, status.divergedAt);
  }
  if (status.unconvergedSteps > 0) {
    fmt::print(stderr, "warning: in world {} the solver ran out of iterations {} times\n", world,
               status.unconvergedSteps);
  }
}

}  // namespace

void runRollout(const Arguments& arguments) {
  const Model model = openModel(arguments);
  const RolloutFile input = readRolloutFile(arguments.input, model);
  const Gradients gradients = std::ranges::count(input.weighted, true) > 0 ? Gradients::On : Gradients::Off;
  std::vector<std::span<const double>> starts(input.inputs.size());
  std::ranges::transform(input.inputs, starts.begin(), &WorldInput::qpos);
  Execution execution = chooseExecution(arguments);
  execution.precision = announce(choosePrecision(arguments.precision, model, starts));
  std::vector<WorldResult> results;
  try {
    results = runWorlds(model, input.inputs, input.steps, gradients, execution);
  } catch (const ParameterError& error) {
    throw InputError({arguments.input, input.fieldLines[error.world][error.fault.field]}, error.what());
  }
  fmt::print("{{\"worlds\": [");
  for (size_t world = 0; world < results.size(); ++world) {
    warnOfTrouble(world, results[world].status);
    fmt::print("{}\n{}", world == 0 ? "" : ",", resultJson(model, input, world, results[world]));
  }
  fmt::print("\n]}}\n");
  const auto diverged = std::ranges::count_if(
      results, [](const WorldResult& result) { return result.status.divergedAt != kNone; });
  if (diverged == 0) return;
  std::fflush(stdout);
  throw std::runtime_error(fmt::format("{} of {} worlds diverged", diverged, results.size()));
}

}  // namespace kinegraph

#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "app/commands/fit_json.hpp"
#include "app/state/interrupt.hpp"
#include "sim/base/stopwatch.hpp"

namespace kinegraph {

FitProblem openFit(const Arguments& arguments) {
  if (arguments.precision == Precision::F32)
    throw InputError("--precision f32: a fit does not support it, and runs in f64");
  if (!isModelFile(arguments.file)) throw InputError({arguments.file}, "a fit takes an MJCF or URDF model");
  FitOptions options = arguments.fit;
  options.iterations = arguments.iterations.value_or(options.iterations);
  options.floating = arguments.floating;
  options.integrator = arguments.integrator;
  FitProblem problem = openFit(arguments.file, {arguments.logs.begin(), arguments.logs.end()}, options);
  checkOutputs({{"--out", arguments.out, {".xml", ".mjcf"}, inputsOf(problem)}});
  return problem;
}

void runIdentify(const Arguments& arguments) {
  if (arguments.inWindow || !arguments.screenshot.empty() || !arguments.video.empty() || arguments.frames)
    return runWindow(arguments);
  if (arguments.out.empty()) throw InputError("identify needs --out FITTED.xml, or --window");
  const FitProblem problem = openFit(arguments);
  for (const std::string& warning : problem.warnings) fmt::print(stderr, "warning: {}\n", warning);
  const Execution execution = chooseExecution(arguments);
  fmt::print(stderr, "Fitting {} values to {}.\n", problem.unknowns.size(), describePieces(problem));

  const Stopwatch clock;
  bool started = false;
  const auto stops = [&] {
    return interrupted() || (started && clock.seconds() >= arguments.timeLimit.value_or(kInfinity<double>));
  };
  const auto progress = [&](const FitIteration& iteration, const auto& /*motion*/) {
    const FitErrors& errors = iteration.errors;
    fmt::print(stderr, "iteration {}: error {:.4g}{}\n", iteration.index, errors.loss,
               std::isnan(errors.heldOutLoss) ? "" : fmt::format(", held out {:.4g}", errors.heldOutLoss));
    started = true;
    return !stops();
  };
  catchInterrupts();
  FitResult result;
  try {
    result = identify(problem, execution, {progress, stops});
  } catch (const Stopped&) {
    throw std::runtime_error("it was stopped before the first iteration, so nothing is written");
  }
  // The values come first, so that a failure to write does not lose them.
  fmt::print("{}", arguments.json ? fitJson(problem, result) + "\n" : describeFit(problem, result));
  std::fflush(stdout);
  saveFittedModel(problem, result.values, arguments.out);
  fmt::print(stderr, "Wrote {}, after {:.1f} s.\n", arguments.out, clock.seconds());
}

}  // namespace kinegraph

#include "app/window/shell/window.hpp"

#include <fmt/format.h>

#include "app/commands/commands.hpp"

namespace kinegraph {
namespace {

WindowScript scriptOf(const Arguments& arguments) {
  WindowScript script{.frames = arguments.frames,
                      .screenshot = arguments.screenshot,
                      .video = arguments.video,
                      .report = arguments.report,
                      .film = arguments.filmLearning ? Film::Learning : Film::Motion,
                      .ghosts = arguments.ghosts,
                      .fault = arguments.fault,
                      .inheritedError = takeInheritedError()};
  if (!arguments.windowSize.empty()) script.size = {arguments.windowSize[0], arguments.windowSize[1]};
  return script;
}

void checkScript(const WindowScript& script, const Paths& inputs) {
  checkOutputs({{"--screenshot", script.screenshot, {".png"}, inputs},
                {"--video", script.video, VideoWriter::extensions(), inputs},
                {"--report", script.report, {".json"}, inputs}});
  if (script.video.empty()) return;
  VideoWriter::check(script.video, inputs);
  if (VideoWriter::wouldBeFrame(script.screenshot, script.video))
    throw InputError({script.screenshot}, "--screenshot names a frame of --video");
}

/// Started from a desktop entry, the program has no terminal to say what is wrong with a file. A script, or
/// flags that build a task, come from one.
Document firstDocument(const Arguments& arguments, const WindowScript& script) {
  const ProblemOptions options = problemOptions(arguments);
  try {
    return loadDocument(arguments.file, options);
  } catch (const InputError& error) {
    if (script.closesByItself() || options.goal.named() || !options.assignments.empty() ||
        error.where().file.empty())
      throw;
    return documentOfBroken(arguments.file, options, error);
  }
}

}  // namespace

void runWindow(const Arguments& arguments) {
  const WindowScript script = scriptOf(arguments);
  const bool fits = arguments.command == Command::Identify;
  std::optional<Desktop> desktop;
  try {
    desktop.emplace();
  } catch (const NoDisplay& reason) {
    if (fits || script.closesByItself()) throw;
    fmt::print(stderr, "{} Optimising in the terminal instead.\n", reason.what());
    return runOptimize(arguments);
  }
  Document document = fits ? documentOf(openFit(arguments), arguments.out) : firstDocument(arguments, script);
  checkScript(script, document.inputs());
  if (document.problem && arguments.precision) document.problem->precision = arguments.precision;
  const RunLimits limits{
      .iterations = arguments.iterations, .seconds = arguments.timeLimit, .resume = arguments.keepGoing};
  const Execution execution = chooseExecution(arguments);
  if (arguments.fault) checkFaultSuits(*arguments.fault, execution.device);
  const std::optional<Handover> handover =
      Window(*desktop, std::move(document), execution, limits, script).run();
  desktop.reset();
  if (handover) startAgain(*handover);
}

}  // namespace kinegraph

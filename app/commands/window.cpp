#include "app/window/window.hpp"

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
  checkOutput(script.screenshot, "--screenshot", {".png"});
  checkOutput(script.video, "--video", VideoWriter::extensions());
  checkOutput(script.report, "--report", {".json"});
  return script;
}

}  // namespace

void runWindow(const Arguments& arguments) {
  const WindowScript script = scriptOf(arguments);
  std::optional<Desktop> desktop;
  try {
    desktop.emplace();
  } catch (const NoDisplay& reason) {
    if (script.frames || !script.screenshot.empty() || !script.video.empty()) throw;
    fmt::print(stderr, "{} Optimising in the terminal instead.\n", reason.what());
    return runOptimize(arguments);
  }
  Document document = loadDocument(arguments.file, problemOptions(arguments));
  if (document.problem && arguments.precision) document.problem->savedPrecision.reset();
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

#include "app/window/window.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <system_error>

#include "app/commands/commands.hpp"
#include "sim/base/write_file.hpp"

namespace kinegraph {
namespace {

WindowScript scriptOf(const Arguments& arguments) {
  WindowScript script{.frames = arguments.frames,
                      .screenshot = arguments.screenshot,
                      .video = arguments.video,
                      .report = arguments.report,
                      .film = arguments.filmLearning ? Film::Learning : Film::Motion,
                      .ghosts = arguments.ghosts,
                      .fault = arguments.fault};
  if (!arguments.windowSize.empty()) script.size = {arguments.windowSize[0], arguments.windowSize[1]};
  for (const std::string& file : {script.screenshot, script.video, script.report}) {
    if (!file.empty()) checkWritable(file);
  }
  return script;
}

/// Replaces this process, since nothing less gives it a new CUDA context.
[[noreturn]] void startAgain(const Handover& handover, const Arguments& arguments) {
  const Execution& execution = handover.execution;
  std::vector<std::string> words{"kinegraph",
                                 handover.run,
                                 "--keep-going",
                                 "--device",
                                 DeviceInfo{execution.device}.flag(),
                                 "--graph",
                                 launchModeName(execution.pipeline.mode)};
  if (execution.threads > 0) words.insert(words.end(), {"--threads", std::to_string(execution.threads)});
  if (!arguments.report.empty()) words.insert(words.end(), {"--report", arguments.report});
  if (const std::vector<int>& size = arguments.windowSize; !size.empty())
    words.insert(words.end(), {"--size", std::to_string(size[0]), std::to_string(size[1])});
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  std::fflush(nullptr);
  execv("/proc/self/exe", pointers.data());
  throw std::system_error(errno, std::generic_category(),
                          "the run is in " + handover.run.string() + ", but starting again failed");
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
  if (handover) startAgain(*handover, arguments);
}

}  // namespace kinegraph

#include "sim/device/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kinegraph {

int BlockSweep::fastest(Stage stage) const {
  if (times[stage].empty()) return kAutoBlockSize;
  return kWarpSize * static_cast<int>(std::ranges::min_element(times[stage]) - times[stage].begin() + 1);
}

std::optional<Finding> runChecked(const std::vector<Launch>& launches,
                                  const std::function<void(const Launch&)>& runAndWait) {
  std::optional<Finding> first;
  for (const Launch& launch : launches) {
    runAndWait(launch);
    if (first || !launch.watch.inspect) continue;
    if (const std::optional<Flaw> flaw = launch.watch.inspect()) first = {*flaw, launch.name};
  }
  return first;
}

std::string describeLaunch(const Launch& launch) {
  return fmt::format("kernel '{}'{}", launch.name,
                     launch.watch.step < 0 ? "" : fmt::format(" at step {}", launch.watch.step));
}

std::string formatDot(const PipelineStatus& status) {
  constexpr PerStage<const char*> kColors{{"#9ecbff", "#ffcf91", "#a5e3b1", "#f9b4cd", "#d3c0fa", "#9fe6ec"}};
  std::string dot = "digraph iteration {\n  node [shape=box, style=\"rounded,filled\"];\n";
  for (size_t i = 0; status.launches && i < status.launches->size(); ++i) {
    const Launch& launch = (*status.launches)[i];
    const int blockSize = launch.hasFixedBlock() ? 0 : status.stages[launch.stage].blockSize;
    dot += fmt::format("  n{} [class=\"{}\", fillcolor=\"{}\", label=\"{}\\n{} teams of {}{}\"];\n", i,
                       stageName(launch.stage), kColors[launch.stage], describeLaunch(launch),
                       launch.shape.items, launch.shape.lanes,
                       blockSize == 0 ? "" : fmt::format(", blocks of {}", blockSize));
    if (i > 0) dot += fmt::format("  n{} -> n{};\n", i - 1, i);
  }
  return dot + "}\n";
}

}  // namespace kinegraph

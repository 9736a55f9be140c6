#include "app/state/worlds_sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kinegraph {

double WorldsSweep::Point::speedUp(LaunchMode mode) const {
  const TimingSummary& times = comparison.times[mode];
  return times.count > 0 ? comparison.times[LaunchMode::Eager].median / times.median : 0;
}

std::string lessonOf(const WorldsSweep& sweep) {
  constexpr double kWorthwhile = 1.1;
  const WorldsSweep::Point &first = sweep.points.front(), &last = sweep.points.back();
  const auto microsecondsPerWorld = [](const WorldsSweep::Point& point) {
    return 1000 * point.comparison.times[LaunchMode::Eager].median / point.worlds;
  };
  if (first.speedUp(LaunchMode::Graph) == 0) {
    return fmt::format(
        "The CPU launches nothing, so it has no graph. A world takes {:.0f} µs among {}, and {:.0f} µs among "
        "{}.",
        microsecondsPerWorld(first), first.worlds, microsecondsPerWorld(last), last.worlds);
  }
  const auto paysUpTo = [&](const char* what, LaunchMode mode, LaunchMode rival) {
    const auto pays = [&](const WorldsSweep::Point& point) {
      return point.speedUp(mode) >= kWorthwhile * point.speedUp(rival);
    };
    const auto largest = std::find_if(sweep.points.rbegin(), sweep.points.rend(), pays);
    if (largest == sweep.points.rend()) return fmt::format("{} gains under a tenth at every size. ", what);
    return fmt::format("{} gains a tenth or more {} {} worlds. ", what,
                       std::all_of(largest, sweep.points.rend(), pays) ? "up to" : "at", largest->worlds);
  };
  std::string lesson = paysUpTo("The graph", LaunchMode::Graph, LaunchMode::Eager);
  if (first.speedUp(LaunchMode::Fused) > 0)
    lesson += paysUpTo("Over the plain graph, fusing", LaunchMode::Fused, LaunchMode::Graph);
  return lesson + "A graph saves the time between kernels, which counts for less the longer each one runs.";
}

WorldsSweeper::WorldsSweeper(Task task, const Execution& execution)
    : task_(std::move(task)), execution_(execution), worlds_(execution.device == kCpu ? 4 : 16) {
  if (task_.optimizer.method == Method::Ilqg) task_.optimizer.starts.reset();  // they are its worlds
}

bool WorldsSweeper::step(WorldsSweep& sweep) {
  constexpr int kGrowth = 4, kLargestBatch = 16384;
  constexpr size_t kFewestRounds = 3;
  constexpr double kEnoughMs = 400, kLongIterationMs = 250;
  std::optional<GraphComparison> result;
  try {
    task_.optimizer.worlds = worlds_;
    if (!race_) race_.emplace(task_, execution_, kFewestRounds, kEnoughMs);
    result = race_->step();
  } catch (const std::exception& error) {
    // Running out of memory is a way for it to end.
    const auto* ofDevice = dynamic_cast<const DeviceError*>(&error);
    if (sweep.points.empty() || (ofDevice != nullptr && ofDevice->sticky())) throw;
    sweep.whyEnded = fmt::format("{} worlds did not run: {}", worlds_, error.what());
    return true;
  }
  if (!result) return false;
  race_.reset();
  sweep.points.push_back({worlds_, *result});
  if (worlds_ >= kLargestBatch) return true;
  worlds_ *= kGrowth;
  if (result->times[LaunchMode::Eager].median < kLongIterationMs || sweep.points.size() < 2) return false;
  sweep.whyEnded = "More worlds would take too long.";
  return true;
}

}  // namespace kinegraph

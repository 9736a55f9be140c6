#include "app/window/trials.hpp"

#include <algorithm>

#include "app/window/stray_write.hpp"
#include "sim/device/buffer.hpp"

namespace kinegraph {
namespace {

std::vector<double> sorted(const std::deque<RunTiming>& timings, double RunTiming::* field) {
  std::vector<double> values;
  values.reserve(timings.size());
  for (const RunTiming& timing : timings) values.push_back(timing.*field);
  std::ranges::sort(values);
  return values;
}

Execution withGraph(Execution execution, bool graph) {
  execution.pipeline.graph = graph;
  return execution;
}

}  // namespace

TimingSummary summarize(const std::deque<RunTiming>& timings) {
  if (timings.empty()) return {};
  const std::vector<double> totals = sorted(timings, &RunTiming::totalMs);
  const size_t count = totals.size();
  return {.count = static_cast<int>(count),
          .median = totals[count / 2],
          .spread = (totals[3 * count / 4] - totals[count / 4]) / 2,
          .launchMedian = sorted(timings, &RunTiming::launchMs)[count / 2]};
}

GraphTrial::GraphTrial(const Task& task, const Execution& execution)
    : eager_({task}, withGraph(execution, false)), replayed_({task}, withGraph(execution, true)) {}

std::optional<GraphComparison> GraphTrial::step() {
  constexpr size_t kFewestRounds = 5, kMostRounds = 40;
  constexpr double kEnoughMs = 3000;
  const std::array pair{eager_.iterate(), replayed_.iterate()};
  identical_ &= pair[0]->loss == pair[1]->loss && pair[0]->qpos == pair[1]->qpos;
  if (!std::exchange(warm_, true)) return std::nullopt;

  for (const auto& iteration : pair) {
    timings_[iteration->timing.graph ? 1 : 0].push_back(iteration->timing);
    elapsedMs_ += iteration->timing.totalMs;
  }
  const size_t rounds = timings_[0].size();
  if (rounds < kFewestRounds || (rounds < kMostRounds && elapsedMs_ < kEnoughMs)) return std::nullopt;
  return GraphComparison{{summarize(timings_[0]), summarize(timings_[1])}, identical_};
}

int BlockSweep::fastest(Stage stage) const {
  if (times[stage].empty()) return kAutoBlockSize;
  return kWarpSize * static_cast<int>(std::ranges::min_element(times[stage]) - times[stage].begin() + 1);
}

std::optional<BlockSweep> BlockTrial::step() {
  if (size_ == 0) optimization_.iterate();  // so that the sizes are judged on a real plan
  size_ += kWarpSize;
  Execution execution = optimization_.execution();
  std::vector<Stage> able;
  for (const Stage stage : kStages) {
    if (size_ > optimization_.pipelineStatus().stages[stage].largestBlockSize) continue;
    execution.pipeline.blockSize[stage] = size_;
    able.push_back(stage);
  }
  if (able.empty()) return sweep_;
  optimization_.setExecution(execution);
  const PerStage<double> first = optimization_.timeStages(), second = optimization_.timeStages();
  for (const Stage stage : able) sweep_.times[stage].push_back(std::min(first[stage], second[stage]));
  return std::nullopt;
}

void provoke(Fault fault, int device) {
  const std::unique_ptr<Device> victim = openDevice(device, 1);
  if (fault == Fault::OutOfMemory) {
    const Buffer<std::byte> tooLarge(*victim, 1024 * victim->info().memoryBytes);
  } else if (victim->info().isGpu()) {
    LaunchList list;
    list.add(StrayWrite{nullptr}, {});
    victim->prepare(std::move(list), {.graph = false})->run();
  }
}

}  // namespace kinegraph

#include "app/state/graph_comparison.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

std::vector<double> sorted(const std::deque<RunTiming>& timings, double RunTiming::* field) {
  std::vector<double> values;
  values.reserve(timings.size());
  for (const RunTiming& timing : timings) values.push_back(timing.*field);
  std::ranges::sort(values);
  return values;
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

GraphRace::GraphRace(const Task& task, Execution execution, size_t fewestRounds, double enoughMs)
    : fewestRounds_(fewestRounds), enoughMs_(enoughMs) {
  execution.pipeline.checked = false;
  for (const LaunchMode mode : kLaunchModes) {
    if (mode == LaunchMode::Fused && !entrants_.front().optimization->pipelineStatus().fusible) break;
    execution.pipeline.mode = mode;
    entrants_.push_back({mode, std::make_unique<Optimization>(Problem{task}, execution)});
    if (execution.device == kCpu) break;
    if (mode != LaunchMode::Eager) continue;
    // The others find these sizes remembered, so that no mode measures its own.
    Optimization& first = *entrants_.front().optimization;
    if (!first.pipelineStatus().swept) first.sweepBlockSizes();
  }
}

std::optional<GraphComparison> GraphRace::step() {
  constexpr size_t kMostRounds = 40;
  std::shared_ptr<const Iteration> eager;
  for (Entrant& entrant : entrants_) {
    const std::shared_ptr<const Iteration> iteration = entrant.optimization->iterate();
    if (!eager) eager = iteration;
    entrant.identical &= iteration->loss == eager->loss && iteration->qpos == eager->qpos;
    if (warm_) {
      entrant.timings.push_back(iteration->timing);
      elapsedMs_ += iteration->timing.totalMs;
    }
  }
  warm_ = true;
  const size_t rounds = entrants_.front().timings.size();
  if (rounds < fewestRounds_ || (rounds < kMostRounds && elapsedMs_ < enoughMs_)) return std::nullopt;

  GraphComparison comparison;
  for (const Entrant& entrant : entrants_) {
    if (entrant.mode == LaunchMode::Graph)
      comparison.captureMs = entrant.optimization->pipelineStatus().captureMs;
    comparison.times[entrant.mode] = summarize(entrant.timings);
    comparison.stageMs[entrant.mode] = entrant.optimization->timeStages();
    comparison.identical[entrant.mode] = entrant.identical;
  }
  return comparison;
}

}  // namespace kinegraph

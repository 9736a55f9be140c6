// Measurements that the user asks for. They use optimisations of their own and leave the user's alone.
#pragma once

#include <deque>

#include "sim/run/optimization.hpp"

namespace kinegraph {

/// Of the iterations in one graph mode, in milliseconds.
struct TimingSummary {
  int count = 0;
  double median = 0, spread = 0;  // the spread is half the distance between the quartiles
  double launchMedian = 0;
};
TimingSummary summarize(const std::deque<RunTiming>& timings);

struct GraphComparison {
  PerLaunchMode<TimingSummary> times{};  // with a count of 0 for a mode that cannot run
  PerLaunchMode<PerStage<double>> stageMs{};
  PerLaunchMode<bool> identical{};  // to the results with the graph off: every loss and state, to the bit
  double captureMs = 0;             // of the unfused graph
};

/// Runs the same iterations in each launch mode, in turns.
class GraphRace {
 public:
  /// It ends after `enoughMs` of iterations, or 40 rounds, but not before `fewestRounds`. The CPU has one
  /// mode.
  GraphRace(const Task& task, Execution execution, std::size_t fewestRounds = 5, double enoughMs = 3000);

  /// One iteration in each mode. Returns the result after the last.
  std::optional<GraphComparison> step();

 private:
  struct Entrant {
    LaunchMode mode;
    std::unique_ptr<Optimization> optimization;
    std::deque<RunTiming> timings;
    bool identical = true;
  };

  std::vector<Entrant> entrants_;
  std::size_t fewestRounds_;
  double enoughMs_;
  bool warm_ = false;
  double elapsedMs_ = 0;
};

}  // namespace kinegraph

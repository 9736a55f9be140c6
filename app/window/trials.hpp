// Measurements and faults that the user asks for. They use optimisations of their own and leave the user's
// alone.
#pragma once

#include <deque>

#include "sim/optim/optimization.hpp"

namespace kinegraph {

/// Of the iterations in one graph mode, in milliseconds.
struct TimingSummary {
  int count = 0;
  double median = 0, spread = 0;  // the spread is half the distance between the quartiles
  double launchMedian = 0;
};
TimingSummary summarize(const std::deque<RunTiming>& timings);

struct GraphComparison {
  std::array<TimingSummary, 2> times;  // graph off, on
  bool identical = true;               // every loss and state, to the bit
};

/// Runs the same iterations with the graph off and on, in turns.
class GraphTrial {
 public:
  GraphTrial(const Task& task, const Execution& execution);

  /// One iteration in each mode. Returns the result after the last.
  std::optional<GraphComparison> step();

 private:
  Optimization eager_, replayed_;
  std::array<std::deque<RunTiming>, 2> timings_;
  bool warm_ = false, identical_ = true;
  double elapsedMs_ = 0;
};

/// Each stage's milliseconds at block sizes 32, 64 and so on, as far as it can launch.
struct BlockSweep {
  PerStage<std::vector<double>> times;

  /// kAutoBlockSize for a stage that launches nothing.
  int fastest(Stage stage) const;
};

/// Times one and the same iteration at every block size.
class BlockTrial {
 public:
  BlockTrial(const Task& task, const Execution& execution) : optimization_({task}, execution) {}

  /// One size. Returns the result after the last.
  std::optional<BlockSweep> step();

 private:
  Optimization optimization_;
  int size_ = 0;
  BlockSweep sweep_;
};

enum class Fault { OutOfMemory, IllegalAddress };

/// Really commits the fault, and so throws DeviceError. An illegal address needs a GPU.
void provoke(Fault fault, int device);

}  // namespace kinegraph

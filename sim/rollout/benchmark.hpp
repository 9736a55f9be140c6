// Times the simulator on random controls, from states that such controls lead to.
#pragma once

#include <cstdint>

#include "sim/base/stopwatch.hpp"
#include "sim/device/device.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

struct Workload {
  int worlds = 0, horizon = 0;
  std::uint64_t seed = 0;
  bool sweep = false;       // of block sizes, even if an earlier one is remembered
  bool parameters = false;  // each world has all ten fields of its own, and the gradient is by them too
};

/// Medians, in milliseconds, of one launch mode.
struct ModeTimes {
  double forwardMs = 0;
  double gradientMs = 0;       // a rollout and its backward pass
  double launchMs = 0;         // the host's part of gradientMs
  PerStage<double> stageMs{};  // of one gradient, with a clock read around each launch
};

struct BenchmarkResult {
  DeviceInfo device;
  PerLaunchMode<std::optional<ModeTimes>> modes{};  // those that can run; Eager alone on the CPU
  LaunchMode mode = LaunchMode::Eager;              // the one that was asked for, or that runs in its place
  PipelineStatus pipeline;                          // of the gradient, in that mode
  std::optional<BlockSweep> sweep;
  double firstResultSeconds = 0;
  std::size_t memoryBytes = 0;
  int contactCapacity = 0;
  double meanContacts = 0;  // in a world at a step
  int divergedWorlds = 0, unconvergedSteps = 0;
  std::vector<double> starts;  // state rows, which the worlds take in turns
};

/// `sinceStart` has run since the program began.
BenchmarkResult runBenchmark(const Model& model, const Workload& workload, const Execution& execution,
                             const Stopwatch& sinceStart);

}  // namespace kinegraph

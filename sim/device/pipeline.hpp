// A list of launches made ready on a device, to run again and again: eagerly or as a CUDA Graph.
#pragma once

#include <array>
#include <string>

#include "sim/device/launch.hpp"

namespace kinegraph {

constexpr int kWarpSize = 32;
constexpr int kLargestBlock = 1024;
constexpr int kAutoBlockSize = 0;

struct PipelineSettings {
  bool graph = true;          // ignored on the CPU
  PerStage<int> blockSize{};  // threads, or kAutoBlockSize; ignored on the CPU
};

struct RunTiming {
  double totalMs = 0;   // on the host's clock, until the device is done
  double launchMs = 0;  // the part of it spent handing the work over
  bool graph = false;   // what really ran
};

/// The kernels of one stage on a GPU. Figures are those of the kernel that the stage launches most.
struct StageStatus {
  int launches = 0;   // 0 if the pipeline has no such stage
  int blockSize = 0;  // in use
  int registers = 0;
  int sharedBytes = 0;         // a block
  double occupancy = 0;        // theoretical, from 0 to 1
  int suggestedBlockSize = 0;  // by cudaOccupancyMaxPotentialBlockSize
  int largestBlockSize = 0;    // that every kernel of the stage can launch with
  std::string limit;           // what forbids a larger one, as a sentence
};

struct PipelineStatus {
  PerStage<StageStatus> stages{};  // on the CPU only `launches` is set
  int graphNodes = 0;              // 0 until captured
  double captureMs = 0;            // of the latest capture, with instantiation
};

class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// Runs the launches and waits for them, capturing first if the graph is on and stale. Throws DeviceError.
  /// A failed capture has run nothing and leaves the pipeline whole, so the caller can go on with the graph
  /// off.
  virtual RunTiming run() = 0;

  /// The same work as `run`, with a clock read around each stage, which adds to the total. Milliseconds.
  virtual PerStage<double> runTimingStages() = 0;

  /// Throws InputError, and changes nothing, for a block size that cannot launch.
  virtual void configure(const PipelineSettings& settings) = 0;

  virtual const PipelineStatus& status() const = 0;
};

}  // namespace kinegraph

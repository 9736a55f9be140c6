// A list of launches made ready on a device, to run again and again: eagerly or as a CUDA Graph.
#pragma once

#include <array>
#include <string>

#include "sim/base/error.hpp"
#include "sim/device/launch.hpp"

namespace kinegraph {

constexpr int kLargestBlock = 1024;
constexpr int kAutoBlockSize = 0;

/// How launches reach a GPU: one by one, as a graph, or as a graph in which steps are fused. Auto is
/// only asked for: it runs as the faster of the two graphs for that many worlds.
enum class LaunchMode { Eager, Graph, Fused, Auto };
constexpr std::array kLaunchModes{LaunchMode::Eager, LaunchMode::Graph, LaunchMode::Fused};

/// As `--graph` spells it.
constexpr const char* launchModeName(LaunchMode mode) {
  constexpr std::array names{"off", "on", "fused", "auto"};
  return names[static_cast<int>(mode)];
}

template <class T>
using PerLaunchMode = PerChoice<T, LaunchMode, kLaunchModes.size()>;

constexpr const char* kWhyNotFusible = "The graph runs unfused: steps are fused only in f32.";

struct PipelineSettings {
  LaunchMode mode = LaunchMode::Auto;  // ignored on the CPU
  PerStage<int> blockSize{};           // threads, or kAutoBlockSize; ignored on the CPU
  bool checked = false;                // whatever the mode, wait for each launch and inspect its results
};

struct RunTiming {
  double totalMs = 0;                   // on the host's clock, until the device is done
  double launchMs = 0;                  // the part of it spent handing the work over
  LaunchMode mode = LaunchMode::Eager;  // what really ran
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

/// The first flaw that a checked run met.
struct Finding : Flaw {
  std::string kernel;
};

/// Of the launch mode in use.
struct PipelineStatus {
  PerStage<StageStatus> stages{};  // on the CPU only `launches` is set
  /// In order. Only their descriptions stay valid after the pipeline has gone.
  std::shared_ptr<const std::vector<Launch>> launches;
  int graphNodes = 0;              // 0 until captured
  double captureMs = 0;            // with instantiation; patching a graph does not count
  bool fusible = false;            // else LaunchMode::Fused runs as LaunchMode::Graph
  bool swept = false;              // `auto` block sizes were measured, now or by an earlier program
  std::optional<Finding> finding;  // of the latest run
};

/// Each stage's milliseconds at block sizes 32, 64 and so on, as far as it can launch.
struct BlockSweep {
  PerStage<std::vector<double>> times;

  /// kAutoBlockSize for a stage that launches nothing.
  int fastest(Stage stage) const;
};

/// A block size cannot launch.
class BlockSizeError : public InputError {
  using InputError::InputError;
};

/// Whether to give up the work under way. Any thread may ask, and often.
using StopCheck = std::function<bool()>;

/// A run was given up on its way, and left its buffers with any contents.
class Stopped : public std::exception {};

enum class Fault;

/// A cudaStream_t. The CPU has none, and ignores it.
using Stream = void*;

class Pipeline {
 public:
  virtual ~Pipeline() = default;

  /// Runs the launches and waits for them, capturing first if the graph is on and stale. Throws DeviceError.
  /// A failed capture has run nothing and leaves the pipeline whole, so the caller can go on with the graph
  /// off.
  virtual RunTiming run() = 0;

  /// Puts the launches on a stream of the pipeline's GPU, and returns without waiting; the CPU runs them at
  /// once. It never inspects. Calls share scratch memory, so they must not overlap on different streams.
  virtual void enqueue(Stream stream) = 0;

  /// The same work as `run`, with a clock read around each stage, which adds to the total. Milliseconds.
  virtual PerStage<double> runTimingStages() = 0;

  /// Times each kernel at every block size, on the data of the latest run, whose results it spoils. From then
  /// on `auto` takes the fastest, in later programs too. On the CPU it does nothing.
  virtual BlockSweep sweep() = 0;

  /// Throws BlockSizeError, and changes nothing, for a block size that cannot launch.
  virtual void configure(const PipelineSettings& settings) = 0;

  /// Spoils a capture of the launches with one of fault.hpp's faults in capture, and so throws DeviceError.
  /// On the CPU it does nothing.
  virtual void spoilCapture(Fault fault) = 0;

  virtual const PipelineStatus& status() const = 0;
};

/// Calls `runAndWait` for each launch, and inspects them until one has a flaw.
std::optional<Finding> runChecked(const std::vector<Launch>& launches,
                                  const std::function<void(const Launch&)>& runAndWait);

/// "kernel 'collide' at step 3".
std::string describeLaunch(const Launch& launch);

/// The launches in Graphviz's language, as the chain that a capture makes of them.
std::string formatDot(const PipelineStatus& status);

}  // namespace kinegraph

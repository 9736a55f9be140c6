// Work for a device, written down as a list of kernel launches.
//
// A kernel is a trivially copyable struct of arguments with
//     static constexpr const char* kName;
//     static constexpr Stage kStage;
//     template <class Team> KG_HD void operator()(const Team&, int item, std::byte* workspace) const;
// and a line of KG_DEFINE_KERNEL (define_kernel.hpp) in a file that CMake's kinegraph_kernels() lists.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/math/team.hpp"

namespace kinegraph {

/// The unit in which time is reported and block sizes are chosen.
enum class Stage { Collide, Integrate, Cost, Backward, Update, Policy };
constexpr std::array kStages{Stage::Collide,  Stage::Integrate, Stage::Cost,
                             Stage::Backward, Stage::Update,    Stage::Policy};

constexpr const char* stageName(Stage stage) {
  constexpr std::array names{"collide", "integrate", "cost", "backward", "update", "policy"};
  return names[static_cast<int>(stage)];
}

/// An array with one entry for each value of an enumeration.
template <class T, class Choice, std::size_t N>
struct PerChoice : std::array<T, N> {
  T& operator[](Choice choice) { return this->data()[static_cast<int>(choice)]; }
  const T& operator[](Choice choice) const { return this->data()[static_cast<int>(choice)]; }
};

template <class T>
using PerStage = PerChoice<T, Stage, kStages.size()>;

struct LaunchShape {
  int items = 1;  // one team each
  int lanes = 1;  // of a team on a GPU: a power of two up to 32, or the Kernel::kBlockWide of a whole block
  int workspaceBytes = 0;  // of a team: in shared memory where it fits
  /// Item i needs only item i of the launches before, back to the last one without this flag, and overwrites
  /// nothing that their other items read. A CPU thread then takes an item through the whole chain.
  bool chained = false;
};

/// The two compiled forms of a kernel; both are instantiated by KG_DEFINE_KERNEL.
template <class Kernel>
void runOnCpu(const void* kernel, int item, int lanes, std::byte* workspace);
template <class Kernel>
const void* cudaEntry();

/// What is wrong with the results of a launch.
struct Flaw {
  int step, world;
  std::string cause, remedy;
};

/// What a checked run knows of a launch.
struct Watch {
  int step = -1;                                 // of physics, if the launch belongs to one
  std::function<std::optional<Flaw>()> inspect;  // reads the launch's results; may be empty
};

struct Launch {
  const char* name;
  Stage stage;
  LaunchShape shape;
  std::shared_ptr<const void> kernel;
  void (*cpuFunction)(const void* kernel, int item, int lanes, std::byte* workspace);
  const void* cudaFunction;
  Watch watch;
  /// For a library's kernel, which takes `kernel` alone and has blocks of `shape.lanes` threads.
  std::optional<std::array<int, 3>> ownGrid;

  /// Whether its blocks have `shape.lanes` threads, whatever its stage's block size.
  bool hasFixedBlock() const { return ownGrid || shape.lanes > kWarpSize; }
};

class LaunchList {
 public:
  template <class Kernel>
  void add(const Kernel& kernel, const LaunchShape& shape, Watch watch = {}) {
    if (shape.items == 0) return;
    launches_.push_back(describe(kernel, shape, std::move(watch)));
    launches_.back().cpuFunction = &runOnCpu<Kernel>;
  }

  void add(Launch launch) { launches_.push_back(std::move(launch)); }

  /// For a kernel that has no build for the CPU, and here does the job of the one called `name`.
  template <class Kernel>
  void addForGpu(const char* name, const Kernel& kernel, const LaunchShape& shape, Watch watch) {
    launches_.push_back(describe(kernel, shape, std::move(watch)));
    launches_.back().name = name;
  }

  /// Offers a GPU one kernel in place of the launches from `first` to the end.
  template <class Kernel>
  void offerFusion(std::size_t first, const Kernel& kernel, const LaunchShape& shape) {
    fusions_.push_back({first, launches_.size(), describe(kernel, shape, {launches_[first].watch.step})});
  }

  const std::vector<Launch>& launches() const { return launches_; }
  bool fusible() const { return !fusions_.empty(); }
  /// Of the fusion that stands for the most launches.
  std::int64_t fusedThreads() const;
  /// The launches, with every fusion in place of its parts.
  std::vector<Launch> fused() const;

 private:
  struct Fusion {
    std::size_t begin, end;
    Launch launch;
  };

  template <class Kernel>
  static Launch describe(const Kernel& kernel, const LaunchShape& shape, Watch watch) {
    static_assert(std::is_trivially_copyable_v<Kernel>);
    const void* cudaFunction = nullptr;
    if constexpr (KINEGRAPH_CUDA) cudaFunction = cudaEntry<Kernel>();
    return {Kernel::kName, Kernel::kStage, shape,           std::make_shared<const Kernel>(kernel),
            nullptr,       cudaFunction,   std::move(watch)};
  }

  std::vector<Launch> launches_;
  std::vector<Fusion> fusions_;
};

/// KG_DEFINE_KERNEL in f32 and f64.
#define KG_DEFINE_BOTH(Kernel)     \
  KG_DEFINE_KERNEL(Kernel<float>); \
  KG_DEFINE_KERNEL(Kernel<double>)

/// What a GPU entry point takes after the kernel itself.
struct TeamGrid {
  int firstItem, endItem, lanes, workspaceBytes;
  std::byte* spill;  // [items][workspaceBytes] in global memory; null where workspaces are in shared memory
  const int* stop;   // once it is set, teams that have yet to start do nothing
};

}  // namespace kinegraph

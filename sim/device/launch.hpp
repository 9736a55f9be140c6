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
#include <memory>
#include <vector>

namespace kinegraph {

/// The unit in which time is reported and block sizes are chosen.
enum class Stage { Collide, Integrate, Cost, Backward, Update };
constexpr std::array kStages{Stage::Collide, Stage::Integrate, Stage::Cost, Stage::Backward, Stage::Update};

constexpr const char* stageName(Stage stage) {
  constexpr std::array names{"collide", "integrate", "cost", "backward", "update"};
  return names[static_cast<int>(stage)];
}

template <class T>
struct PerStage : std::array<T, kStages.size()> {
  T& operator[](Stage stage) { return this->data()[static_cast<int>(stage)]; }
  const T& operator[](Stage stage) const { return this->data()[static_cast<int>(stage)]; }
};

struct LaunchShape {
  int items = 1;           // one team each
  int lanes = 1;           // of a team on a GPU: a power of two up to 32
  int workspaceBytes = 0;  // of a team: in shared memory where it fits
  /// Item i needs only item i of the launches before, back to the last one without this flag, and overwrites
  /// nothing that their other items read. A CPU thread then takes an item through the whole chain.
  bool chained = false;
};

/// The two compiled forms of a kernel; both are instantiated by KG_DEFINE_KERNEL.
template <class Kernel>
void runOnCpu(const void* kernel, int item, std::byte* workspace);
template <class Kernel>
const void* cudaEntry();

struct Launch {
  const char* name;
  Stage stage;
  LaunchShape shape;
  std::shared_ptr<const void> kernel;
  void (*cpuFunction)(const void* kernel, int item, std::byte* workspace);
  const void* cudaFunction;
};

class LaunchList {
 public:
  template <class Kernel>
  void add(const Kernel& kernel, const LaunchShape& shape) {
    static_assert(std::is_trivially_copyable_v<Kernel>);
    if (shape.items == 0) return;
    const void* cudaFunction = nullptr;
    if constexpr (KINEGRAPH_CUDA) cudaFunction = cudaEntry<Kernel>();
    launches_.push_back({Kernel::kName, Kernel::kStage, shape, std::make_shared<const Kernel>(kernel),
                         &runOnCpu<Kernel>, cudaFunction});
  }

  const std::vector<Launch>& launches() const { return launches_; }

 private:
  std::vector<Launch> launches_;
};

/// What a GPU entry point takes after the kernel itself.
struct TeamGrid {
  int items, lanes, workspaceBytes;
  std::byte* spill;  // [items][workspaceBytes] in global memory; null where workspaces are in shared memory
};

}  // namespace kinegraph

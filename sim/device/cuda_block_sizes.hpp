#pragma once

#include <filesystem>

#include "sim/device/cuda_device.hpp"

namespace kinegraph {

/// Which block sizes the kernels of each stage can launch with on a GPU, and which one `auto` takes.
class BlockSizes {
 public:
  /// The launches of one kernel in one shape.
  struct Group {
    const Launch* last;
    int count;
  };

  /// Loads the kernels, which older drivers cannot do during a capture, and recalls an earlier sweep.
  BlockSizes(const CudaDevice& device, const std::vector<Launch>& launches);

  /// Resolves kAutoBlockSize. Throws InputError for a size that cannot launch.
  PerStage<StageStatus> choose(const PerStage<int>& asked) const;

  const std::vector<Group>& groups() const { return groups_; }
  int largest(Stage stage) const { return limits_[stage].largestBlockSize; }
  bool swept() const { return fastest_.has_value(); }
  /// Makes a sweep's fastest sizes those of `auto`, and keeps them in the user's cache folder.
  void remember(const BlockSweep& sweep);

  /// Whether not even one warp's workspaces fit in shared memory.
  bool spills(const LaunchShape& shape) const;
  int sharedBytes(const LaunchShape& shape, int blockSize) const;

 private:
  void allowSharedMemory(const Launch& launch) const;
  void admit(const Launch& launch);
  int residentThreads(const Launch& launch, int blockSize) const;
  int estimate(const Launch& launch, int largest) const;
  std::filesystem::path cacheFile() const;
  void recall();

  const CudaDevice& device_;
  std::vector<Group> groups_;
  PerStage<StageStatus> limits_{};
  PerStage<const Launch*> typical_{};  // a launch of the kernel that the stage launches most
  std::optional<PerStage<int>> fastest_;
};

}  // namespace kinegraph

#pragma once

#include "sim/device/cuda_device.hpp"

namespace kinegraph {

/// Which block sizes the kernels of each stage can launch with on a GPU, and which one `auto` takes.
class BlockSizes {
 public:
  /// Loads the kernels, which older drivers cannot do during a capture.
  BlockSizes(const CudaDevice& device, const LaunchList& list);

  /// Resolves kAutoBlockSize. Throws InputError for a size that cannot launch.
  PerStage<StageStatus> choose(const PerStage<int>& asked) const;

  /// Whether not even one warp's workspaces fit in shared memory.
  bool spills(const LaunchShape& shape) const;
  int sharedBytes(const LaunchShape& shape, int blockSize) const;

 private:
  void admit(const Launch& launch);
  int residentThreads(const Launch& launch, int blockSize) const;
  int automatic(const Launch& launch, int largest) const;

  const CudaDevice& device_;
  PerStage<StageStatus> limits_{};
  PerStage<const Launch*> typical_{};  // a launch of the kernel that the stage launches most
};

}  // namespace kinegraph

#pragma once

#include <memory>
#include <type_traits>

#include "sim/device/buffer.hpp"
#include "sim/device/cuda_block_sizes.hpp"
#include "sim/device/cuda_device.hpp"

namespace kinegraph {

/// One sequence of launches on a GPU, with its block sizes and its captured graph.
class CudaSequence {
 public:
  CudaSequence(CudaDevice& device, std::vector<Launch> launches);

  /// Throws InputError, and changes nothing, for a size that cannot launch.
  void setBlockSizes(const PerStage<int>& asked);

  void enqueue(cudaStream_t stream, bool asGraph);
  /// The result's mode is Eager or Graph.
  RunTiming run(bool asGraph);
  RunTiming runChecked();
  PerStage<double> runTimingStages(bool asGraph);
  BlockSweep sweep();
  void spoilCapture(Fault fault);

  PipelineStatus status;

 private:
  template <class Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;
  class Marks;

  /// One of `count` even shares of a launch's items.
  struct Branch {
    int index, count;
  };

  void launchKernel(cudaStream_t stream, const Launch& launch, int blockSize, Branch branch = {0, 1}) const;
  void enqueueInBranches(cudaStream_t trunk) const;
  /// On the one stream, with a call before each launch and after the last.
  void enqueueAll(const std::function<void()>& between) const;
  Owned<cudaGraph_t> record(const std::function<void()>& enqueueWork) const;
  static Owned<cudaGraphExec_t> instantiate(cudaGraph_t graph);
  void capture();
  /// Throws Stopped, once the GPU has dropped what was queued.
  void stopIfAsked() const;

  CudaDevice& device_;
  cudaStream_t stream_;
  BlockSizes blockSizes_;
  Buffer<int> stop_;  // TeamGrid::stop
  PerStage<int> asked_{};
  Buffer<std::byte> spill_;                    // for workspaces too large for shared memory
  std::vector<Owned<cudaStream_t>> branches_;  // beside stream_
  Owned<cudaEvent_t> junction_{nullptr, cudaEventDestroy};
  bool graphStale_ = true;
  Owned<cudaGraphExec_t> graph_{nullptr, cudaGraphExecDestroy};  // last, to go before the memory that it uses
};

}  // namespace kinegraph

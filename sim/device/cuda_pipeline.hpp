#pragma once

#include <memory>
#include <type_traits>

#include "sim/device/buffer.hpp"
#include "sim/device/cuda_block_sizes.hpp"
#include "sim/device/cuda_device.hpp"

namespace kinegraph {

class CudaPipeline final : public Pipeline {
 public:
  CudaPipeline(CudaDevice& device, LaunchList list, const PipelineSettings& settings);

  RunTiming run() override;
  PerStage<double> runTimingStages() override;
  void configure(const PipelineSettings& settings) override;
  const PipelineStatus& status() const override { return status_; }

 private:
  template <class Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

  void enqueue(const Launch& launch, cudaStream_t stream) const;
  void enqueueAll(cudaStream_t stream) const;
  Owned<cudaGraph_t> record(cudaStream_t stream) const;
  void capture(cudaStream_t stream);

  CudaDevice& device_;
  LaunchList list_;
  BlockSizes blockSizes_;
  Buffer<std::byte> spill_;  // for workspaces too large for shared memory
  PipelineStatus status_;
  bool graphOn_ = false, graphStale_ = true;
  Owned<cudaGraphExec_t> graph_{nullptr, cudaGraphExecDestroy};  // last, to go before the memory that it uses
};

}  // namespace kinegraph

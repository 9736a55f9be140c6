#pragma once

#include <cuda_runtime_api.h>

#include "sim/device/device.hpp"

namespace kinegraph {

std::unique_ptr<Device> openGpu(const DeviceInfo& info);

/// A GPU and a stream on it.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(DeviceInfo info);
  ~CudaDevice() override;
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  const DeviceInfo& info() const override { return info_; }
  int sharedBytesPerBlock() const override { return sharedBytesPerBlock_; }
  std::size_t allocatedBytes() const override { return allocated_; }
  void* allocate(std::size_t bytes) override;
  void release(void* memory, std::size_t bytes) noexcept override;
  std::shared_ptr<void> allocatePinned(std::size_t bytes) override;
  void copy(void* to, std::size_t toPitch, const void* from, std::size_t fromPitch, std::size_t bytes,
            std::size_t rows) override;
  bool fusionPays(const LaunchList& launches) const override;
  std::unique_ptr<Pipeline> prepare(const LaunchList& launches, const PipelineSettings& settings) override;

  /// Makes this GPU the calling thread's, and returns the stream.
  cudaStream_t activate() const;
  int attribute(cudaDeviceAttr which) const;

 private:
  DeviceInfo info_;
  cudaStream_t stream_ = nullptr;
  int sharedBytesPerBlock_ = 0;
  std::size_t allocated_ = 0;
};

}  // namespace kinegraph

#include "sim/device/cuda_device.hpp"

#include <algorithm>
#include <cstdlib>

#include "sim/device/cuda_error.hpp"
#include "sim/device/cuda_pipeline.hpp"

namespace kinegraph {
namespace {

constexpr const char* kSetUp = "set-up";

}  // namespace

std::unique_ptr<Device> openGpu(const DeviceInfo& info) { return std::make_unique<CudaDevice>(info); }

CudaDevice::CudaDevice(DeviceInfo info) : info_(std::move(info)) {
  sharedBytesPerBlock_ = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  // Lets a large card stand in for a small one.
  if (const char* text = std::getenv("KINEGRAPH_SHARED_KB")) {
    const auto kilobytes = static_cast<int>(std::clamp(std::strtol(text, nullptr, 10), 0L, 1024L));
    sharedBytesPerBlock_ = std::min(sharedBytesPerBlock_, 1024 * kilobytes);
  }
  activate();
  // Non-blocking, so that a capture leaves the legacy stream usable for other threads.
  KG_CUDA(kSetUp, cudaStreamCreateWithFlags, &stream_, cudaStreamNonBlocking);
}

CudaDevice::~CudaDevice() { cudaStreamDestroy(stream_); }

cudaStream_t CudaDevice::activate() const {
  KG_CUDA(kSetUp, cudaSetDevice, info_.number);
  return stream_;
}

int CudaDevice::attribute(cudaDeviceAttr which) const {
  int value = 0;
  KG_CUDA(kSetUp, cudaDeviceGetAttribute, &value, which, info_.number);
  return value;
}

bool CudaDevice::fusionPays(const LaunchList& launches) const {
  // A multiprocessor's warps drift apart in a fused kernel. With more than these, they wait for instructions
  // for longer than the launches take.
  constexpr int64_t kMostWarps = 16;
  return launches.fusible() &&
         launches.fusedThreads() <= kMostWarps * kWarpSize * attribute(cudaDevAttrMultiProcessorCount);
}

void* CudaDevice::allocate(size_t bytes) {
  cudaStream_t stream = activate();
  void* memory = nullptr;
  if (bytes == 0) return memory;
  KG_CUDA(kSetUp, cudaMalloc, &memory, bytes);
  KG_CUDA(kSetUp, cudaMemsetAsync, memory, 0, bytes, stream);
  allocated_ += bytes;
  return memory;
}

void CudaDevice::release(void* memory, size_t bytes) noexcept {
  cudaFree(memory);  // fails only after a sticky error, which has been reported
  allocated_ -= bytes;
}

std::shared_ptr<void> CudaDevice::allocatePinned(size_t bytes) {
  activate();
  void* memory = nullptr;
  KG_CUDA(kSetUp, cudaMallocHost, &memory, std::max<size_t>(bytes, 1));
  return {memory, cudaFreeHost};
}

void CudaDevice::copy(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t bytes,
                      size_t rows) {
  if (bytes == 0 || rows == 0) return;
  cudaStream_t stream = activate();
  if (rows == 1) {
    KG_CUDA("copy", cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault, stream);
  } else {
    KG_CUDA("copy", cudaMemcpy2DAsync, to, toPitch, from, fromPitch, bytes, rows, cudaMemcpyDefault, stream);
  }
  KG_CUDA("copy", cudaStreamSynchronize, stream);
}

std::unique_ptr<Pipeline> CudaDevice::prepare(const LaunchList& launches, const PipelineSettings& settings) {
  std::unique_ptr<Pipeline> pipeline = prepareOnGpu(*this, launches, settings);
  // Fresh memory is zeroed on this stream, and the pipeline may go on another.
  KG_CUDA(kSetUp, cudaStreamSynchronize, activate());
  return pipeline;
}

}  // namespace kinegraph

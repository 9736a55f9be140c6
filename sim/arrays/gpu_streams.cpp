#include "sim/arrays/gpu_streams.hpp"

#if KINEGRAPH_CUDA
#include "sim/device/cuda_error.hpp"
#endif

namespace kinegraph {

#if KINEGRAPH_CUDA

namespace {
constexpr const char* kOrder = "ordering streams";
}

KeptGpu::KeptGpu(bool needed) {
  if (!needed || cudaGetDevice(&number_) == cudaSuccess) return;
  cudaGetLastError();
  number_ = kCpu;
}

KeptGpu::~KeptGpu() {
  int now = kCpu;
  if (number_ != kCpu && cudaGetDevice(&now) == cudaSuccess && now != number_) cudaSetDevice(number_);
}

bool StreamOrder::isCapturing(Stream stream) const {
  if (device_ == kCpu) return false;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  KG_CUDA(kOrder, cudaSetDevice, device_);
  KG_CUDA(kOrder, cudaStreamIsCapturing, static_cast<cudaStream_t>(stream), &status);
  return status != cudaStreamCaptureStatusNone;
}

void StreamOrder::beforeCall(Stream stream) {
  if (!event_ || stream == latest_) return;
  KG_CUDA(kOrder, cudaStreamWaitEvent, static_cast<cudaStream_t>(stream),
          static_cast<cudaEvent_t>(event_.get()), 0);
}

void StreamOrder::afterCall(Stream stream) {
  if (device_ == kCpu) return;
  if (!event_) {
    cudaEvent_t event = nullptr;
    KG_CUDA(kOrder, cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
    event_ = std::shared_ptr<void>(event, [](cudaEvent_t done) { cudaEventDestroy(done); });
  }
  KG_CUDA(kOrder, cudaEventRecord, static_cast<cudaEvent_t>(event_.get()), static_cast<cudaStream_t>(stream));
  latest_ = stream;
}

void StreamOrder::wait() const {
  if (event_) KG_CUDA(kOrder, cudaEventSynchronize, static_cast<cudaEvent_t>(event_.get()));
}

#else

KeptGpu::KeptGpu(bool /*needed*/) {}
KeptGpu::~KeptGpu() = default;
bool StreamOrder::isCapturing(Stream /*stream*/) const { return false; }
void StreamOrder::beforeCall(Stream /*stream*/) {}
void StreamOrder::afterCall(Stream /*stream*/) {}
void StreamOrder::wait() const {}

#endif

}  // namespace kinegraph

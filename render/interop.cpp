#include "render/interop.hpp"

// Epoxy has to come before the GL header that CUDA includes.
#include <epoxy/gl.h>

#include <cuda_gl_interop.h>

#include <utility>

#include "render/place_frames.hpp"
#include "sim/device/cuda_error.hpp"
#include "sim/packed/device_model.hpp"

namespace kinegraph {
namespace {

constexpr const char* kStage = "interop";

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

int gpuOfContext() {
  unsigned count = 0;
  int number = 0;
  KG_CUDA(kStage, cudaGLGetDevices, &count, &number, 1, cudaGLDeviceListAll);
  if (count == 0)
    throw DeviceError(kStage, "cudaGLGetDevices", "OpenGL does not draw on a CUDA device", false);
  return number;
}

class CudaInterop final : public Interop {
 public:
  CudaInterop(const Model& model, GLuint buffer, int mostStates)
      : device_(openDevice(gpuOfContext())),
        model_(*device_, model, Contacts::Off),
        qpos_(*device_, mostStates * (model.nq + kMocapNumbers * model.mocap0.size())),
        workspaceBytes_(workspaceBytes<Kinematics<float>>(model_.view())) {
    KG_CUDA(kStage, cudaSetDevice, device_->info().number);
    // A copy on the device's stream waits for the zeroing of qpos_, which must not follow our first upload.
    if (qpos_.size() > 0) qpos_.download(0, 1);
    KG_CUDA(kStage, cudaFuncSetAttribute, cudaEntry<PlaceFrames>(),
            cudaFuncAttributeMaxDynamicSharedMemorySize, workspaceBytes_);

    // A stream of its own, at the highest priority, so that a frame does not queue behind the optimiser.
    int lowest = 0, highest = 0;
    KG_CUDA(kStage, cudaDeviceGetStreamPriorityRange, &lowest, &highest);
    cudaStream_t stream = nullptr;
    KG_CUDA(kStage, cudaStreamCreateWithPriority, &stream, cudaStreamNonBlocking, highest);
    stream_.reset(stream);

    cudaGraphicsResource_t resource = nullptr;
    KG_CUDA(kStage, cudaGraphicsGLRegisterBuffer, &resource, buffer, cudaGraphicsRegisterFlagsWriteDiscard);
    resource_.reset(resource);
  }

  // These fail only after a sticky error, which has been reported.
  ~CudaInterop() override {
    cudaGraphicsResource_t resource = resource_.get();
    if (mapped_) cudaGraphicsUnmapResources(1, &resource, stream_.get());
    cudaStreamSynchronize(stream_.get());
  }

  std::string device() const override { return device_->info().flag(); }

  void placeFrames(std::span<const float> qpos, int states) override {
    cudaStream_t stream = stream_.get();
    KG_CUDA(kStage, cudaSetDevice, device_->info().number);
    // From pageable memory, the call returns once the caller's copy is no longer needed.
    if (!qpos.empty()) {
      KG_CUDA(kStage, cudaMemcpyAsync, qpos_.data(), qpos.data(), qpos.size_bytes(), cudaMemcpyHostToDevice,
              stream);
    }
    claimBuffer();
    launch(static_cast<int>(qpos.size()) / states, states);
    releaseBuffer();
  }

  void claimBuffer() override {
    cudaGraphicsResource_t resource = resource_.get();
    if (!mapped_) KG_CUDA(kStage, cudaGraphicsMapResources, 1, &resource, stream_.get());
    mapped_ = true;
  }

  void releaseBuffer() override {
    cudaGraphicsResource_t resource = resource_.get();
    if (std::exchange(mapped_, false))
      KG_CUDA(kStage, cudaGraphicsUnmapResources, 1, &resource, stream_.get());
  }

 private:
  /// Each mapping may give another address, so this launch is never part of a graph.
  void launch(int width, int states) {
    void* mapped = nullptr;
    size_t bytes = 0;
    KG_CUDA(kStage, cudaGraphicsResourceGetMappedPointer, &mapped, &bytes, resource_.get());
    PlaceFrames kernel{model_.view(), qpos_.data(), width, states, static_cast<Pose<float>*>(mapped)};
    TeamGrid grid{
        .endItem = states, .lanes = kWarpSize, .workspaceBytes = workspaceBytes_, .stop = neverStop_.data()};
    void* arguments[] = {&kernel, &grid};
    KG_CUDA(kStage, cudaLaunchKernel, cudaEntry<PlaceFrames>(), dim3(states), dim3(kWarpSize), arguments,
            workspaceBytes_, stream_.get());
  }

  std::unique_ptr<Device> device_;
  DeviceModel<float> model_;
  Buffer<float> qpos_;
  Buffer<int> neverStop_{*device_, std::vector{0}};
  int workspaceBytes_;
  bool mapped_ = false;
  Owned<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
  Owned<cudaGraphicsResource_t> resource_{nullptr, cudaGraphicsUnregisterResource};
};

}  // namespace

std::unique_ptr<Interop> openInterop(const Model& model, unsigned buffer, int mostStates) {
  return std::make_unique<CudaInterop>(model, buffer, mostStates);
}

}  // namespace kinegraph

#include "render/instance_buffer.hpp"

#include <cassert>

#include "sim/device/device.hpp"

namespace kinegraph {
namespace {

constexpr GLuint kPositionAttribute = 3, kRotationAttribute = 4;  // as in shape.vert

/// Empty if it is worth trying.
std::string whyNoInterop() {
  if (availableDevices().devices.size() == 1) return "CUDA has no GPU here.";
  if (glIsNvidia()) return "";
  return "OpenGL draws with " + glRendererName() +
         ", which CUDA cannot reach. On a laptop with two GPUs, start with __NV_PRIME_RENDER_OFFLOAD=1 "
         "__GLX_VENDOR_LIBRARY_NAME=nvidia.";
}

}  // namespace

InstanceBuffer::InstanceBuffer(const Scene& scene) : scene_(scene), path_{.reason = whyNoInterop()} {
  path_.possible = path_.reason.empty();
  allocate();
}

void InstanceBuffer::allocate() {
  const size_t poses = static_cast<size_t>(std::max(scene_.frameCount(), 1)) * kMostStates;
  glBindBuffer(GL_ARRAY_BUFFER, buffer_);
  glBufferData(GL_ARRAY_BUFFER, poses * sizeof(Pose<float>), nullptr, GL_DYNAMIC_DRAW);
}

void InstanceBuffer::abandonInterop(const std::exception& error) {
  path_ = {
      .possible = path_.possible, .failed = true, .failures = path_.failures + 1, .reason = error.what()};
  interop_.reset();
  buffer_ = GlBuffer();  // the old one may be left mapped by a context that is lost
  allocate();
}

void InstanceBuffer::fill(std::span<const float> qpos, int states, bool wantInterop) {
  assert(states >= 1 && states <= kMostStates);
  states_ = states;
  if (path_.possible && !wantInterop && !path_.failed) {
    path_.interop = false;
    path_.reason = "Interop is switched off.";
  }
#if KINEGRAPH_CUDA
  if (path_.possible && (wantInterop || interop_)) {
    try {
      if (!interop_) interop_ = openInterop(scene_.model(), buffer_, kMostStates);
      if (wantInterop) {
        interop_->placeFrames(qpos, states);
        path_.interop = true;
        path_.failed = false;
        path_.reason = "A kernel on " + interop_->device() + " writes the transforms into OpenGL's buffer.";
        return;
      }
      interop_->releaseBuffer();
    } catch (const std::exception& error) {
      abandonInterop(error);
    }
  }
#endif
  const std::vector<Pose<float>> poses = scene_.placeFrames(qpos, states);
  glBindBuffer(GL_ARRAY_BUFFER, buffer_);
  glBufferSubData(GL_ARRAY_BUFFER, 0, poses.size() * sizeof(Pose<float>), poses.data());
}

void InstanceBuffer::finishDrawing() {
  try {
    if (path_.interop) interop_->claimBuffer();
  } catch (const std::exception& error) {
    abandonInterop(error);
  }
}

void InstanceBuffer::spoilInterop() {
#if KINEGRAPH_CUDA
  try {
    openInterop(scene_.model(), GlBuffer(), kMostStates);
  } catch (const std::exception& error) {
    abandonInterop(error);
  }
#endif
}

void InstanceBuffer::attach(int frame, int firstState) const {
  const size_t first = (static_cast<size_t>(frame) * states_ + firstState) * sizeof(Pose<float>);
  glBindBuffer(GL_ARRAY_BUFFER, buffer_);
  setFloatAttribute(kPositionAttribute, 3, sizeof(Pose<float>), first + offsetof(Pose<float>, pos), 1);
  setFloatAttribute(kRotationAttribute, 4, sizeof(Pose<float>), first + offsetof(Pose<float>, quat), 1);
}

}  // namespace kinegraph

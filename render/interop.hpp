// CUDA's way into an OpenGL buffer. Only a build with CUDA compiles interop.cpp.
#pragma once

#include <memory>
#include <span>

#include "sim/model/model.hpp"

namespace kinegraph {

/// Runs PlaceFrames on the GPU that OpenGL draws with, whichever device optimises. The context must be
/// current on the calling thread. Failures throw DeviceError.
class Interop {
 public:
  virtual ~Interop() = default;

  /// As `--device` spells it.
  virtual std::string device() const = 0;

  /// Fills the buffer from `qpos`, as PlaceFrames reads it. It does not wait; OpenGL's later commands do.
  virtual void placeFrames(std::span<const float> qpos, int states) = 0;
  /// Maps the buffer ahead of the next `placeFrames`. OpenGL may not use it until then, or until
  /// `releaseBuffer`.
  virtual void claimBuffer() = 0;
  virtual void releaseBuffer() = 0;
};

/// `buffer` must outlive the result, keep its storage, and hold the frames of `mostStates` states.
std::unique_ptr<Interop> openInterop(const Model& model, unsigned buffer, int mostStates);

}  // namespace kinegraph

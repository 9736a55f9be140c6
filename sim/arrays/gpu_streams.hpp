// Living beside another library's use of CUDA. Without a GPU these do nothing.
#pragma once

#include "sim/device/device.hpp"

namespace kinegraph {

/// Gives the thread back the GPU that it had: looking for devices and using one both change it.
class KeptGpu {
 public:
  /// Unless it is `needed`, CUDA is left asleep.
  explicit KeptGpu(bool needed);
  ~KeptGpu();
  KeptGpu(const KeptGpu&) = delete;
  KeptGpu& operator=(const KeptGpu&) = delete;

 private:
  [[maybe_unused]] int number_ = kCpu;
};

/// Makes calls that share scratch memory follow each other, on whichever streams they come.
class StreamOrder {
 public:
  explicit StreamOrder(int device) : device_(device) {}

  /// Whether the stream is recording a graph, whose owner then orders it.
  bool isCapturing(Stream stream) const;
  void beforeCall(Stream stream);
  void afterCall(Stream stream);
  /// On the host, for the latest call.
  void wait() const;

 private:
  [[maybe_unused]] int device_;
  [[maybe_unused]] Stream latest_ = nullptr;
  std::shared_ptr<void> event_;
};

}  // namespace kinegraph

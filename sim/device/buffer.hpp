#pragma once

#include <cassert>
#include <span>
#include <vector>

#include "sim/device/device.hpp"
#include "sim/math/series.hpp"

namespace kinegraph {

/// An array in a device's memory that something else owns.
template <class T>
class DeviceSpan {
 public:
  DeviceSpan() = default;
  DeviceSpan(Device& device, T* data, std::size_t count) : device_(&device), data_(data), count_(count) {}

  /// For kernels; not to be followed on the host.
  T* data() const { return data_; }
  std::size_t size() const { return count_; }

  void upload(std::span<const T> values, std::size_t offset = 0) const {
    assert(offset + values.size() <= size());
    if (!values.empty()) device_->copy(data() + offset, values.data(), values.size_bytes());
  }

  std::vector<T> download(std::size_t offset, std::size_t count) const {
    assert(offset + count <= size());
    std::vector<T> values(count);
    if (count > 0) device_->copy(values.data(), data() + offset, count * sizeof(T));
    return values;
  }
  std::vector<T> download() const { return download(0, size()); }

 private:
  Device* device_ = nullptr;
  T* data_ = nullptr;
  std::size_t count_ = 0;
};

/// An array in a device's memory, zero at first. Its address never changes, so graphs may hold it.
template <class T>
class Buffer : public DeviceSpan<T> {
 public:
  Buffer() = default;
  Buffer(Device& device, std::size_t count)
      : DeviceSpan<T>(device, static_cast<T*>(device.allocate(count * sizeof(T))), count),
        memory_(this->data(), Release{&device, count}) {}
  Buffer(Device& device, const std::vector<T>& values) : Buffer(device, values.size()) {
    this->upload(values);
  }

 private:
  struct Release {
    Device* device;
    std::size_t count;
    void operator()(T* memory) const { device->release(memory, count * sizeof(T)); }
  };

  std::unique_ptr<T, Release> memory_;
};

/// A Buffer with a twin on the host, between which a GPU copies at full speed. On the CPU they are one.
template <class T>
class MirroredBuffer {
 public:
  MirroredBuffer(Device& device, std::size_t count)
      : device_(&device), buffer_(device, count), pinned_(device.allocatePinned(count * sizeof(T))) {}

  T* onDevice() const { return buffer_.data(); }
  T* onHost() const { return pinned_ ? static_cast<T*>(pinned_.get()) : onDevice(); }

  void upload() const { copy(onDevice(), onHost()); }
  void download() const { copy(onHost(), onDevice()); }

 private:
  void copy(T* to, const T* from) const {
    if (to != from) device_->copy(to, from, buffer_.size() * sizeof(T));
  }

  Device* device_;
  Buffer<T> buffer_;
  std::shared_ptr<void> pinned_;
};

/// Lays arrays out in one block of a device's memory. Over a null block it only measures them.
class BlockLayout {
 public:
  explicit BlockLayout(std::byte* block = nullptr) : block_(block) {}

  template <class T>
  T* take(std::size_t count) {
    constexpr std::size_t kAlignment = 256;  // as cudaMalloc's
    const std::size_t offset = bytes_;
    bytes_ += (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    return block_ == nullptr ? nullptr : reinterpret_cast<T*>(block_ + offset);
  }
  template <class T>
  Series<T> series(int steps, int worlds, int width) {
    const std::size_t stride = static_cast<std::size_t>(worlds) * width;
    return {take<T>(steps * stride), width, stride};
  }

  std::size_t bytes() const { return bytes_; }

 private:
  std::byte* block_;
  std::size_t bytes_ = 0;
};

/// The rows of one world at steps [0, steps), on the host: [steps][width].
template <class T>
std::vector<T> downloadWorld(Device& device, const Series<T>& series, int world, int steps) {
  const std::size_t rowBytes = series.width * sizeof(T);
  std::vector<T> rows(static_cast<std::size_t>(steps) * series.width);
  device.copy(rows.data(), rowBytes, series(0, world), series.stepStride * sizeof(T), rowBytes, steps);
  return rows;
}

template <class T>
void uploadWorld(Device& device, const Series<T>& series, int world, const std::vector<T>& rows) {
  if (rows.empty()) return;
  const std::size_t rowBytes = series.width * sizeof(T);
  device.copy(series(0, world), series.stepStride * sizeof(T), rows.data(), rowBytes, rowBytes,
              rows.size() / series.width);
}

/// The memory behind a Series.
template <class T>
class SeriesBuffer : public Buffer<T> {
 public:
  SeriesBuffer(Device& device, int steps, int worlds, int width)
      : Buffer<T>(device, static_cast<std::size_t>(steps) * worlds * width), worlds_(worlds), width_(width) {}

  Series<T> view() const { return {this->data(), width_, static_cast<std::size_t>(worlds_) * width_}; }

 private:
  int worlds_, width_;
};

}  // namespace kinegraph

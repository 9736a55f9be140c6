#pragma once

#include <cassert>
#include <span>
#include <vector>

#include "sim/device/device.hpp"
#include "sim/math/scalar.hpp"

namespace kinegraph {

/// An array in a device's memory, zero at first. Its address never changes, so graphs may hold it.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device& device, std::size_t count)
      : memory_(static_cast<T*>(device.allocate(count * sizeof(T))), Release{&device, count}) {}
  Buffer(Device& device, const std::vector<T>& values) : Buffer(device, values.size()) { upload(values); }

  /// For kernels; not to be followed on the host.
  T* data() const { return memory_.get(); }
  std::size_t size() const { return memory_.get_deleter().count; }

  void upload(std::span<const T> values, std::size_t offset = 0) {
    assert(offset + values.size() <= size());
    if (!values.empty()) device().copy(data() + offset, values.data(), values.size_bytes());
  }

  std::vector<T> download(std::size_t offset, std::size_t count) const {
    assert(offset + count <= size());
    std::vector<T> values(count);
    if (count > 0) device().copy(values.data(), data() + offset, count * sizeof(T));
    return values;
  }
  std::vector<T> download() const { return download(0, size()); }

 private:
  struct Release {
    Device* device;
    std::size_t count;
    void operator()(T* memory) const { device->release(memory, count * sizeof(T)); }
  };

  Device& device() const { return *memory_.get_deleter().device; }

  std::unique_ptr<T, Release> memory_;
};

/// A view of rows in a device's memory, one for each step of each world: [step][world][width].
template <class T>
struct Series {
  T* data = nullptr;
  int width = 0;
  std::size_t stepStride = 0;  // in elements

  KG_HD T* operator()(int step, int world) const {
    return data + step * stepStride + static_cast<std::size_t>(world) * width;
  }

  /// The rows of one world at steps [0, steps), to or from the host: [steps][width].
  std::vector<T> download(Device& device, int world, int steps) const {
    std::vector<T> rows(static_cast<std::size_t>(steps) * width);
    device.copy(rows.data(), rowBytes(), (*this)(0, world), stepStride * sizeof(T), rowBytes(), steps);
    return rows;
  }
  void upload(Device& device, int world, std::span<const T> rows) const {
    if (rows.empty()) return;
    device.copy((*this)(0, world), stepStride * sizeof(T), rows.data(), rowBytes(), rowBytes(),
                rows.size() / width);
  }
  std::size_t rowBytes() const { return width * sizeof(T); }
};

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

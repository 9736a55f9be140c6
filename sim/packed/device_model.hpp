#pragma once

#include <vector>

#include "sim/device/buffer.hpp"
#include "sim/packed/packing.hpp"

namespace kinegraph {

/// Owns the arrays of a Structure, and its row of parameters, on a device. On the CPU device the host may
/// read them too.
template <class T>
class DeviceModel {
 public:
  DeviceModel(Device& device, const Model& model, Contacts contacts = Contacts::On, Variation varied = {});

  const Structure<T>& view() const { return view_; }
  /// The model's own, for any number of worlds to share.
  ParameterRows<T> parameters() const { return {row_, view_.layout.size}; }

 private:
  std::vector<Buffer<std::byte>> arrays_;
  Structure<T> view_{};
  const T* row_ = nullptr;
};

}  // namespace kinegraph

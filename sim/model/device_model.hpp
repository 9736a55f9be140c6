#pragma once

#include <vector>

#include "sim/device/buffer.hpp"
#include "sim/model/model.hpp"
#include "sim/model/model_view.hpp"

namespace kinegraph {

/// Owns the arrays of a ModelView on a device. On the CPU device the host may read them too.
template <class T>
class DeviceModel {
 public:
  DeviceModel(Device& device, const Model& model);

  const ModelView<T>& view() const { return view_; }

 private:
  template <class Item>
  const Item* upload(Device& device, const std::vector<Item>& items);

  std::vector<Buffer<std::byte>> arrays_;
  ModelView<T> view_{};
};

}  // namespace kinegraph

#pragma once

#include <vector>

#include "sim/device/buffer.hpp"
#include "sim/model/model.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

/// Off spares the search for pairs of geoms, where only the tree is wanted.
enum class Contacts { Off, On };

/// Owns the arrays of a Structure on a device. On the CPU device the host may read them too.
template <class T>
class DeviceModel {
 public:
  DeviceModel(Device& device, const Model& model, Contacts contacts = Contacts::On);

  const Structure<T>& view() const { return view_; }

 private:
  std::vector<Buffer<std::byte>> arrays_;
  Structure<T> view_{};
};

}  // namespace kinegraph

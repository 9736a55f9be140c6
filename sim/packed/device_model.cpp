#include "sim/packed/device_model.hpp"

namespace kinegraph {

template <class T>
DeviceModel<T>::DeviceModel(Device& device, const Model& model, Contacts contacts, Variation varied) {
  const PackedModel<T> packed = packModel<T>(model, contacts, varied);
  const auto upload = [&]<class Item>(const std::vector<Item>& items) {
    Buffer<std::byte>& buffer = arrays_.emplace_back(device, items.size() * sizeof(Item));
    buffer.upload(std::as_bytes(std::span(items)));
    return reinterpret_cast<const Item*>(buffer.data());
  };
  view_ = packed.view;
  bindArrays(packed, upload, view_);
  row_ = reinterpret_cast<const T*>(upload(packed.row));
}

template class DeviceModel<float>;
template class DeviceModel<double>;

}  // namespace kinegraph

#include "sim/policy/network/network.hpp"

#include "sim/policy/training.hpp"

namespace kinegraph {

template <class T>
Activations<T>::Activations(Device& device, ProductForm form, const std::vector<int>& widths, Table<T> inputs,
                            int rows)
    : inputs_(inputs) {
  for (size_t layer = 0; layer < widths.size(); ++layer) {
    if (layer > 0) values_.emplace_back(device, form, rows, widths[layer]);
    gradients_.emplace_back(device, form, rows, widths[layer]);
  }
}

template <class T>
Network<T>::Network(Device& device, ProductForm form, const std::vector<int>& widths)
    : form_(form), weights_(device, weightCount(widths)) {
  view_.weights = weights_.data();
  for (int offset = 0; view_.layerCount + 1 < std::ssize(widths); ++view_.layerCount) {
    const int inputs = widths[view_.layerCount], outputs = widths[view_.layerCount + 1];
    const Table<T> byOutput = copies_.emplace_back(device, form, outputs, inputs).view();
    view_.layers[view_.layerCount] = {offset, byOutput,
                                      copies_.emplace_back(device, form, inputs, outputs).view()};
    offset += inputs * outputs;
  }
}

template <class T>
void Network<T>::enqueueBlend(LaunchList& list, const Network& goal, T share) const {
  list.add(BlendWeights<T>{view_, goal.weights_.data(), share}, {view_.items(), kWarpSize});
}

template <class T>
void Network<T>::enqueueForward(LaunchList& list, const Activations<T>& pass, RowRange rows) const {
  for (int i = 0; i < view_.layerCount; ++i) {
    const LayerView<T>& layer = view_.layers[i];
    enqueueProduct(list, form_,
                   LayerProduct<T>{pass.values(i).from(rows.first), layer.byInput, layer.byOutput,
                                   pass.values(i + 1).from(rows.first), rows.count,
                                   i + 1 < view_.layerCount ? Finish::Activate : Finish::Keep});
  }
}

template <class T>
void Network<T>::enqueueBackward(LaunchList& list, const Activations<T>& pass, RowRange rows,
                                 int last) const {
  for (int i = view_.layerCount - 1; i >= last; --i) {
    const LayerView<T>& layer = view_.layers[i];
    enqueueProduct(
        list, form_,
        LayerProduct<T>{pass.gradients(i + 1).from(rows.first), layer.byOutput, layer.byInput,
                        pass.gradients(i).from(rows.first), rows.count,
                        i > 0 ? Finish::Differentiate : Finish::Keep, pass.values(i).from(rows.first)});
  }
}

/// A weight gradient has few entries and a long sum, so it takes slices to fill a GPU.
constexpr int kRowsInSlice = 256;

template <class T>
NetworkAdam<T>::NetworkAdam(Device& device, const Network<T>& network, int worlds, int mostRows,
                            const std::vector<int>& twins)
    : network_(&network),
      rowsInSlice_(worlds % kRowsInSlice == 0 ? kRowsInSlice : worlds),
      gradients_(device, network.weights().size() * (mostRows / rowsInSlice_)),
      moments_(device, 2 * network.weights().size()),
      pace_(device, 1),
      twins_(device, twins) {}

template <class T>
std::vector<double> NetworkAdam<T>::gradient() const {
  std::vector<double> sum(network_->weights().size());
  const std::vector<T> slices = gradients_.download();
  for (size_t i = 0; i < slices.size(); ++i) sum[i % sum.size()] += slices[i];
  return sum;
}

template <class T>
void NetworkAdam<T>::enqueueUpdate(LaunchList& list, const Activations<T>& pass, RowRange rows,
                                   int update) const {
  const NetworkView<T>& network = network_->view();
  const size_t count = network_->weights().size();
  const int slices = rows.count / rowsInSlice_;
  for (int i = 0; i < network.layerCount; ++i) {
    enqueueProduct(
        list, network_->form(),
        SlicedProduct<T>{pass.gradients(i + 1).from(rows.first), pass.values(i).from(rows.first), slices,
                         rowsInSlice_, gradients_.data() + network.layers[i].offset, count});
  }
  list.add(LearnWeights<T>{network, gradients_.data(), slices, static_cast<int>(count), moments_.data(),
                           pace_.data(), update, twins_.size() > 0 ? twins_.data() : nullptr},
           {network.items(), kWarpSize});
}

template class Activations<float>;
template class Activations<double>;
template class Network<float>;
template class Network<double>;
template class NetworkAdam<float>;
template class NetworkAdam<double>;

}  // namespace kinegraph

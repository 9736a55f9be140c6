// Multilayer perceptrons on a device. They have no separate biases: the last input, and the last unit of each
// hidden layer, is always 1, so a bias is one more column of a product.
#pragma once

#include "sim/device/buffer.hpp"
#include "sim/policy/network/network_kernels.hpp"
#include "sim/policy/network/products.hpp"

namespace kinegraph {

/// The memory behind a Table.
template <class T>
class TableBuffer {
 public:
  TableBuffer(Device& device, ProductForm form, int rows, int width)
      : half_(form != ProductForm::Plain),
        width_(width),
        bytes_(device, static_cast<std::size_t>(rows) * width * (half_ ? 2 : sizeof(T))) {}

  Table<T> view() const { return {bytes_.data(), width_, half_}; }

 private:
  bool half_;
  int width_;
  Buffer<std::byte> bytes_;
};

/// The values of each layer for many rows of inputs, and the gradients by them.
template <class T>
class Activations {
 public:
  Activations(Device& device, ProductForm form, const std::vector<int>& widths, Table<T> inputs, int rows);

  /// Layer 0 is the inputs.
  Table<T> values(int layer) const { return layer == 0 ? inputs_ : values_[layer - 1].view(); }
  Table<T> gradients(int layer) const { return gradients_[layer].view(); }
  Table<T> outputs() const { return values_.back().view(); }
  Table<T> outputGradients() const { return gradients_.back().view(); }

 private:
  Table<T> inputs_;
  std::vector<TableBuffer<T>> values_, gradients_;
};

struct RowRange {
  int first, count;
};

template <class T>
class Network {
 public:
  /// `widths` runs from the inputs to the outputs.
  Network(Device& device, ProductForm form, const std::vector<int>& widths);

  /// The master copy: each layer's [outputs][inputs] in turn. Products see it after an `enqueueBlend`.
  Buffer<T>& weights() { return weights_; }
  const Buffer<T>& weights() const { return weights_; }
  const NetworkView<T>& view() const { return view_; }
  ProductForm form() const { return form_; }

  /// Moves the weights a share of the way to another network's.
  void enqueueBlend(LaunchList& list, const Network& goal, T share) const;
  void enqueueRenew(LaunchList& list) const { enqueueBlend(list, *this, 0); }

  void enqueueForward(LaunchList& list, const Activations<T>& pass, RowRange rows) const;
  /// From the gradients by the outputs, which the caller writes, back to those by layer `last`.
  void enqueueBackward(LaunchList& list, const Activations<T>& pass, RowRange rows, int last) const;

 private:
  ProductForm form_;
  Buffer<T> weights_;
  std::vector<TableBuffer<T>> copies_;
  NetworkView<T> view_{};
};

/// Adam's state for one network.
template <class T>
class NetworkAdam {
 public:
  /// An update takes up to `mostRows`, in whole multiples of `worlds`. `twins` may be empty.
  NetworkAdam(Device& device, const Network<T>& network, int worlds, int mostRows,
              const std::vector<int>& twins);

  const Buffer<T>& moments() const { return moments_; }
  void setPace(const Pace<T>& pace) { pace_.upload({&pace, 1}); }
  /// By each weight, summed over the rows of an update of `mostRows`.
  std::vector<double> gradient() const;

  /// After a backward pass. `update` counts this network's updates within the list.
  void enqueueUpdate(LaunchList& list, const Activations<T>& pass, RowRange rows, int update) const;

 private:
  const Network<T>* network_;
  int rowsInSlice_;
  Buffer<T> gradients_, moments_;
  Buffer<Pace<T>> pace_;
  Buffer<int> twins_;
};

}  // namespace kinegraph

// A network's products without tensor cores, and the update of its weights.
#pragma once

#include "sim/device/launch.hpp"
#include "sim/math/matrix.hpp"
#include "sim/policy/network/table.hpp"

namespace kinegraph {

/// out = finish(left right). Slice s takes the stretch of the depth from s * depth on.
template <class T>
struct PlainProduct {
  static constexpr const char* kName = "product";
  static constexpr Stage kStage = Stage::Policy;
  static constexpr bool kTuned = sizeof(T) == 4;
  static constexpr int kRowsInItem = 4 * kTile;

  const T* left;
  int leftRowStride, leftDepthStride;
  const T* right;  // [slices * depth][columns]
  T* out;          // [slices][rows][columns]
  int rows, columns, depth;
  Finish finish = Finish::Keep;
  const T* activations = nullptr;  // [rows][columns]
  std::size_t outSliceStride = 0;

  KG_HD int itemsInSlice() const { return (rows + kRowsInItem - 1) / kRowsInItem; }

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    constexpr int kAcross = Team::kSerial ? kWidthMultiple : 2;  // a CPU's tile fills its vector registers
    const int across = columns / kAcross;
    for (const int tile : team.share(kRowsInItem / kTile * across)) {
      const int top = item % itemsInSlice() * kRowsInItem + tile / across * kTile;
      if (top < rows) multiplyTile<kAcross>(item / itemsInSlice(), top, tile % across * kAcross);
    }
  }

  template <int Across>
  KG_HD void multiplyTile(int slice, int top, int first) const {
    T sums[kTile][Across]{};
    const std::size_t begin = static_cast<std::size_t>(slice) * depth;
    for (std::size_t k = begin; k < begin + depth; ++k) {
      const T* row = right + k * columns + first;
      KG_UNROLL_TILE
      for (int i = 0; i < kTile; ++i) {
        const T factor =
            left[static_cast<std::size_t>(lesser(top + i, rows - 1)) * leftRowStride + k * leftDepthStride];
        for (int j = 0; j < Across; ++j) sums[i][j] += factor * row[j];
      }
    }
    KG_UNROLL_TILE
    for (int i = 0; i < kTile; ++i) {
      if (top + i >= rows) break;
      const std::size_t place = static_cast<std::size_t>(top + i) * columns + first;
      if (finish == Finish::Activate) {
        for (int j = 0; j < Across; ++j) sums[i][j] = activate(sums[i][j]);
      } else if (finish == Finish::Differentiate) {
        for (int j = 0; j < Across; ++j) sums[i][j] *= activationDerivative(activations[place + j]);
      }
      for (int j = 0; j < Across; ++j) out[slice * outSliceStride + place + j] = sums[i][j];
    }
  }
};

constexpr int kMostLayers = 7;

/// A layer's weights: the master copy, and the two that products read.
template <class T>
struct LayerView {
  int offset;                  // of its [outputs][inputs] among the network's weights
  Table<T> byOutput, byInput;  // [outputs][inputs], and its transpose
};

template <class T>
struct NetworkView {
  int layerCount;
  LayerView<T> layers[kMostLayers];
  T* weights;

  /// Each output of each layer is one item.
  int items() const {
    int count = 0;
    for (int layer = 0; layer < layerCount; ++layer) count += layers[layer].byInput.width;
    return count;
  }

  /// Replaces each weight of an item by change(its index, whether it may learn).
  template <class Team, class Change>
  KG_HD void rewrite(const Team& team, int output, const Change& change) const {
    int index = 0;
    while (output >= layers[index].byInput.width) output -= layers[index++].byInput.width;
    const LayerView<T>& layer = layers[index];
    const bool constant = index + 1 < layerCount && output + 1 == layer.byInput.width;
    for (const int input : team.share(layer.byOutput.width)) {
      const int place = layer.offset + output * layer.byOutput.width + input;
      const T weight = weights[place] = change(place, !constant);
      layer.byOutput.set(output, input, weight);
      layer.byInput.set(input, output, weight);
    }
  }
};

/// Moves the weights a share of the way to `goal`, and renews their copies.
template <class T>
struct BlendWeights {
  static constexpr const char* kName = "blend weights";
  static constexpr Stage kStage = Stage::Update;

  NetworkView<T> network;
  const T* goal;
  T share;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    network.rewrite(team, item, [&](int i, bool /*learns*/) {
      return network.weights[i] + share * (goal[i] - network.weights[i]);
    });
  }
};

/// What changes between a network's updates, and so lives in the device's memory.
template <class T>
struct Pace {
  T rate;     // at 0, the moments stay as they are too
  T updates;  // before this list's first
  T meanMemory, squareMemory;
};

/// Adam (Kingma and Ba, 2015).
template <class T>
struct LearnWeights {
  static constexpr const char* kName = "adam";
  static constexpr Stage kStage = Stage::Update;

  NetworkView<T> network;
  const T* gradients;  // [slices][count]
  int slices, count;
  T* moments;  // [count][2]
  const Pace<T>* pace;
  int update;        // within the list
  const int* twins;  // of the weights, which share their gradients; may be null

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    if (pace->rate == 0) return;
    const T meanMemory = pace->meanMemory, squareMemory = pace->squareMemory;
    const T updates = pace->updates + T(update + 1);
    const T rate =
        pace->rate * sqrt(1 - exp(updates * log(squareMemory))) / (1 - exp(updates * log(meanMemory)));
    network.rewrite(team, item, [&](int i, bool learns) {
      const auto summed = [&](int place) {
        T sum = 0;
        for (int slice = 0; slice < slices; ++slice)
          sum += gradients[static_cast<std::size_t>(slice) * count + place];
        return sum;
      };
      const T gradient = summed(i) + (twins != nullptr ? ofTwin(twins[i], summed) : 0);
      if (!learns || !isFinite(gradient * gradient)) return network.weights[i];
      // The floor keeps the moments of an idle weight from turning subnormal, which is slow on a CPU.
      constexpr T kFloor = T(1e-12);
      const T mean = moments[2 * i] = meanMemory * moments[2 * i] + (1 - meanMemory) * gradient;
      const T squared = moments[2 * i + 1] =
          squareMemory * moments[2 * i + 1] + (1 - squareMemory) * (square(gradient) + kFloor);
      if (abs(mean) < kFloor) moments[2 * i] = 0;
      return network.weights[i] - rate * mean / sqrt(squared);
    });
  }
};

}  // namespace kinegraph

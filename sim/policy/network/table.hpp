// The matrices of a network, and its activation function.
#pragma once

#include <cmath>
#include <cstddef>

#include "sim/math/scalar.hpp"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace kinegraph {

/// Every width is a multiple of this, which suits tensor cores and a CPU's vectors.
constexpr int kWidthMultiple = 16;

/// Brings a number into f16's range, and turns NaN into 0.
template <class T>
KG_HD T saturated(T x) {
  constexpr T kLargestHalf = 65504;
  return std::isnan(x) ? 0 : std::fmin(std::fmax(x, -kLargestHalf), kLargestHalf);
}

/// A view of rows in a device's memory. Tensor cores take them in f16, which only a GPU can read.
template <class T>
struct Table {
  void* data = nullptr;
  int width = 0;
  bool half = false;

  KG_HD std::size_t place(int row, int column) const {
    return static_cast<std::size_t>(row) * width + column;
  }
  KG_HD T* row(int index) const { return static_cast<T*>(data) + place(index, 0); }
  Table from(int first) const {
    return {static_cast<std::byte*>(data) + place(first, 0) * (half ? 2 : sizeof(T)), width, half};
  }

  KG_HD T get(int index, int column) const {
#ifdef __CUDA_ARCH__
    if (half) return __half2float(static_cast<const __half*>(data)[place(index, column)]);
#endif
    return row(index)[column];
  }
  KG_HD void set(int index, int column, T value) const {
#ifdef __CUDA_ARCH__
    if (half) {
      static_cast<__half*>(data)[place(index, column)] = __float2half(saturated(static_cast<float>(value)));
      return;
    }
#endif
    row(index)[column] = value;
  }
};

/// What `read(place)` gives at a twin of policy/mirror.hpp, with its sign.
template <class Read>
KG_HD auto ofTwin(int twin, const Read& read) {
  return twin >= 0 ? read(twin) : -read(~twin);
}

/// What a product does with each sum before it stores it.
enum class Finish { Keep, Activate, Differentiate };

/// Shaped like ELU, but with no exponential, so that a CPU can take it in vectors.
template <class T>
KG_HD T activate(T x) {
  return x / (1 - (x < 0 ? x : 0));
}

/// The derivative of `activate` where it gave `y`.
template <class T>
KG_HD T activationDerivative(T y) {
  return square(1 + (y < 0 ? y : 0));
}

}  // namespace kinegraph

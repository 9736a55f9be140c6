#pragma once

#include <cstddef>

#include "sim/math/scalar.hpp"

namespace kinegraph {

/// A view of rows in a device's memory, one for each step of each world: [step][world][width].
template <class T>
struct Series {
  T* data = nullptr;
  int width = 0;
  std::size_t stepStride = 0;  // in elements

  KG_HD T* operator()(int step, int world) const {
    return data + step * stepStride + static_cast<std::size_t>(world) * width;
  }

  KG_HD Series fromStep(int step) const { return {(*this)(step, 0), width, stepStride}; }
  /// Every `stride`th step.
  KG_HD Series strided(int stride) const { return {data, width, stepStride * stride}; }
};

}  // namespace kinegraph

#pragma once

#include "sim/math/dual.hpp"
#include "sim/math/rotation.hpp"

namespace kinegraph {

/// Takes one sensor's numbers in order, and keeps their values or their derivatives.
template <class T>
struct SensorWriter {
  using S = Dual<T>;

  T* values;         // or null, for derivatives
  T* derivatives;    // which are added to
  int stride;        // between those of two numbers; 0 sums them
  const T* weights;  // by number; null for ones
  T low = -kInfinity<T>, high = kInfinity<T>;
  int next = 0;

  KG_HD_CALL void operator()(const S& number) {
    const S x = clamp(number, low, high);
    if (values != nullptr) {
      values[next] = x.value;
    } else {
      derivatives[next * stride] += x.derivative[0] * (weights == nullptr ? 1 : weights[next]);
    }
    ++next;
  }
  KG_HD void operator()(const Vec3<S>& v) {
    for (int k = 0; k < 3; ++k) (*this)(v[k]);
  }
  KG_HD void operator()(const Quat<S>& q) {
    (*this)(q.w);
    (*this)(q.v);
  }
};

}  // namespace kinegraph

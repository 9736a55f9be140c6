// Vectors that are padded with zeros to whole groups of four numbers.
#pragma once

#include "sim/math/scalar.hpp"

namespace kinegraph {

/// Four neighbours in a padded vector or a matrix row: one load on a GPU, one vector register on a CPU.
template <class T>
struct alignas(16) Quad {
  T x, y, z, w;

  KG_HD T& operator[](int k) { return k == 0 ? x : k == 1 ? y : k == 2 ? z : w; }
  KG_HD friend Quad operator*(const Quad& a, T s) { return {a.x * s, a.y * s, a.z * s, a.w * s}; }
  KG_HD friend Quad operator+(const Quad& a, const Quad& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
  }
  /// `from` - a . b, as a chain of multiply-adds.
  KG_HD friend T lessDot(T from, const Quad& a, const Quad& b) {
    return from - a.x * b.x - a.y * b.y - a.z * b.z - a.w * b.w;
  }
};

/// A Quad as a CPU's loops take it: compilers seldom find the vector form by themselves.
template <class T>
struct CpuQuad {
  using Type = Quad<T>;
};
template <>
struct CpuQuad<float> {
  using Type [[gnu::vector_size(16), gnu::may_alias]] = float;
};

template <class T>
KG_HD Quad<T>* quadsOf(T* padded) {
  return reinterpret_cast<Quad<T>*>(padded);
}
template <class T>
KG_HD const Quad<T>* quadsOf(const T* padded) {
  return reinterpret_cast<const Quad<T>*>(padded);
}

template <class T>
KG_HD T dotPadded(const T* a, const T* b, int size) {
  T negated = 0;
  KG_ROLLED
  for (int p = 0; p < size; p += 4) negated = lessDot(negated, *quadsOf(a + p), *quadsOf(b + p));
  return -negated;
}

}  // namespace kinegraph

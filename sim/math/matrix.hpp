// Small dense matrices that one team works on.
#pragma once

#include "sim/math/team.hpp"

#if defined(__CUDA_ARCH__)
#define KG_UNROLL_TILE _Pragma("unroll")
#elif defined(__CUDACC__)
#define KG_UNROLL_TILE
#else
#define KG_UNROLL_TILE _Pragma("GCC unroll 4")
#endif

namespace kinegraph {

constexpr int kTile = 4;

/// By rows, which are padded to whole tiles.
template <class T>
struct Matrix {
  T* data;
  int stride;

  KG_HD Matrix(T* memory, int columns) : data(memory), stride(roundUp(columns, kTile)) {}
  KG_HD Matrix(Arena& arena, int rows, int columns) : Matrix(arena.take<T>(size(rows, columns)), columns) {}

  KG_HD static int size(int rows, int columns) { return rows * roundUp(columns, kTile); }
  KG_HD T& operator()(int row, int column) const { return data[row * stride + column]; }

  /// Products read the padding. What was left in a workspace may be subnormal, which is slow on a CPU.
  template <class Team>
  KG_HD void clearPadding(const Team& team, int rows, int columns) const {
    for (const int row : team.share(rows)) {
      for (int column = columns; column < stride; ++column) (*this)(row, column) = 0;
    }
  }
};

struct ProductShape {
  int rows, columns, depth;
  bool lowerHalf = false;  // of a symmetric product
};

/// Calls store(i, j, the sum over k of left(i, k) * right(k, j)). Each lane sums a tile in registers.
template <class Sum, class Team, class Left, class U, class Store>
KG_HD void multiply(const Team& team, const ProductShape& shape, const Left& left, const Matrix<U>& right,
                    const Store& store) {
  const int down = (shape.rows + kTile - 1) / kTile, across = (shape.columns + kTile - 1) / kTile;
  for (const int tile : team.share(shape.lowerHalf ? down * (down + 1) / 2 : down * across)) {
    int top = 0, first = tile;
    if (shape.lowerHalf) {
      while (first > top) first -= ++top;
    } else {
      top = tile / across;
      first = tile % across;
    }
    top *= kTile;
    first *= kTile;

    Sum sums[kTile][kTile]{};
    for (int k = 0; k < shape.depth; ++k) {
      const U* row = &right(k, first);
      KG_UNROLL_TILE
      for (int i = 0; i < kTile; ++i) {
        const Sum factor = left(lesser(top + i, shape.rows - 1), k);
        KG_UNROLL_TILE
        for (int j = 0; j < kTile; ++j) sums[i][j] += factor * row[j];
      }
    }
    KG_UNROLL_TILE
    for (int i = 0; i < kTile; ++i) {
      const int end = top + i >= shape.rows ? 0 : shape.lowerHalf ? top + i + 1 : shape.columns;
      KG_UNROLL_TILE
      for (int j = 0; j < kTile; ++j) {
        if (first + j < end) store(top + i, first + j, sums[i][j]);
      }
    }
  }
  team.sync();
}

/// L with L L' = entry(i, j), which is read for j <= i. The diagonal is left inverted, and squared pivots
/// are kept from falling below `floor`.
template <class Team, class T, class Entry>
KG_HD void factorCholesky(const Team& team, int size, const Entry& entry, T floor, const Matrix<T>& lower) {
  for (int j = 0; j < size; ++j) {
    for (const int i : team.share(j, size)) {
      T sum = entry(i, j);
      for (int k = 0; k < j; ++k) sum -= lower(i, k) * lower(j, k);
      lower(i, j) = sum;
    }
    team.sync();
    const T inverse = inverseSqrt(greater(lower(j, j), floor));
    team.sync();
    for (const int i : team.share(j, size)) lower(i, j) = i == j ? inverse : lower(i, j) * inverse;
    team.sync();
  }
}

/// Solves L L' x = b in place, with the lanes sharing each column of L.
template <class Team, class T>
KG_HD void solveCholeskyTogether(const Team& team, const Matrix<T>& lower, int size, T* x) {
  // Each x[j] is left short of its last factor, so that no lane writes what another is reading.
  for (int j = 0; j < size; ++j) {
    for (const int i : team.share(j + 1, size)) x[i] -= lower(i, j) * lower(j, j) * x[j];
    team.sync();
  }
  for (const int i : team.share(size)) x[i] *= lower(i, i);
  team.sync();
  for (int j = size - 1; j > 0; --j) {
    for (const int i : team.share(j)) x[i] -= lower(j, i) * lower(j, j) * x[j];
    team.sync();
  }
  for (const int i : team.share(size)) x[i] *= lower(i, i);
  team.sync();
}

/// The same on one lane, for lanes that each have a system. The entries of x lie `stride` apart.
template <class T>
KG_HD void solveCholesky(const Matrix<T>& lower, int size, T* x, int stride = 1) {
  for (int i = 0; i < size; ++i) {
    T sum = x[i * stride];
    for (int k = 0; k < i; ++k) sum -= lower(i, k) * x[k * stride];
    x[i * stride] = sum * lower(i, i);
  }
  for (int i = size - 1; i >= 0; --i) {
    T sum = x[i * stride];
    for (int k = i + 1; k < size; ++k) sum -= lower(k, i) * x[k * stride];
    x[i * stride] = sum * lower(i, i);
  }
}

}  // namespace kinegraph

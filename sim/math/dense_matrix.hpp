// Square matrices with no symmetry, for the implicit update of spinning bodies.
#pragma once

#include "sim/math/team.hpp"

namespace kinegraph {

template <class T>
struct DenseMatrix {
  T* numbers;
  int begin, end;  // of its rows, and of its columns
  int rowStride, columnStride;

  /// An odd stride keeps the lanes of a GPU on different banks.
  KG_HD DenseMatrix(T* memory, int first, int size)
      : numbers(memory), begin(first), end(first + size), rowStride(size | 1), columnStride(1) {}
  KG_HD static int numberCount(int size) { return size * (size | 1); }

  KG_HD T& operator()(int row, int column) const {
    return numbers[(row - begin) * rowStride + (column - begin) * columnStride];
  }
  KG_HD DenseMatrix transposed() const {
    DenseMatrix other = *this;
    other.rowStride = columnStride;
    other.columnStride = rowStride;
    return other;
  }
};

/// Leaves L, D and U such that the matrix was (L + D) D^-1 (D + U), so its transpose is factored too.
/// The mass matrix dominates, which makes pivoting needless.
template <class Team, class T>
KG_HD void factorLu(const Team& team, const DenseMatrix<T>& matrix) {
  for (int k = matrix.begin; k < matrix.end; ++k) {
    team.sync();
    for (const int i : team.share(k + 1, matrix.end)) {
      if (matrix(i, k) == 0) continue;
      const T ratio = matrix(i, k) / matrix(k, k);
      for (const int j : each(k + 1, matrix.end)) matrix(i, j) -= ratio * matrix(k, j);
    }
  }
  team.sync();
}

/// Replaces `x` by the solution for the right-hand side `x`.
template <class Team, class T>
KG_HD void solveLu(const Team& team, const DenseMatrix<T>& factor, T* x) {
  const auto eliminate = [&](int k, int begin, int end) {
    team.sync();
    const T solved = x[k] / factor(k, k);
    for (const int i : team.share(begin, end)) x[i] -= factor(i, k) * solved;
  };
  for (int k = factor.begin; k < factor.end; ++k) eliminate(k, k + 1, factor.end);
  for (int k = factor.end - 1; k > factor.begin; --k) eliminate(k, factor.begin, k);
  team.sync();
  for (const int i : team.share(factor.begin, factor.end)) x[i] /= factor(i, i);
  team.sync();
}

}  // namespace kinegraph

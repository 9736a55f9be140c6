// A linear solve in a team's registers, for a symmetric positive definite system with a row for each lane.
//
// It is Gauss-Jordan elimination, so no substitution follows. With pivot k, every other row i takes
//     u[i] = A(i, k) / sqrt(A(k, k)),     A(i, j) -= u[i] u[j] for j > k,     b[i] -= u[i] b[k] / sqrt(A(k,
//     k)).
// The square roots keep the rows that remain symmetric to the bit, and the result as accurate as Cholesky's.
#pragma once

#include "sim/math/quad.hpp"
#include "sim/math/team.hpp"

namespace kinegraph {

/// A pivot lost to rounding is held positive; Newton's method then mends the step.
template <class T>
KG_HD T leastPivot(T diagonal) {
  return kEpsilon<T> * abs(diagonal) + square(kTiny<T>);
}

/// One lane's equation. Only constant indices keep an array in registers, but unrolled for every pivot the
/// code would overflow the instruction cache. So after each four pivots, the row moves down by a quad.
template <class T>
struct LaneEquation {
  static constexpr int kQuads = kWarpSize / 4;

  Quad<T> row[kQuads];
  T diagonal;  // also kept apart, so that the next pivot does not wait for the update of the rows
  T least;     // for that as a pivot
  T right;

  /// row[to] = row[from] less the products of `own` with four lanes' factors.
  KG_HD void eliminate(int to, int from, const Quad<T>& own, const Quad<T>* factors) {
    const Quad<T> before = row[from];
    row[to] = {lessDot(before.x, own, factors[0]), lessDot(before.y, own, factors[1]),
               lessDot(before.z, own, factors[2]), lessDot(before.w, own, factors[3])};
  }

  /// Gives this lane's unknown. Lanes from `size`, a multiple of 4, go along and get no result.
  /// `factors` is room for `size` quads.
  template <class Team>
  KG_HD T solve(const Team& team, int size, Quad<T>* factors) {
    T inverseRoot = inverseSqrt(greater(diagonal, least));
    KG_ROLLED
    for (int top = 0; top < size; top += 4) {
      Quad<T> own = row[0];
      KG_UNROLL
      for (int k = 0; k < 4; ++k) {
        const T scale = team.broadcast(inverseRoot, top + k);
        own[k] = team.lane == top + k ? 0 : own[k] * scale;
        right -= own[k] * (team.broadcast(right, top + k) * scale);
        if (team.lane > top + k) diagonal -= own[k] * own[k];
        inverseRoot = inverseSqrt(greater(diagonal, least));
        KG_UNROLL
        for (int j = k + 1; j < 4; ++j) own[j] -= own[k] * team.broadcast(own[k], top + j);
      }
      team.sync();
      if (team.lane < size) factors[team.lane] = own;
      team.sync();
      KG_UNROLL
      for (int q = 1; q < kQuads; ++q) {
        if (top + 4 * q >= size) break;
        eliminate(q - 1, q, own, factors + top + 4 * q);
      }
    }
    return right * inverseRoot * inverseRoot;
  }
};

}  // namespace kinegraph

// Symmetric matrices over the dofs, and their Cholesky factors.
#pragma once

#include "sim/math/row_elimination.hpp"

namespace kinegraph {

/// Four columns of a band matrix.
struct Panel {
  int rowsEnd;  // a multiple of 4, which never falls from one panel to the next
  int origin;   // the quad at which its row 0 would be
  int first;    // the first panel that reaches down to this one's diagonal block
};

/// Completes panels whose `rowsEnd` is set, and gives the quads that they take.
KG_HD int layOutBand(Panel* band, int panels) {
  int quads = 0;
  for (int p = 0, first = 0; p < panels; ++p) {
    while (band[first].rowsEnd <= 4 * p) ++first;
    band[p].first = first;
    band[p].origin = quads - 4 * p;
    quads += band[p].rowsEnd - 4 * p;
  }
  return quads;
}

KG_HD int denseQuadCount(int paddedSize) { return (paddedSize >> 2) * ((paddedSize >> 1) + 3); }

/// The lower triangle in panels of four columns, each from its 4 x 4 diagonal block down to the end of the
/// band, which holds its Cholesky factor too. Lanes that take one row each then read neighbouring addresses.
/// A dense matrix has a spare quad after each panel, so that those that take a column each meet in no bank.
template <class T, bool MayHaveBand>
struct PackedMatrix {
  Quad<T>* quads;
  int size;           // a multiple of 4
  const Panel* band;  // or null for a dense matrix

  KG_HD bool hasBand() const { return MayHaveBand && band != nullptr; }
  KG_HD int panels() const { return size >> 2; }
  KG_HD int rowsEnd(int panel) const { return hasBand() ? band[panel].rowsEnd : size; }
  /// The first panel that holds the rows of this one's diagonal block.
  KG_HD int firstBeside(int panel) const { return hasBand() ? band[panel].first : 0; }
  KG_HD int quadCount() const { return hasBand() ? band[panels() - 1].origin + size : denseQuadCount(size); }
  /// Index it by row, from 4 * `index`.
  KG_HD Quad<T>* panel(int index) const { return quads + originOf(index); }
  KG_HD int originOf(int panel) const {
    return hasBand() ? band[panel].origin : panel * (size - 2 * panel - 1);
  }
  /// From `panel(index)` to the next.
  KG_HD int stride(int index) const { return rowsEnd(index) - 4 * index - (hasBand() ? 4 : 3); }
  KG_HD T* numbers() const { return reinterpret_cast<T*>(quads); }
  KG_HD int placeOf(int row, int column) const { return 4 * (originOf(column >> 2) + row) + (column & 3); }
  KG_HD T& operator()(int row, int column) const { return numbers()[placeOf(row, column)]; }
};

/// Row `i` of matrix * x, where the diagonal blocks are whole and column `i` is zero from row `rowsEnd`.
template <class T, bool B>
KG_HD T multiplyRow(const PackedMatrix<T, B>& matrix, int i, int rowsEnd, const T* x) {
  T negated = 0;
  int p = matrix.firstBeside(i >> 2);
  const Quad<T>* row = matrix.panel(p) + i;
  KG_ROLLED
  for (; p <= i >> 2; row += matrix.stride(p++)) negated = lessDot(negated, *row, quadsOf(x)[p]);
  const T* column = &matrix(4 * p, i);
  KG_ROLLED
  for (; 4 * p < rowsEnd; ++p, column += 16)
    negated = lessDot(negated, Quad<T>{column[0], column[4], column[8], column[12]}, quadsOf(x)[p]);
  return -negated;
}

/// Adds the sum over k of weights[k] * vectors[k] to row `i` of some panels. `vectors` is [N][size].
template <int N, class T, bool B>
KG_HD void addToRow(const PackedMatrix<T, B>& matrix, int i, Share panels, const T* weights,
                    const T* vectors) {
  for (const int p : panels) {
    Quad<T> sum = matrix.panel(p)[i];
    for (int k = 0; k < N; ++k) sum = sum + quadsOf(vectors + k * matrix.size)[p] * weights[k];
    matrix.panel(p)[i] = sum;
  }
}

/// The inverse of a diagonal block of a Cholesky factor: lower triangular.
template <class T>
struct InverseBlock {
  Quad<T> a, b, c, d;  // rows

  KG_HD static InverseBlock load(const Quad<T>* rows) { return {rows[0], rows[1], rows[2], rows[3]}; }

  /// Of the factor of a symmetric block, of which it reads the lower triangle.
  KG_HD static InverseBlock factor(const Quad<T>* rows) {
    const auto inverseRoot = [](T pivot, T before) {
      return inverseSqrt(greater(pivot, leastPivot(before)));
    };
    const auto [a, b, c, d] = load(rows);
    const T ax = inverseRoot(a.x, a.x), lbx = b.x * ax, lcx = c.x * ax, ldx = d.x * ax;
    const T by = inverseRoot(b.y - lbx * lbx, b.y), lcy = (c.y - lcx * lbx) * by,
            ldy = (d.y - ldx * lbx) * by;
    const T cz = inverseRoot(c.z - lcx * lcx - lcy * lcy, c.z), ldz = (d.z - ldx * lcx - ldy * lcy) * cz;
    const T dw = inverseRoot(d.w - ldx * ldx - ldy * ldy - ldz * ldz, d.w);
    const T bx = -by * lbx * ax, cy = -cz * lcy * by, dz = -dw * ldz * cz;
    const T cx = -cz * (lcx * ax + lcy * bx), dy = -dw * (ldy * by + ldz * cy);
    return {
        {ax, 0, 0, 0}, {bx, by, 0, 0}, {cx, cy, cz, 0}, {-dw * (ldx * ax + ldy * bx + ldz * cx), dy, dz, dw}};
  }

  KG_HD Quad<T> times(const Quad<T>& v) const {
    return {a.x * v.x, b.x * v.x + b.y * v.y, c.x * v.x + c.y * v.y + c.z * v.z,
            d.x * v.x + d.y * v.y + d.z * v.z + d.w * v.w};
  }
  KG_HD Quad<T> transposeTimes(const Quad<T>& v) const {
    return {a.x * v.x + b.x * v.y + c.x * v.z + d.x * v.w, b.y * v.y + c.y * v.z + d.y * v.w,
            c.z * v.z + d.z * v.w, d.w * v.w};
  }
};

/// rows[i] = keep * rows[i] + sign * block * from[i] for i in [begin, end), as a CPU likes it: the block
/// stays in vector registers by columns.
template <int Keep, int Sign, class T>
void transformRows(Quad<T>* rows, const Quad<T>* from, int begin, int end, const Quad<T>* block) {
  using Register = typename CpuQuad<T>::Type;
  const Quad<T> a = block[0], b = block[1], c = block[2], d = block[3];
  const Register x = Register{a.x, b.x, c.x, d.x} * T(Sign), y = Register{a.y, b.y, c.y, d.y} * T(Sign),
                 z = Register{a.z, b.z, c.z, d.z} * T(Sign), w = Register{a.w, b.w, c.w, d.w} * T(Sign);
  for (int i = begin; i < end; ++i) {
    Register& row = reinterpret_cast<Register&>(rows[i]);
    row = (Keep ? row + x * from[i].x : x * from[i].x) + y * from[i].y + z * from[i].z + w * from[i].w;
  }
}

/// Takes from panel `p`, from its diagonal block down, what the factored panels before it account for.
template <class Team, class T, bool B>
KG_HD void eliminateEarlierPanels(const Team& team, const PackedMatrix<T, B>& matrix, int p) {
  Quad<T>* panel = matrix.panel(p);
  const int top = 4 * p;
  if constexpr (Team::kSerial) {
    for (int k = matrix.firstBeside(p); k < p; ++k)
      transformRows<1, -1>(panel, matrix.panel(k), top, matrix.rowsEnd(k), matrix.panel(k) + top);
  } else {
    for (const int i : team.share(top, matrix.rowsEnd(p))) {
      Quad<T> sum = panel[i];
      const int first = matrix.firstBeside(i >> 2);
      const Quad<T>* done = matrix.panel(first);
      for (const int k : each(first, p)) {
        const Quad<T> own = done[i];
        sum = {lessDot(sum.x, own, done[top]), lessDot(sum.y, own, done[top + 1]),
               lessDot(sum.z, own, done[top + 2]), lessDot(sum.w, own, done[top + 3])};
        done += matrix.stride(k);
      }
      panel[i] = sum;
    }
  }
}

/// Lanes eliminate a small matrix in their registers sooner than they substitute with its factor. So its last
/// panels, with a row for each lane, stay as they are.
template <class Team, class T, bool B>
KG_HD int factoredPanels(const Team& team, const PackedMatrix<T, B>& matrix) {
  constexpr int kMostLeadingPanels = 2;  // each solve eliminates them anew
  const int leading = greater(matrix.panels() - team.size / 4, 0);
  return Team::kSerial || matrix.hasBand() || leading > kMostLeadingPanels ? matrix.panels() : leading;
}

/// Solves for the unknowns after the `leading` factored panels of a dense matrix, between the two
/// substitutions of solveCholesky. It stays out of line for the sake of the instruction cache.
template <class Team, class T>
KG_HD_CALL void solveLastPanels(const Team team, Quad<T>* quads, int size, int leading, T* x, T* scratch) {
  const PackedMatrix<T, false> matrix{quads, size, nullptr};
  const int top = 4 * leading, count = size - top, place = lesser(team.lane, count - 1), i = top + place;
  team.sync();
  LaneEquation<T> own{};
  own.diagonal = matrix(i, i);
  own.least = leastPivot(own.diagonal);
  own.right = x[i];
  const T* column = &matrix(top, i);
  const Quad<T>* row = matrix.panel(leading) + i;
  KG_UNROLL
  for (int p = 0; p < own.kQuads; ++p) {
    if (4 * p >= count) break;
    own.row[p] = 4 * p <= place ? *row : Quad<T>{};
    row += matrix.stride(leading + p);
    KG_UNROLL
    for (int j = 4 * p; j < 4 * p + 4; ++j) {
      if (j > place) own.row[p][j & 3] = column[4 * j];
    }
  }
  for (const int k : each(leading)) {  // the Schur complement
    const Quad<T>* done = matrix.panel(k) + top;
    const Quad<T> factor = done[place];
    own.diagonal = lessDot(own.diagonal, factor, factor);
    KG_UNROLL
    for (int p = 0; p < own.kQuads; ++p) {
      if (4 * p < count) own.eliminate(p, p, factor, done + 4 * p);
    }
  }
  const T solved = own.solve(team, count, quadsOf(scratch + top));
  if (team.lane < count) x[i] = solved;
  for (const int k : each(leading)) {
    const Quad<T> part = matrix.panel(k)[i] * -solved;
    const Quad<T> sum{team.sum(part.x), team.sum(part.y), team.sum(part.z), team.sum(part.w)};
    if (team.lane == 0) quadsOf(scratch)[k] = quadsOf(scratch)[k] + sum;
  }
}

/// Replaces the factoredPanels of a positive definite matrix by those of its Cholesky factor, with the
/// diagonal blocks inverted.
template <class Team, class T, bool B>
KG_HD void factorCholesky(const Team& team, const PackedMatrix<T, B>& matrix) {
  for (int p = 0; p < factoredPanels(team, matrix); ++p) {
    Quad<T>* panel = matrix.panel(p);
    const int top = 4 * p;
    team.sync();
    eliminateEarlierPanels(team, matrix, p);
    team.sync();
    const InverseBlock<T> block = InverseBlock<T>::factor(panel + top);
    team.sync();
    if (team.lane == 0) {
      panel[top] = block.a;
      panel[top + 1] = block.b;
      panel[top + 2] = block.c;
      panel[top + 3] = block.d;
    }
    if constexpr (Team::kSerial) {
      transformRows<0, 1>(panel, panel, top + 4, matrix.rowsEnd(p), panel + top);
    } else {
      for (const int i : team.share(top + 4, matrix.rowsEnd(p))) panel[i] = block.times(panel[i]);
    }
  }
  team.sync();
}

/// Replaces `x` by the solution for the right-hand side `x`. `x` is padded, and `scratch` is four times as
/// long. The panels [begin, end) must hold all of the blocks in which `x` is not zero; the rest of `x` is
/// spent.
template <class Team, class T, bool B>
KG_HD void solveCholesky(const Team& team, const PackedMatrix<T, B>& factor, T* x, T* scratch, int begin,
                         int end) {
  const int factored = factoredPanels(team, factor);
  end = lesser(end, factored);
  for (const int p : each(begin, end)) {
    const Quad<T>* panel = factor.panel(p);
    team.sync();
    const Quad<T> solved = InverseBlock<T>::load(panel + 4 * p).times(quadsOf(x)[p]);
    if (team.lane == 0) quadsOf(scratch)[p] = solved;
    for (const int i : team.share(4 * p + 4, factor.rowsEnd(p))) x[i] = lessDot(x[i], panel[i], solved);
  }
  if constexpr (!Team::kSerial) {
    if (factored < factor.panels()) solveLastPanels(team, factor.quads, factor.size, factored, x, scratch);
  }
  for (int p = end - 1; p >= begin; --p) {
    team.sync();
    const Quad<T> solved = InverseBlock<T>::load(factor.panel(p) + 4 * p).transposeTimes(quadsOf(scratch)[p]);
    if (team.lane == 0) quadsOf(x)[p] = solved;
    for (const int k : team.share(factor.firstBeside(p), p)) {
      const Quad<T>* rows = factor.panel(k) + 4 * p;
      quadsOf(scratch)[k] = quadsOf(scratch)[k] + rows[0] * -solved.x + rows[1] * -solved.y +
                            rows[2] * -solved.z + rows[3] * -solved.w;
    }
  }
  team.sync();
}

template <class Team, class T, bool B>
KG_HD void solveCholesky(const Team& team, const PackedMatrix<T, B>& factor, T* x, T* scratch) {
  solveCholesky(team, factor, x, scratch, 0, factor.panels());
}

}  // namespace kinegraph

// From the rows of a residual to what they cost.
#pragma once

#include "sim/cost/residuals.hpp"

namespace kinegraph {

/// A constraint's row costs the square of how many margins it lies beyond `inner`. So it holds at up to 1.
template <class T>
struct RowBounds {
  Bounds<T> inner;
  T perMargin;

  KG_HD T intrusion(T row) const { return row - inner.clamp(row); }
};

/// The norm of a term's rows r. Leaves c in `curvatures`, where c r is the norm's gradient. As a Hessian, c
/// gives a parabola that lies above the norm, so steps do not overshoot its kink. A constraint's rows become
/// their intrusions.
template <class T>
KG_HD T applyNorm(const TermView<T>& term, const RowBounds<T>* bounds, T* rows, T* curvatures) {
  const T soft = term.softness;
  T sum = 0;
  for (int i = term.rows.begin; i < term.rows.end; ++i) {
    const T r = rows[i];
    if (term.norm == Norm::Bounds) {
      rows[i] = bounds[i].intrusion(r);
      sum += square(rows[i] * bounds[i].perMargin);
      curvatures[i] = rows[i] == 0 ? 0 : 2 * square(bounds[i].perMargin);
    } else if (term.norm == Norm::SmoothL1) {
      const T length = sqrt(r * r + soft * soft);
      sum += r * r / (length + soft);
      curvatures[i] = 1 / length;
    } else {
      const bool free = (term.norm == Norm::Above && r < 0) || (term.norm == Norm::Below && r > 0);
      sum += free ? 0 : r * r;
      curvatures[i] = free ? 0 : 2;
    }
  }
  if (term.norm != Norm::L2) return sum;
  const T length = sqrt(sum + soft * soft);
  for (int i = term.rows.begin; i < term.rows.end; ++i) curvatures[i] = 1 / length;
  return sum / (length + soft);
}

}  // namespace kinegraph

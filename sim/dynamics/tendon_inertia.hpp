// A tendon's armature m adds m J' J to M, and the force -m J' (dJ/dt qvel), which is its row's `passive`.
// As in MuJoCo, M takes only the entries of two dofs of which one moves the other.
#pragma once

#include "sim/dynamics/evaluation.hpp"

namespace kinegraph {

template <class Team, class T>
KG_HD void addTendonInertia(const Team& team, const Evaluation<T, Variant::General>& e) {
  const Structure<T>& m = e.m;
  if (!m.tendonArmature) return;
  for (const int i : team.share(m.nv)) {
    for (const int row : rowsOn<Variant::General>(m, i).all()) {
      const T weight = e.p().coordinate(m.nv + row).armature * e.jacobian(row)[i];
      if (weight == 0) continue;
      for (int j = i; j != kNone; j = m.dofs[j].parent) {
        e.mass(i, j) += weight * e.jacobian(row)[j];
        if (j != i && j >> 2 == i >> 2) e.mass(j, i) = e.mass(i, j);
      }
    }
  }
  team.sync();
}

/// J x over the dofs that share an entry of M with dof `i`.
template <class T, Variant V>
KG_HD T alongBranch(const Evaluation<T, V>& e, int row, int i, const T* x) {
  const T* jacobian = e.jacobian(row);
  T sum = 0;
  for (const int j : each(i + 1, e.m.dofs[i].descendantsEnd)) sum += jacobian[j] * x[j];
  for (int j = i; j != kNone; j = e.m.dofs[j].parent) sum += jacobian[j] * x[j];
  return sum;
}

/// The tendons' part of component `i` of M x.
template <class T, Variant V>
KG_HD T tendonMomentum(const Evaluation<T, V>& e, int i, const T* x) {
  T sum = 0;
  if (!e.m.tendonArmature) return sum;
  for (const int row : rowsOn<V>(e.m, i).all()) {
    const T weight = e.p().coordinate(e.m.nv + row).armature * e.jacobian(row)[i];
    if (weight != 0) sum += weight * alongBranch(e, row, i, x);
  }
  return sum;
}

/// The derivative of x' M y by entry `i` of a row's Jacobian, over its armature.
template <class T, Variant V>
KG_HD T pullBackTendonInertia(const Evaluation<T, V>& e, int row, int i, const T* x, const T* y) {
  return x[i] * alongBranch(e, row, i, y) + y[i] * alongBranch(e, row, i, x);
}

}  // namespace kinegraph

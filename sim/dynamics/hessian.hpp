// An island's Hessian H = M + J' W J, where W is the negative derivative of the constraints' forces by z.
// Its rows and columns are the island's slots.
#pragma once

#include "sim/dynamics/evaluation.hpp"

namespace kinegraph {

/// The slots that a contact's Jacobian can fill: two runs of whole quads, of which the lower may be empty.
struct SlotRuns {
  IndexRange low, high;

  KG_HD int count() const { return low.size() + high.size(); }
  KG_HD int operator[](int k) const { return k < low.size() ? low.begin + k : high.begin + k - low.size(); }
};

template <class T, Variant V, int N>
KG_HD SlotRuns slotsOf(const Evaluation<T, V>& e, const Island<V>& island, const ContactState<T, N>& c) {
  if (island.isWhole()) return {{0, 0}, {0, island.paddedSlots()}};
  const auto runOf = [&](int tree) {
    const int first = e.islands.trees[tree].firstSlot;
    return IndexRange{first & ~3, (first + e.m.trees[tree].dofs.size() + 3) & ~3};
  };
  const int one = e.m.links[c.link1].tree, other = e.m.links[c.link2].tree;
  const IndexRange a = runOf(one == kNone ? other : one), b = runOf(other == kNone ? one : other);
  if (a.end <= b.begin) return {a, b};
  if (b.end <= a.begin) return {b, a};
  return {{0, 0}, {lesser(a.begin, b.begin), greater(a.end, b.end)}};
}

/// Of a contact whose Jacobian has N rows that count.
template <int N, class Team, class T, Variant V>
KG_HD void addContactCurvature(const Team& team, const Evaluation<T, V>& e, const Island<V>& island,
                               const typename Evaluation<T, V>::ContactState& c) {
  using Column = typename Evaluation<T, V>::Local;
  const Structure<T>& m = e.m;
  const auto hessian = e.hessianOf(island);
  const SlotRuns runs = slotsOf(e, island, c);
  team.sync();
  for (const int place : team.share(runs.count())) {
    const int slot = runs[place];
    const int side = slot < island.dofs.count ? c.side(m.dofs[island.dofs[slot]].moves) : 0;
    const Column column = side == 0 ? Column{} : c.toLocal(e.k.axisAt(m, island.dofs[slot], c.pos) * T(side));
    for (int k = 0; k < N; ++k) e.scratch[k * hessian.size + slot] = column[k];
  }
  team.sync();
  for (const int place : team.share(runs.count() - greater(runs.high.end - island.dofs.count, 0))) {
    const int slot = runs[place];
    if (c.side(m.dofs[island.dofs[slot]].moves) == 0) continue;
    Column column{};
    for (int k = 0; k < N; ++k) column[k] = e.scratch[k * hessian.size + slot];
    const Column weights = e.stiffen(c, c.z, column);
    const auto add = [&](Share panels) { addToRow<N>(hessian, slot, panels, weights.at, e.scratch); };
    if (runs.low.size() > 0) add(each(runs.low.begin >> 2, lesser(runs.low.end >> 2, (slot >> 2) + 1)));
    add(each(runs.high.begin >> 2, (slot >> 2) + 1));
  }
}

/// A contact with the world acts as more inertia on its link, and so adds only to the entries that M has.
/// Very stiff ones are left out, since the sums below round as if their lever were the tree's origin's.
template <class T, Variant V, int N>
KG_HD bool isGrounded(const Evaluation<T, V>& e, const ContactState<T, N>& c) {
  return (c.link1 == 0 || c.link2 == 0) && (V == Variant::Lean || !(c.gives || e.firm));
}

/// Adds to `wrench` W J of the grounded contacts, for dof `i`, about its tree's origin. False if none pushes.
template <class T, Variant V>
KG_HD bool resistGrounded(const Evaluation<T, V>& e, int i, Spatial<T>& wrench) {
  const IndexRange moves = e.m.dofs[i].moves;
  const Spatial<T> axis = e.k.axes[i];
  const Vec3<T> origin = e.k.links[e.m.dofs[i].root].pos;
  bool any = false;
  for (const int index : e.contactsOn(i).all()) {
    const auto& c = e.contacts[index];
    if (!c.pushes || !isGrounded(e, c) || !moves.contains(c.link1 + c.link2)) continue;
    const Vec3<T> offset = c.pos - origin;
    wrench += c.toWorld(e.stiffen(c, c.z, c.toLocal(axis.motionAt(offset)))).forceFrom(offset);
    any = true;
  }
  return any;
}

/// As the composite-body method does: H(i, j) += (the axis of j) . (the wrench that resists i).
template <class Team, class T, Variant V>
KG_HD void addGroundedCurvature(const Team& team, const Evaluation<T, V>& e, const Island<V>& island) {
  const Structure<T>& m = e.m;
  const auto hessian = e.hessianOf(island);
  const bool byEntry = !Team::kSerial && island.isWhole();
  bool any = false;
  for (const int slot : team.share(island.dofs.count)) {
    const int i = island.dofs[slot];
    Spatial<T> wrench{};
    const bool resisted = resistGrounded(e, i, wrench);
    any |= resisted;
    if (byEntry) e.wrenches()[i] = wrench;
    if (byEntry || !resisted) continue;
    for (const int k : each(m.dofs[i].ancestors.begin, m.dofs[i].ancestors.end)) {
      const int j = m.massEntries[k].column;
      hessian(slot, slot + j - i) += dot(e.k.axes[j], wrench);
    }
  }
  if (!byEntry || !team.any(any)) return;
  team.sync();
  for (const int index : team.share(m.massEntryCount)) {
    const MassEntry entry = m.massEntries[index];
    hessian.numbers()[entry.place] += dot(e.k.axes[entry.column], e.wrenches()[entry.row]);
  }
}

/// Sets a whole model's Hessian to M and the curvature of its coordinates.
template <class Team, class T, Variant V>
KG_HD void startWholeHessian(const Team& team, const Evaluation<T, V>& e) {
  const Structure<T>& m = e.m;
  const auto hessian = e.hessianOf(e.whole());
  for (const int i : team.share(m.massQuads)) hessian.quads[i] = e.mass.quads[i];
  team.sync();
  for (const int i : team.share(m.nv)) {
    hessian(i, i) += e.coordinates[i].curvature;
    for (const int row : each(m.rowCount)) {
      const T curvature = e.coordinates[m.nv + row].curvature;
      const T weight = curvature == 0 ? 0 : curvature * e.jacobian(row)[i];
      if (weight != 0) addToRow<1>(hessian, i, each((i >> 2) + 1), &weight, e.jacobian(row));
    }
  }
}

/// The same for an island, whose slots are no longer in the quads of M and of the Jacobians.
template <class Team, class T, Variant V>
KG_HD void startIslandHessian(const Team& team, const Evaluation<T, V>& e, const Island<V>& island) {
  const Structure<T>& m = e.m;
  const auto hessian = e.hessianOf(island), mass = e.mass;
  for (const int i : team.share(hessian.quadCount())) hessian.quads[i] = {};
  team.sync();
  for (const int slot : team.share(island.dofs.count, hessian.size)) hessian(slot, slot) = 1;
  for (const int slot : team.share(island.dofs.count)) {
    const int i = island.dofs[slot];
    const IndexRange ancestors = m.dofs[i].ancestors;
    for (const int k : each(ancestors.begin, ancestors.end))
      hessian(slot, slot + m.massEntries[k].column - i) = mass.numbers()[m.massEntries[k].place];
    hessian(slot, slot) += e.coordinates[i].curvature;
    for (const int row : rowsOn<V>(m, i).all()) {
      const T curvature = e.coordinates[m.nv + row].curvature;
      if (curvature == 0 || e.jacobian(row)[i] == 0) continue;
      for (const int k : each(m.rowReaches[row].trees.begin, m.rowReaches[row].trees.end)) {
        const IndexRange dofs = m.trees[m.rowTrees[k]].dofs;
        const int shift = e.islands.trees[m.rowTrees[k]].firstSlot - dofs.begin;
        for (const int j : each(dofs.begin, lesser(dofs.end, slot - shift + 1)))
          hessian(slot, j + shift) += curvature * e.jacobian(row)[i] * e.jacobian(row)[j];
      }
    }
  }
}

/// Leaves the Cholesky factor in `e.hessianOf(island)`.
template <class Team, class T, Variant V>
KG_HD void factorHessian(const Team& team, const Evaluation<T, V>& e, const Island<V>& island) {
  if (island.isWhole()) {
    startWholeHessian(team, e);
  } else {
    startIslandHessian(team, e, island);
  }
  if (island.contacts.count > 0) addGroundedCurvature(team, e, island);
  for (const int index : island.contacts.all()) {
    const auto& c = e.contacts[index];
    if (!c.pushes || isGrounded(e, c)) continue;
    if (V == Variant::General && c.condim > 3) {
      addContactCurvature<Evaluation<T, V>::kContactRows>(team, e, island, c);
    } else {
      addContactCurvature<3>(team, e, island, c);
    }
  }
  factorCholesky(team, e.hessianOf(island));
}

/// Replaces the island's part of `x`, a vector over all dofs, by H^-1 times it.
template <class Team, class T, Variant V>
KG_HD void solveHessian(const Team& team, const Evaluation<T, V>& e, const Island<V>& island, T* x) {
  if (!island.isWhole()) {
    team.sync();
    for (const int slot : team.share(island.paddedSlots()))
      e.scratch[slot] = slot < island.dofs.count ? x[island.dofs[slot]] : 0;
  }
  solveCholesky(team, e.hessianOf(island), island.isWhole() ? x : e.scratch, e.scratch + e.m.paddedDofs());
  if (island.isWhole()) return;
  for (const int slot : team.share(island.dofs.count)) x[island.dofs[slot]] = e.scratch[slot];
  team.sync();
}

}  // namespace kinegraph

// Soft constraints on coordinates and at contacts: their state and their forces.
// Each has z = J qacc + damping J qvel + stiffness impedance violation, and a force that falls as z rises.
#pragma once

#include "sim/dynamics/evaluation.hpp"
#include "sim/dynamics/impedance.hpp"

namespace kinegraph {

template <class T>
struct Violation {
  T amount;  // with the sign of the coordinate
  T size;    // which sets the impedance
};

template <class T, Variant V>
KG_HD Violation<T> violationOf(const Evaluation<T, V>& e, const ScalarConstraint<T>& constraint) {
  if (constraint.kind == ConstraintKind::Friction) return {0, 0};
  const T position = e.coordinates[constraint.coordinate].position;
  const T amount =
      constraint.kind == ConstraintKind::Limit ? position - constraint.bounds.clamp(position) : position;
  if (V == Variant::Lean || constraint.block.size() == 1) return {amount, abs(amount)};
  T squared = 0;
  for (int c = constraint.block.begin; c < constraint.block.end; ++c)
    squared += square(e.coordinates[c].position);
  return {amount, sqrt(squared)};
}

template <class T, Variant V>
KG_HD ConstraintState<T> startConstraint(const Evaluation<T, V>& e, int index) {
  const ScalarConstraint<T>& constraint = e.m.constraints[index];
  const Violation<T> violation = violationOf(e, constraint);
  Bounds<T> bounds = constraint.bounds;
  if (constraint.kind == ConstraintKind::Friction) {
    const T loss = e.p().coordinate(constraint.coordinate).frictionLoss;
    bounds = {-loss, loss};
  } else if (constraint.kind == ConstraintKind::Limit) {
    if (violation.amount == 0) return {};
    bounds = violation.amount < 0 ? Bounds<T>{0, kInfinity<T>} : Bounds<T>{-kInfinity<T>, 0};
  }
  const Compliance<T>& law = constraint.compliance;
  const CoordinateState<T>& c = e.coordinates[constraint.coordinate];
  const Impedance<T> impedance = impedanceAt(law, violation.size);
  return {impedance.weight(e.p().constraintInvWeight(index)),
          c.drift + law.damping * c.rate + law.stiffness * impedance.value * violation.amount, 0, bounds};
}

/// Each component times the contact's damping along it.
template <class T, int N>
KG_HD Local<T, N> damped(const PairLaw<T>& law, Local<T, N> x) {
  for (int k = 0; k < N; ++k) x[k] *= k == 0 ? law.compliance.damping : law.frictionDamping;
  return x;
}

template <class T, Variant V>
KG_HD void startContact(const Evaluation<T, V>& e, int index) {
  const Contact<T> contact = e.in.contacts[index];
  const ContactLaw<T> mixed = e.lawOf(index);
  const PairLaw<T>& law = mixed.pair;
  typename Evaluation<T, V>::ContactState c{contact.pos,
                                            contact.normal,
                                            contact.tangent,
                                            static_cast<short>(law.link1),
                                            static_cast<short>(law.link2),
                                            static_cast<short>(law.condim),
                                            false};
  if constexpr (V == Variant::General) {
    if (e.m.pyramidsMayGive) {
      e.gives[index] = mixed.give();
      c.gives = e.gives[index].any;
    }
  }
  for (int k = 0; k + 1 < e.kContactRows; ++k) c.friction[k] = mixed.friction(k);
  const T violation = contact.dist - law.margin;
  const Impedance<T> impedance = impedanceAt(law.compliance, -violation);
  c.weight = violation < 0 ? impedance.weight(mixed.invWeight()) : 0;
  c.z = damped(law, c.toLocal(e.relativeMotion(e.velocities, c)));
  c.z[0] += law.compliance.stiffness * impedance.value * violation;
  e.contacts[index] = c;
}

/// Sets every constraint's weight, and its z at zero qacc.
template <class Team, class T, Variant V>
KG_HD void startConstraints(const Team& team, const Evaluation<T, V>& e) {
  for (const int i : team.share(e.m.constraintCount)) e.constraints[i] = startConstraint(e, i);
  for (const int i : team.share(e.in.contactCount)) startContact(e, i);
  team.sync();
}

/// Sets every dz to the change of z by a change `step` of qacc. `motions` must be those of `step`.
template <class Team, class T, Variant V>
KG_HD void aimConstraints(const Team& team, const Evaluation<T, V>& e, const Island<V>& island, const T* step,
                          const Motions<T>& motions) {
  for (const int i : island.constraints.sharedBy(team)) {
    // One with no weight has no force, unless noslip holds it.
    if (e.constraints[i].weight != 0 || (V == Variant::General && e.firm))
      e.constraints[i].dz = e.along(e.m.constraints[i].coordinate, step);
  }
  for (const int i : island.contacts.sharedBy(team)) {
    e.contacts[i].dz = e.contacts[i].toLocal(e.relativeMotion(motions, e.contacts[i]));
  }
}

/// Moves every z by `length` dz and updates the forces. Gives this lane's part of the sum of |force . z|.
template <class Team, class T, Variant V>
KG_HD T advanceConstraints(const Team& team, const Evaluation<T, V>& e, const Island<V>& island, T length) {
  T power = 0;
  for (const int i : island.constraints.sharedBy(team)) e.constraints[i].z += length * e.constraints[i].dz;
  for (const int i : island.contacts.sharedBy(team)) {
    auto& c = e.contacts[i];
    const auto z = c.z.moved(c.dz, length), force = e.contactForce(c, z);
    c.setLoad(force);
    c.z = z;
    c.pushes = e.contactZone(c, z) != 0;
    power -= dot(force, z);
  }
  team.sync();
  for (const int c : island.coordinates.sharedBy(team)) {
    T reaction = 0, curvature = 0;
    const IndexRange range = e.m.coordinates[c].constraints;
    for (const int i : each(range.begin, range.end)) {
      const ConstraintState<T> s = e.constraints[i];
      reaction += s.force(s.z);
      curvature += s.curvature(s.z);
      power -= s.force(s.z) * s.z;
    }
    e.coordinates[c].reaction = reaction;
    e.coordinates[c].curvature = curvature;
  }
  team.sync();
  return power;
}

/// `sum` plus the force of the contacts' loads on dof `i`.
template <class T, Variant V>
KG_HD T addContactLoads(const Evaluation<T, V>& e, int i, T sum) {
  const IndexRange moves = e.m.dofs[i].moves;
  const Spatial<T> axis = e.k.axes[i];
  const Vec3<T> origin = e.k.links[e.m.dofs[i].root].pos;
  for (const int index : e.contactsOn(i).all()) {
    const auto& c = e.contacts[index];
    const int side = c.side(moves);
    if (side == 0) continue;
    T power = dot(axis.velocityAt(c.pos - origin), c.load[0]);
    if constexpr (V == Variant::General) power += dot(axis.angular, c.load[1]);
    sum += side * power;
  }
  return sum;
}

/// The force of all constraints on one dof.
template <class T, Variant V>
KG_HD T reactionOn(const Evaluation<T, V>& e, int i) {
  return addContactLoads(e, i, e.gather(i, [&](int c) { return e.coordinates[c].reaction; }));
}

}  // namespace kinegraph

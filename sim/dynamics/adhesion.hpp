// A contact's adhesion A moves its friction cone down the normal n, so that its force is
//     f(z - shift n) - A n,     shift = A / (the cone's stiffness along n).
// The two terms cancel while it sticks. The second is constant, and so the solver sees an ordinary contact.
// Within its gap an adhesive contact still acts, with no friction.
#pragma once

#include "sim/dynamics/constraints.hpp"

namespace kinegraph {

template <class T, Variant V>
KG_HD T adhesionOf(const Evaluation<T, V>& e, int contact) {
  return V == Variant::General && e.m.adhesive ? e.lawOf(contact).pair.adhesion : 0;
}

/// The constant term. With springs and dampers both off, MuJoCo drops it and keeps the shift.
template <class T, Variant V>
KG_HD T attractionOf(const Evaluation<T, V>& e, int contact) {
  return e.m.springs || e.m.dampers ? adhesionOf(e, contact) : 0;
}

/// It is inversely proportional to the contact's weight.
template <class T>
KG_HD T adhesionShift(const Evaluation<T, Variant::General>& e, int contact) {
  const T adhesion = adhesionOf(e, contact);
  if (adhesion == 0 || e.firm) return 0;
  return adhesion / e.contactForce(e.contacts[contact], {{-1}})[0];
}

template <class T>
KG_HD void startAdhesiveContact(const Evaluation<T, Variant::General>& e, int index) {
  ContactState<T, 6>& c = e.contacts[index];
  const ContactLaw<T> mixed = e.lawOf(index);
  const Compliance<T>& law = mixed.pair.compliance;
  if (const T gap = e.in.contacts[index].dist - mixed.pair.margin; gap >= 0) {
    const Impedance<T> impedance = impedanceAt(law, gap);
    c.condim = 1;
    c.gives = false;
    c.weight = impedance.weight(2 * mixed.bodyInvWeight(0));  // of each of two edges that coincide
    for (T& friction : c.friction) friction = 0;
    c.z[0] = law.damping * dot(c.normal, e.relativeMotion(e.velocities, c).linear) +
             law.stiffness * impedance.value * gap;
  }
  c.z[0] -= adhesionShift(e, index);
}

/// Follows startConstraints, and adds the attraction to `e.force`.
template <class Team, class T>
KG_HD void startAdhesion(const Team& team, const Evaluation<T, Variant::General>& e) {
  if (!e.m.adhesive) return;
  for (const int i : team.share(e.in.contactCount)) {
    if (adhesionOf(e, i) != 0) startAdhesiveContact(e, i);
    e.contacts[i].setLoad({{-attractionOf(e, i)}});
  }
  team.sync();
  for (const int i : team.share(e.m.nv)) e.force[i] = addContactLoads(e, i, e.force[i]);
  team.sync();
}

}  // namespace kinegraph

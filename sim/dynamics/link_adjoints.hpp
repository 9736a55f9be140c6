// The backward pass through the links: their inertia, their contacts, and the tree that moves them.
#pragma once

#include "sim/dynamics/adhesion.hpp"
#include "sim/dynamics/adjoints.hpp"

namespace kinegraph {

/// Of the power -probe . newtonEuler(inertia, velocity, acceleration), which no rigid motion changes.
template <class T>
KG_HD LinkAdjoint<T> pullBackNewtonEuler(const Inertia<T>& inertia, const Spatial<T>& probe,
                                         const Spatial<T>& velocity, const Spatial<T>& acceleration) {
  const Spatial<T> byAcceleration = inertia * probe * T(-1);
  return {.byProbe = newtonEuler(inertia, velocity, acceleration) * T(-1),
          .byQacc = byAcceleration,
          .byAcceleration = byAcceleration,
          .byVelocity = crossForce(probe, inertia * velocity) - inertia * crossMotion(probe, velocity) +
                        crossForce(velocity, byAcceleration)};
}

/// A dof that moves carries along the motions below it, but for the part that comes from upstream.
template <class T, Variant V>
KG_HD T slipOf(const Evaluation<T, V>& e, int i, const Motions<T>& motions, const Spatial<T>& adjoint) {
  return dot(crossMotion(motions[e.m.dofs[i].upstream], e.k.axes[i]), adjoint);
}

/// Adds to dof i's adjoints `scale` times its share of the subtree's sums, all but `byQacc`. With its axis c,
/// and u for what is upstream of it,
///     byQpos += c . carried + (Yu x c) . byProbe + (Au x c) . byAcceleration + (Vu x c) . P,
///     byQvel += c . (P - Vj x* byAcceleration),     P = byVelocity - Vu x* byAcceleration.
template <class T, Variant V>
KG_HD void pullBackTree(const Evaluation<T, V>& e, const Adjoints<T, V>& a, int i,
                        const Motions<T>& velocities, const Motions<T>& accelerations, T scale) {
  const Dof<T>& dof = e.m.dofs[i];
  const LinkAdjoint<T>& sum = a.links[dof.link];
  const Spatial<T> byAxisRate = sum.byVelocity - crossForce(velocities[dof.upstream], sum.byAcceleration);
  a.byQpos[i] +=
      scale * (dot(e.k.axes[i], sum.carried) + slipOf(e, i, a.ofProbe, sum.byProbe) +
               slipOf(e, i, accelerations, sum.byAcceleration) + slipOf(e, i, velocities, byAxisRate));
  a.byQvel[i] +=
      scale * dot(e.k.axes[i], byAxisRate - crossForce(velocities[dof.jointEnd], sum.byAcceleration));
}

/// A contact's part of its second link's LinkAdjoint, about the contact's point. The first link's is the
/// opposite, but for `twist`.
template <class T>
struct ContactAdjoint {
  Spatial<T> carried, byProbe, byQacc, byVelocity;
  Vec3<T> twist;
};

/// Of the power (C Y) . f(z), with Y, X and V the links' relative motions at the contact's point, C the turn
/// into its frame, r its distance less the margin, and W = -df/dz:
///     z = C X + damping C V + stiffness d(r) r along the normal,     byZ = -W C Y.
/// So Y's adjoint is C' f, X's is C' byZ, and V's is C' damping byZ. For each such motion m with its wrench
/// w,
///     the point's adjoint gains    w.linear x m.angular,
///     the frame's turn's gains     w.linear x m.linear + w.angular x m.angular,
/// and r's comes through stiffness d r and the weight D(d). The ContactJacobian takes those three to the
/// link.
template <class T, Variant V>
KG_HD ContactAdjoint<T> pullBackContact(const Evaluation<T, V>& e, const Adjoints<T, V>& a, int index) {
  const auto& c = e.contacts[index];
  const PairLaw<T>& law = e.m.pairLaws[e.in.contacts[index].pair];
  const auto probe = c.toLocal(e.relativeMotion(a.ofProbe, c));
  auto force = e.contactForce(c, c.z);
  auto byZ = decltype(probe){}.moved(e.stiffen(c, c.z, probe), -1);
  T power = e.firm ? 0 : dot(force, probe);  // of the forces that are proportional to the weight
  if constexpr (V == Variant::General) {
    if (e.isHeld()) {
      byZ = byZ.moved(a.byHeldZ[index], 1);
      power += dot(a.byHeldZ[index], c.z);
    }
    power += byZ[0] * adhesionShift(e, index);
    force[0] -= attractionOf(e, index);
  }
  ContactAdjoint<T> out{
      .byProbe = c.toWorld(force), .byQacc = c.toWorld(byZ), .byVelocity = c.toWorld(damped(law, byZ))};

  Vec3<T> byPos{}, byTurn{};
  const auto account = [&](const Motions<T>& motions, const Spatial<T>& wrench) {
    const Spatial<T> relative = e.relativeMotion(motions, c);
    byPos += cross(wrench.linear, relative.angular);
    byTurn += cross(wrench.linear, relative.linear) + cross(wrench.angular, relative.angular);
    out.carried += crossForce(e.motionAt(motions, c.link2, c.pos), wrench);
  };
  account(a.ofProbe, out.byProbe);
  account(a.ofQacc, out.byQacc);
  account(e.velocities, out.byVelocity);

  const T violation = e.in.contacts[index].dist - law.margin;
  const bool inGap = V == Variant::General && violation > 0;  // where only adhesion acts
  const Impedance<T> impedance = impedanceAt(law.compliance, inGap ? violation : -violation);
  const T bySize = impedance.pullBack(law.compliance, violation, byZ[0], power);
  const T byDist = byZ[0] * law.compliance.stiffness * impedance.value + (inGap ? bySize : -bySize);
  const ContactJacobian<T>& contactJacobians = a.contactJacobians[index];
  const auto along = [&](int d) {
    return dot(byPos, contactJacobians.along[d].pos) + dot(byTurn, contactJacobians.along[d].turn) +
           byDist * contactJacobians.along[d].dist;
  };
  out.carried += Spatial<T>{{along(0), along(1), along(2)}, {along(3), along(4), along(5)}}.forceFrom(
      contactJacobians.pivot - c.pos);
  out.twist = contactJacobians.twistLag * dot(byTurn, c.normal);
  return out;
}

template <class T, Variant V>
KG_HD void addToLink(const Evaluation<T, V>& e, const Adjoints<T, V>& a, const ContactAdjoint<T>& contact,
                     const Vec3<T>& pos, int link, bool first) {
  if (link == 0) return;
  const auto shifted = [&, offset = pos - e.k.origin(e.m, link)](const Spatial<T>& wrench) {
    return wrench.forceFrom(offset) * T(first ? -1 : 1);
  };
  LinkAdjoint<T>& sum = a.links[link];
  sum.carried += shifted(contact.carried) + Spatial<T>{first ? contact.twist : Vec3<T>{}, {}};
  sum.byProbe += shifted(contact.byProbe);
  sum.byQacc += shifted(contact.byQacc);
  sum.byVelocity += shifted(contact.byVelocity);
}

/// Lanes work on a contact each, then take turns to add it, so that the order of the sums is fixed.
template <class Team, class T, Variant V>
KG_HD void pullBackContacts(const Team& team, const Evaluation<T, V>& e, const Adjoints<T, V>& a) {
  for (int first = 0; first < e.in.contactCount; first += team.size) {
    const int index = first + team.lane;
    const bool pushes = index < e.in.contactCount && (e.contacts[index].pushes || adhesionOf(e, index) != 0);
    const ContactAdjoint<T> adjoint = pushes ? pullBackContact(e, a, index) : ContactAdjoint<T>{};
    const Scan turns = team.scan(pushes);
    for (const int turn : each(turns.total)) {
      team.sync();
      if (!pushes || turn != turns.before) continue;
      const auto& c = e.contacts[index];
      addToLink(e, a, adjoint, c.pos, c.link1, true);
      addToLink(e, a, adjoint, c.pos, c.link2, false);
    }
  }
}

/// Adds the power of inertia, gravity and contacts to `byQpos` and `byQvel`.
template <class Team, class T, Variant V>
KG_HD void pullBackLinks(const Team& team, const Evaluation<T, V>& e, const Adjoints<T, V>& a) {
  const Structure<T>& m = e.m;
  for (const int link : team.share(1, m.linkCount)) {
    a.links[link] =
        pullBackNewtonEuler(a.inertias[link], a.ofProbe.ofLink(m, link), e.velocities.ofLink(m, link),
                            e.accelerations.ofLink(m, link) + a.ofQacc.ofLink(m, link));
  }
  pullBackContacts(team, e, a);
  sumSubtrees(team, m, a.links);
  for (const int i : team.share(a.axisCount(m))) {
    pullBackTree(e, a, i, e.velocities, e.accelerations, T(1));
    a.byQpos[i] += slipOf(e, i, a.ofQacc, a.links[m.dofs[i].link].byQacc);
  }
}

}  // namespace kinegraph

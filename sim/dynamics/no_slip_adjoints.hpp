// The backward pass from noslip's second solve to its first.
//
// The second solve's forces F depend on the first's z1. With y2 the second solve's probe, z1 gets the adjoint
//     (dF/dz1)' J y2,
// and J' times that is the adjoint of the first solve's qacc.
#pragma once

#include "sim/dynamics/adjoints.hpp"
#include "sim/dynamics/no_slip.hpp"

namespace kinegraph {

/// (dF/dz1)' probe, for one contact.
template <class T>
KG_HD Local<T, 6> pullBackHeldContact(const Evaluation<T, Variant::General>& soft,
                                      const Evaluation<T, Variant::General>& firm, int index,
                                      const Local<T, 6>& probe) {
  const NoSlipCone<T>& cone = firm.noSlipCones[index];
  const Local<T, 6>& z = firm.contacts[index].z;
  const ContactState<T, 6>& c = soft.contacts[index];
  Local<T, 6> byFriction = cone.stiffen(z, probe);
  for (int k = 1; k < 6; ++k) byFriction[k] /= cone.weight[k];
  return pullBackFrictionLimits(soft, c, cone.pullBackLimits(z, probe))
      .moved(soft.stiffen(c, c.z, byFriction), -1);
}

/// Takes y2 in `a.probe` and `a.ofProbe`. Sets `a.byHeldForces` and `a.byHeldZ`, and leaves the adjoint of
/// the first solve's qacc in `a.probe`.
template <class Team, class T>
KG_HD void pullBackHeldForces(const Team& team, const Evaluation<T, Variant::General>& soft,
                              const Evaluation<T, Variant::General>& firm,
                              const Adjoints<T, Variant::General>& a) {
  const Structure<T>& m = soft.m;
  team.sync();
  for (const int i : team.share(m.constraintCount)) {
    const ConstraintState<T> s = firm.constraints[i];
    const bool slips = m.constraints[i].kind == ConstraintKind::Friction && s.curvature(s.z) == 0;
    a.byHeldForces[i] = slips ? 0 : firm.along(m.constraints[i].coordinate, a.probe);
  }
  for (const int i : team.share(soft.in.contactCount)) {
    auto& c = soft.contacts[i];
    a.byHeldZ[i] = pullBackHeldContact(soft, firm, i, c.toLocal(soft.relativeMotion(a.ofProbe, c)));
    c.setLoad(a.byHeldZ[i]);
  }
  team.sync();
  const auto byAcceleration = [&](int coordinate) {
    T sum = 0;
    const IndexRange range = m.coordinates[coordinate].constraints;
    for (const int i : each(range.begin, range.end))
      sum -= soft.constraints[i].curvature(soft.constraints[i].z) * a.byHeldForces[i];
    return sum;
  };
  for (const int i : team.share(m.nv)) {
    a.probe[i] = addContactLoads(soft, i, soft.gather(i, byAcceleration));
    a.implicitProbe[i] = 0;
  }
}

}  // namespace kinegraph

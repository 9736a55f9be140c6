// MuJoCo's noslip: a second solve, which holds every force of the first but friction, and makes friction
// rigid.
//
// With f1 the first solve's force on a row, and z as in constraints.hpp, friction becomes
//     f2 = the allowed force that is nearest f1 - W z,     W = kNoSlipFirmness / (the row's inverse weight).
// MuJoCo makes a few Gauss-Seidel sweeps towards the limit W -> infinity. A finite W leaves a convex problem
// like the first, which Newton's method solves to convergence, so the same backward pass serves.
#pragma once

#include "sim/dynamics/constraints.hpp"

namespace kinegraph {

/// What is left of the soft solution's creep is about one part in this many.
template <class T>
constexpr T kNoSlipFirmness = T(2000);

/// The normal force, and the most friction along each direction.
template <class T>
KG_HD Local<T, 6> frictionLimits(const Evaluation<T, Variant::General>& soft, const ContactState<T, 6>& c) {
  if (!soft.isElliptic(c)) return soft.pyramidEdges(c).limits(c.z);
  Local<T, 6> limits{{soft.contactForce(c, c.z)[0]}};
  for (int k = 1; k < 6; ++k) limits[k] = c.friction[k - 1] * limits[0];
  return limits;
}

/// The adjoint of z from that of `frictionLimits`.
template <class T>
KG_HD Local<T, 6> pullBackFrictionLimits(const Evaluation<T, Variant::General>& soft,
                                         const ContactState<T, 6>& c, const Local<T, 6>& byLimits) {
  if (!soft.isElliptic(c)) return soft.pyramidEdges(c).pullBackLimits(c.z, byLimits);
  T byNormal = byLimits[0];
  for (int k = 1; k < 6; ++k) byNormal += c.friction[k - 1] * byLimits[k];
  return soft.stiffen(c, c.z, {{-byNormal}});
}

/// Starts the constraints of `firm` from the solution in `soft`. The term f1 goes into z, as z - f1 / W.
template <class Team, class T>
KG_HD void holdAllButFriction(const Team& team, const Evaluation<T, Variant::General>& soft,
                              const Evaluation<T, Variant::General>& firm) {
  const Structure<T>& m = soft.m;
  for (const int c : team.share(m.coordinateCount())) firm.coordinates[c] = soft.coordinates[c];
  team.sync();
  startConstraints(team, firm);
  for (const int i : team.share(m.constraintCount)) {
    const T force = soft.constraints[i].force(soft.constraints[i].z);
    ConstraintState<T>& s = firm.constraints[i];
    if (m.constraints[i].kind == ConstraintKind::Friction) {
      s.weight = kNoSlipFirmness<T> / greater(soft.p().constraintInvWeight(i), kTiny<T>);
      s.z -= force / s.weight;
    } else {
      s = {.bounds = {force, force}};
    }
  }
  for (const int i : team.share(soft.in.contactCount)) {
    const auto& c = soft.contacts[i];
    const Local<T, 6> force = soft.contactForce(c, c.z);
    NoSlipCone<T>& cone = firm.noSlipCones[i];
    cone = {.limit = frictionLimits(soft, c), .round = soft.isElliptic(c)};
    for (int k = 1; k < 6; ++k) {
      cone.weight[k] = kNoSlipFirmness<T> / soft.lawOf(i).bodyInvWeight(k / 3);
      firm.contacts[i].z[k] -= force[k] / cone.weight[k];
    }
  }
  team.sync();
}

}  // namespace kinegraph

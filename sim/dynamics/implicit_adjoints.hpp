// The backward pass through K qacc' = M qacc. With w = K^-T (the adjoint of qacc'), it adds the power
// w' (M qacc - K qacc'); the part from the coordinates' damping is left to coordinate_adjoints.hpp.
#pragma once

#include "sim/dynamics/link_adjoints.hpp"
#include "sim/dynamics/tendon_inertia.hpp"

namespace kinegraph {

/// The bias force is quadratic in qvel, so its derivative along qacc' is half the difference of its values at
/// qvel + h qacc' and qvel - h qacc', exactly.
template <class Team, class T>
KG_HD void pullBackBiasDerivative(const Team& team, const Evaluation<T, Variant::General>& e,
                                  const Adjoints<T, Variant::General>& a) {
  const Structure<T>& m = e.m;
  for (int sign = -1; sign <= 1; sign += 2) {
    team.sync();
    for (const int i : team.share(m.nv)) a.spare[i] = e.qvel[i] + sign * m.timestep * a.nextQacc[i];
    team.sync();
    computeVelocities(team, m, e.k, a.spare, {}, a.shiftedVelocities, a.shiftedAccelerations);
    for (const int link : team.share(1, m.linkCount)) {
      a.links[link] =
          pullBackNewtonEuler(a.inertias[link], a.ofProbe.ofLink(m, link),
                              a.shiftedVelocities.ofLink(m, link), a.shiftedAccelerations.ofLink(m, link));
    }
    sumSubtrees(team, m, a.links);
    for (const int i : team.share(m.nv)) {
      if (m.dofs[i].gyroscopic)
        pullBackTree(e, a, i, a.shiftedVelocities, a.shiftedAccelerations, T(0.5) * sign);
    }
  }
}

/// The derivatives of w' (the derivative of the medium's force by qvel) qacc'.
template <class T>
KG_HD_CALL Dual<T, 2> fluidDerivativePower(const NudgedView<T>& robot, const Motions<T>& ofProbe,
                                           const Motions<T>& ofQacc, const Motions<T>& ofLag) {
  using S = Dual<T, 2>;
  const Structure<T>& m = robot.m;
  S power = 0;
  for (int i = 0; i < m.fluidBodyCount; ++i) {
    const int link = m.fluidBodies[i].frame.link;
    if (!robot.moves(link)) continue;
    const FluidBody<T> body = fluidBody(m, robot.p(), i);
    const Spatial<S> motions[2] = {robot.motion(ofProbe, link),
                                   robot.motion(ofQacc, link) - robot.motion(ofLag, link)};
    const int ways = isSymmetrised(m.dofs[robot.nudged()]) ? 2 : 1;
    for (int way = 0; way < ways; ++way) {
      const Spatial<S> derivative = fluidForceDerivative(m, body, robot.pose(body.frame), robot.origin(link),
                                                         robot.velocity(link), motions[1 - way]);
      power += dot(motions[way], derivative) * (T(1) / ways);
    }
  }
  return power;
}

/// Takes the adjoint of qacc' in `a.implicitProbe`, leaves w there, and puts the adjoint of qacc in
/// `a.probe`.
template <class Team, class T, Variant V>
KG_HD void pullBackImplicit(const Team& team, const Evaluation<T, V>& e, const Adjoints<T, V>& a,
                            const ImplicitSystem<T, V>& system) {
  const Structure<T>& m = e.m;
  system.solve(team, m, a.implicitProbe, e.scratch, true);
  computeMotions(team, m, e.k, a.implicitProbe, a.ofProbe);
  for (const int link : team.share(1, m.linkCount)) {
    a.links[link] = {.byProbe = a.inertias[link] * a.ofLag.ofLink(m, link),
                     .byQacc = a.inertias[link] * a.ofProbe.ofLink(m, link)};
  }
  sumSubtrees(team, m, a.links);
  for (const int i : team.share(m.nv)) {
    const LinkAdjoint<T>& sum = a.links[m.dofs[i].link];
    a.byQpos[i] += slipOf(e, i, a.ofProbe, sum.byProbe) + slipOf(e, i, a.ofLag, sum.byQacc);
    a.probe[i] = dot(e.k.axes[i], sum.byQacc) + e.p().coordinate(i).armature * a.implicitProbe[i];
    if constexpr (V == Variant::General) a.probe[i] += tendonMomentum(e, i, a.implicitProbe);
  }
  if constexpr (V == Variant::General) {
    if (!system.isDense(m)) return;
    pullBackBiasDerivative(team, e, a);
    for (const int i : team.share(m.fluidBodyCount > 0 ? m.axisCount() : 0)) {
      const Dual<T, 2> power =
          fluidDerivativePower(NudgedView<T>(e, i, a.contactJacobians), Motions<T>(a.ofProbe),
                               Motions<T>(a.ofQacc), Motions<T>(a.ofLag));
      a.byQpos[i] += m.timestep * power.derivative[0];
      a.byQvel[i] += m.timestep * power.derivative[1];
    }
  }
}

}  // namespace kinegraph

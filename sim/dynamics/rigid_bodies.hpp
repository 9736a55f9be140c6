// The mass matrix and the bias force, by the composite-body and Newton-Euler methods.
#pragma once

#include "sim/dynamics/evaluation.hpp"
#include "sim/dynamics/fluid.hpp"

namespace kinegraph {

/// In the world's axes, about its tree's origin.
template <class T>
KG_HD Inertia<T> linkInertia(const RobotState<T>& robot, int link) {
  const Pose<T>& pose = robot.k.links[link];
  return Inertia<T>::of(robot.p().link(link), {pose.pos - robot.k.origin(robot.m, link), pose.quat});
}

/// The force that gives a body an acceleration: I A + V x* I V.
template <class T>
KG_HD Spatial<T> newtonEuler(const Inertia<T>& inertia, const Spatial<T>& velocity,
                             const Spatial<T>& acceleration) {
  return inertia * acceleration + crossForce(velocity, inertia * velocity);
}

/// The links' velocities from joint rates, and their accelerations at zero qacc under `gravity`.
template <class Team, class T>
KG_HD void computeVelocities(const Team& team, const Structure<T>& m, const Kinematics<T>& k, const T* rates,
                             const Vec3<T>& gravity, const Motions<T>& velocities,
                             const Motions<T>& accelerations) {
  computeMotions(team, m, k, rates, velocities);
  const Spatial<T> lift{{}, -gravity};
  sumFromRoot(team, m, &lift, accelerations,
              [&](int j) { return crossMotion(velocities[m.dofs[j].upstream], k.axes[j] * rates[j]); });
}

/// Fills `e.mass`, and sets `e.force` to the force of inertia, gravity and the medium.
template <class Team, class T, Variant V>
KG_HD void computeMassAndBias(const Team& team, const Evaluation<T, V>& e) {
  const Structure<T>& m = e.m;
  for (const int link : team.share(1, m.linkCount)) {
    const Inertia<T> inertia = linkInertia(e, link);
    const Spatial<T> velocity = e.velocities.ofLink(m, link);
    Spatial<T> bias = newtonEuler(inertia, velocity, e.accelerations.ofLink(m, link));
    if constexpr (V == Variant::General) {
      for (int i = 0; i < m.fluidBodyCount; ++i) {
        if (m.fluidBodies[i].frame.link != link) continue;
        const FluidBody<T> body = fluidBody(m, e.p(), i);
        bias -= fluidForce(m, body, e.k.poseOf(body.frame), e.k.origin(m, link), velocity);
      }
    }
    e.loads[link] = {inertia, bias};
  }
  for (const int i : team.share(m.massQuads)) e.mass.quads[i] = {};
  sumSubtrees(team, m, e.loads);

  Spatial<T>* momenta = e.wrenches();
  for (const int i : team.share(m.nv)) {
    const LinkLoad<T>& load = e.loads[m.dofs[i].link];
    const Spatial<T> axis = e.k.axes[i];
    momenta[i] = load.inertia * axis;
    e.force[i] = -dot(axis, load.bias);
  }
  team.sync();
  for (const int index : team.share(m.massEntryCount)) {
    const MassEntry entry = m.massEntries[index];
    T* own = e.mass.numbers() + entry.place;
    const T value = dot(e.k.axes[entry.column], momenta[entry.row]);
    *own = value;
    if ((entry.row ^ entry.column) < 4) own[3 * (entry.column - entry.row)] = value;  // across the diagonal
  }
  team.sync();
  for (const int i : team.share(m.paddedDofs())) {
    e.mass(i, i) += i < m.nv ? e.p().coordinate(i).armature : 1;
    if (i >= m.nv) e.force[i] = 0;
  }
  team.sync();
}

/// Component `i` of M x.
template <class T, Variant V>
KG_HD T massTimes(const Evaluation<T, V>& e, int i, const T* x) {
  return multiplyRow(e.mass, i, e.m.dofs[i].descendantsEnd, x);
}

}  // namespace kinegraph

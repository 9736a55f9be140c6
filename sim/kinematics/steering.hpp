// Mocap bodies that are steered by velocities. A *steering coordinate* is a body's shift along a world axis,
// or a component of the rotation vector that turns it, from its pose in the model. It is the activation of an
// integrator that exerts no force, and has an entry of `dofs` after the real ones, with no speed and no mass.
#pragma once

#include "sim/kinematics/kinematics.hpp"
#include "sim/math/dual.hpp"

namespace kinegraph {

/// Sets the poses of the steered bodies in a state row from its activations.
template <class Team, class T>
KG_HD void placeSteeredBodies(const Team& team, const Structure<T>& m, T* state) {
  for (const int i : team.share(m.nv, m.axisCount())) {
    const Dof<T>& dof = m.dofs[i];
    if (dof.kind != DofKind::FreeSlide || dof.component != 0) continue;
    const Link<T>& link = m.links[dof.link];
    const T* coordinates = state + dof.qposAddress;
    const bool turns = i + 3 < m.axisCount() && m.dofs[i + 3].kind == DofKind::Turn;
    T* pose = state + m.mocapAddress() + kMocapNumbers * link.mocap;
    (link.pose.pos + Vec3<T>::load(coordinates)).store(pose);
    (quatFromRotationVector(turns ? Vec3<T>::load(coordinates + 3) : Vec3<T>{}) * link.pose.quat)
        .store(pose + 3);
  }
}

/// Fills the rest of `k.axes`, which derivatives need. `mocap` lies in a state row. It does not sync.
template <class Team, class T>
KG_HD void placeSteeringAxes(const Team& team, const Structure<T>& m, const T* mocap,
                             const Kinematics<T>& k) {
  using S = Dual<T>;
  for (const int i : team.share(m.nv, m.axisCount())) {
    const Dof<T>& dof = m.dofs[i];
    k.axes[i] = {{}, Vec3<T>::unit(dof.component)};
    if (dof.kind != DofKind::Turn) continue;
    const Vec3<T> turn = Vec3<T>::load(mocap - m.mocapAddress() + dof.qposAddress);
    const Quat<S> q =
        quatFromRotationVector(turn.template as<S>() + Vec3<S>::unit(dof.component) * S::moving(0, 1));
    const Quat<T> rate{q.w.derivative[0], {q.v.x.derivative[0], q.v.y.derivative[0], q.v.z.derivative[0]}};
    k.axes[i] = {(rate * Quat<T>{q.w.value, -valueOf(q.v)}).v * T(2), {}};
  }
}

}  // namespace kinegraph

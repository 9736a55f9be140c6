// Positions hold quaternions; velocities and gradients live in their tangent space.
#pragma once

#include "sim/packed/structure.hpp"

namespace kinegraph {

/// The part of mj_integratePos that dof `i` owns: to = from + step(dof). A Turn's first dof owns its triple.
template <class T, class Step>
KG_HD void movePosition(const Structure<T>& m, int i, const T* from, const Step& step, T* to) {
  const Dof<T>& dof = m.dofs[i];
  const int address = dof.qposAddress;
  if (dof.kind != DofKind::Turn) {
    to[address] = from[address] + step(i);
  } else if (dof.component == 0) {
    const Quat<T> turn = quatFromRotationVector(Vec3<T>{step(i), step(i + 1), step(i + 2)});
    (normalized(Quat<T>::load(from + address)) * turn).store(to + address);
  }
}

/// Component `i` of the step from `from` to `to`, as mj_differentiatePos gives it.
template <class T>
KG_HD T positionDifference(const Structure<T>& m, int i, const T* from, const T* to) {
  const Dof<T>& dof = m.dofs[i];
  const int address = dof.qposAddress;
  if (dof.kind != DofKind::Turn) return to[address] - from[address];
  const Vec3<T> turn = rotationVector(Quat<T>::load(from + address).inverse() * Quat<T>::load(to + address));
  return turn[dof.component];
}

/// Component `i` of a gradient in the tangent space, from the gradient `byQpos` by the numbers in `qpos`.
template <class T>
KG_HD T tangentGradient(const Structure<T>& m, int i, const T* qpos, const T* byQpos) {
  const Dof<T>& dof = m.dofs[i];
  const int address = dof.qposAddress;
  if (dof.kind != DofKind::Turn) return byQpos[address];
  const Quat<T> rate = Quat<T>::load(qpos + address) * Quat<T>{0, Vec3<T>::unit(dof.component) * T(0.5)};
  const Quat<T> weight = Quat<T>::load(byQpos + address);
  return rate.w * weight.w + dot(rate.v, weight.v);
}

}  // namespace kinegraph

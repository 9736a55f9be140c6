// The backward pass through `advanceState`, whose row k + 1 is, with the Butcher weights b,
//     qvel = qvel0 + h sum_j b[k][j] qacc_j,     qpos = qpos0 (+) h sum_j b[k][j] qvel_j,
// or qpos0 (+) h qvel for the semi-implicit integrators. A turn q exp(d) has the adjoints R(d) g by q, and
// 2 Im(exp(d)^-1 dexp(d)) . g by d.
#pragma once

#include "sim/dynamics/integrator.hpp"

namespace kinegraph {

/// The gradient rows that match a StepRows: of the step, of RK4's three inner states, and of the next step.
template <class T>
struct StepGradients {
  T* own;
  T* inner;
  std::size_t innerStride;
  const T* next;

  /// Of the row that an evaluation starts from.
  KG_HD T* before(int evaluation) const {
    return evaluation == 0 ? own : inner + (evaluation - 1) * innerStride;
  }
  /// Of the row that it writes.
  KG_HD const T* after(const StepRows<T>& rows, int evaluation) const {
    return rows.isLast(evaluation) ? next : before(evaluation + 1);
  }
};

template <class T>
struct PositionAdjoint {
  T start, rate;
};

/// Of a turn by the rotation vector `step`. `rate` is the adjoint along its derivative.
template <class T>
KG_HD PositionAdjoint<T> pullBackTurn(const Vec3<Dual<T>>& step, const T* byMoved, int component) {
  const Quat<Dual<T>> turn = quatFromRotationVector(step);
  const Quat<T> value{turn.w.value, valueOf(turn.v)};
  const Quat<T> derivative{turn.w.derivative[0],
                           {turn.v.x.derivative[0], turn.v.y.derivative[0], turn.v.z.derivative[0]}};
  const Vec3<T> gradient = Vec3<T>::load(byMoved);
  return {dot(value * gradient, Vec3<T>::unit(component)),
          2 * dot((value.inverse() * derivative).v, gradient)};
}

/// Dof i's adjoints by its first position, and by the rate in row `from`, from `byMoved`, the gradient by the
/// row that `evaluation` writes. But for RK4, that rate is the one in the written row.
template <class T>
KG_HD PositionAdjoint<T> pullBackPosition(const StepRows<T>& rows, int evaluation, int from, int i,
                                          const T* byMoved) {
  const Structure<T>& m = rows.m;
  const Dof<T>& dof = m.dofs[i];
  if (dof.kind != DofKind::Turn) return {byMoved[i], m.timestep * rows.weight(evaluation, from) * byMoved[i]};
  const int first = i - dof.component;
  const auto moving = [&](int k) {
    return Dual<T>::moving(rows[1].qvel[first + k], T(k == dof.component)) * m.timestep;
  };
  const Vec3<Dual<T>> step =
      m.integrator == Integrator::RK4
          ? rk4Turn<Dual<T>>(rows[0].qvel + first, rows.stride, m.timestep, evaluation, from, dof.component)
          : Vec3<Dual<T>>{moving(0), moving(1), moving(2)};
  return pullBackTurn(step, byMoved + first, dof.component);
}

template <class T>
struct DofAdjoint {
  T qpos, qvel, qacc;
};

/// What the later rows of the step make of one dof at one evaluation.
template <class T>
KG_HD DofAdjoint<T> pullBackDof(const StepRows<T>& rows, const StepGradients<T>& gradients, int evaluation,
                                int i) {
  const Structure<T>& m = rows.m;
  const bool semiImplicit = m.integrator != Integrator::RK4;
  DofAdjoint<T> sum{};
  for (const int later : each(evaluation, m.evaluations())) {
    const T* gradient = gradients.after(rows, later);
    const PositionAdjoint<T> position = pullBackPosition(rows, later, evaluation, i, gradient);
    const T byQvel = gradient[m.nv + i] + (semiImplicit ? position.rate : 0);
    const T share = m.timestep * rows.weight(later, evaluation);
    sum.qacc += share * byQvel;
    if (!semiImplicit) sum.qvel += position.rate;
    if (evaluation == 0) {
      sum.qpos += position.start;
      sum.qvel += byQvel;
    }
  }
  return sum;
}

template <class T>
struct ActivationAdjoint {
  T act, rate;
};

template <Variant V, class T>
KG_HD ActivationAdjoint<T> pullBackActivation(const Parameters<T>& p, const StepRows<T>& rows,
                                              const StepGradients<T>& gradients, int evaluation,
                                              const PackedActuator<T>& actuator, T ctrl) {
  ActivationAdjoint<T> sum{};
  for (const int later : each(evaluation, rows.m.evaluations())) {
    if (rows.isLast(later) &&
        !actuator.actRange.holdsStrictly(nextActivation<V>(p, rows, later, actuator, ctrl)))
      continue;
    const T byAct = gradients.after(rows, later)[2 * rows.m.nv + actuator.actAddress];
    sum.rate += rows.activationStep(actuator, later) * rows.weight(later, evaluation) * byAct;
    if (evaluation == 0) sum.act += byAct;
  }
  return sum;
}

}  // namespace kinegraph

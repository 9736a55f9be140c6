// One step's place on the tape, and how each of its evaluations leads to the next state.
#pragma once

#include "sim/dynamics/actuator_memory.hpp"
#include "sim/dynamics/coordinates.hpp"
#include "sim/kinematics/tangent.hpp"

namespace kinegraph {

/// The parts of a state row.
template <class T>
struct StateRow {
  T *qpos, *qvel, *act, *warmStart;  // the history of delayed controls goes on after act

  KG_HD StateRow(const Structure<T>& m, T* row)
      : qpos(row), qvel(qpos + m.nq), act(qvel + m.nv), warmStart(act + m.memorySize) {}
};

/// Of the rates of RK4's evaluation `from` in the row that `evaluation` writes: the Butcher tableau.
template <class T>
KG_HD T rk4Weight(int evaluation, int from) {
  if (evaluation == 3) return from == 0 || from == 3 ? T(1) / 6 : T(1) / 3;
  return from != evaluation ? 0 : evaluation == 2 ? 1 : T(0.5);
}

/// The rate of a rotation vector r under the angular velocity w, with x = |r|:
///     w + r x w / 2 + c r x (r x w),     c = (1 - (x / 2) cot(x / 2)) / x^2.
template <class S>
KG_HD Vec3<S> rotationVectorRate(const Vec3<S>& r, const Vec3<S>& w) {
  using T = Real<S>;
  const S squared = dot(r, r);
  S c = T(1) / 12 + squared * (T(1) / 720 + squared * (T(1) / 30240 + squared * (T(1) / 1209600)));
  if (squared > T(0.1)) {
    const S half = sqrt(squared) * T(0.5);
    const Quat<S> turn = Quat<S>::aboutAxis({1, 0, 0}, 2 * half);
    c = (1 - half * turn.w / turn.v.x) / squared;
  }
  const Vec3<S> across = cross(r, w);
  return w + across * S(T(0.5)) + cross(r, across) * c;
}

/// The rotation vector from row 0 to the row that RK4's `evaluation` writes (Munthe-Kaas). `spins` is the
/// angular velocity in row 0. A dual one has its derivative by a component of that in the row `nudged`.
template <class S, class T>
KG_HD Vec3<S> rk4Turn(const T* spins, std::size_t stride, T timestep, int evaluation,
                      [[maybe_unused]] int nudged = kNone, [[maybe_unused]] int component = 0) {
  Vec3<S> turn{}, sum{};
  for (const int k : each(evaluation + 1)) {
    Vec3<S> spin = Vec3<T>::load(spins + k * stride).template as<S>();
    if constexpr (!std::is_same_v<S, T>) {
      if (k == nudged) spin += Vec3<S>::unit(component) * S::moving(0, 1);
    }
    const Vec3<S> rate = rotationVectorRate(turn, spin);
    sum += rate * S(timestep * rk4Weight<T>(evaluation, k));
    turn = rate * S(timestep * rk4Weight<T>(k, k));
  }
  return sum;
}

/// One world's rows for one step. Evaluation k starts from row k and writes row k + 1, whose warm start is
/// its qacc. Every such row is row 0 moved by weighted rates of the evaluations so far.
template <class T>
struct StepRows {
  const Structure<T>& m;
  T* first;
  std::size_t stride;

  KG_HD StepRows(const Structure<T>& model, const Series<T>& states, int slot, int world)
      : m(model), first(states(slot - slot % m.evaluations(), world)), stride(states.stepStride) {}

  KG_HD StateRow<T> operator[](int row) const { return {m, first + row * stride}; }
  KG_HD bool isLast(int evaluation) const { return evaluation == m.evaluations() - 1; }

  KG_HD T weight(int evaluation, int from) const {
    return m.integrator == Integrator::RK4 ? rk4Weight<T>(evaluation, from) : 1;
  }

  /// Of dof `i`, from row 0 to the row that `evaluation` writes. But for RK4, that row's velocity moves it.
  KG_HD T displacement(int evaluation, int i) const {
    if (m.integrator != Integrator::RK4) return m.timestep * (*this)[1].qvel[i];
    const Dof<T>& dof = m.dofs[i];
    if (dof.kind == DofKind::Turn)
      return rk4Turn<T>((*this)[0].qvel + i - dof.component, stride, m.timestep, evaluation)[dof.component];
    T rate = 0;
    for (const int k : each(evaluation + 1)) rate += weight(evaluation, k) * (*this)[k].qvel[i];
    return m.timestep * rate;
  }

  KG_HD T activationStep(const PackedActuator<T>& actuator, int evaluation) const {
    return isLast(evaluation) ? actuator.actStep : m.timestep;
  }
};

/// MuJoCo's bound on a state that it will go on from (mjMAXVAL).
template <class T>
KG_HD bool isSane(T x) {
  return abs(x) <= T(1e10);
}

template <Variant V, class T>
KG_HD T nextActivation(const Parameters<T>& p, const StepRows<T>& rows, int evaluation,
                       const PackedActuator<T>& actuator, T ctrl) {
  T rate = 0;
  for (const int k : each(evaluation + 1)) {
    rate +=
        rows.weight(evaluation, k) * activationRate<V>(p, actuator, rows[k].act[actuator.actAddress], ctrl);
  }
  const T act = rows[0].act[actuator.actAddress] + rows.activationStep(actuator, evaluation) * rate;
  return rows.isLast(evaluation) ? actuator.actRange.clamp(act) : act;
}

/// Writes the next row, with `acceleration` as the rate of qvel. If that row is not sane, it returns false
/// and repeats the step's first state instead, so that later kernels meet finite numbers only.
template <class Team, class T, Variant V>
KG_HD bool advanceState(const Team& team, const Evaluation<T, V>& e, const StepRows<T>& rows, int evaluation,
                        const T* acceleration) {
  const Structure<T>& m = e.m;
  const StateRow<T> start = rows[0], next = rows[evaluation + 1];
  bool sane = true;
  for (const int i : team.share(m.nv)) {
    T rate = rows.weight(evaluation, evaluation) * acceleration[i];
    for (const int k : each(evaluation)) rate += rows.weight(evaluation, k) * rows[k + 1].warmStart[i];
    const T qvel = start.qvel[i] + m.timestep * rate;
    next.qvel[i] = qvel;
    next.warmStart[i] = e.qacc[i];
    e.scratch[i] = rows.displacement(evaluation, i);
    sane &= isSane(qvel) && isSane(e.qacc[i]);
  }
  for (const int d : team.share(m.memorySize > 0 ? m.actuatorCount : 0)) {
    const PackedActuator<T>& actuator = m.actuators[d];
    if (V == Variant::General && m.coordinates[actuator.coordinate].elaborate) {
      const CoordinateState<T>& c = e.coordinates[actuator.coordinate];
      advanceMemory(rows, e.in, actuator, c.position, c.rate);
      for (const int k : each(actuator.states.count())) sane &= isSane(next.act[actuator.actAddress + k]);
      continue;
    }
    if (actuator.actAddress == kNone) continue;
    T act = nextActivation<V>(e.p(), rows, evaluation, actuator, e.in.ctrl[actuator.ctrlAddress]);
    if (rows.isLast(evaluation))
      act = nearestSetpoint<V>(e.p(), actuator, act,
                               e.coordinates[actuator.coordinate].position * actuator.gear);
    next.act[actuator.actAddress] = act;
    sane &= isSane(act);
  }
  team.sync();
  if (team.any(!sane)) {
    const int size = m.mocapAddress();
    for (const int i : team.share(size)) next.qpos[i] = i < size - m.nv ? start.qpos[i] : 0;
    return false;
  }
  for (const int i : team.share(m.nv)) {
    movePosition(m, i, start.qpos, [&](int dof) { return e.scratch[dof]; }, next.qpos);
  }
  return true;
}

}  // namespace kinegraph

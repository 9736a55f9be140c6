// The position and rate of every coordinate, and the springs, dampers and actuators that act along it.
#pragma once

#include "sim/dynamics/actuation.hpp"
#include "sim/dynamics/rows.hpp"
#include "sim/dynamics/springs.hpp"

namespace kinegraph {

/// The turn of a ball or free joint away from its spring's rest.
template <class S, class T>
KG_HD Vec3<S> springTurn(const Dof<T>& dof, const Quat<S>& turn) {
  return rotationVector(dof.springQuat.inverse().template as<S>() * turn);
}

template <class Team, class T>
KG_HD void placeCurvedRows(const Team& team, const Evaluation<T, Variant::General>& e) {
  const Structure<T>& m = e.m;
  const RobotView<T> robot(e);
  for (const int row : team.share(m.linearRowCount, m.firstCoupling)) {
    JacobianSink<T> sink{e.curvedRow(row)};
    for (int i = 0; i < m.paddedDofs(); ++i) sink.jacobian[i] = 0;
    const RowValue<T> value = RowEvaluator(robot, sink)(m.rows[row]);
    e.coordinates[m.nv + row] = {.position = value.position, .drift = value.drift};
  }
  team.sync();
  for (const int index : team.share(m.firstCoupling, m.rowCount)) {
    const Row<T>& row = m.rows[index];
    const CouplingCurve<T> curve(row, e.coordinates[greater(row.second, 0)].position);
    e.coordinates[m.nv + index] = {.position = e.coordinates[row.first].position - curve.value};
    for (int i = 0; i < m.paddedDofs(); ++i) {
      e.curvedRow(index)[i] =
          e.jacobianEntry(row.first, i) - curve.derivative * e.jacobianEntry(row.second, i);
    }
  }
  team.sync();
}

/// Sets each coordinate's position and drift, and the Jacobians of the curved rows.
template <class Team, class T, Variant V>
KG_HD void placeCoordinates(const Team& team, const Evaluation<T, V>& e) {
  const Structure<T>& m = e.m;
  T* positions = e.scratch;
  for (const int i : team.share(m.nv)) {
    const Dof<T>& dof = m.dofs[i];
    T position = e.in.qpos[dof.qposAddress];
    if (dof.kind == DofKind::Turn) {
      const bool sprung = hasSpring<V>(m.coordinates[i], e.p().coordinate(i));
      position = sprung ? springTurn(dof, RobotView<T>(e).turn(i))[dof.component] : 0;
    }
    positions[i] = position;
    e.coordinates[i] = {.position = position};
  }
  for (const int i : team.share(m.nv, m.paddedDofs())) positions[i] = 0;
  team.sync();
  for (const int row : team.share(m.linearRowCount)) {
    e.coordinates[m.nv + row] = {.position = e.along(m.nv + row, positions) + m.rows[row].data[0]};
  }
  team.sync();
  if constexpr (V == Variant::General) placeCurvedRows(team, e);
}

/// Whether the implicit update takes in more than the joints' dampers.
template <class T>
KG_HD bool dampsEverything(const Structure<T>& m) {
  return m.integrator == Integrator::Implicit || m.integrator == Integrator::ImplicitFast;
}

template <class T>
KG_HD T activationOf(const PackedActuator<T>& actuator, const T* act) {
  return actuator.actAddress == kNone ? 0 : act[actuator.actAddress];
}

/// Of a coordinate's spring and damper, and of the drift under its armature.
template <class T, Variant V>
KG_HD ByVelocity<T> passiveForce(const Evaluation<T, V>& e, int index, T position, T rate) {
  const Coordinate<T>& law = e.m.coordinates[index];
  const CoordinateParameters<T> own = e.p().coordinate(index);
  T force = (law.slack.clamp(position) - position) * own.stiffness - rate * own.damping;
  if constexpr (V == Variant::General) {
    if (law.isNonlinear()) {
      const T size = springSize(e.m, index, [&](int c) { return e.coordinates[c].position; });
      return passiveForce(law, own, position, size, rate);
    }
    force -= own.armature * e.coordinates[index].drift;
  }
  return {force, -own.damping};
}

/// M has no entries between branches of the tree, and so K has none. A row that needs them stays explicit.
template <class T, Variant V>
KG_HD bool fitsImplicitUpdate(const Evaluation<T, V>& e, int coordinate) {
  const Structure<T>& m = e.m;
  const int row = coordinate - m.nv;
  if (row < 0) return true;
  if (!dampsEverything(m)) return false;
  if (V == Variant::Lean || m.rows[row].kind <= RowKind::Tendon)
    return !m.coordinates[coordinate].crossesBranches;
  int chainEnd = m.nv;
  for (const int i : each(m.nv)) {
    if (e.jacobian(row)[i] == 0) continue;
    if (i >= chainEnd) return false;
    chainEnd = m.dofs[i].descendantsEnd;
  }
  return true;
}

template <class T, Variant V>
KG_HD void computeCoordinateForce(const Evaluation<T, V>& e, int index) {
  const Coordinate<T>& law = e.m.coordinates[index];
  CoordinateState<T>& c = e.coordinates[index];
  const T position = c.position, rate = e.along(index, e.qvel);
  const ByVelocity<T> passive = passiveForce(e, index, position, rate);
  ByVelocity<T> actuation{0, 0};
  const bool elaborate = V == Variant::General && law.elaborate;
  if (elaborate) actuation = Actuation<T>(e.m, e.in, index, position, rate).sum(law.actuators).along;
  for (const int d : each(law.actuators.begin, elaborate ? law.actuators.begin : law.actuators.end)) {
    const PackedActuator<T>& actuator = e.m.actuators[d];
    const ByVelocity<T> force = actuatorForce<V>(
        e.p(), actuator, position, rate, activationOf(actuator, e.in.act), e.in.ctrl[actuator.ctrlAddress]);
    actuation.value += force.value;
    actuation.derivative += force.derivative;
  }
  c.rate = rate;
  c.passive = passive.value;
  // A dof's limit is on the sum over all coordinates, and waits for it.
  c.actuation = index < e.m.nv ? actuation.value : law.actuationLimit.clamp(actuation.value);
  c.saturated = c.actuation != actuation.value;
  c.implicit = fitsImplicitUpdate(e, index);
  const T byActuators = dampsEverything(e.m) && !c.saturated ? actuation.derivative : 0;
  c.damping = c.implicit ? -passive.derivative - byActuators : 0;
}

/// Adds the forces of springs, dampers, actuators and gravity compensation to `e.force`.
template <class Team, class T, Variant V>
KG_HD void addCoordinateForces(const Team& team, const Evaluation<T, V>& e) {
  const Structure<T>& m = e.m;
  for (const int c : team.share(m.coordinateCount())) computeCoordinateForce(e, c);
  team.sync();
  for (const int i : team.share(m.nv)) {
    const Coordinate<T>& law = m.coordinates[i];
    T actuation = e.gather(i, [&](int c) { return e.coordinates[c].actuation; });
    T passive = e.gather(i, [&](int c) { return e.coordinates[c].passive; });
    if (V == Variant::General && m.liftRow != kNone) {
      (law.compensatesThroughActuators ? actuation : passive) += e.jacobian(m.liftRow)[i];
    }
    const T limited = law.actuationLimit.clamp(actuation);
    e.coordinates[i].saturated = limited != actuation;
    if (limited != actuation) {
      const CoordinateParameters<T>& own = e.p().coordinate(i);
      e.coordinates[i].damping =
          V == Variant::Lean ? own.damping : damperForce(law, own, e.qvel[i]).derivative;
    }
    e.force[i] += passive + limited;
  }
  team.sync();
}

}  // namespace kinegraph

// The backward pass through the coordinates: springs, dampers, actuators, constraints and curved rows.
#pragma once

#include "sim/dynamics/actuation_adjoints.hpp"
#include "sim/dynamics/adjoints.hpp"
#include "sim/dynamics/constraints.hpp"
#include "sim/dynamics/integrator_adjoints.hpp"
#include "sim/dynamics/tendon_inertia.hpp"

namespace kinegraph {

/// The adjoint of CoordinateState::damping: -h (J w) (J qacc'). It needs an implicit update.
template <class T, Variant V>
KG_HD T pullBackDamping(const Evaluation<T, V>& e, const Adjoints<T, V>& a, int coordinate) {
  if (!e.coordinates[coordinate].implicit) return 0;
  return -e.m.timestep * e.along(coordinate, a.implicitProbe) * e.along(coordinate, a.nextQacc);
}

/// Where the adjoints of an evaluation's activations and controls come from and go.
template <class T>
struct ActuatorGradients {
  const StepRows<T>& rows;
  const StepGradients<T>& gradients;
  int evaluation;
};

/// Dual numbers take the power  byForce force - byDamping dforce/dv + byRate dact/dt  back to the
/// coordinate's position and rate, the activation and the control, which are their four directions.
template <class T, Variant V>
KG_HD void pullBackActuator(const Evaluation<T, V>& e, const Adjoints<T, V>& a,
                            const ActuatorGradients<T>& step, const PackedActuator<T>& actuator, T byForce,
                            CoordinateAdjoint<T>& out) {
  using S = Dual<T, 4>;
  const Structure<T>& m = e.m;
  const CoordinateState<T>& c = e.coordinates[actuator.coordinate];
  const S act = S::moving(activationOf(actuator, e.in.act), 1, 2),
          ctrl = S::moving(e.in.ctrl[actuator.ctrlAddress], 1, 3);
  const ByVelocity<S> force =
      actuatorForce<V>(e.p(), actuator, S::moving(c.position, 1, 0), S::moving(c.rate, 1, 1), act, ctrl);
  S power = force.value * byForce;
  if (actuator.gain != ActuatorGain::Fixed && !c.saturated && dampsEverything(m))
    power -= force.derivative * pullBackDamping(e, a, actuator.coordinate);
  if (actuator.actAddress != kNone) {
    // A held solve comes second, and only adds to what the last one left.
    const ActivationAdjoint<T> later =
        e.isHeld()
            ? ActivationAdjoint<T>{}
            : pullBackActivation<V>(e.p(), step.rows, step.gradients, step.evaluation, actuator, ctrl.value);
    power += activationRate<V>(e.p(), actuator, act, ctrl) * later.rate;
    T& byAct = step.gradients.before(step.evaluation)[2 * m.nv + actuator.actAddress];
    byAct = (step.evaluation == 0 || e.isHeld() ? byAct : 0) + later.act + power.derivative[2];
  }
  out.position += power.derivative[0];
  out.rate += power.derivative[1];
  step.gradients.own[m.tangentSize() + actuator.ctrlAddress] += power.derivative[3];
}

template <class T, Variant V>
KG_HD void pullBackElaborate(const Evaluation<T, V>& e, const Adjoints<T, V>& a,
                             const ActuatorGradients<T>& step, int index, CoordinateAdjoint<T>& out) {
  const CoordinateState<T>& c = e.coordinates[index];
  const PositionAdjoint<T> by =
      ActuationAdjoint<T>(
          step.rows, step.gradients, e.in,
          {index, c.position, c.rate, c.saturated ? 0 : e.along(index, a.actuationProbe),
           c.saturated || !dampsEverything(e.m) ? 0 : pullBackDamping(e, a, index), e.isHeld()})
          .run();
  out.position += by.start;
  out.rate += by.rate;
}

/// Of the power y f(z), where `probe` is y along the coordinate, and with violation r and impedance d(|r|)
///     z = a + damping v + stiffness d r,     f = -D(d) z within its bounds,     so  byZ = -D y.
template <class T, Variant V>
KG_HD void pullBackConstraint(const Evaluation<T, V>& e, int index, T probe, CoordinateAdjoint<T>& out) {
  const ConstraintState<T> s = e.constraints[index];
  const T byZ = -s.curvature(s.z) * probe;
  if (s.curvature(s.z) == 0) return;
  const ScalarConstraint<T>& constraint = e.m.constraints[index];
  const Compliance<T>& law = constraint.compliance;
  out.acceleration += byZ;
  out.rate += byZ * law.damping;
  if (constraint.kind == ConstraintKind::Friction) return;
  const Violation<T> violation = violationOf(e, constraint);
  const Impedance<T> impedance = impedanceAt(law, violation.size);
  out.position += byZ * law.stiffness * impedance.value;
  if (impedance.derivative == 0) return;
  const T bySize = impedance.pullBack(law, violation.amount, byZ, s.force(s.z) * probe);
  if (constraint.block.size() > 1) {
    out.blockNorm = bySize / violation.size;
  } else {
    out.position += violation.amount < 0 ? -bySize : bySize;
  }
}

/// Of a spring and damper that are not linear. One coordinate's position stiffens its whole group.
template <class T, Variant V>
KG_HD CoordinateAdjoint<T> pullBackPassive(const Evaluation<T, V>& e, const Adjoints<T, V>& a, int index,
                                           T probe) {
  using S = Dual<T, 2>;
  const Structure<T>& m = e.m;
  const Coordinate<T>& law = m.coordinates[index];
  const CoordinateParameters<T> own = e.p().coordinate(index);
  const auto positionOf = [&](int c) { return S::moving(e.coordinates[c].position, T(c == index), 0); };
  const S size = springSize(m, index, positionOf);
  const ByVelocity<S> force =
      passiveForce(law, own, positionOf(index), size, S::moving(e.coordinates[index].rate, 1, 1));
  S power = force.value * probe;
  if (m.implicitForm != ImplicitForm::None) power -= force.derivative * pullBackDamping(e, a, index);
  const IndexRange group = springGroup(m, index);
  for (int c = group.begin; c < group.end; ++c) {
    if (c == index) continue;
    power -= secantStiffness(law, own, size) *
             (stretchOf(m.coordinates[c], e.coordinates[c].position) * a.probe[c]);
  }
  return {.position = power.derivative[0], .rate = power.derivative[1]};
}

template <class T, Variant V>
KG_HD CoordinateAdjoint<T> pullBackCoordinate(const Evaluation<T, V>& e, const Adjoints<T, V>& a,
                                              const ActuatorGradients<T>& step, int index) {
  const Coordinate<T>& law = e.m.coordinates[index];
  const CoordinateState<T>& c = e.coordinates[index];
  const T probe = e.along(index, a.probe);
  const CoordinateParameters<T> own = e.p().coordinate(index);
  CoordinateAdjoint<T> out{.position = law.slack.holdsStrictly(c.position) ? 0 : -own.stiffness * probe,
                           .rate = -own.damping * probe};
  if constexpr (V == Variant::General) {
    if (law.isNonlinear()) out = pullBackPassive(e, a, index, probe);
    if (index >= e.m.nv) out.acceleration = -own.armature * probe;  // of its drift
  }
  const bool elaborate = V == Variant::General && law.elaborate;
  if (elaborate) pullBackElaborate(e, a, step, index, out);
  for (int d = law.actuators.begin; d < law.actuators.end && !elaborate; ++d) {
    pullBackActuator(e, a, step, e.m.actuators[d], c.saturated ? 0 : e.along(index, a.actuationProbe), out);
  }
  for (int i = law.constraints.begin; i < law.constraints.end; ++i)
    pullBackConstraint(e, i, e.isHeld() ? probe + a.byHeldForces[i] : probe, out);
  return out;
}

/// The adjoint of entry `i` of a curved row's Jacobian J, which enters the power as y' J' force, and through
/// the row's rate J qvel, its acceleration J qacc and its damping -h w' J' damping J qacc'.
template <class T, Variant V>
KG_HD T pullBackJacobian(const Evaluation<T, V>& e, const Adjoints<T, V>& a, int row, int i) {
  const Structure<T>& m = e.m;
  if (row == m.liftRow)
    return m.coordinates[i].compensatesThroughActuators ? a.actuationProbe[i] : a.probe[i];
  const CoordinateState<T>& c = e.coordinates[m.nv + row];
  if (m.rows[row].kind == RowKind::TendonInertia) {
    // The power holds -y' M qacc, and under an implicit update w' M (qacc - qacc').
    T sum = -pullBackTendonInertia(e, row, i, a.probe, e.qacc);
    if (m.implicitForm != ImplicitForm::None) {
      sum += pullBackTendonInertia(e, row, i, a.implicitProbe, e.qacc) -
             pullBackTendonInertia(e, row, i, a.implicitProbe, a.nextQacc);
    }
    return c.passive * a.probe[i] + e.p().coordinate(m.nv + row).armature * sum;
  }
  const CoordinateAdjoint<T>& by = a.coordinates[m.nv + row];
  T sum = (c.passive + c.reaction) * a.probe[i] + c.actuation * a.actuationProbe[i] +
          by.acceleration * e.qacc[i] + by.rate * e.qvel[i];
  if (c.damping != 0) {
    sum -= m.timestep * c.damping *
           (a.implicitProbe[i] * e.along(m.nv + row, a.nextQacc) +
            a.nextQacc[i] * e.along(m.nv + row, a.implicitProbe));
  }
  return sum;
}

/// Hands a coupling's adjoints on to its two coordinates.
template <class Team, class T, Variant V>
KG_HD void pullBackCoupling(const Team& team, const Evaluation<T, V>& e, const Adjoints<T, V>& a, int index) {
  const Structure<T>& m = e.m;
  const Row<T>& row = m.rows[index];
  const CouplingCurve<T> curve(row, e.coordinates[greater(row.second, 0)].position);
  const T* byJacobian = a.byCurvedRow(m, index);
  const auto handOn = [&](int coordinate, T derivative, T bend) {
    if (coordinate == kNone) return;
    if (team.lane == 0) {
      a.coordinates[coordinate].position +=
          derivative * a.coordinates[m.nv + index].position + bend * e.along(coordinate, byJacobian);
    }
    if (coordinate < m.nv + m.linearRowCount) return;
    for (const int i : team.share(m.nv)) a.byCurvedRow(m, coordinate - m.nv)[i] += derivative * byJacobian[i];
  };
  handOn(row.first, 1, 0);
  handOn(row.second, -curve.derivative, -curve.bend);
}

/// The derivatives, by one dof, of the power of the curved rows and the medium.
template <class T>
KG_HD_CALL Dual<T, 2> curvedPower(const NudgedView<T>& robot, const CoordinateAdjoint<T>* coordinates,
                                  const T* byJacobians, const Motions<T>& ofProbe) {
  const Structure<T>& m = robot.m;
  AdjointSink<T> sink{byJacobians, 0};
  for (const int row : rowsOn<Variant::General>(m, robot.nudged()).all()) {
    if (row < m.linearRowCount || row >= m.firstCoupling) continue;
    sink.adjoints = byJacobians + (row - m.linearRowCount) * m.paddedDofs();
    const RowValue<Dual<T, 2>> value = RowEvaluator(robot, sink)(m.rows[row]);
    sink.sum += value.position * coordinates[m.nv + row].position +
                value.drift * coordinates[m.nv + row].acceleration;
  }
  for (int i = 0; i < m.fluidBodyCount; ++i) {
    const int link = m.fluidBodies[i].frame.link;
    if (!robot.moves(link)) continue;
    const FluidBody<T> body = fluidBody(m, robot.p(), i);
    sink.sum += dot(robot.motion(ofProbe, link),
                    fluidForce(m, body, robot.pose(body.frame), robot.origin(link), robot.velocity(link)));
  }
  return sink.sum;
}

template <class Team, class T>
KG_HD void pullBackCurvedRows(const Team& team, const Evaluation<T, Variant::General>& e,
                              const Adjoints<T, Variant::General>& a) {
  const Structure<T>& m = e.m;
  if (m.rowCount == m.linearRowCount && m.fluidBodyCount == 0) return;
  for (const int index : team.share(m.constraintCount)) {
    const ScalarConstraint<T>& constraint = m.constraints[index];
    if (constraint.block.size() == 1) continue;
    T byNorm = 0;
    for (int c = constraint.block.begin; c < constraint.block.end; ++c) byNorm += a.coordinates[c].blockNorm;
    a.coordinates[constraint.coordinate].position += byNorm * e.coordinates[constraint.coordinate].position;
  }
  for (int row = m.linearRowCount; row < m.rowCount; ++row) {
    for (const int i : team.share(m.paddedDofs()))
      a.byCurvedRow(m, row)[i] = i < m.nv ? pullBackJacobian(e, a, row, i) : 0;
  }
  team.sync();
  for (int row = m.firstCoupling; row < m.rowCount; ++row) pullBackCoupling(team, e, a, row);
  team.sync();
  for (const int i : team.share(m.axisCount())) {
    const Dual<T, 2> power = curvedPower(NudgedView<T>(e, i, a.contactJacobians), a.coordinates,
                                         a.byCurvedJacobian, Motions<T>(a.ofProbe));
    a.byQpos[i] += power.derivative[0];
    a.byQvel[i] += power.derivative[1];
  }
}

/// What dof i's position gets from the positions of its own joint's coordinates.
template <class T, Variant V>
KG_HD T pullBackOwnPosition(const Evaluation<T, V>& e, const Adjoints<T, V>& a, int i) {
  const Dof<T>& dof = e.m.dofs[i];
  if (dof.kind != DofKind::Turn) return a.coordinates[i].position;
  if (!hasSpring<V>(e.m.coordinates[i], e.p().coordinate(i))) return 0;
  const auto turn = springTurn(dof, NudgedView<T>(e, i).turn(i));
  const CoordinateAdjoint<T>* triple = a.coordinates + i - dof.component;
  return (turn.x * triple[0].position + turn.y * triple[1].position + turn.z * triple[2].position)
      .derivative[0];
}

/// Adds the power along the coordinates to `byQpos` and `byQvel`, and finishes the adjoints of act and ctrl.
template <class Team, class T, Variant V>
KG_HD void pullBackCoordinates(const Team& team, const Evaluation<T, V>& e, const Adjoints<T, V>& a,
                               const ActuatorGradients<T>& step) {
  const Structure<T>& m = e.m;
  for (const int i : team.share(m.paddedDofs()))
    a.actuationProbe[i] = i < m.nv && !e.coordinates[i].saturated ? a.probe[i] : 0;
  team.sync();
  for (const int c : team.share(m.coordinateCount())) a.coordinates[c] = pullBackCoordinate(e, a, step, c);
  team.sync();
  if constexpr (V == Variant::General) pullBackCurvedRows(team, e, a);
  for (const int i : team.share(m.nv)) {
    T byQpos = pullBackOwnPosition(e, a, i);
    for (const int row : rowsOn<V>(m, i).all()) {
      if (V == Variant::General && row >= m.linearRowCount) break;
      byQpos += e.jacobian(row)[i] * a.coordinates[m.nv + row].position;
    }
    a.byQpos[i] += byQpos;
    a.byQvel[i] += e.gather(i, [&](int c) { return a.coordinates[c].rate; });
  }
}

}  // namespace kinegraph

// The partial derivatives of one evaluation's power (adjoints.hpp) by a world's row of parameters:
//     y' (force + J' f - M qacc) for each solve,     and  w' (M qacc - K qacc')  under an implicit update.
// The backward pass calls in as it finds each y and w. They add to a row of adjoints, which has the layout of
// a row of parameters; derive_adjoints.hpp takes that back to the fields.
#pragma once

#include "sim/dynamics/actuation_adjoints.hpp"
#include "sim/dynamics/adjoints.hpp"
#include "sim/dynamics/constraint_slopes.hpp"
#include "sim/dynamics/forward.hpp"
#include "sim/dynamics/mass_adjoints.hpp"

namespace kinegraph {

/// Of the power  probe . force + implicitProbe . (dforce/dvelocity) change,  by one number of a body that the
/// medium takes for a box. The second term is left out in no `ways`, and in two it is made symmetric.
template <class T>
KG_HD_CALL T pullBackFluidBox(const RobotView<Dual<T>>& robot, int body, const Spatial<T>& probe,
                              const Spatial<T>& implicitProbe, const Spatial<T>& change, int ways) {
  using S = Dual<T>;
  const int link = robot.m.bodies[body].link;
  const FluidBox<S> box{boxSides(robot.mass(body), robot.moments(body))};
  const Pose<S> pose = robot.inertialPose(body);
  const Spatial<S> velocity = robot.velocity(link);
  const Spatial<S> motions[2] = {implicitProbe.template as<S>(), change.template as<S>()};
  S power = dot(probe.template as<S>(), fluidForce(robot.m, box, pose, robot.origin(link), velocity));
  for (const int way : each(ways)) {
    power += dot(motions[way],
                 fluidForceDerivative(robot.m, box, pose, robot.origin(link), velocity, motions[1 - way])) *
             (T(1) / T(ways));
  }
  return power.derivative[0];
}

template <class T, Variant V>
class ParameterPass {
  static constexpr bool kGeneral = V == Variant::General;
  static constexpr int kContactKinds = kGeneral ? 5 : 2;

 public:
  /// It shares the backward pass's memory, and takes none of its own if no field is wanted.
  KG_HD ParameterPass(Arena& arena, const Evaluation<T, V>& e, const Adjoints<T, V>& a, Variation wanted)
      : e_(e),
        a_(a),
        wanted_(wanted),
        probe_(arena.take<T>(wanted.any() ? e.m.paddedDofs() : 0)),
        implicitProbe_(arena.take<T>(wanted.any() ? e.m.paddedDofs() : 0)),
        byContacts_(arena.take<T>(wanted.any() ? 2 * kContactKinds * e.capacity : 0)),
        ofImplicitProbe_(wanted.any() ? Motions<T>(arena, e.m) : a.ofProbe) {}

  KG_HD bool isWanted() const { return wanted_.any(); }

  /// After pullBackImplicit, whose w and its motions the pass is about to overwrite.
  template <class Team>
  KG_HD void keepImplicitProbe(const Team& team) const {
    for (const int i : team.share(e_.m.paddedDofs())) implicitProbe_[i] = a_.implicitProbe[i];
    for (const int i : team.share(e_.m.nv + 1)) ofImplicitProbe_.ofDof[i] = a_.ofProbe.ofDof[i];
  }

  /// Inertia and constraints, which differ between the solves; once this one's y and its motions are there.
  template <class Team>
  KG_HD void pullBackSolve(const Team& team, int solve, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    const T* qacc = e_.qacc + solve * m.paddedDofs();
    for (const int i : team.share(m.paddedDofs()))
      probe_[i] = (solve + 1 < e_.solves() ? probe_[i] : 0) + a_.probe[i];
    for (const int link : team.share(1, wanted_.hasBodies() ? m.linkCount : 1)) pullBackLink(link, solve, by);
    for (const int c : team.share(m.coordinateCount())) {
      if (c < m.nv) by.coordinate(c).armature -= a_.probe[c] * qacc[c];
      for (const int i : each(m.coordinates[c].constraints.begin, m.coordinates[c].constraints.end)) {
        const ConstraintSlopes<T> slopes = constraintSlopes(e_, i, solve);
        if (slopes.byInvWeight == 0 && slopes.byFrictionLoss == 0) continue;
        const T along = e_.along(c, a_.probe);
        by.constraintInvWeight(i) += slopes.byInvWeight * along;
        by.coordinate(c).frictionLoss += slopes.byFrictionLoss * along;
      }
    }
    if (e_.in.contactCount > 0 && (wanted_.changesWeights() || wanted_.has(Field::GeomFriction)))
      pullBackContacts(team, solve, by);
    team.sync();
  }

  /// The forces that are the same in every solve; last, since it spends the pass's probes.
  template <class Team>
  KG_HD void pullBackForces(const Team& team, const StepRows<T>& rows, const StepGradients<T>& gradients,
                            const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    team.sync();
    for (const int i : team.share(m.paddedDofs())) {
      a_.actuationProbe[i] = i < m.nv && !e_.coordinates[i].saturated ? probe_[i] : 0;
      if (!isImplicit()) implicitProbe_[i] = a_.nextQacc[i] = 0;
    }
    team.sync();
    for (const int i : team.share(m.nv)) pullBackDof(i, by.coordinate(i));
    if (wanted_.has(Field::ActuatorGainprm) || wanted_.has(Field::ActuatorBiasprm) ||
        (kGeneral && wanted_.changesWeights())) {
      for (const int d : team.share(m.actuatorCount)) pullBackActuator(rows, gradients, d, by);
    }
    if constexpr (kGeneral) {
      if (!wanted_.hasBodies()) return;
      for (const int i : team.share(m.counterweightCount)) pullBackCounterweight(m.counterweights[i], by);
      if (m.fluidBodyCount > 0) pullBackMedium(team, by);
      if (isDense()) pullBackBiasDerivative(team, by);
    }
  }

 private:
  KG_HD bool isImplicit() const { return e_.m.implicitForm != ImplicitForm::None; }
  KG_HD bool isDense() const { return ImplicitSystem<T, V>::isDense(e_.m); }
  KG_HD const T* lastQacc() const { return e_.qacc + (e_.solves() - 1) * e_.m.paddedDofs(); }

  KG_HD void pullBackLink(int link, int solve, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    InertiaAdjoint<T> adjoint(e_, link);
    adjoint.addNewtonEuler(adjoint.local(a_.ofProbe.ofLink(m, link)),
                           adjoint.local(e_.velocities.ofLink(m, link)),
                           adjoint.local(e_.accelerations.ofLink(m, link) + a_.ofQacc.ofLink(m, link)));
    if (isImplicit() && solve == 0)
      adjoint.add(adjoint.local(ofImplicitProbe_.ofLink(m, link)), adjoint.local(a_.ofLag.ofLink(m, link)));
    linkAdjoint(by, link) += adjoint.sum;
  }

  /// Lanes work on a contact each. Then each adds up one kind of number, so that the order of the sums is
  /// fixed.
  template <class Team>
  KG_HD void pullBackContacts(const Team& team, int solve, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    for (const int index : team.share(e_.in.contactCount)) {
      const auto& c = e_.contacts[index];
      const PairLaw<T>& law = m.pairLaws[e_.in.contacts[index].pair];
      const bool pushes = e_.contactZone(c, c.z) != 0;
      const auto probe = c.toLocal(e_.relativeMotion(a_.ofProbe, c));
      T* shares = byContacts_ + 2 * kContactKinds * index;
      for (const int i : each(2 * kContactKinds)) {
        const int kind = i / 2, side = i % 2;
        const bool friction = isFrictionKind(kind);
        const bool counts = friction ? wanted_.has(Field::GeomFriction) && !law.ownFriction &&
                                           (side == 0 || law.frictions[0] != law.frictions[1])
                                     : wanted_.changesWeights();
        shares[i] = 0;
        if (!pushes || !counts || kind >= kindsReadBy(law)) continue;
        const NudgedParameters<T> p{e_.p(), e_.in.parameters + placeReadBy(m, law, kind, side)};
        // Only the sum of the two inverse weights counts.
        shares[i] = side == 1 && !friction ? shares[i - 1]
                                           : dot(probe, NudgedContact<T, V>(e_, index, p).forceSlope(solve));
      }
    }
    team.sync();
    for (const int kind : team.share(kContactKinds)) {
      for (const int i : each(2 * e_.in.contactCount)) {
        const T share = byContacts_[2 * (kContactKinds * (i / 2) + kind) + i % 2];
        if (share != 0)
          by.numbers[placeReadBy(m, m.pairLaws[e_.in.contacts[i / 2].pair], kind, i % 2)] += share;
      }
    }
  }

  /// The adjoint of CoordinateState::damping.
  KG_HD T byDamping(int coordinate) const {
    if (!e_.coordinates[coordinate].implicit) return 0;
    return -e_.m.timestep * e_.along(coordinate, implicitProbe_) * e_.along(coordinate, a_.nextQacc);
  }

  KG_HD void pullBackDof(int i, CoordinateParameters<T>& by) const {
    const Dof<T>& dof = e_.m.dofs[i];
    if (wanted_.has(Field::JntStiffness)) {
      // The evaluation has no position for a turn without a spring.
      const T position = dof.kind == DofKind::Turn ? springTurn(dof, RobotView<T>(e_).turn(i))[dof.component]
                                                   : e_.coordinates[i].position;
      by.stiffness -= stretchOf(e_.m.coordinates[i], position) * probe_[i];
    }
    by.damping += byDamping(i) - e_.qvel[i] * probe_[i];
    by.armature += implicitProbe_[i] * (lastQacc()[i] - a_.nextQacc[i]);
  }

  /// Dual numbers take  byForce force - byDamping dforce/dv  back to each number that its law reads.
  KG_HD void pullBackActuator([[maybe_unused]] const StepRows<T>& rows,
                              [[maybe_unused]] const StepGradients<T>& gradients, int index,
                              const ParameterRow<T>& by) const {
    using S = Dual<T>;
    const PackedActuator<T>& actuator = e_.m.actuators[index];
    const CoordinateState<T>& c = e_.coordinates[actuator.coordinate];
    const T byForce = c.saturated ? 0 : e_.along(actuator.coordinate, a_.actuationProbe);
    const T byDerivative = c.saturated || !dampsEverything(e_.m) ? 0 : byDamping(actuator.coordinate);
    const Parameters<T> p = e_.p();
    const int gains = wanted_.has(Field::ActuatorGainprm) ? numbersReadBy(actuator.gain) : 0;
    const int biases = wanted_.has(Field::ActuatorBiasprm) ? numbersReadBy(actuator.gain, actuator.bias) : 0;
    const bool muscle = actuator.gain == ActuatorGain::Muscle || actuator.bias == ActuatorBias::Muscle;
    for (const int k : each(gains + biases + int{muscle})) {
      const T& number = k < gains            ? p.gain(actuator.id)[k]
                        : k < gains + biases ? p.bias(actuator.id)[k - gains]
                                             : p.acc0(actuator.id);
      const int place = placeOf(p, number);
      if constexpr (kGeneral) {
        if (const Coordinate<T>& law = e_.m.coordinates[actuator.coordinate]; law.elaborate) {
          const ActuationAdjoint<T, NudgedParameters<T>> adjoint(
              rows, gradients, e_.in,
              {actuator.coordinate, c.position, c.rate, byForce, byDerivative, false});
          by.numbers[place] += adjoint.slope(law.sharesLimit ? law.actuators : IndexRange{index, index + 1},
                                             kFirstParameterColumn + place);
          continue;
        }
      }
      const ByVelocity<S> force =
          actuatorForce<V>(NudgedParameters<T>{p, &number}, actuator, S(c.position), S(c.rate),
                           S(activationOf(actuator, e_.in.act)), S(e_.in.ctrl[actuator.ctrlAddress]));
      by.numbers[place] +=
          force.value.derivative[0] * byForce - force.derivative.derivative[0] * byDerivative;
    }
  }

  /// Its power is that of -share mass gravity at the body's centre.
  KG_HD void pullBackCounterweight(const Counterweight<T>& weight, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    const Attachment<T> frame = inertialFrame(m, e_.p(), weight.body);
    const Vec3<T> centre = e_.k.poseOf(frame).pos, perMass = m.gravity * -weight.share;
    Spatial<T> probe{};
    for (int i = m.links[frame.link].lastDof; i != kNone; i = m.dofs[i].parent) {
      probe += e_.k.axisAt(m, i, centre) *
               (m.coordinates[i].compensatesThroughActuators ? a_.actuationProbe[i] : probe_[i]);
    }
    by[Field::BodyMass][weight.body] += dot(perMass, probe.linear);
    addToCentre(e_, by, weight.body, cross(perMass, probe.angular) * e_.p().mass(weight.body));
  }

  /// A box has its place and size from the body's seven numbers. An ellipsoid has them from its geom.
  template <class Team>
  KG_HD void pullBackMedium(const Team& team, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    if (e_.solves() > 1) {
      computeMotions(team, m, e_.k, probe_, a_.ofProbe);
      computeMotions(team, m, e_.k, lastQacc(), a_.ofQacc);
    }
    team.sync();
    for (const int i : team.share(7 * m.fluidBodyCount)) {
      const int body = m.fluidBodies[i / 7].body, link = m.bodies[body].link, last = m.links[link].lastDof;
      if (m.fluidBodies[i / 7].ellipsoid || last == kNone || e_.p().mass(body) < kTiny<T>) continue;
      const int k = i % 7 - 1;
      const Field field = k < 0 ? Field::BodyMass : k < 3 ? Field::BodyIpos : Field::BodyInertia;
      const int place = m.layout.fields[static_cast<int>(field)] + (k < 0 ? body : 3 * body + k % 3);
      by.numbers[place] +=
          pullBackFluidBox(RobotView<Dual<T>>(e_, kFirstParameterColumn + place), body, a_.ofProbe[last],
                           isDense() ? ofImplicitProbe_[last] : Spatial<T>{},
                           isDense() ? (a_.ofQacc[last] - a_.ofLag[last]) * m.timestep : Spatial<T>{},
                           isDense() ? 1 + int{isSymmetrised(m.dofs[last])} : 0);
    }
  }

  /// As in implicit_adjoints.hpp: half the difference of the bias force at qvel + h qacc' and qvel - h qacc'.
  template <class Team>
  KG_HD void pullBackBiasDerivative(const Team& team, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    for (const int turn : each(2)) {
      const T sign = T(2 * turn - 1);
      team.sync();
      for (const int i : team.share(m.nv)) e_.scratch[i] = e_.qvel[i] + sign * m.timestep * a_.nextQacc[i];
      team.sync();
      computeVelocities(team, m, e_.k, e_.scratch, {}, a_.shiftedVelocities, a_.shiftedAccelerations);
      for (const int link : team.share(1, m.linkCount)) {
        const int last = m.links[link].lastDof;
        if (last == kNone || !m.dofs[last].gyroscopic) continue;
        InertiaAdjoint<T> adjoint(e_, link);
        adjoint.addNewtonEuler(adjoint.local(ofImplicitProbe_[last] * (sign / 2)),
                               adjoint.local(a_.shiftedVelocities[last]),
                               adjoint.local(a_.shiftedAccelerations[last]));
        linkAdjoint(by, link) += adjoint.sum;
      }
    }
  }

  // Copies, since a reference would keep the whole pass out of a GPU's registers.
  Evaluation<T, V> e_;  // of the first solve
  Adjoints<T, V> a_;
  Variation wanted_;
  T *probe_, *implicitProbe_;  // the sum of the solves' y, and w
  T* byContacts_;              // [contacts][kinds][sides]
  Motions<T> ofImplicitProbe_;
};

}  // namespace kinegraph

// The partial derivatives of one evaluation's power (adjoints.hpp) by a world's row of parameters:
//     y' (force + J' f - M qacc) for each solve,     and  w' (M qacc - K qacc')  under an implicit update.
// The backward pass has left each y and w, so this one needs no matrix. It adds to a row of adjoints, which
// has the layout of a row of parameters; derive_adjoints.hpp takes that back to the fields.
#pragma once

#include "sim/dynamics/actuation_adjoints.hpp"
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
  KG_HD ParameterPass(Arena& arena, const Structure<T>& m, int contactCapacity, const Inputs<T>& inputs = {},
                      Variation wanted = {})
      : e_(arena, m, contactCapacity, inputs),
        wanted_(wanted),
        probe_(arena.take<T>(m.paddedDofs())),
        actuationProbe_(arena.take<T>(m.paddedDofs())),
        implicitProbe_(arena.take<T>(m.paddedDofs())),
        nextQacc_(arena.take<T>(m.paddedDofs())),
        lag_(arena.take<T>(m.paddedDofs())),
        byContacts_(arena.take<T>(2 * kContactKinds * contactCapacity)),
        ofQacc_(arena, m),
        ofProbe_(arena, m),
        ofImplicitProbe_(arena, m),
        ofLag_(arena, m),
        shiftedVelocities_(isDense() ? Motions<T>(arena, m) : ofLag_),
        shiftedAccelerations_(isDense() ? Motions<T>(arena, m) : ofLag_) {}

  /// As BackwardPass::prepare.
  template <class Team>
  KG_HD void prepare(const Team& team, const StepRows<T>& rows, const T* softQacc) const {
    const Structure<T>& m = e_.m;
    const T* qacc = rows[e_.in.evaluation + 1].warmStart;
    for (const int i : team.share(m.paddedDofs())) {
      const bool counts = isImplicit() && i < m.nv;
      nextQacc_[i] = counts ? (rows[1].qvel[i] - e_.in.qvel[i]) / m.timestep : 0;
      lag_[i] = counts ? qacc[i] - nextQacc_[i] : 0;
      e_.force[i] = 0;
    }
    prepareEvaluation<Inertias::Skipped>(team, e_);
    for (int solve = 0; solve < e_.solves(); ++solve) {
      const Evaluation<T, V> now = e_.atSolve(solve);
      restoreSolve(team, e_, now, now.isHeld() ? softQacc : qacc, ofQacc_);
    }
    if (wanted_.hasBodies() && isImplicit()) computeMotions(team, m, e_.k, lag_, ofLag_);
  }

  /// `probes` is as BackwardPass::run left it, for the same gradients.
  template <class Team>
  KG_HD void run(const Team& team, const StepRows<T>& rows, const StepGradients<T>& gradients,
                 const T* probes, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    team.sync();
    for (const int i : team.share(m.paddedDofs()))
      implicitProbe_[i] = isImplicit() && i < m.nv ? probes[e_.solves() * m.nv + i] : 0;
    team.sync();
    if (wanted_.hasBodies() && isImplicit()) computeMotions(team, m, e_.k, implicitProbe_, ofImplicitProbe_);
    for (int solve = 0; solve < e_.solves(); ++solve) pullBackSolve(team, solve, probes + solve * m.nv, by);

    // The other forces are the same in every solve.
    for (const int i : team.share(m.paddedDofs())) {
      if (e_.solves() > 1 && i < m.nv) probe_[i] += probes[i];
      actuationProbe_[i] = i < m.nv && !e_.coordinates[i].saturated ? probe_[i] : 0;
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

  /// Inertia and constraints, which differ between the solves.
  template <class Team>
  KG_HD void pullBackSolve(const Team& team, int solve, const T* probe, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    const T* qacc = e_.qacc + solve * m.paddedDofs();
    const bool touches =
        e_.in.contactCount > 0 && (wanted_.changesWeights() || wanted_.has(Field::GeomFriction));
    for (const int i : team.share(m.paddedDofs())) probe_[i] = i < m.nv ? probe[i] : 0;
    team.sync();
    if (wanted_.hasBodies() || touches) computeMotions(team, m, e_.k, probe_, ofProbe_);
    if (wanted_.hasBodies()) {
      if (e_.solves() > 1) computeMotions(team, m, e_.k, qacc, ofQacc_);
      for (const int link : team.share(1, m.linkCount)) pullBackLink(link, solve, by);
    }
    for (const int c : team.share(m.coordinateCount())) {
      if (c < m.nv) by.coordinate(c).armature -= probe_[c] * qacc[c];
      for (const int i : each(m.coordinates[c].constraints.begin, m.coordinates[c].constraints.end)) {
        const ConstraintSlopes<T> slopes = constraintSlopes(e_, i, solve);
        if (slopes.byInvWeight == 0 && slopes.byFrictionLoss == 0) continue;
        const T along = e_.along(c, probe_);
        by.constraintInvWeight(i) += slopes.byInvWeight * along;
        by.coordinate(c).frictionLoss += slopes.byFrictionLoss * along;
      }
    }
    if (touches) pullBackContacts(team, solve, by);
    team.sync();
  }

  KG_HD void pullBackLink(int link, int solve, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    InertiaAdjoint<T> adjoint(e_, link);
    adjoint.addNewtonEuler(adjoint.local(ofProbe_.ofLink(m, link)),
                           adjoint.local(e_.velocities.ofLink(m, link)),
                           adjoint.local(e_.accelerations.ofLink(m, link) + ofQacc_.ofLink(m, link)));
    if (isImplicit() && solve == 0)
      adjoint.add(adjoint.local(ofImplicitProbe_.ofLink(m, link)), adjoint.local(ofLag_.ofLink(m, link)));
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
      const auto probe = c.toLocal(e_.relativeMotion(ofProbe_, c));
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
    return -e_.m.timestep * e_.along(coordinate, implicitProbe_) * e_.along(coordinate, nextQacc_);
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
    by.armature += implicitProbe_[i] * lag_[i];
  }

  /// Dual numbers take  byForce force - byDamping dforce/dv  back to each number that its law reads.
  KG_HD void pullBackActuator([[maybe_unused]] const StepRows<T>& rows,
                              [[maybe_unused]] const StepGradients<T>& gradients, int index,
                              const ParameterRow<T>& by) const {
    using S = Dual<T>;
    const PackedActuator<T>& actuator = e_.m.actuators[index];
    const CoordinateState<T>& c = e_.coordinates[actuator.coordinate];
    const T byForce = c.saturated ? 0 : e_.along(actuator.coordinate, actuationProbe_);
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
               (m.coordinates[i].compensatesThroughActuators ? actuationProbe_[i] : probe_[i]);
    }
    by[Field::BodyMass][weight.body] += dot(perMass, probe.linear);
    addToCentre(e_, by, weight.body, cross(perMass, probe.angular) * e_.p().mass(weight.body));
  }

  /// A box has its place and size from the body's seven numbers. An ellipsoid has them from its geom.
  template <class Team>
  KG_HD void pullBackMedium(const Team& team, const ParameterRow<T>& by) const {
    const Structure<T>& m = e_.m;
    if (e_.solves() > 1) computeMotions(team, m, e_.k, probe_, ofProbe_);
    team.sync();
    for (const int i : team.share(7 * m.fluidBodyCount)) {
      const int body = m.fluidBodies[i / 7].body, link = m.bodies[body].link, last = m.links[link].lastDof;
      if (m.fluidBodies[i / 7].ellipsoid || last == kNone || e_.p().mass(body) < kTiny<T>) continue;
      const int k = i % 7 - 1;
      const Field field = k < 0 ? Field::BodyMass : k < 3 ? Field::BodyIpos : Field::BodyInertia;
      const int place = m.layout.fields[static_cast<int>(field)] + (k < 0 ? body : 3 * body + k % 3);
      by.numbers[place] +=
          pullBackFluidBox(RobotView<Dual<T>>(e_, kFirstParameterColumn + place), body, ofProbe_[last],
                           isDense() ? ofImplicitProbe_[last] : Spatial<T>{},
                           isDense() ? (ofQacc_[last] - ofLag_[last]) * m.timestep : Spatial<T>{},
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
      for (const int i : team.share(m.nv)) e_.scratch[i] = e_.qvel[i] + sign * m.timestep * nextQacc_[i];
      team.sync();
      computeVelocities(team, m, e_.k, e_.scratch, {}, shiftedVelocities_, shiftedAccelerations_);
      for (const int link : team.share(1, m.linkCount)) {
        const int last = m.links[link].lastDof;
        if (last == kNone || !m.dofs[last].gyroscopic) continue;
        InertiaAdjoint<T> adjoint(e_, link);
        adjoint.addNewtonEuler(adjoint.local(ofImplicitProbe_[last] * (sign / 2)),
                               adjoint.local(shiftedVelocities_[last]),
                               adjoint.local(shiftedAccelerations_[last]));
        linkAdjoint(by, link) += adjoint.sum;
      }
    }
  }

  Evaluation<T, V> e_;
  Variation wanted_;
  T *probe_, *actuationProbe_, *implicitProbe_, *nextQacc_;  // as in Adjoints
  T* lag_;                                                   // qacc - qacc'
  T* byContacts_;                                            // [contacts][kinds][sides]
  Motions<T> ofQacc_, ofProbe_, ofImplicitProbe_, ofLag_, shiftedVelocities_, shiftedAccelerations_;
};

}  // namespace kinegraph

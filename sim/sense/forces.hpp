// Accelerations and forces as explicit functions of the state, the controls and qacc, on dual numbers.
//
// The columns are those of a gradient row, then qacc [nv] of each solve, then the parameters. So a sensor's
// total derivative is its own along a gradient row's column, plus that by qacc taken back through the
// dynamics.
//
// A constraint's force f(z) is proportional to its weight D, so  df = -W dz + f dD / D.
#pragma once

#include "sim/dynamics/constraint_slopes.hpp"
#include "sim/dynamics/coordinates.hpp"
#include "sim/dynamics/no_slip_adjoints.hpp"

namespace kinegraph {

template <class T>
class ForceView : public RobotView<Dual<T>> {
 public:
  using S = Dual<T>;
  using Solved = Evaluation<T, Variant::General>;
  using Actuators = Actuation<S, NudgedParameters<T>>;
  using RobotView<S>::m;

  /// `ofQacc` has the motions of each solve's qacc. Where `e` is not solved, ask for no qacc or constraint.
  KG_HD ForceView(const Solved& e, const Motions<T>* ofQacc, const ContactJacobian<T>* contactJacobians,
                  int column)
      : RobotView<S>(e, column, contactJacobians), e_(e), ofQacc_(ofQacc) {}

  KG_HD int lastSolve() const { return e_.solves() - 1; }

  /// With the world rising against gravity.
  KG_HD_CALL Spatial<S> linkAcceleration(int link) const {
    return this->acceleration(link) + qaccMotion(link, lastSolve());
  }

  struct CoordinateMotion {
    S position, rate, acceleration;
    S entry;  // of its Jacobian
  };

  /// It has an acceleration if `solve` is given, and an entry if `dof` is.
  KG_HD_CALL CoordinateMotion coordinate(int index, int solve = kNone, int dof = kNone) const {
    if (index < m.nv || m.rows[index - m.nv].kind != RowKind::Coupling) return uncoupled(index, solve, dof);
    const Row<T>& row = m.rows[index - m.nv];
    const CoordinateMotion a = uncoupled(row.first, solve, dof);
    const CoordinateMotion b = row.second == kNone ? CoordinateMotion{} : uncoupled(row.second, solve, dof);
    const CouplingCurve<S> curve(row, b.position);
    return {a.position - curve.value, a.rate - curve.derivative * b.rate,
            a.acceleration - curve.derivative * b.acceleration, a.entry - curve.derivative * b.entry};
  }

  /// Of some of a coordinate's actuators. A joint's limit is still to come.
  KG_HD_CALL typename Actuators::Sum actuation(int index, const CoordinateMotion& along,
                                               IndexRange actuators) const {
    return Actuators(m, this->in, index, along.position, along.rate, this->column()).sum(actuators);
  }

  /// Of all constraints on a coordinate, or those of its limits.
  KG_HD_CALL S reaction(int index, bool limitsOnly = false) const {
    const IndexRange range = m.coordinates[index].constraints;
    S sum = 0;
    for (int i = range.begin; i < range.end; ++i) {
      if (!limitsOnly || m.constraints[i].kind == ConstraintKind::Limit) sum += constraintForce(i);
    }
    return sum;
  }

  /// A contact's frame, and in it the motion of its second link against its first, and the force on that
  /// link.
  struct ContactMotion {
    Contact<S> at;
    Spatial<S> velocity, force;

    KG_HD Mat3<S> frame() const { return {at.normal, at.tangent, cross(at.normal, at.tangent)}; }
  };

  KG_HD_CALL ContactMotion contactMotion(int index) const {
    ContactMotion out{.at = this->contact(index)};
    const ContactState<T, 6>& c = e_.contacts[index];
    const PairLaw<T>& law = m.pairLaws[out.at.pair];
    const auto relative = [&](const Spatial<S>& first, const Spatial<S>& second) {
      const Spatial<S> motion = second.motionAt(out.at.pos - this->origin(law.link2).template as<S>()) -
                                first.motionAt(out.at.pos - this->origin(law.link1).template as<S>());
      return Spatial<S>{out.frame().transposeTimes(motion.angular),
                        out.frame().transposeTimes(motion.linear)};
    };
    out.velocity = relative(this->velocity(law.link1), this->velocity(law.link2));
    const auto changeOfZ = [&](int solve) {
      return derivativesOf(relative(qaccMotion(law.link1, solve), qaccMotion(law.link2, solve)))
          .moved(damped(law, derivativesOf(out.velocity)), 1);
    };
    const S violation = out.at.dist - law.margin;
    const Softening soft = softeningOf(law.compliance, violation, abs(violation));
    Local<T, 6> dz = changeOfZ(0), force = e_.contactForce(c, c.z), change;
    dz[0] += soft.z + adhesionShift(e_, index) * soft.weight;
    if (lastSolve() == 0) {
      change = Local<T, 6>{}.moved(e_.stiffen(c, c.z, dz), -1).moved(force, soft.weight);
    } else {
      const Solved firm = e_.atSolve(1);
      const ContactState<T, 6>& held = firm.contacts[index];
      force = firm.contactForce(held, held.z);
      change = Local<T, 6>{}.moved(firm.stiffen(held, held.z, changeOfZ(1)), -1);
      for (const int k : each(6)) {
        Local<T, 6> probe{};
        probe[k] = 1;
        change[k] += dot(pullBackHeldContact(e_, firm, index, probe), dz.moved(c.z, soft.weight));
      }
    }
    if (nudgesLaw(law)) change = contactSlope(index);
    force[0] -= adhesionOf(e_, index);
    for (int k = 0; k < 3; ++k) {
      out.force.linear[k] = S::moving(force[k], change[k]);
      out.force.angular[k] = S::moving(force[3 + k], change[3 + k]);
    }
    return out;
  }

 private:
  /// Sums a row's Jacobian against qvel and qacc.
  struct MotionSink {
    const ForceView& robot;
    int solve, wanted;
    CoordinateMotion sum{};

    KG_HD void add(int dof, const S& entry) {
      sum.rate += entry * robot.speed(dof);
      if (solve != kNone) sum.acceleration += entry * robot.qacc(dof, solve);
      if (dof == wanted) sum.entry += entry;
    }
  };

  /// The changes of stiffness d r, and of the weight over itself.
  struct Softening {
    T z, weight;
  };

  KG_HD static Softening softeningOf(const Compliance<T>& law, const S& violation, const S& size) {
    const Impedance<T> d = impedanceAt(law, size.value);
    const T change = d.derivative * size.derivative[0];
    return {law.stiffness * (d.value * violation.derivative[0] + change * violation.value),
            change / (d.value * (1 - d.value))};
  }

  KG_HD static Local<T, 6> derivativesOf(const Spatial<S>& motion) {
    Local<T, 6> local;
    for (int k = 0; k < 3; ++k) {
      local[k] = motion.linear[k].derivative[0];
      local[3 + k] = motion.angular[k].derivative[0];
    }
    return local;
  }

  KG_HD bool nudgesLaw(const PairLaw<T>& law) const {
    if (this->column() < kFirstParameterColumn) return false;
    for (const int i : each(2 * kindsReadBy(law))) {
      if (placeReadBy(m, law, i / 2, i % 2) == this->column() - kFirstParameterColumn) return true;
    }
    return false;
  }

  KG_HD_CALL Local<T, 6> contactSlope(int index) const {
    if (e_.contactZone(e_.contacts[index], e_.contacts[index].z) == 0) return {};
    const auto p = NudgedParameters<T>::along(this->p(), this->column());
    return NudgedContact<T, Variant::General>(e_, index, p).forceSlope(lastSolve());
  }

  KG_HD S qacc(int dof, int solve) const {
    return this->variable(e_.qacc[solve * m.paddedDofs() + dof], m.gradientSize() + solve * m.nv + dof);
  }

  KG_HD_CALL Spatial<S> qaccMotion(int link, int solve) const {
    const int dof = this->column() - m.gradientSize() - solve * m.nv;
    const Spatial<S> held = this->motion(ofQacc_[solve], link);
    if (dof < 0 || dof >= m.nv || !m.dofs[dof].moves.contains(link)) return held;
    return held + this->k.axes[dof].template as<S>() * S::moving(0, 1);
  }

  KG_HD_CALL CoordinateMotion uncoupled(int index, int solve, int dof) const {
    MotionSink sink{*this, solve, dof};
    if (index < m.nv) {
      sink.add(index, 1);
      sink.sum.position = m.dofs[index].kind == DofKind::Turn
                              ? springTurn(m.dofs[index], this->turn(index))[m.dofs[index].component]
                              : this->position(index);
      return sink.sum;
    }
    const int row = index - m.nv;
    if (row >= m.linearRowCount) {
      const RowValue<S> value = RowEvaluator<RobotView<S>, MotionSink>(*this, sink)(m.rows[row]);
      return {value.position, sink.sum.rate, sink.sum.acceleration + value.drift, sink.sum.entry};
    }
    sink.sum.position = m.rows[row].data[0];
    for (const int i : each(m.nv)) {
      const T entry = m.linearJacobian[row * m.paddedDofs() + i];
      if (entry == 0) continue;
      sink.add(i, entry);
      sink.sum.position += this->position(i) * entry;
    }
    return sink.sum;
  }

  KG_HD S constraintForce(int index) const {
    const ScalarConstraint<T>& constraint = m.constraints[index];
    const ConstraintState<T> s = e_.constraints[index];
    if (this->parameter(this->p().constraintInvWeight(index)).derivative[0] != 0) {
      const ConstraintState<T> last = e_.constraints[lastSolve() * m.constraintCount + index];
      return S::moving(last.force(last.z), constraintSlopes(e_, index, lastSolve()).byInvWeight);
    }
    const auto changeOfZ = [&](const CoordinateMotion& along) {
      return (along.acceleration + along.rate * constraint.compliance.damping).derivative[0];
    };
    const CoordinateMotion along = coordinate(constraint.coordinate, 0);
    const bool friction = constraint.kind == ConstraintKind::Friction;
    S violation = friction ? S(0) : along.position;
    if (constraint.kind == ConstraintKind::Limit) violation -= constraint.bounds.clamp(violation.value);
    S squared = square(violation);
    for (int c = constraint.block.begin; c < constraint.block.end; ++c) {
      if (c != constraint.coordinate) squared += square(coordinate(c).position);
    }
    const Softening soft = softeningOf(constraint.compliance, violation, sqrt(squared));
    const T change = -s.curvature(s.z) * (changeOfZ(along) + soft.z + s.z * soft.weight);
    if (lastSolve() == 0 || !friction) return S::moving(s.force(s.z), change);
    const ConstraintState<T> firm = e_.constraints[m.constraintCount + index];
    const T curvature = firm.curvature(firm.z);
    return S::moving(
        firm.force(firm.z),
        curvature == 0 ? 0 : change - curvature * changeOfZ(coordinate(constraint.coordinate, 1)));
  }

  const Solved& e_;
  const Motions<T>* ofQacc_;
};

}  // namespace kinegraph

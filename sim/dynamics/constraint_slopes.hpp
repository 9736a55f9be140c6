// How the forces of constraints change with a row of parameters, while each solve's qacc is held.
//
// These take the first solve's evaluation, with every solve restored.
#pragma once

#include "sim/dynamics/adhesion.hpp"
#include "sim/dynamics/no_slip.hpp"
#include "sim/packed/nudged_parameters.hpp"

namespace kinegraph {

template <class T>
struct ConstraintSlopes {
  T byInvWeight, byFrictionLoss;
};

/// Within its bounds, a force is inversely proportional to the inverse weight. So is what noslip adds to it.
template <class T, Variant V>
KG_HD ConstraintSlopes<T> constraintSlopes(const Evaluation<T, V>& e, int index, int solve) {
  const ConstraintState<T> soft = e.constraints[index];
  const bool friction = e.m.constraints[index].kind == ConstraintKind::Friction;
  const T perInvWeight = 1 / greater(e.p().constraintInvWeight(index), kTiny<T>);
  const ConstraintSlopes<T> first{soft.curvature(soft.z) * soft.z * perInvWeight,
                                  friction ? T(soft.zone(soft.z) - 1) : 0};
  if (solve == 0 || !friction) return first;
  const ConstraintState<T> firm = e.constraints[e.m.constraintCount + index];
  if (firm.zone(firm.z) != 1) return {0, T(firm.zone(firm.z) - 1)};
  return {first.byInvWeight + (soft.force(soft.z) - firm.force(firm.z)) * perInvWeight, first.byFrictionLoss};
}

/// `value`, as a number that is inversely proportional to `x`.
template <class T>
KG_HD Dual<T> inverselyTo(const Dual<T>& x, T value) {
  return Dual<T>::moving(value, -value * (x.derivative[0] / x.value));
}

/// `startContact` and `holdAllButFriction` once more, on dual numbers.
template <class T, Variant V>
class NudgedContact {
  using S = Dual<T>;
  static constexpr int kRows = Evaluation<T, V>::kContactRows;
  using Vector = Local<S, kRows>;

 public:
  KG_HD NudgedContact(const Evaluation<T, V>& e, int index, const NudgedParameters<T>& p)
      : e_(e), c_(e.contacts[index]), index_(index), law_{e.m, e.m.pairLaws[e.in.contacts[index].pair], p} {
    for (int k = 0; k + 1 < kRows; ++k) friction_[k] = c_.condim > 1 ? law_.friction(k) : S(0);
    weight_ = inverselyTo(c_.condim > 1 ? law_.invWeight() : law_.bodyInvWeight(0), c_.weight);
  }

  KG_HD Local<T, kRows> forceSlope([[maybe_unused]] int solve) const {
    Vector z;
    for (int k = 0; k < kRows; ++k) z[k] = c_.z[k];
    if constexpr (V == Variant::General) {
      if (const T adhesion = adhesionOf(e_, index_); adhesion != 0)
        z[0].derivative[0] = -(adhesion / softForce({{-1}})[0]).derivative[0];
    }
    Vector force = softForce(z);
    if constexpr (V == Variant::General) {
      if (solve > 0) force = firmForce(z, force);
    }
    Local<T, kRows> slope;
    for (int k = 0; k < kRows; ++k) slope[k] = force[k].derivative[0];
    return slope;
  }

 private:
  KG_HD Pyramid<S, kRows> pyramid() const { return {weight_, friction_, greater(c_.condim - 1, 1)}; }
  KG_HD PyramidEdges<S> edges() const {
    if (c_.gives) return {pyramid(), law_.give()};
    PyramidEdges<S> rigid{pyramid(), {}};  // nvcc crashes on a braced list of dual numbers here
    for (S& share : rigid.give.shares) share = 1;
    return rigid;
  }

  KG_HD Vector softForce(const Vector& z) const {
    if constexpr (V == Variant::General) {
      if (e_.isElliptic(c_) || c_.gives) return rareForce(z);
    }
    return pyramid().force(z);
  }
  KG_HD_CALL Vector rareForce(const Vector& z) const {
    if (!e_.isElliptic(c_)) return edges().force(z);
    return EllipticCone<S, kRows>{weight_, friction_, friction_[0] * e_.m.coneScale}.force(z);
  }

  KG_HD_CALL Vector firmForce(const Vector& softZ, const Vector& soft) const {
    NoSlipCone<S> cone{.limit = {{soft[0]}}, .round = e_.isElliptic(c_)};
    if (!cone.round) cone.limit = edges().limits(softZ);
    Vector z{};
    for (int k = 1; k < kRows; ++k) {
      if (cone.round) cone.limit[k] = friction_[k - 1] * soft[0];
      cone.weight[k] = inverselyTo(law_.bodyInvWeight(k / 3), e_.noSlipCones[index_].weight[k]);
      z[k] = S::moving(e_.contacts[e_.capacity + index_].z[k], -(soft[k] / cone.weight[k]).derivative[0]);
    }
    return cone.force(z);
  }

  const Evaluation<T, V>& e_;
  const ContactState<T, kRows>& c_;
  int index_;
  ContactLaw<T, NudgedParameters<T>> law_;
  S weight_, friction_[kRows - 1];
};

/// A contact's force reads up to five kinds of number, each at two places in a row: its bodies' inverse mass,
/// its geoms' sliding friction, the bodies' inverse inertia, and torsional and rolling friction.
template <class T>
KG_HD int kindsReadBy(const PairLaw<T>& law) {
  return law.condim == 1 ? 1 : law.condim == 3 ? 2 : law.condim == 4 ? 4 : 5;
}
KG_HD bool isFrictionKind(int kind) { return kind != 0 && kind != 2; }

template <class T>
KG_HD int placeReadBy(const Structure<T>& m, const PairLaw<T>& law, int kind, int side) {
  if (isFrictionKind(kind)) return law.frictions[side] + greater(kind - 2, 0);
  return m.layout.bodyInvWeights + 2 * law.bodies[side] + kind / 2;
}

}  // namespace kinegraph

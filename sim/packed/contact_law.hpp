// What a pair's law comes to under one world's parameters. It is worked out for each contact, so that a row
// of parameters grows with the geoms, and not with their pairs.
#pragma once

#include "sim/packed/structure.hpp"

namespace kinegraph {

/// What keeps a pyramid's stiffness within what the precision can factor; see PyramidEdges.
template <class T>
struct PyramidGive {
  bool any;
  T normal;     // the compliance in series, over that of an edge
  T shares[5];  // of the weight, for the edges along each direction
};

template <class T, class P = Parameters<T>>
struct ContactLaw {
  using S = typename P::Lifted;

  const Structure<T>& m;
  const PairLaw<T>& pair;
  P p;

  KG_HD bool isPyramid() const { return pair.condim > 1 && !m.ellipticCone; }

  /// Along direction k of the five; zero beyond the pair's condim.
  KG_HD S friction(int k) const {
    constexpr T kLeastFriction = T(1e-5);
    const int i = pair.ownFriction ? k : k < 2 ? 0 : k == 2 ? 1 : 2;
    const FrictionMix mix = pair.frictionMix;
    const S a = p.lift(p.numbers[pair.frictions[0] + i]), b = p.lift(p.numbers[pair.frictions[1] + i]);
    S mixed = mix == FrictionMix::Greater  ? greater(a, b)
              : mix == FrictionMix::Lesser ? lesser(a, b)
                                           : sqrt(a * b);
    if constexpr (!std::is_same_v<S, T>) {
      if (a == b) mixed = (a + b) * T(0.5);  // equals share the derivative, as in a central difference
    }
    return k + 1 < pair.condim ? greater(mixed, kLeastFriction) : S(0);
  }

  /// Of the two bodies, for a force (kind 0) or a torque (1).
  KG_HD S bodyInvWeight(int kind) const {
    const auto sum = [&](int i) {
      return p.lift(p.bodyInvWeight(pair.bodies[0])[i]) + p.lift(p.bodyInvWeight(pair.bodies[1])[i]);
    };
    // Bodies that cannot turn feel no torque, so any weight will do.
    return kind == 1 && sum(1) > S(kTiny<T>) ? sum(1) : greater(sum(0), kTiny<T>);
  }

  /// Of the normal row, or of each edge of a pyramid. With no friction, two edges coincide.
  KG_HD S invWeight() const {
    const S squared = square(friction(0));
    return bodyInvWeight(0) * (pair.condim == 1 ? S(2)
                               : m.ellipticCone ? S(1)
                                                : (1 + squared) * 2 * squared * square(m.coneScale));
  }

  /// No direction of a pyramid is left more than 1 / kLeastCompliance times as stiff as the bodies' mass
  /// along it.
  KG_HD PyramidGive<S> give() const {
    constexpr T kLeastCompliance = sizeof(T) == sizeof(float) ? T(2.5e-5) : T(1e-10);
    const T impedance = greater(pair.compliance.low, pair.compliance.high);
    const S compliance = greater(invWeight() * (1 - impedance) / impedance, kTiny<T>);
    const auto excess = [&](const S& weight) {
      return isPyramid() ? greater(kLeastCompliance * weight / compliance, T(1)) : S(1);
    };
    PyramidGive<S> result{.normal = excess(bodyInvWeight(0)) - 1};
    result.any = result.normal > 0;
    for (int k = 0; k < 5; ++k) {
      const S along = excess(square(friction(k)) * bodyInvWeight(k < 2 ? 0 : 1));
      result.shares[k] = 1 / along;
      result.any |= along > 1;
    }
    return result;
  }
};

}  // namespace kinegraph

// The curves of MuJoCo's muscle. Lengths are in units of the optimal one, and speeds of the greatest.
#pragma once

#include "sim/packed/structure.hpp"

namespace kinegraph {

/// A function of the velocity, with its derivative by it.
template <class S>
struct ByVelocity {
  S value, derivative;
};

template <class T, class P>
class Muscle {
  using N = typename P::Lifted;

 public:
  /// `params` is range[2], force, scale, lmin, lmax, vmax, fpmax, fvmax.
  KG_HD Muscle(const P& p, const PackedActuator<T>& actuator, const T* params)
      : p_(p),
        params_(params),
        shortest_(actuator.lengthRange[0]),
        peak_(params[2] < 0 ? at(3) / greater(p.lift(p.acc0(actuator.id)), kTiny<T>) : at(2)),
        optimal_(greater((actuator.lengthRange[1] - shortest_) / (at(1) - at(0)), kTiny<T>)) {}

  template <class S>
  KG_HD ByVelocity<S> activeForce(const S& length, const S& velocity) const {
    const N perVelocity = 1 / (optimal_ * at(6));
    const ByVelocity<S> bySpeed = speedCurve(velocity * perVelocity);
    const S byLength = lengthCurve(relative(length)) * -peak_;
    return {byLength * bySpeed.value, byLength * bySpeed.derivative * perVelocity};
  }

  template <class S>
  KG_HD S passiveForce(const S& length) const {
    const S stretch = greater((relative(length) - 1) * (2 / (at(5) - 1)), 0);
    return (stretch <= 1 ? stretch * stretch * T(0.5) : stretch - T(0.5)) * (-peak_ * at(7));
  }

 private:
  KG_HD N at(int k) const { return p_.lift(params_[k]); }

  template <class S>
  KG_HD S relative(const S& length) const {
    return (length - shortest_) * (1 / optimal_) + at(0);
  }

  /// A bump of four parabolas, from lmin through 1 to lmax.
  template <class S>
  KG_HD S lengthCurve(const S& length) const {
    const S x = (length - 1) * (1 / ((length < 1 ? at(4) : at(5)) - 1));
    return x >= 1 ? S(0) : x > T(0.5) ? 2 * square(1 - x) : 1 - 2 * square(x);
  }

  template <class S>
  KG_HD ByVelocity<S> speedCurve(const S& speed) const {
    const N excess = at(8) - 1;
    if (speed <= -1) return {0, 0};
    if (speed <= 0) return {square(speed + 1), 2 * (speed + 1)};
    if (speed > excess) return {at(8), 0};
    const N inverse = 1 / greater(excess, kTiny<T>);
    return {at(8) - square(excess - speed) * inverse, (excess - speed) * (2 * inverse)};
  }

  P p_;
  const T* params_;
  T shortest_;
  N peak_, optimal_;
};

/// `params` is the time constants of rise and fall, and the width of the blend between them.
template <class S, class T>
KG_HD S muscleActivationRate(const T* params, const S& act, const S& ctrl) {
  const S excess = clamp(ctrl, 0, 1) - act, sluggishness = T(0.5) + T(1.5) * clamp(act, 0, 1);
  const S rise = params[0] * sluggishness, fall = params[1] / sluggishness;
  const S x = params[2] < kTiny<T> ? S(excess > 0 ? 1 : 0) : clamp(excess * (1 / params[2]) + T(0.5), 0, 1);
  return excess / greater(fall + (rise - fall) * x * x * x * (3 * x * (2 * x - 5) + 10), kTiny<T>);
}

}  // namespace kinegraph

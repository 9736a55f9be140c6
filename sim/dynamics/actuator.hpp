// An actuator's law, on plain or dual numbers.
#pragma once

#include "sim/dynamics/evaluation.hpp"
#include "sim/dynamics/muscle.hpp"

namespace kinegraph {

/// A Lean model has one control an actuator, which spares its kernels a load.
template <Variant V, class T>
KG_HD int idOf(const PackedActuator<T>& actuator) {
  return V == Variant::Lean ? actuator.ctrlAddress : actuator.id;
}

/// A servo on a turn in three dimensions takes, of the setpoints that are whole turns apart, that nearest
/// `to`.
template <Variant V, class S, class T>
KG_HD S nearestSetpoint(const Parameters<T>& p, const PackedActuator<T>& actuator, const S& setpoint, T to) {
  if (V == Variant::Lean || actuator.period == 0) return setpoint;
  if (p.gain(idOf<V>(actuator))[0] != -p.bias(idOf<V>(actuator))[1]) return setpoint;
  return setpoint - actuator.period * std::round((valueOf(setpoint) - to) / actuator.period);
}

template <Variant V, class S, class T>
KG_HD S activationRate(const Parameters<T>& p, const PackedActuator<T>& actuator, const S& act,
                       const S& ctrl) {
  if (!actuator.enabled) return 0;
  const S input = actuator.ctrlRange.clamp(ctrl);
  if (actuator.dynamics == ActuatorDynamics::Integrator) return input;
  if constexpr (V == Variant::General) {
    if (actuator.dynamics == ActuatorDynamics::Muscle)
      return muscleActivationRate(actuator.dynamicsParams, act, input);
  }
  return (nearestSetpoint<V>(p, actuator, input, valueOf(act)) - act) *
         (1 / greater(actuator.dynamicsParams[0], kTiny<T>));
}

/// gain * input + bias, and its derivative by the actuator's velocity.
template <Variant V, class S, class T, class P>
KG_HD ByVelocity<S> unlimitedForce(const P& p, const PackedActuator<T>& actuator, const S& length,
                                   const S& velocity, const S& act, const S& ctrl) {
  S input = actuator.ctrlRange.clamp(ctrl);
  if (actuator.actAddress != kNone) {
    input = actuator.actEarly
                ? actuator.actRange.clamp(act + activationRate<V>(p, actuator, act, ctrl) * actuator.actStep)
                : act;
  }
  input = nearestSetpoint<V>(p, actuator, input, valueOf(length));
  const T *gainParams = p.gain(idOf<V>(actuator)), *biasParams = p.bias(idOf<V>(actuator));
  const auto affine = [&](const T* c) {
    return ByVelocity<S>{length * p.lift(c[1]) + velocity * p.lift(c[2]) + p.lift(c[0]), p.lift(c[2])};
  };
  ByVelocity<S> gain{p.lift(gainParams[0]), 0}, bias{0, 0};
  if (actuator.gain == ActuatorGain::Affine) gain = affine(gainParams);
  if (actuator.bias == ActuatorBias::Affine || actuator.bias == ActuatorBias::Sampled)
    bias = affine(biasParams);
  if (actuator.bias == ActuatorBias::Sampled) bias.derivative = 0;
  if constexpr (V == Variant::General) {
    if (actuator.gain == ActuatorGain::Muscle)
      gain = Muscle<T, P>(p, actuator, gainParams).activeForce(length, velocity);
    if (actuator.bias == ActuatorBias::Muscle)
      bias.value = Muscle<T, P>(p, actuator, biasParams).passiveForce(length);
  }
  return {gain.value * input + bias.value, gain.derivative * input + bias.derivative};
}

/// The force on the actuator's coordinate, and its derivative by the coordinate's rate.
template <Variant V, class S, class T, class P>
KG_HD ByVelocity<S> actuatorForce(const P& p, const PackedActuator<T>& actuator, const S& position,
                                  const S& rate, const S& act, const S& ctrl) {
  if (!actuator.enabled) return {actuator.forceRange.clamp(T(0)) * actuator.gear, 0};
  const auto [force, derivative] =
      unlimitedForce<V>(p, actuator, position * actuator.gear, rate * actuator.gear, act, ctrl);
  const bool free = actuator.forceRange.holdsStrictly(valueOf(force));
  return {actuator.forceRange.clamp(force) * actuator.gear, free ? derivative * square(actuator.gear) : S(0)};
}

}  // namespace kinegraph

// An actuator's law, on plain or dual numbers.
#pragma once

#include "sim/dynamics/evaluation.hpp"
#include "sim/dynamics/muscle.hpp"

namespace kinegraph {

/// A servo on a turn in three dimensions takes, of the setpoints that are whole turns apart, that nearest
/// `to`.
template <Variant V, class S, class T>
KG_HD S nearestSetpoint(const Parameters<T>& p, const PackedActuator<T>& actuator, const S& setpoint, T to) {
  if (V == Variant::Lean || actuator.period == 0) return setpoint;
  if (p.gain(actuator.ctrlAddress)[0] != -p.bias(actuator.ctrlAddress)[1]) return setpoint;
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

/// The force on the actuator's coordinate, and its derivative by the coordinate's rate.
template <Variant V, class S, class T>
KG_HD ByVelocity<S> actuatorForce(const Parameters<T>& p, const PackedActuator<T>& actuator,
                                  const S& position, const S& rate, const S& act, const S& ctrl) {
  if (!actuator.enabled) return {0, 0};
  S input = actuator.ctrlRange.clamp(ctrl);
  if (actuator.actAddress != kNone) {
    input = actuator.actEarly
                ? actuator.actRange.clamp(act + activationRate<V>(p, actuator, act, ctrl) * actuator.actStep)
                : act;
  }
  const S length = position * actuator.gear, velocity = rate * actuator.gear;
  input = nearestSetpoint<V>(p, actuator, input, valueOf(length));
  const T *gainParams = p.gain(actuator.ctrlAddress), *biasParams = p.bias(actuator.ctrlAddress);
  const auto affine = [&](const T* c) { return ByVelocity<S>{length * c[1] + velocity * c[2] + c[0], c[2]}; };
  ByVelocity<S> gain{gainParams[0], 0}, bias{0, 0};
  if (actuator.gain == ActuatorGain::Affine) gain = affine(gainParams);
  if (actuator.bias == ActuatorBias::Affine) bias = affine(biasParams);
  if constexpr (V == Variant::General) {
    if (actuator.gain == ActuatorGain::Muscle)
      gain = Muscle<T>(actuator, p.acc0(actuator.ctrlAddress), gainParams).activeForce(length, velocity);
    if (actuator.bias == ActuatorBias::Muscle)
      bias.value = Muscle<T>(actuator, p.acc0(actuator.ctrlAddress), biasParams).passiveForce(length);
  }
  const S force = gain.value * input + bias.value;
  const S derivative = gain.derivative * input + bias.derivative;
  const bool free = actuator.forceRange.holdsStrictly(valueOf(force));
  return {actuator.forceRange.clamp(force) * actuator.gear, free ? derivative * square(actuator.gear) : S(0)};
}

}  // namespace kinegraph

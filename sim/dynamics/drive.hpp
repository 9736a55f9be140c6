// An actuator's law, on plain or dual numbers.
#pragma once

#include "sim/dynamics/evaluation.hpp"
#include "sim/dynamics/muscle.hpp"

namespace kinegraph {

/// A servo on a turn in three dimensions takes, of the setpoints that are whole turns apart, that nearest
/// `to`.
template <Variant V, class S, class T>
KG_HD S nearestSetpoint(const Drive<T>& drive, const S& setpoint, T to) {
  if (V == Variant::Lean || drive.period == 0) return setpoint;
  return setpoint - drive.period * std::round((valueOf(setpoint) - to) / drive.period);
}

template <Variant V, class S, class T>
KG_HD S activationRate(const Drive<T>& drive, const S& act, const S& ctrl) {
  if (!drive.enabled) return 0;
  const S input = drive.ctrlRange.clamp(ctrl);
  if (drive.dynamics == ActuatorDynamics::Integrator) return input;
  if constexpr (V == Variant::General) {
    if (drive.dynamics == ActuatorDynamics::Muscle)
      return muscleActivationRate(drive.dynamicsParams, act, input);
  }
  return (nearestSetpoint<V>(drive, input, valueOf(act)) - act) *
         (1 / greater(drive.dynamicsParams[0], kTiny<T>));
}

/// The force on the drive's coordinate, and its slope by the coordinate's rate.
template <Variant V, class S, class T>
KG_HD Sloped<S> driveForce(const Drive<T>& drive, const S& position, const S& rate, const S& act,
                           const S& ctrl) {
  if (!drive.enabled) return {0, 0};
  S input = drive.ctrlRange.clamp(ctrl);
  if (drive.actAddress != kNone) {
    input = drive.actEarly ? drive.actRange.clamp(act + activationRate<V>(drive, act, ctrl) * drive.actStep)
                           : act;
  }
  const S length = position * drive.gear, velocity = rate * drive.gear;
  input = nearestSetpoint<V>(drive, input, valueOf(length));
  const auto affine = [&](const T* p) { return Sloped<S>{length * p[1] + velocity * p[2] + p[0], p[2]}; };
  Sloped<S> gain{drive.gainParams[0], 0}, bias{0, 0};
  if (drive.gain == ActuatorGain::Affine) gain = affine(drive.gainParams);
  if (drive.bias == ActuatorBias::Affine) bias = affine(drive.biasParams);
  if constexpr (V == Variant::General) {
    if (drive.gain == ActuatorGain::Muscle)
      gain = Muscle<T>(drive, drive.gainParams).activeForce(length, velocity);
    if (drive.bias == ActuatorBias::Muscle)
      bias.value = Muscle<T>(drive, drive.biasParams).passiveForce(length);
  }
  const S force = gain.value * input + bias.value;
  // MuJoCo takes the slope at the control as given, not as clamped.
  const S slope = gain.slope * (drive.actAddress == kNone ? ctrl : input) + bias.slope;
  const bool free = drive.forceRange.holdsStrictly(valueOf(force));
  return {drive.forceRange.clamp(force) * drive.gear, free ? slope * square(drive.gear) : S(0)};
}

}  // namespace kinegraph

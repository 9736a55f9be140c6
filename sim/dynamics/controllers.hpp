// The actuators that have several controls and states: PID servos and DC motors. On plain or dual numbers.
#pragma once

#include "sim/dynamics/actuator.hpp"

namespace kinegraph {

/// What an actuator reads. Inputs and states that it lacks are zero.
template <class S>
struct ActuatorSignals {
  S length, velocity;
  S inputs[kActuatorInputs];  // delayed, and within their ranges
  S states[kActuatorStates];
};

/// Before its gear and all limits. The derivatives are by its velocity, as the implicit update counts them.
template <class S>
struct ActuatorResponse {
  ByVelocity<S> drive;
  ByVelocity<S> drag;  // a motor's cogging and friction, which no forcerange limits
  S rates[kActuatorStates];
};

/// `x` within [-bound, bound], unless the bound is 0.
template <class S, class T>
KG_HD S limitedTo(const S& x, T bound) {
  return bound > 0 ? clamp(x, -bound, bound) : x;
}

/// Of the angles that are whole periods apart, that nearest 0.
template <class S, class T>
KG_HD S unwound(const S& angle, T period) {
  return period == 0 ? angle : angle - period * std::round(valueOf(angle) / period);
}

/// Moves the setpoint state towards `input` by at most `most` a step, and gives the state's rate.
template <class S, class T>
KG_HD S slew(S& input, const S& setpoint, T most, T timestep, T period) {
  const S change = limitedTo(unwound(input - setpoint, period), most * timestep);
  input = setpoint + change;
  return change * (1 / timestep);
}

/// An integral that has reached its bound only comes back.
template <class S, class T>
KG_HD S integralRate(const S& error, const S& integral, T bound) {
  if (bound > 0 && integral >= bound) return lesser(error, 0);
  if (bound > 0 && integral <= -bound) return greater(error, 0);
  return error;
}

/// force = kp (position setpoint - length) + kv (velocity setpoint - velocity) + ki integral + feedforward.
template <class S, class T, class P>
KG_HD ActuatorResponse<S> pidResponse(const P& p, const PackedActuator<T>& actuator, T timestep,
                                      ActuatorSignals<S> at) {
  const T* bias = p.bias(actuator.id);
  const auto kp = -p.lift(bias[1]), kv = -p.lift(bias[2]), ki = p.lift(p.gain(actuator.id)[0]);
  const T mostIntegral = actuator.dynamicsParams[0], mostSlew = actuator.dynamicsParams[1];
  ActuatorResponse<S> out{};
  S& setpoint = at.inputs[kPositionInput];
  if (actuator.states.has(kSetpointState))
    out.rates[kSetpointState] =
        slew(setpoint, at.states[kSetpointState], mostSlew, timestep, actuator.period);
  const S error = unwound(setpoint - at.length, actuator.period);
  out.drive = {
      error * kp + (at.inputs[kVelocityInput] - at.velocity) * kv + at.inputs[kForceInput] + p.lift(bias[0]),
      -kv};
  if (!actuator.states.has(kIntegralState) || ki <= 0) return out;
  S integral = at.states[kIntegralState];
  out.rates[kIntegralState] = integralRate(error, integral, mostIntegral);
  if (actuator.actEarly) integral = actuator.actRange.clamp(integral + out.rates[kIntegralState] * timestep);
  out.drive.value += integral * ki;
  return out;
}

/// A winding of resistance R and motor constant K, in which  lag di/dt = (V - K w) / R - i,  with an optional
/// controller before it, and heat, cogging and LuGre friction besides.
template <class T, class P>
class DcMotor {
  using N = typename P::Lifted;

 public:
  KG_HD DcMotor(const P& p, const PackedActuator<T>& actuator, T timestep)
      : p_(p), actuator_(actuator), dynamics_(actuator.dynamicsParams), timestep_(timestep) {}

  template <class S>
  KG_HD ActuatorResponse<S> respond(ActuatorSignals<S> at) const {
    ActuatorResponse<S> out{};
    if (has(kSetpointState)) {
      out.rates[kSetpointState] = slew(at.inputs[actuator_.inputs.first()], at.states[kSetpointState],
                                       dynamics_[kMotorMostSlew], timestep_, T(0));
    }
    if (has(kIntegralState)) {
      out.rates[kIntegralState] = integralRate(at.inputs[kPositionInput] - at.length,
                                               at.states[kIntegralState], dynamics_[kMotorMostIntegral]);
    }
    addWinding(at, out);
    out.drag = {sin(at.length * bias(kMotorPoles) + bias(kMotorPhase)) * bias(kMotorCogging),
                -greater(dynamics_[kMotorBristleDamping], 0)};
    if (!has(kBristleState)) return out;
    out.rates[kBristleState] = at.velocity - bristleDecay(at.velocity) * at.states[kBristleState];
    out.drag.value -= at.states[kBristleState] * dynamics_[kMotorBristleStiffness] +
                      out.rates[kBristleState] * dynamics_[kMotorBristleDamping];
    return out;
  }

  /// After a step at this velocity, exactly: with x = decay h,  z + (v - decay z) h (1 - exp(-x)) / x.
  template <class S>
  KG_HD S nextBristle(const S& bristle, const S& velocity) const {
    const S decay = bristleDecay(velocity), x = decay * timestep_;
    if (x > T(0.1)) return bristle * exp(-x) + velocity * (1 - exp(-x)) / decay;
    S share = 1;
    for (int k = 10; k > 1; --k) share = 1 - share * x * (T(1) / T(k));
    return bristle + (velocity - decay * bristle) * share * timestep_;
  }

 private:
  KG_HD N gain(int k) const { return p_.lift(p_.gain(actuator_.id)[k]); }
  KG_HD N bias(int k) const { return p_.lift(p_.bias(actuator_.id)[k]); }
  KG_HD bool has(ActuatorState state) const { return actuator_.states.has(state); }

  /// The controller asks for a torque, and makes up for the back-EMF: V = R torque / K + K w.
  template <class S>
  KG_HD ByVelocity<S> voltage(const ActuatorSignals<S>& at) const {
    if (actuator_.inputs.first() >= kVoltageInput) return {at.inputs[kVoltageInput], 0};
    const N constant = gain(kMotorConstant), perTorque = gain(kMotorResistance) / constant;
    const S torque = (at.inputs[kPositionInput] - at.length) * gain(kMotorKp) +
                     (at.inputs[kVelocityInput] - at.velocity) * gain(kMotorKd) +
                     at.states[kIntegralState] * gain(kMotorKi) + at.inputs[kForceInput];
    const S asked = torque * perTorque + at.velocity * constant;
    const N most = gain(kMotorMostVoltage);
    return {limitedTo(asked, most) + at.inputs[kVoltageInput],
            most > 0 && abs(asked) >= most ? N(0) : constant - gain(kMotorKd) * perTorque};
  }

  /// The torque is that of the current at the end of the step.
  template <class S>
  KG_HD void addWinding(const ActuatorSignals<S>& at, ActuatorResponse<S>& out) const {
    const N constant = gain(kMotorConstant);
    S resistance = gain(kMotorResistance);
    if (has(kHeatState)) {
      const S warming = at.states[kHeatState] + (dynamics_[kMotorAmbient] - gain(kMotorRatedTemperature));
      resistance *= 1 + warming * gain(kMotorWarmingCoefficient);
    }
    resistance = greater(resistance, kTiny<T>);
    const ByVelocity<S> applied = voltage(at);
    ByVelocity<S> current{(applied.value - at.velocity * constant) / resistance,
                          (applied.derivative - constant) / resistance};
    if (has(kHeatState)) {
      const S losses = resistance * square(has(kCurrentState) ? at.states[kCurrentState] : current.value);
      out.rates[kHeatState] = (losses - at.states[kHeatState] * (1 / dynamics_[kMotorThermalResistance])) *
                              (1 / dynamics_[kMotorHeatCapacity]);
    }
    if (has(kCurrentState)) {
      const T perLag = 1 / dynamics_[kMotorLag], most = dynamics_[kMotorMostCurrentRate];
      const S rate = (current.value - at.states[kCurrentState]) * perLag;
      out.rates[kCurrentState] = limitedTo(rate, most);
      current = {at.states[kCurrentState] + out.rates[kCurrentState] * actuator_.actStep,
                 most > 0 && abs(rate) >= most ? S(0) : current.derivative * (perLag * actuator_.actStep)};
    }
    out.drive = {current.value * constant, current.derivative * constant};
  }

  /// stiffness |v| / g(v), where g falls from static to Coulomb friction along Stribeck's curve.
  template <class S>
  KG_HD S bristleDecay(const S& velocity) const {
    const S speed = abs(velocity), ratio = speed * (1 / greater(bias(kMotorStribeckSpeed), kTiny<T>));
    const S sticking = ratio < T(30) ? exp(-square(ratio)) : S(0);
    const S friction =
        sticking * (bias(kMotorStaticFriction) - bias(kMotorCoulombFriction)) + bias(kMotorCoulombFriction);
    return speed * dynamics_[kMotorBristleStiffness] * (1 / greater(friction, kTiny<T>));
  }

  P p_;
  const PackedActuator<T>& actuator_;
  const T* dynamics_;
  T timestep_;
};

}  // namespace kinegraph

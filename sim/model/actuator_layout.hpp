// Where an actuator keeps its controls, states and parameters, in MuJoCo's order. For host and kernels alike.
#pragma once

#include "sim/math/scalar.hpp"

namespace kinegraph {

/// Those of a PID servo or a DC motor. Any other actuator has the first place alone.
enum ActuatorInput { kPositionInput, kVelocityInput, kForceInput, kVoltageInput, kActuatorInputs };
enum ActuatorState {
  kSetpointState,
  kIntegralState,
  kHeatState,
  kBristleState,
  kCurrentState,
  kActuatorStates
};

/// Which of the inputs, or of the states, an actuator has. They lie side by side in `ctrl` or `act`.
struct Slots {
  unsigned bits = 0;

  KG_HD bool has(int slot) const { return (bits >> slot & 1U) != 0; }
  KG_HD void add(int slot, bool present = true) { bits |= (present ? 1U : 0U) << slot; }
  KG_HD int placeOf(int slot) const {
    int place = 0;
    for (int before = 0; before < slot; ++before) place += has(before) ? 1 : 0;
    return place;
  }
  KG_HD int count() const { return placeOf(kActuatorStates); }
  /// Past all slots if there is none.
  KG_HD int first() const {
    int slot = 0;
    while (slot < kActuatorStates && !has(slot)) ++slot;
    return slot;
  }
};

// A DC motor's gainprm, dynprm and biasprm. Temperatures are in degrees Celsius; a limit of 0 is none.
enum MotorGain {
  kMotorResistance,
  kMotorConstant,
  kMotorWarmingCoefficient,
  kMotorRatedTemperature,
  kMotorKp,
  kMotorKi,
  kMotorKd,
  kMotorMostVoltage
};
enum MotorDynamics {
  kMotorLag,  // inductance over resistance
  kMotorMostCurrentRate,
  kMotorThermalResistance,
  kMotorHeatCapacity,
  kMotorAmbient,
  kMotorBristleStiffness,
  kMotorBristleDamping,
  kMotorMostSlew,
  kMotorMostIntegral,
  kMotorDynamicsParams
};
enum MotorBias {
  kMotorCogging,
  kMotorPoles,
  kMotorPhase,
  kMotorCoulombFriction,
  kMotorStaticFriction,
  kMotorStribeckSpeed
};

/// A delayed control, as a weighted sum of up to four neighbours in its history.
constexpr int kMostDelayTaps = 4;

}  // namespace kinegraph

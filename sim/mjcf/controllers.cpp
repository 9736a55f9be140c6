#include "sim/mjcf/controllers.hpp"

#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

/// At the nominal voltage V, the free motor turns at  w = V K / (K^2 + R damping),  and stalls at  K V / R.
double nominalConstant(const std::array<double, 3>& nominal, double resistance, double damping) {
  const auto [voltage, stallTorque, speed] = nominal;
  if (damping > 0 && resistance > 0) {
    const double discriminant = square(voltage) - 4 * resistance * damping * square(speed);
    if (discriminant > 0) return (voltage + sqrt(discriminant)) / (2 * speed);
  } else if (damping > 0 && stallTorque > damping * speed) {
    return voltage / speed - voltage * damping / stallTorque;
  }
  return voltage / speed;
}

void readWinding(const Node& node, const Actuator& lent, Actuator& motor) {
  checkNonNegative(node, "motorconst");
  checkNonNegative(node, "inductance");
  auto [byCurrent, bySpeed] = node.get("motorconst", std::array{lent.gainParams[kMotorConstant], 0.0});
  double resistance = node.get("resistance", lent.gainParams[kMotorResistance]);
  const auto nominal = node.get("nominal", std::array<double, 3>{});
  if (bySpeed == 0 && nominal[0] > 0 && nominal[2] > 0)
    bySpeed = nominalConstant(nominal, resistance, node.get("damping", 0.0));
  const double constant = byCurrent > 0 && bySpeed > 0 ? sqrt(byCurrent * bySpeed) : byCurrent + bySpeed;
  if (resistance == 0 && nominal[0] > 0 && nominal[1] > 0) resistance = constant * nominal[0] / nominal[1];
  if (constant <= 0 && node.text("input") != "none")
    node.fail("a dcmotor needs a positive motorconst, or a nominal voltage and no-load speed");
  if (resistance <= 0)
    node.fail("a dcmotor needs a positive resistance, or a nominal voltage and stall torque");
  motor.gainParams = {resistance, constant};

  const auto [inductance, lag] = node.get("inductance", std::array<double, 2>{});
  motor.dynamicsParams = {!node.has("inductance") ? lent.dynamicsParams[kMotorLag]
                          : inductance > 0        ? inductance / resistance
                                                  : lag};
}

void readSaturation(const Node& node, const Actuator& lent, Actuator& motor) {
  checkNonNegative(node, "saturation");
  const bool symmetric = lent.forceRange.limited && lent.forceRange.low == -lent.forceRange.high;
  const auto [torque, current, currentRate] = node.get(
      "saturation",
      std::array{symmetric ? lent.forceRange.high : 0, 0.0, lent.dynamicsParams[kMotorMostCurrentRate]});
  const double most = torque > 0 ? torque : current * motor.gainParams[kMotorConstant];
  if (most == 0 && current > 0)
    node.failAt("saturation", "a limit on the current needs a positive motorconst");
  if (most > 0) motor.forceRange = {true, -most, most};
  motor.dynamicsParams[kMotorMostCurrentRate] = std::max(0.0, currentRate);
}

void readOnBoardController(const Node& node, const Actuator& lent, Actuator& motor) {
  const auto &gain = lent.gainParams, &dynamics = lent.dynamicsParams;
  const auto [kp, ki, kd, mostSlew, mostIntegral, mostVoltage] = node.get(
      "controller", std::array{gain[kMotorKp], gain[kMotorKi], gain[kMotorKd], dynamics[kMotorMostSlew],
                               dynamics[kMotorMostIntegral], gain[kMotorMostVoltage]});
  motor.gainParams[kMotorKp] = kp;
  motor.gainParams[kMotorKi] = ki;
  motor.gainParams[kMotorKd] = kd;
  motor.gainParams[kMotorMostVoltage] = std::max(0.0, mostVoltage);
  motor.dynamicsParams[kMotorMostSlew] = mostSlew;
  motor.dynamicsParams[kMotorMostIntegral] = mostIntegral;
}

void readThermal(const Node& node, const Actuator& lent, Actuator& motor) {
  const auto &gain = lent.gainParams, &dynamics = lent.dynamicsParams;
  auto [resistance, capacity, lag, coefficient, rated, ambient] =
      node.get("thermal", std::array{dynamics[kMotorThermalResistance], dynamics[kMotorHeatCapacity], 0.0,
                                     gain[kMotorWarmingCoefficient], gain[kMotorRatedTemperature],
                                     dynamics[kMotorAmbient]});
  if (resistance <= 0 && capacity <= 0 && lag <= 0) return;
  if (lag > 0 && resistance > 0) capacity = lag / resistance;
  if (lag > 0 && resistance == 0 && capacity > 0) resistance = lag / capacity;
  if (resistance <= 0 || capacity <= 0)
    node.failAt("thermal",
                "thermal needs two of its resistance, capacitance and time constant to be positive");
  motor.dynamicsParams[kMotorThermalResistance] = resistance;
  motor.dynamicsParams[kMotorHeatCapacity] = capacity;
  motor.dynamicsParams[kMotorAmbient] = ambient;
  motor.gainParams[kMotorWarmingCoefficient] = coefficient;
  motor.gainParams[kMotorRatedTemperature] = rated;
}

void readDrag(const Node& node, const Actuator& lent, Actuator& motor) {
  const auto &bias = lent.biasParams, &dynamics = lent.dynamicsParams;
  std::copy_n(bias.begin(), kMotorCoulombFriction, motor.biasParams.begin());
  node.read("cogging", motor.biasParams);
  const auto [stiffness, damping, coulomb, sticking, speed] =
      node.get("lugre", std::array{dynamics[kMotorBristleStiffness], dynamics[kMotorBristleDamping],
                                   bias[kMotorCoulombFriction], bias[kMotorStaticFriction],
                                   bias[kMotorStribeckSpeed]});
  if (stiffness <= 0) return;
  motor.dynamicsParams[kMotorBristleStiffness] = stiffness;
  motor.dynamicsParams[kMotorBristleDamping] = damping;
  motor.biasParams[kMotorCoulombFriction] = coulomb;
  motor.biasParams[kMotorStaticFriction] = sticking;
  motor.biasParams[kMotorStribeckSpeed] = speed;
}

void checkPid(const Node& node, const Actuator& pid) {
  const bool stateful = pid.dynamics == ActuatorDynamics::Pid;
  if (pid.bias != ActuatorBias::Affine) node.fail("gaintype pid needs biastype affine");
  if (!stateful && pid.dynamics != ActuatorDynamics::None)
    node.fail("gaintype pid needs dyntype none or pid");
  if (pid.transmission == Transmission::Body) node.fail("a pid cannot act on a body");
  if (!stateful && pid.gainParams[0] != 0) node.fail("a pid's ki, which is gainprm[0], needs dyntype pid");
  if (!stateful) return;
  if (pid.dynamicsParams[1] < 0) node.fail("a pid's slewmax, which is dynprm[1], cannot be negative");
  if (pid.states.count() == 0) node.fail("a pid with states needs a positive ki or slewmax");
  if (!pid.inputs.has(kPositionInput)) node.failAt("input", "ki and slewmax need the input pos");
}

void checkDcMotor(const Node& node, const Actuator& motor) {
  const auto& gain = motor.gainParams;
  if (!motor.actEarly) node.fail("dyntype dcmotor needs actearly='true'");
  if (gain[kMotorResistance] <= 0) node.fail("a dcmotor's resistance, which is gainprm[0], must be positive");
  if (motor.states.has(kHeatState) && motor.dynamicsParams[kMotorHeatCapacity] <= 0)
    node.fail("a dcmotor's thermal capacitance, which is dynprm[3], must be positive");
  if (motor.states.has(kIntegralState) && !motor.inputs.has(kPositionInput))
    node.failAt("input", "a dcmotor's integral gain needs the input pos");
  if (motor.inputs.first() < kVoltageInput) {
    if (gain[kMotorConstant] <= 0) node.fail("the inputs pos, vel and ff need a positive motorconst");
  } else if (gain[kMotorKp] != 0 || gain[kMotorKd] != 0 || motor.states.has(kSetpointState)) {
    node.failAt("input", "a dcmotor's controller needs one of the inputs pos, vel and ff");
  }
}

}  // namespace

Actuator pidShortcut(const Node& node, const Actuator& lent) {
  const double ki = node.get("ki", lent.gainParams[0]),
               mostIntegral = node.get("imax", lent.dynamicsParams[0]);
  const double mostSlew = readNonNegative(node, "slewmax", lent.dynamicsParams[1]);
  return {
      .dynamics = ki != 0 || mostSlew != 0 ? ActuatorDynamics::Pid : ActuatorDynamics::None,
      .gain = ActuatorGain::Pid,
      .bias = ActuatorBias::Affine,
      .dynamicsParams = {ki != 0 ? mostIntegral : 0, mostSlew},
      .gainParams = {ki},
      .biasParams = {0, -node.get("kp", -lent.biasParams[1]), readServoDamping(node, lent.biasParams[2])}};
}

Actuator dcMotorShortcut(const Node& node, const Actuator& lent) {
  Actuator motor{.dynamics = ActuatorDynamics::DcMotor,
                 .gain = ActuatorGain::DcMotor,
                 .bias = ActuatorBias::DcMotor,
                 .actEarly = true};
  for (const auto read : {readWinding, readSaturation, readOnBoardController, readThermal, readDrag})
    read(node, lent, motor);
  return motor;
}

Slots inputsOf(const Node& node, const Actuator& actuator) {
  const std::string& text = node.text("input");
  const bool motor = actuator.gain == ActuatorGain::DcMotor;
  Slots inputs;
  if (!motor && actuator.gain != ActuatorGain::Pid) {  // it only says what the control means
    if (!text.empty() && text != "pos" && text != "vel" && text != "pressure")
      node.failAt("input", "input=" + inQuotes(text) + " is not supported; give pos, vel or pressure");
    inputs.add(0);
    return inputs;
  }
  std::vector<std::string_view> words = split(text);
  if (words.empty()) words = split(motor ? "voltage" : "pos vel");
  if (motor && words.size() == 1 && words[0] == "none") return inputs;
  const auto* const end = kInputNames.begin() + (motor ? kActuatorInputs : kVoltageInput);
  const auto* next = kInputNames.begin();
  for (const std::string_view word : words) {
    next = std::find(next, end, word);
    if (next == end) {
      node.failAt("input",
                  "input=" + inQuotes(text) + " must be " +
                      (motor ? "none, or some of pos, vel, ff and voltage" : "some of pos, vel and ff") +
                      ", in that order");
    }
    inputs.add(static_cast<int>(next++ - kInputNames.begin()));
  }
  return inputs;
}

Slots statesOf(const Actuator& actuator) {
  const auto &gain = actuator.gainParams, &dynamics = actuator.dynamicsParams;
  Slots states;
  if (actuator.dynamics == ActuatorDynamics::Pid) {
    states.add(kSetpointState, dynamics[1] > 0);
    states.add(kIntegralState, gain[0] > 0);
  } else if (actuator.dynamics == ActuatorDynamics::DcMotor) {
    states.add(kSetpointState, dynamics[kMotorMostSlew] > 0);
    states.add(kIntegralState, gain[kMotorKi] > 0);
    states.add(kHeatState, dynamics[kMotorThermalResistance] > 0);
    states.add(kBristleState, dynamics[kMotorBristleStiffness] > 0);
    states.add(kCurrentState, dynamics[kMotorLag] > 0);
  } else {
    states.add(0, actuator.dynamics != ActuatorDynamics::None);
  }
  return states;
}

void checkController(const Node& node, const Actuator& actuator) {
  const bool motor = actuator.gain == ActuatorGain::DcMotor;
  if (motor != (actuator.dynamics == ActuatorDynamics::DcMotor) ||
      motor != (actuator.bias == ActuatorBias::DcMotor)) {
    node.fail(
        "dcmotor is not supported as only some of dyntype, gaintype and biastype; give it for all three");
  }
  if (motor) return checkDcMotor(node, actuator);
  if (actuator.gain == ActuatorGain::Pid) return checkPid(node, actuator);
  if (actuator.dynamics == ActuatorDynamics::Pid) node.fail("dyntype pid needs gaintype pid");
}

}  // namespace kinegraph::mjcf

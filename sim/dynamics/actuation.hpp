// The actuators of one coordinate, of every kind, with their delays and the limit that they share.
//
// Sensors read all coordinates this way. The dynamics do so only for those that are `elaborate`.
#pragma once

#include "sim/dynamics/controllers.hpp"

namespace kinegraph {

/// At RK4's evaluations 0, 1, 2 and 3 the clock has gone on by 0, 1, 1 and 2 half steps.
template <class T>
KG_HD const DelayTaps<T>& tapsAt(const PackedControl<T>& control, int evaluation) {
  return control.taps[(evaluation + 1) / 2];
}

/// A dual one is nudged along `column` of a gradient row, as a RobotView is. With NudgedParameters, that may
/// be one of theirs.
template <class S, class P = Parameters<Real<S>>>
class Actuation {
  using T = Real<S>;

 public:
  KG_HD Actuation(const Structure<T>& m, const Inputs<T>& in, int coordinate, const S& position,
                  const S& rate, int column = kNone)
      : m_(m), in_(in), law_(m.coordinates[coordinate]), position_(position), rate_(rate), column_(column) {}

  KG_HD P p() const { return P::along({m_.layout, in_.parameters}, column_); }

  /// As the actuator gets it at an evaluation of the step.
  KG_HD S control(int index, int evaluation) const {
    const PackedControl<T>& own = m_.controls[index];
    if (own.history.size() == 0) return own.range.clamp(variable(in_.ctrl[index], m_.tangentSize() + index));
    const DelayTaps<T>& taps = tapsAt(own, evaluation);
    S sum = 0;
    for (const int k : each(taps.places.size())) sum += memory(taps.places.begin + k) * taps.weights[k];
    return own.range.clamp(sum);
  }

  KG_HD S memory(int place) const { return variable(in_.act[place], 2 * m_.nv + place); }

  KG_HD_CALL ActuatorResponse<S> respond(const PackedActuator<T>& actuator) const {
    if (!actuator.enabled) return {};
    ActuatorSignals<S> at{position_ * actuator.gear, rate_ * actuator.gear};
    for (const int k : each(kActuatorInputs)) {
      if (actuator.inputs.has(k))
        at.inputs[k] = control(actuator.ctrlAddress + actuator.inputs.placeOf(k), in_.evaluation);
    }
    for (const int k : each(kActuatorStates)) {
      if (actuator.states.has(k)) at.states[k] = memory(actuator.actAddress + actuator.states.placeOf(k));
    }
    if (actuator.gain == ActuatorGain::Pid) return pidResponse(p(), actuator, m_.timestep, at);
    if (actuator.gain == ActuatorGain::DcMotor) return DcMotor<T, P>(p(), actuator, m_.timestep).respond(at);
    ActuatorResponse<S> out{
        unlimitedForce<Variant::General>(p(), actuator, at.length, at.velocity, at.states[0], at.inputs[0])};
    if (actuator.states.has(0))
      out.rates[0] = activationRate<Variant::General>(p(), actuator, at.states[0], at.inputs[0]);
    return out;
  }

  KG_HD S nextBristle(const PackedActuator<T>& motor) const {
    return DcMotor<T, P>(p(), motor, m_.timestep)
        .nextBristle(memory(motor.actAddress + motor.states.placeOf(kBristleState)), rate_ * motor.gear);
  }

  struct Sum {
    S own;                // before their gears
    ByVelocity<S> along;  // on the coordinate
  };

  /// The force of some of the coordinate's actuators.
  KG_HD_CALL Sum sum(IndexRange actuators) const {
    const Share share = law_.sharesLimit ? shareLimit() : Share{1, false};
    Sum total{};
    for (const int d : each(actuators.begin, actuators.end)) {
      const PackedActuator<T>& actuator = m_.actuators[d];
      const ActuatorResponse<S> response = respond(actuator);
      const S scaled = response.drive.value * share.scale;
      const S own = actuator.forceRange.clamp(scaled) + response.drag.value;
      // MuJoCo judges a motor's own limit before the tendon's.
      const T judged = valueOf(actuator.gain == ActuatorGain::DcMotor ? response.drive.value : scaled);
      const bool free = !share.atLimit && actuator.forceRange.holdsStrictly(judged);
      total.own += own;
      total.along.value += own * actuator.gear;
      total.along.derivative +=
          ((free ? response.drive.derivative : S(0)) + response.drag.derivative) * square(actuator.gear);
    }
    return total;
  }

 private:
  struct Share {
    S scale;
    bool atLimit;  // even after each has met its own limit
  };

  KG_HD S variable(T value, [[maybe_unused]] int column) const {
    if constexpr (std::is_same_v<S, T>) {
      return value;
    } else {
      return S::moving(value, T(column == column_));
    }
  }

  /// A tendon's limit is on the sum before the gears and the actuators' own limits. It scales them all alike.
  KG_HD Share shareLimit() const {
    const Bounds<T> limit = law_.sharedLimit;
    S asked = 0;
    for (const int d : each(law_.actuators.begin, law_.actuators.end))
      asked += respond(m_.actuators[d]).drive.value;
    const S allowed = limit.clamp(asked);
    const bool scales = valueOf(asked) != 0 && valueOf(allowed) != valueOf(asked);
    const S scale = scales ? allowed / asked : S(1);
    // Summed as what the own limits take away, so that a sum at the limit is there to the bit.
    T given = valueOf(scales ? allowed : asked);
    for (const int d : each(law_.actuators.begin, law_.actuators.end)) {
      const T scaled = valueOf(respond(m_.actuators[d]).drive.value * scale);
      given += m_.actuators[d].forceRange.clamp(scaled) - scaled;
    }
    return {scale, !limit.holdsStrictly(given)};
  }

  const Structure<T>& m_;
  Inputs<T> in_;
  const Coordinate<T>& law_;
  S position_, rate_;
  int column_;
};

}  // namespace kinegraph

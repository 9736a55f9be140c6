// The backward pass through an elaborate coordinate's actuators. Dual numbers take the power
//     byForce force - byDamping dforce/dv + (the adjoints of the later rows) . (their states)
// back to each number that the actuators read, one at a time.
#pragma once

#include "sim/dynamics/integrator_adjoints.hpp"

namespace kinegraph {

template <class T, class P = Parameters<T>>
class ActuationAdjoint {
  using S = Dual<T>;

 public:
  struct Seed {
    int coordinate;
    T position, rate;
    T byForce, byDamping;
    bool held;  // a held solve comes second, and only adds its forces' share to what the last one left
  };

  KG_HD ActuationAdjoint(const StepRows<T>& rows, const StepGradients<T>& gradients, const Inputs<T>& in,
                         const Seed& seed)
      : m_(rows.m), rows_(rows), gradients_(gradients), in_(in), seed_(seed), evaluation_(in.evaluation) {}

  /// Finishes the adjoints of the states, controls and history. Gives those of the position and the rate.
  KG_HD_CALL PositionAdjoint<T> run() const {
    const Coordinate<T>& law = m_.coordinates[seed_.coordinate];
    for (const int d : each(law.actuators.begin, law.actuators.end)) {
      const PackedActuator<T>& actuator = m_.actuators[d];
      const IndexRange affected = law.sharesLimit ? law.actuators : IndexRange{d, d + 1};
      for (const int k : each(actuator.states.count())) {
        const int column = 2 * m_.nv + actuator.actAddress + k;
        T& byState = gradients_.before(evaluation_)[column];
        byState = (evaluation_ == 0 || seed_.held ? byState : 0) + slope(affected, column);
      }
      for (const int k : each(actuator.inputs.count())) pullBackControl(affected, actuator.ctrlAddress + k);
    }
    return {slope(law.actuators, kNone, 1, 0), slope(law.actuators, kNone, 0, 1)};
  }

  /// Of the power of some actuators, along a column and the two other directions.
  KG_HD_CALL T slope(IndexRange actuators, int column, T ofPosition = 0, T ofRate = 0) const {
    const Actuation<S, P> actuation(m_, in_, seed_.coordinate, S::moving(seed_.position, ofPosition),
                                    S::moving(seed_.rate, ofRate), column);
    const ByVelocity<S> force = actuation.sum(actuators).along;
    S power = force.value * seed_.byForce - force.derivative * seed_.byDamping;
    for (const int d : each(actuators.begin, actuators.end)) {
      if (!seed_.held && m_.actuators[d].actAddress != kNone) power += statePower(actuation, m_.actuators[d]);
    }
    return power.derivative[0];
  }

 private:
  /// The history is the same all through a step, as the controls are, so both go to the step's own row.
  KG_HD void pullBackControl(IndexRange affected, int index) const {
    const PackedControl<T>& control = m_.controls[index];
    T& byControl = gradients_.own[m_.tangentSize() + index];
    if (control.history.size() == 0) {
      byControl += slope(affected, m_.tangentSize() + index);
      return;
    }
    T* byMemory = gradients_.own + 2 * m_.nv;
    const IndexRange read = tapsAt(control, evaluation_).places;
    for (const int place : each(read.begin, read.end)) byMemory[place] += slope(affected, 2 * m_.nv + place);
    if (evaluation_ > 0 || seed_.held) return;
    const T* byNext = gradients_.next + 2 * m_.nv;
    byControl += byNext[control.history.begin];
    for (const int place : each(control.history.begin + 1, control.history.end))
      byMemory[place - 1] += byNext[place];
  }

  KG_HD S statePower(const Actuation<S, P>& actuation, const PackedActuator<T>& actuator) const {
    const ActuatorResponse<S> response = actuation.respond(actuator);
    S power = 0;
    for (const int state : each(kActuatorStates)) {
      if (!actuator.states.has(state)) continue;
      const int place = actuator.actAddress + actuator.states.placeOf(state);
      for (const int later : each(evaluation_, m_.evaluations())) {
        const T byState = gradients_.after(rows_, later)[2 * m_.nv + place];
        if (rows_.isLast(later) && isBristle(actuator, state)) {
          if (evaluation_ == 0) power += actuation.nextBristle(actuator) * byState;
        } else if (!rows_.isLast(later) || endsFree(actuation, actuator, state)) {
          const T share = stateStep(rows_, actuator, state, later) * rows_.weight(later, evaluation_);
          power += response.rates[state] * (share * byState);
          if (evaluation_ == 0) power += actuation.memory(place) * byState;
        }
      }
    }
    return power;
  }

  /// Whether a state ends the step within its bounds. The last row says so, unless a servo has unwound it.
  KG_HD bool endsFree(const Actuation<S, P>& actuation, const PackedActuator<T>& actuator, int state) const {
    if (!isBounded(actuator, state)) return true;
    const int last = m_.evaluations() - 1, place = actuator.actAddress + actuator.states.placeOf(state);
    if (actuator.gain != ActuatorGain::Fixed || actuator.period == 0)
      return actuator.actRange.holdsStrictly(rows_[last + 1].act[place]);
    const T rate = activationRate<Variant::General>(actuation.p(), actuator, rows_[last].act[place],
                                                    actuation.control(actuator.ctrlAddress, last).value);
    return actuator.actRange.holdsStrictly(movedState(rows_, actuator, state, last, rate));
  }

  const Structure<T>& m_;
  StepRows<T> rows_;
  StepGradients<T> gradients_;
  Inputs<T> in_;
  Seed seed_;
  int evaluation_;
};

}  // namespace kinegraph

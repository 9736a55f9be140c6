// How the states and the control history of an elaborate coordinate's actuators go from row to row of a step.
#pragma once

#include "sim/dynamics/actuation.hpp"

namespace kinegraph {

template <class T>
struct StepRows;

template <class T>
KG_HD bool isBristle(const PackedActuator<T>& actuator, int state) {
  return actuator.gain == ActuatorGain::DcMotor && state == kBristleState && actuator.bristlesMove;
}

/// The seconds for which a state's rate counts in the row that `evaluation` writes.
template <class T>
KG_HD T stateStep(const StepRows<T>& rows, const PackedActuator<T>& actuator, int state, int evaluation) {
  if (actuator.gain == ActuatorGain::DcMotor && state != kCurrentState) return rows.m.timestep;
  return rows.activationStep(actuator, evaluation);
}

/// Whether actRange holds a state at the end of a step.
template <class T>
KG_HD bool isBounded(const PackedActuator<T>& actuator, int state) {
  return actuator.gain != ActuatorGain::DcMotor || state == kIntegralState;
}

/// Before any bound. The rates of RK4's earlier evaluations follow from the rows that they wrote.
template <class T>
KG_HD T movedState(const StepRows<T>& rows, const PackedActuator<T>& actuator, int state, int evaluation,
                   T rate) {
  const int place = actuator.actAddress + actuator.states.placeOf(state);
  const T start = rows[0].act[place];
  T sum = rows.weight(evaluation, evaluation) * rate;
  for (const int k : each(evaluation))
    sum +=
        rows.weight(evaluation, k) * (rows[k + 1].act[place] - start) / (rows.m.timestep * rows.weight(k, k));
  return start + stateStep(rows, actuator, state, evaluation) * sum;
}

/// The history moves on by one sample a step, and stands still in the rows within it.
template <class T>
KG_HD void advanceHistory(const StepRows<T>& rows, int evaluation, IndexRange history, T ctrl) {
  const int shift = rows.isLast(evaluation) ? 1 : 0;
  for (const int place : each(history.begin, history.end))
    rows[evaluation + 1].act[place] = place - shift < history.begin ? ctrl : rows[0].act[place - shift];
}

/// Bristles take one exact step at the first velocity, so the first evaluation writes them into the last row.
template <class T>
KG_HD_CALL void advanceMemory(const StepRows<T> rows, const Inputs<T> in, const PackedActuator<T>& actuator,
                              T position, T rate) {
  const Structure<T>& m = rows.m;
  const int evaluation = in.evaluation;
  for (const int u : each(actuator.ctrlAddress, actuator.ctrlAddress + actuator.inputs.count()))
    advanceHistory(rows, evaluation, m.controls[u].history, in.ctrl[u]);
  if (actuator.actAddress == kNone) return;
  const Actuation<T> actuation(m, in, actuator.coordinate, position, rate);
  const ActuatorResponse<T> response = actuation.respond(actuator);
  for (const int state : each(kActuatorStates)) {
    if (!actuator.states.has(state)) continue;
    const int place = actuator.actAddress + actuator.states.placeOf(state);
    if (isBristle(actuator, state)) {
      if (evaluation == 0) rows[m.evaluations()].act[place] = actuation.nextBristle(actuator);
      if (rows.isLast(evaluation)) continue;
    }
    T next = movedState(rows, actuator, state, evaluation, response.rates[state]);
    if (rows.isLast(evaluation) && isBounded(actuator, state)) next = actuator.actRange.clamp(next);
    if (rows.isLast(evaluation) && actuator.gain == ActuatorGain::Fixed)
      next = nearestSetpoint<Variant::General>(actuation.p(), actuator, next, position * actuator.gear);
    rows[evaluation + 1].act[place] = next;
  }
}

}  // namespace kinegraph

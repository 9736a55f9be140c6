// Rollouts, their gradients and step Jacobians as programs. With W worlds and T steps, the arrays are:
//
//   Forward     in:  mocap, each given field, the first state, ctrl
//               out: reports, states, sensordata, the tape
//   Backward    in:  mocap, each given field, reports, the tape, weights on the states and on sensordata
//               out: the gradients by each given field, by the first state and by ctrl
//   Linearize   in:  as Forward, with one step
//               out: reports, [A B] as [W][tangent][gradient], [C D] as [W][nsensordata][gradient]
//
// States are four arrays: qpos, qvel, act and history. Under kLastOnly they are one, of simulator.hpp's rows.
// Mocap is [W][T][bodies][7], and reports are WorldReports. Any part of a state, weight or gradient may be
// left out; an input then counts as zeros.
#pragma once

#include "sim/arrays/program.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

std::unique_ptr<ProgramSource> rolloutPrograms(Device& device, std::shared_ptr<const Model> model,
                                               Precision precision);

}  // namespace kinegraph

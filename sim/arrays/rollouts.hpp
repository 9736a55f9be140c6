// Rollouts, their gradients and step Jacobians as programs. With W worlds and T steps, the arrays are:
//
//   Forward     in:  mocap, each given field, state, ctrl
//               out: reports, qpos, qvel, memory, the last state, sensordata, the tape
//   Backward    in:  mocap, each given field, reports, the tape, weights on qpos, qvel, memory and sensordata
//               out: the gradients by state, by ctrl and by each given field
//   Linearize   in:  as Forward, with one step
//               out: reports, [A B] as [W][tangent][gradient], [C D] as [W][nsensordata][gradient]
//
// A state is a whole row of simulator.hpp; mocap is [W][T][bodies][7]; reports are WorldReports.
// Outputs of Forward and weights of Backward may be left out.
#pragma once

#include "sim/arrays/program.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

std::unique_ptr<ProgramSource> rolloutPrograms(Device& device, std::shared_ptr<const Model> model,
                                               Precision precision);

}  // namespace kinegraph

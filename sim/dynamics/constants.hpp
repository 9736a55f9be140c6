#pragma once

#include "sim/model/model.hpp"

namespace kinegraph {

/// Fills in what follows from the dynamics at qpos0: every field marked "derived", springs given by
/// `springDamper`, and the damping of servos whose `biasParams[2]` is a (positive) damping ratio.
/// Throws InputError for physics that the simulator does not have.
void deriveConstants(Model& model);

}  // namespace kinegraph

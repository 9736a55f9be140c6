#pragma once

#include "sim/model/model.hpp"
#include "sim/urdf/robot.hpp"

namespace kinegraph::urdf {

/// Chooses the gains of each driven joint that has limits. `model` is the robot, compiled.
void tuneServos(Robot& robot, const Model& model);

}  // namespace kinegraph::urdf

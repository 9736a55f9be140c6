#pragma once

#include "sim/model/model.hpp"
#include "sim/urdf/robot.hpp"

namespace kinegraph::urdf {

/// Excludes contact between links that touch at rest, and between a fixed base and the links that are
/// jointed to it. `model` is the robot, compiled.
void excludeOverlaps(Robot& robot, Model model);

}  // namespace kinegraph::urdf

#pragma once

#include "sim/urdf/robot.hpp"

namespace kinegraph::urdf {

/// Makes every inertia one that a rigid body can have, and gives every joint something to move. Each repair
/// is a warning.
void repairMasses(Robot& robot, Warnings& warnings);

double totalMass(const Robot& robot);

}  // namespace kinegraph::urdf

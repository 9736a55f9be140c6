// Uneven ground for a legged robot: making some, and finding a way up it.
#pragma once

#include "sim/task/anatomy.hpp"

namespace kinegraph {

/// MJCF for a height field on the model's floor, with bumps of up to `height` metres. They shrink to nothing
/// towards -x, and leave a level patch at `start`. Throws InputError if there is no floor.
std::string roughGroundXml(const Model& model, const Vec3d& start, double height);

/// `PolicySettings::course` over the model's height fields; empty if it has none.
std::vector<double> courseOver(const Model& model, const Vec3d& start, const Stance& stance);

}  // namespace kinegraph

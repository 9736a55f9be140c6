#pragma once

#include "sim/urdf/robot.hpp"

namespace kinegraph::urdf {

/// The tree of links that a `<robot>` element describes. It reads no other file. Throws InputError.
Robot readRobot(const Node& root, Warnings& warnings);

}  // namespace kinegraph::urdf

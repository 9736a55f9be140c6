#pragma once

#include "sim/urdf/robot.hpp"

namespace kinegraph::urdf {

/// The `<link>` elements of a `<robot>`, in the file's order and not yet joined. Throws InputError.
std::vector<Link> readLinks(const Node& robot, Warnings& warnings);

}  // namespace kinegraph::urdf

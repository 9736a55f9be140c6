// The built-in meshes that are made for tactile sensors.
#pragma once

#include "sim/mjcf/node.hpp"
#include "sim/model/assets.hpp"

namespace kinegraph::mjcf {

/// A `plate` or a `wedge`. Each vertex has three normals, of which the last two are its tangents.
Mesh makeTaxelMesh(const Node& node);

}  // namespace kinegraph::mjcf

// Textures and height fields.
#pragma once

#include "sim/mjcf/document.hpp"
#include "sim/model/assets.hpp"

namespace kinegraph::mjcf {

// Both throw InputError.
Texture readTexture(const Node& node, ModelFiles& files);
HeightField readHeightField(const Node& node, ModelFiles& files);

}  // namespace kinegraph::mjcf

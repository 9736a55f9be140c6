#pragma once

#include <optional>

#include "sim/io/model_files.hpp"
#include "sim/model/assets.hpp"

namespace kinegraph::urdf {

/// The triangles of one colour in a mesh file.
struct MeshPart {
  Mesh mesh;
  std::optional<Color> color;
};

/// An STL, OBJ, COLLADA or glTF file, with its nodes' frames and its unit applied. Throws InputError.
std::vector<MeshPart> readMeshParts(const std::filesystem::path& file, ModelFiles& files);

}  // namespace kinegraph::urdf

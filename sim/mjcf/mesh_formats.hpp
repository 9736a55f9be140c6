#pragma once

#include <string_view>

#include "sim/model/assets.hpp"

namespace kinegraph::mjcf {

// Each gives the mesh in the file's frame and units. A fault throws InputError that names `file`.

/// Binary or text. Equal vertices are joined.
Mesh parseStl(std::string_view bytes, const std::string& file);
/// As in MuJoCo, the vertices of all objects and the faces of the first; `objectCount` tells how many there
/// are.
Mesh parseObj(std::string_view bytes, const std::string& file, int& objectCount);
/// MuJoCo's legacy binary format.
Mesh parseMsh(std::string_view bytes, const std::string& file);

/// What makes the mesh unusable, or nothing: too few or too many parts, a bad number, an index out of range.
std::string findMeshFault(const Mesh& mesh);

}  // namespace kinegraph::mjcf

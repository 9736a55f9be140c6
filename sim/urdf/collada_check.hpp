#pragma once

#include <string>

namespace kinegraph::urdf {

/// Throws InputError for a COLLADA file whose nodes instance themselves, nest too deeply or multiply beyond
/// the limit. Assimp would run out of stack or memory on it.
void checkColladaNodes(const std::string& bytes, const std::string& file);

}  // namespace kinegraph::urdf

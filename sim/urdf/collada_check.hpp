#pragma once

#include <string>

namespace kinegraph::urdf {

/// Throws InputError for a COLLADA file on which Assimp would run out of stack or memory: its nodes instance
/// themselves or pass the limits, a count cannot be true, or an index is not a whole number.
void checkCollada(const std::string& bytes, const std::string& file);

}  // namespace kinegraph::urdf

#pragma once

#include "sim/io/model_files.hpp"

namespace kinegraph::urdf {

/// The file that a mesh's `filename` means in the file `urdf`: a path, or a file:// or package:// address.
/// Throws InputError, with no place, if there is none.
std::filesystem::path findMeshFile(const std::string& filename, const std::filesystem::path& urdf,
                                   const ModelFiles& files);

}  // namespace kinegraph::urdf

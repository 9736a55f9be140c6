#pragma once

#include "sim/io/model_files.hpp"
#include "sim/urdf/robot.hpp"

namespace kinegraph::urdf {

/// Fills in `robot.meshes`. A visual becomes one shape for each colour of its file, or none, with a warning,
/// if that cannot be read. A collider's mesh is needed, so its fault throws InputError.
void loadMeshes(Robot& robot, ModelFiles& files, Warnings& warnings);

/// A file that MuJoCo reads.
struct EncodedMesh {
  std::string extension, bytes;
};

EncodedMesh encodeMesh(const Mesh& mesh);

/// With '_' for all but ASCII letters, digits and '-', and not too long for a file's name.
std::string plainName(std::string name);

}  // namespace kinegraph::urdf

#pragma once

#include "sim/io/model_files.hpp"
#include "sim/urdf/robot.hpp"

namespace kinegraph::urdf {

struct MjcfFiles {
  std::string mainFile;
  ModelFiles::Contents contents;  // by path from the main file's folder
  std::vector<int> lines;         // of the URDF, for each element of the main file in turn
};

/// What is written: all, or only what masses and contacts depend on.
enum class Detail { Whole, Bodies };

/// The robot as `mainFile`, with its meshes in a folder beside that.
MjcfFiles writeMjcf(const Robot& robot, const std::string& mainFile, Detail detail);

}  // namespace kinegraph::urdf

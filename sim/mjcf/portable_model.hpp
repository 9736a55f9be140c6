// A model's files in a form that loads from any folder, and tells nothing of the machine that they came from.
#pragma once

#include "sim/io/model_files.hpp"

namespace kinegraph {

struct PortableModel {
  std::string mainFile;
  ModelFiles::Contents files;  // by path from the main file's folder, which may start with ".."

  // Where the files were read. This is never stored.
  std::filesystem::path origin;                     // of the main file
  std::map<std::filesystem::path, size_t> sources;  // of each, with the std::hash of its bytes
  bool fromUrdf = false, floating = false;          // how `files` were made from the origin
};

/// From the `files` through which `mainFile` has been loaded. They keep their bytes and their layout, unless
/// the MJCF holds an absolute path. Then every path in it is rewritten, and the files from outside the main
/// file's folder move into "external".
PortableModel portableModel(const std::filesystem::path& mainFile, const ModelFiles& files);

}  // namespace kinegraph

// Opens a model in either format. URDF is translated to MJCF, and that is compiled: docs/urdf.md.
#pragma once

#include "sim/mjcf/portable_model.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

struct ImportOptions {
  bool floating = false;  // a URDF robot gets a free base and a floor
  std::string mjcfName;   // of a URDF's translation; by default the URDF's own, with ".xml"
};

struct ImportedModel {
  Model model;
  PortableModel files;  // always MJCF
};

/// The root element tells the format. Throws InputError, with a line of the file that was given.
ImportedModel importModel(const std::filesystem::path& file, ModelFiles& files,
                          const ImportOptions& options = {});

}  // namespace kinegraph

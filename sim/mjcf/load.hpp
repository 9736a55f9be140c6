#pragma once

#include <filesystem>
#include <string_view>

#include "sim/io/model_files.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

/// Reads and compiles an MJCF file. Throws InputError for a mistake, or for physics that is not supported.
Model loadModel(const std::filesystem::path& file);

/// The same for text that stands in for `file`, whose name errors give and whose folder includes start from.
Model loadModel(std::string_view text, const std::filesystem::path& file);

/// The same through `files`, which afterwards holds every file that the model is made of.
Model loadModel(const std::filesystem::path& file, ModelFiles& files);

}  // namespace kinegraph

#pragma once

#include <filesystem>
#include <string_view>

#include "sim/model/model.hpp"

namespace kinegraph {

/// Reads and compiles an MJCF file. Throws InputError for a mistake, or for physics that is not supported.
Model loadModel(const std::filesystem::path& file);

/// The same for text that stands in for `file`, whose name errors give and whose folder includes start from.
Model loadModel(std::string_view text, const std::filesystem::path& file);

}  // namespace kinegraph

// Files are known by their extensions, in either case.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "sim/base/spelling.hpp"

namespace kinegraph {

/// Each with its dot, and in lower case.
using Extensions = std::vector<std::string>;

inline bool hasExtension(const std::filesystem::path& file, const Extensions& extensions) {
  return std::ranges::count(extensions, lowerCase(file.extension())) > 0;
}

}  // namespace kinegraph

#pragma once

#include <cstdlib>
#include <filesystem>

namespace kinegraph {

/// Kinegraph's folder under an XDG base directory, which may not exist yet.
inline std::filesystem::path userFolder(const char* variable, const char* underHome) {
  const char *folder = std::getenv(variable), *home = std::getenv("HOME");
  if (folder != nullptr && folder[0] == '/') return std::filesystem::path(folder) / "kinegraph";
  return std::filesystem::path(home != nullptr ? home : ".") / underHome / "kinegraph";
}

}  // namespace kinegraph

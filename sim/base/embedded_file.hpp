#pragma once

#include <string_view>

namespace kinegraph {

/// A file built into the program by cmake/Embed.cmake. A zero byte follows the contents.
struct EmbeddedFile {
  std::string_view name;
  std::string_view contents;
};

}  // namespace kinegraph

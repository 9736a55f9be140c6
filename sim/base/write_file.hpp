#pragma once

#include <filesystem>
#include <string_view>

namespace kinegraph {

/// Replaces a file at one stroke: after a failure or a crash it holds the old bytes or the new, never a part.
/// Throws std::runtime_error.
void writeFile(const std::filesystem::path& file, std::string_view bytes);

/// Throws InputError if `writeFile` plainly could not, so that a long run does not find out at its end.
void checkWritable(const std::filesystem::path& file);

}  // namespace kinegraph

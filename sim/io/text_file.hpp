// Reading the user's files. Every function throws InputError that names the file and the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace kinegraph {

constexpr size_t kLargestTextFile = size_t{256} << 20;

/// The bytes of a file or pipe that holds at most `mostBytes`.
std::string readBinaryFile(const std::filesystem::path& file, size_t mostBytes);

/// UTF-8 with "\n" for every line end. A byte order mark overrides `encoding`, which is a name of iconv's.
/// In UTF-8, other bytes stand for Latin-1 letters.
std::string decodeText(std::string_view bytes, const std::filesystem::path& file,
                       const std::string& encoding = "UTF-8");

/// `decodeText` of `readBinaryFile`.
std::string readTextFile(const std::filesystem::path& file, size_t mostBytes = kLargestTextFile);

}  // namespace kinegraph

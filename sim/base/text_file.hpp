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

/// UTF-8 with "\n" for every line end, from UTF-8 or UTF-16 with or without a byte order mark, or Latin-1.
std::string decodeText(std::string_view bytes, const std::filesystem::path& file);

/// `decodeText` of `readBinaryFile`.
std::string readTextFile(const std::filesystem::path& file, size_t mostBytes = kLargestTextFile);

}  // namespace kinegraph

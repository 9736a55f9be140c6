#include "sim/base/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <fstream>

#include "sim/base/error.hpp"

namespace kinegraph {
namespace {

void appendUtf8(std::string& text, char32_t code) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = trailing == 0 ? 0 : 0xFF80U >> trailing;
  text += static_cast<char>(lead | code >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

std::string fromUtf16(std::string_view bytes, bool bigEndian, const std::filesystem::path& file) {
  if (bytes.size() % 2 != 0) throw InputError({file}, "this UTF-16 text ends in the middle of a character");
  const auto unit = [&](size_t at) -> char32_t {
    const unsigned char first = bytes[at], second = bytes[at + 1];
    return bigEndian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xFC00) == 0xD800 && at + 2 < bytes.size() && (unit(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    appendUtf8(text, (code & 0xFFFFF800) == 0xD800 ? 0xFFFD : code);
  }
  return text;
}

/// Keeps UTF-8 as it is, and takes any byte that is not UTF-8 for a Latin-1 letter.
std::string fromBytes(std::string_view bytes) {
  const auto continues = [](unsigned char byte) { return (byte & 0xC0) == 0x80; };
  const auto isAscii = [](unsigned char byte) { return byte < 0x80; };
  std::string text(bytes.begin(), std::ranges::find_if_not(bytes, isAscii));
  bytes.remove_prefix(text.size());
  while (!bytes.empty()) {
    const unsigned char lead = bytes.front();
    const size_t length = std::countl_one(lead);
    const bool sequence = length >= 2 && length <= 4 && length <= bytes.size() &&
                          std::ranges::all_of(bytes.substr(1, length - 1), continues);
    if (sequence) {
      text += bytes.substr(0, length);
    } else {
      appendUtf8(text, lead);
    }
    bytes.remove_prefix(sequence ? length : 1);
  }
  return text;
}

void unifyLineEnds(std::string& text) {
  size_t kept = std::min(text.size(), text.find('\r'));
  for (size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

std::string readBinaryFile(const std::filesystem::path& file, size_t mostBytes) {
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored)) throw InputError({file}, "this is a folder, not a file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw InputError({file}, "cannot open the file: " + std::generic_category().message(errno));

  const auto checkSize = [&](size_t size) {
    if (size <= mostBytes) return;
    throw InputError({file},
                     fmt::format("the file is larger than the limit of {:g} MiB", mostBytes / 1048576.0));
  };
  std::string bytes, chunk(size_t{1} << 16, '\0');
  if (const size_t size = std::filesystem::file_size(file, ignored); !ignored) {
    checkSize(size);
    bytes.reserve(size);
  }
  while (stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    bytes.append(chunk, 0, stream.gcount());
    checkSize(bytes.size());
  }
  if (stream.bad())
    throw InputError({file}, "cannot read the file: " + std::generic_category().message(errno));
  return bytes;
}

std::string decodeText(std::string_view bytes, const std::filesystem::path& file) {
  const bool twoBytes = bytes.size() >= 2;
  const bool bigEndian = bytes.starts_with("\xFE\xFF") || (twoBytes && bytes[0] == 0);
  const bool littleEndian = bytes.starts_with("\xFF\xFE") || (twoBytes && bytes[1] == 0);
  std::string text = bigEndian || littleEndian ? fromUtf16(bytes, bigEndian, file) : fromBytes(bytes);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  unifyLineEnds(text);
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    const int line = 1 + static_cast<int>(std::ranges::count(text.substr(0, zero), '\n'));
    throw InputError({file, line}, "this is not UTF-8 or UTF-16 text: it holds a zero byte");
  }
  return text;
}

std::string readTextFile(const std::filesystem::path& file, size_t mostBytes) {
  return decodeText(readBinaryFile(file, mostBytes), file);
}

}  // namespace kinegraph

#include "sim/io/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <memory>

#include "sim/base/error.hpp"

namespace kinegraph {
namespace {

using namespace std::string_view_literals;
using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

/// What the first bytes state, as in appendix F of the XML standard; or nothing.
std::string markedEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return "UTF-8";
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFE\xFF") || bytes.starts_with('\0')) return "UTF-16BE";
  if (bytes.starts_with("\xFF\xFE") || bytes.substr(0, 2).ends_with('\0')) return "UTF-16LE";
  return "";
}

Converter converterFrom(const std::string& encoding, const std::filesystem::path& file) {
  const iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw InputError({file, 1},
                     fmt::format("the encoding '{}' is unknown; save the file as UTF-8", encoding));
  return {converter, iconv_close};
}

/// Moves `bytes` to the end of `text`, up to the first that is no character.
void convert(const Converter& converter, std::string_view& bytes, std::string& text) {
  std::array<char, 256> buffer{};
  char* from = const_cast<char*>(bytes.data());
  size_t left = bytes.size();
  for (bool more = left > 0; more;) {
    char* to = buffer.data();
    size_t room = buffer.size();
    more = iconv(converter.get(), &from, &left, &to, &room) == static_cast<size_t>(-1) && errno == E2BIG;
    text.append(buffer.data(), to);
  }
  bytes.remove_prefix(bytes.size() - left);
}

int lastLineOf(std::string_view text) { return 1 + static_cast<int>(std::ranges::count(text, '\n')); }

std::string toUtf8(std::string_view bytes, const std::string& encoding, const std::filesystem::path& file) {
  const Converter stated = converterFrom(encoding, file), latin1 = converterFrom("LATIN1", file);
  std::string text;
  for (convert(stated, bytes, text); !bytes.empty(); convert(stated, bytes, text)) {
    if (encoding != "UTF-8")
      throw InputError({file, lastLineOf(text)}, fmt::format("this is not valid {} text", encoding));
    // Latin-1 has no mark of its own.
    std::string_view letter = bytes.substr(0, 1);
    convert(latin1, letter, text);
    bytes.remove_prefix(1);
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

std::string decodeText(std::string_view bytes, const std::filesystem::path& file,
                       const std::string& encoding) {
  const std::string marked = markedEncoding(bytes);
  std::string text = toUtf8(bytes, marked.empty() ? encoding : marked, file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  unifyLineEnds(text);
  if (const size_t zero = text.find('\0'); zero != std::string::npos)
    throw InputError({file, lastLineOf(text.substr(0, zero))}, "this is not text: it holds a zero byte");
  return text;
}

std::string readTextFile(const std::filesystem::path& file, size_t mostBytes) {
  return decodeText(readBinaryFile(file, mostBytes), file);
}

}  // namespace kinegraph

#pragma once

#include <locale>
#include <string>
#include <string_view>

namespace kinegraph {

/// With U+FFFD for each byte that is not UTF-8. A file's name may hold such bytes, and TOML and XML may not.
inline std::string validUtf8(std::string_view bytes) {
  const auto& codec = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::string text;
  while (true) {
    std::mbstate_t state{};
    const auto* first = reinterpret_cast<const char8_t*>(bytes.data());
    const size_t valid = codec.length(state, first, first + bytes.size(), bytes.size());
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    text += "\uFFFD";
    bytes.remove_prefix(valid + 1);
  }
}

}  // namespace kinegraph

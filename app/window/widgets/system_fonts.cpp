#include "app/window/widgets/system_fonts.hpp"

#include <fmt/format.h>
#include <imgui_internal.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <sstream>

namespace kinegraph::theme {
namespace {

const ImFontLoader& plainLoader() { return *ImFontAtlasGetFontLoaderForStbTruetype(); }

struct FontFace {
  std::string file;
  unsigned index = 0;

  auto operator<=>(const FontFace&) const = default;
};

/// The best few for a character, of the kinds that ImGui can read: no bitmaps, and no variable CFF.
std::vector<FontFace> facesFor(ImWchar character) {
  constexpr size_t kMostFaces = 3;
  constexpr unsigned kFirstInstance = 1U << 16;  // of a variable font, in fontconfig's index
  const std::string command = fmt::format(
      "fc-match -s -f '%{{index}} %{{color}} %{{variable}} %{{fontformat|delete( )}} %{{file}}\\n' "
      "sans-serif:charset={:x} 2>/dev/null",
      static_cast<unsigned>(character));
  // NOLINTNEXTLINE(bugprone-command-processor): all that varies in it is a number.
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "re"), pclose);
  std::vector<FontFace> faces;
  for (std::array<char, 4096> line{};
       output && std::fgets(line.data(), line.size(), output.get()) != nullptr;) {
    std::istringstream words(line.data());
    FontFace face;
    std::string color, variable, format;
    std::getline(words >> face.index >> color >> variable >> format >> std::ws, face.file);
    const bool varies = variable == "True" || face.index >= kFirstInstance;
    face.index %= kFirstInstance;
    const bool readable = color != "True" && (format == "TrueType" || (format == "CFF" && !varies));
    if (readable && faces.size() < kMostFaces) faces.push_back(face);
  }
  return faces;
}

class SystemFonts {
 public:
  ~SystemFonts() {
    for (Font& font : fonts_) plainLoader().FontSrcDestroy(nullptr, &font.source);
  }

  /// Null if no font has it. A new source is set up like `own`.
  ImFontConfig* sourceOf(ImWchar character, ImFontAtlas* atlas, const ImFontConfig& own) {
    // A file of noise, or a script that no font has, must not stall the window for each character.
    constexpr int kBlock = 128, kMostMissesInBlock = 2, kMostMisses = 24;
    const auto has = [&](Font& font) {
      return plainLoader().FontSrcContainsGlyph(atlas, &font.source, character);
    };
    for (Font& font : fonts_) {
      if (has(font)) return &font.source;
    }
    int& misses = missesByBlock_[character / kBlock];
    if (misses >= kMostMissesInBlock || misses_ >= kMostMisses) return nullptr;
    for (const FontFace& face : facesFor(character)) {
      if (opened_.insert(face).second && open(face, atlas, own) && has(fonts_.back()))
        return &fonts_.back().source;
    }
    ++misses;
    ++misses_;
    return nullptr;
  }

 private:
  struct Font {
    std::string bytes;
    ImFontConfig source;
  };

  bool open(const FontFace& face, ImFontAtlas* atlas, const ImFontConfig& own) {
    std::ostringstream bytes;
    bytes << std::ifstream(face.file, std::ios::binary).rdbuf();
    Font& font = fonts_.emplace_back(Font{std::move(bytes).str(), own});
    font.source.FontData = font.bytes.data();
    font.source.FontDataSize = static_cast<int>(font.bytes.size());
    font.source.FontNo = face.index;
    font.source.FontLoaderData = nullptr;
    // A web font is compressed.
    const bool read = !font.bytes.empty() && !font.bytes.starts_with("wOF") &&
                      plainLoader().FontSrcInit(atlas, &font.source);
    if (!read) fonts_.pop_back();
    return read;
  }

  std::list<Font> fonts_;
  std::set<FontFace> opened_;
  std::map<int, int> missesByBlock_;
  int misses_ = 0;
};

}  // namespace

const ImFontLoader* loaderWithSystemFonts() {
  static ImFontLoader loader = plainLoader();
  loader.FontBakedLoadGlyph = [](ImFontAtlas* atlas, ImFontConfig* own, ImFontBaked* baked, void* data,
                                 ImWchar character, ImFontGlyph* glyph, float* advance) {
    static SystemFonts fonts;
    const auto load = plainLoader().FontBakedLoadGlyph;
    if (load(atlas, own, baked, data, character, glyph, advance)) return true;
    // ImGui itself asks for control characters, and for the mark of a missing one.
    if (character < 0x100 || character == IM_UNICODE_CODEPOINT_INVALID) return false;
    ImFontConfig* other = fonts.sourceOf(character, atlas, *own);
    return other != nullptr && load(atlas, other, baked, data, character, glyph, advance);
  };
  return &loader;
}

}  // namespace kinegraph::theme

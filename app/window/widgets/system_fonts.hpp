#pragma once

struct ImFontLoader;

namespace kinegraph::theme {

/// ImGui's own loader, but a character that the font lacks comes from one of the system's fonts, which
/// fontconfig's `fc-match` finds when it is first drawn.
const ImFontLoader* loaderWithSystemFonts();

}  // namespace kinegraph::theme

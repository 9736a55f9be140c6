// Colours, type and spacing. A colour means one thing throughout: blue is the watched motion, violet the
// window's plan, amber the pinned iteration, green a target.
#pragma once

#include <imgui.h>

namespace kinegraph::theme {

constexpr ImU32 rgb(unsigned hex, unsigned alpha = 255) {
  return IM_COL32(hex >> 16 & 255, hex >> 8 & 255, hex & 255, alpha);
}
constexpr ImU32 faded(ImU32 color, float opacity) {
  return (color & ~IM_COL32_A_MASK) | static_cast<ImU32>(255 * opacity) << IM_COL32_A_SHIFT;
}

constexpr ImU32 kPanel = rgb(0x15181E), kPopup = rgb(0x1C2028), kControl = rgb(0x252A34),
                kHover = rgb(0x303744);
constexpr ImU32 kLine = rgb(0x292E39);
constexpr ImU32 kText = rgb(0xE4E7ED), kMuted = rgb(0x8F98A8);
constexpr ImU32 kAccent = rgb(0x58A6FF), kAccentFill = rgb(0x2A66B8);
constexpr ImU32 kPlan = rgb(0xB392F7), kPinned = rgb(0xF2B84B), kTarget = rgb(0x56D99A),
                kGhost = rgb(0x7FD8F0);
constexpr ImU32 kWarning = rgb(0xF2B84B), kError = rgb(0xFF7A73);

/// For the lines of a plot, and the terms of a task.
ImU32 series(int index);

constexpr float kBodySize = 16, kSmallSize = 14.5F;

void loadFonts();
ImFont* boldFont();

/// Sets ImGui's and ImPlot's styles, if the scale has changed. Call it between frames.
void apply(float scale);

}  // namespace kinegraph::theme

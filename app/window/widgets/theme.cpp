#include "app/window/widgets/theme.hpp"

#include <implot.h>

#include <array>
#include <initializer_list>
#include <span>

#include "app/window/widgets/system_fonts.hpp"
#include "sim/base/embedded_file.hpp"

namespace kinegraph {
std::span<const EmbeddedFile> fontFiles();  // regular, then bold
}

namespace kinegraph::theme {
namespace {

void setColors(ImGuiStyle& style) {
  const auto set = [&](ImU32 color, std::initializer_list<ImGuiCol> uses) {
    for (const ImGuiCol use : uses) style.Colors[use] = ImColor(color);
  };
  set(0, {ImGuiCol_WindowBg, ImGuiCol_ChildBg, ImGuiCol_ScrollbarBg, ImGuiCol_TableHeaderBg,
          ImGuiCol_NavCursor});
  set(kText, {ImGuiCol_Text, ImGuiCol_InputTextCursor});
  set(kMuted, {ImGuiCol_TextDisabled, ImGuiCol_ScrollbarGrabActive});
  set(kPopup, {ImGuiCol_PopupBg});
  set(kLine, {ImGuiCol_Separator, ImGuiCol_TableBorderLight, ImGuiCol_TableBorderStrong});
  set(kControl, {ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_Header});
  set(kHover, {ImGuiCol_Border, ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_ButtonHovered,
               ImGuiCol_HeaderHovered, ImGuiCol_HeaderActive, ImGuiCol_ScrollbarGrab});
  set(rgb(0x465062), {ImGuiCol_ScrollbarGrabHovered});
  set(kAccentFill, {ImGuiCol_ButtonActive, ImGuiCol_TextSelectedBg, ImGuiCol_SliderGrab});
  set(kAccent, {ImGuiCol_CheckMark, ImGuiCol_SliderGrabActive, ImGuiCol_PlotHistogram});
  set(rgb(0x07080B, 170), {ImGuiCol_ModalWindowDimBg});
}

void stylePlots() {
  ImPlotStyle& style = ImPlot::GetStyle();
  for (const ImPlotCol use : {ImPlotCol_FrameBg, ImPlotCol_PlotBg, ImPlotCol_PlotBorder, ImPlotCol_AxisTick,
                              ImPlotCol_AxisBgHovered, ImPlotCol_AxisBgActive}) {
    style.Colors[use] = {};
  }
  style.Colors[ImPlotCol_AxisText] = ImColor(kMuted);
  style.Colors[ImPlotCol_AxisGrid] = ImColor(kLine);
  style.MinorAlpha = 0;
  style.PlotPadding = {};
  style.PlotMinSize = {1, 1};
}

}  // namespace

ImU32 series(int index) {
  constexpr std::array kColors{rgb(0x58A6FF), rgb(0xF2994A), rgb(0x56D99A), rgb(0xF77BA6), rgb(0xB392F7),
                               rgb(0xE8D45C), rgb(0x5FD4E0), rgb(0xA5C96B), rgb(0xE07A6B), rgb(0xA9B4C7)};
  return kColors[index % kColors.size()];
}

void loadFonts() {
  for (const EmbeddedFile& file : fontFiles()) {
    ImFontConfig config;
    config.FontDataOwnedByAtlas = false;
    config.FontLoader = loaderWithSystemFonts();
    ImGui::GetIO().Fonts->AddFontFromMemoryTTF(const_cast<char*>(file.contents.data()),
                                               static_cast<int>(file.contents.size()), kBodySize, &config);
  }
}

ImFont* boldFont() { return ImGui::GetIO().Fonts->Fonts[1]; }

void apply(float scale) {
  ImGuiStyle& style = ImGui::GetStyle();
  if (style.FontSizeBase > 0 && style.FontScaleDpi == scale) return;
  style = {};
  style.WindowPadding = {14, 12};
  style.FramePadding = {10, 5};
  style.ItemSpacing = {8, 7};
  style.ItemInnerSpacing = {8, 4};
  style.CellPadding = {4, 2};
  style.FrameRounding = style.GrabRounding = 5;
  style.PopupRounding = style.WindowRounding = 8;
  style.ScrollbarSize = 10;
  style.GrabMinSize = 8;
  style.IndentSpacing = 18;
  style.DisabledAlpha = 0.45F;
  style.ScaleAllSizes(scale);
  style.FontSizeBase = kBodySize;
  style.FontScaleDpi = scale;
  setColors(style);
  stylePlots();
}

}  // namespace kinegraph::theme

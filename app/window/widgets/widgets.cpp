#include "app/window/widgets/widgets.hpp"

#include <fmt/format.h>
#include <imgui_internal.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <cmath>

namespace kinegraph::ui {
namespace {

/// A label without the part that only tells widgets apart.
std::string visiblePart(const std::string& label) { return label.substr(0, label.find("##")); }

bool finish(bool result, const std::string& name, const std::string& tipText) {
  landmark(name);
  tip(tipText);
  return result;
}

void drawIcon(Icon icon, const glm::vec2& centre) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const ImU32 color = ImGui::GetColorU32(theme::kText);
  const auto at = [&](float x, float y) { return toImGui(centre + glm::vec2(px(x), px(y))); };
  const auto stroke = [&](std::initializer_list<ImVec2> points) {
    list.AddPolyline(points.begin(), static_cast<int>(points.size()), color, 0, px(1.6F));
  };
  if (icon == Icon::Play) list.AddTriangleFilled(at(-4, -6), at(6, 0), at(-4, 6), color);
  if (icon == Icon::Pause) {
    for (const float x : {-5.0F, 2.0F}) list.AddRectFilled(at(x, -5), at(x + 3, 5), color);
  }
  if (icon == Icon::Previous) stroke({at(2, -4.5F), at(-2.5F, 0), at(2, 4.5F)});
  if (icon == Icon::Next || icon == Icon::Expand) stroke({at(-2, -4.5F), at(2.5F, 0), at(-2, 4.5F)});
  if (icon == Icon::Collapse) stroke({at(-4.5F, -2), at(0, 2.5F), at(4.5F, -2)});
  if (icon == Icon::Cross) {
    stroke({at(-4, -4), at(4, 4)});
    stroke({at(-4, 4), at(4, -4)});
  }
}

Box lastBox() { return {fromImGui(ImGui::GetItemRectMin()), fromImGui(ImGui::GetItemRectMax())}; }

}  // namespace

void landmark(const std::string& name, const Box& box) {
  auto* landmarks = static_cast<Landmarks*>(ImGui::GetIO().UserData);
  const bool disabled = (GImGui->CurrentItemFlags & ImGuiItemFlags_Disabled) != 0;
  if (landmarks != nullptr && !ImGui::GetCurrentWindowRead()->Hidden) (*landmarks)[name] = {box, !disabled};
}

void landmark(const std::string& name) {
  if (!ImGui::IsItemVisible()) return;
  const Box whole = lastBox();
  const ImRect& shown = ImGui::GetCurrentWindowRead()->ClipRect;
  landmark(name, {glm::max(whole.low, fromImGui(shown.Min)), glm::min(whole.high, fromImGui(shown.Max))});
}

std::string plain(std::string name) {
  for (size_t at = name.find("##"); at != std::string::npos; at = name.find("##", at))
    name.insert(at + 1, "\u200A");
  return name;
}

void tip(const std::string& text) {
  if (text.empty() ||
      !ImGui::IsItemHovered(ImGuiHoveredFlags_DelayNormal | ImGuiHoveredFlags_AllowWhenDisabled) ||
      ImGui::IsAnyMouseDown()) {
    return;
  }
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {px(10), px(7)});
  if (ImGui::BeginTooltip()) {
    ImGui::PushFont(ImGui::GetIO().Fonts->Fonts[0], theme::kSmallSize);
    ImGui::PushTextWrapPos(px(330));
    ui::text(text);
    ImGui::PopTextWrapPos();
    ImGui::PopFont();
    ImGui::EndTooltip();
  }
  ImGui::PopStyleVar();
}

void text(const std::string& text, ImU32 color) {
  ImGui::PushStyleColor(ImGuiCol_Text, color);
  ImGui::TextUnformatted(text.c_str());
  ImGui::PopStyleColor();
}

void bold(const std::string& text, float size) {
  ImGui::PushFont(theme::boldFont(), size);
  ui::text(text);
  ImGui::PopFont();
}

void remark(const std::string& text, ImU32 color) {
  ImGui::PushFont(nullptr, theme::kSmallSize);
  ImGui::PushTextWrapPos(0);
  ui::text(text, color);
  ImGui::PopTextWrapPos();
  ImGui::PopFont();
}

std::string fitted(std::string text, float width) {
  if (ImGui::CalcTextSize(text.c_str()).x <= width) return text;
  const char* end = nullptr;
  ImGui::GetFont()->CalcTextSizeA(ImGui::GetFontSize(), std::max(width - ImGui::CalcTextSize("…").x, 1.0F), 0,
                                  text.c_str(), nullptr, &end);
  text.resize(end - text.c_str());
  return text + "…";
}

void heading(const std::string& title) {
  if (ImGui::GetCursorPosY() > ImGui::GetFrameHeight()) {
    ImGui::Dummy({});
    ImGui::Separator();
  }
  ImGui::AlignTextToFramePadding();
  bold(title);
}

void alignRight(float width) {
  ImGui::SameLine();
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + std::max(0.0F, ImGui::GetContentRegionAvail().x - width));
}

void field(const std::string& label) {
  const float start = ImGui::GetCursorPosX();
  ImGui::AlignTextToFramePadding();
  text(label, theme::kMuted);
  ImGui::SameLine(start + px(104));
  ImGui::SetNextItemWidth(-FLT_MIN);
}

void swatch(ImU32 color) {
  const float middle = ImGui::GetCurrentWindow()->DC.CurrLineTextBaseOffset + ImGui::GetFontSize() / 2;
  const glm::vec2 centre = fromImGui(ImGui::GetCursorScreenPos()) + glm::vec2(px(4), middle);
  ImGui::GetWindowDrawList()->AddCircleFilled(toImGui(centre), px(4), color);
  ImGui::Dummy({px(8), 0});
  ImGui::SameLine();
}

float buttonWidth(const std::string& label) {
  return ImGui::CalcTextSize(visiblePart(label).c_str()).x + 2 * ImGui::GetStyle().FramePadding.x;
}

bool button(const std::string& label, const std::string& tipText, bool lit, float width) {
  ImGui::PushStyleColor(ImGuiCol_Button, lit ? theme::kAccentFill : theme::kControl);
  ImGui::PushStyleColor(ImGuiCol_ButtonHovered, lit ? theme::rgb(0x3577D1) : theme::kHover);
  const bool pressed = ImGui::Button(label.c_str(), {width, 0});
  ImGui::PopStyleColor(2);
  return finish(pressed, label, tipText);
}

bool iconButton(const std::string& name, Icon icon, const std::string& tipText, bool quiet) {
  const float side = ImGui::GetFrameHeight();
  ImGui::PushStyleColor(ImGuiCol_Button, quiet ? 0 : theme::kControl);
  const bool pressed = ImGui::Button(("##" + name).c_str(), {side, side});
  ImGui::PopStyleColor();
  drawIcon(icon, lastBox().low + std::round(side / 2));
  return finish(pressed, name, tipText);
}

bool toggle(const std::string& label, bool& on, const std::string& tipText) {
  const std::string words = visiblePart(label);
  const float track = px(28), gap = words.empty() ? 0 : px(9), radius = px(8);
  const float height = words.empty() ? ImGui::GetFrameHeight() : px(20);
  const bool pressed =
      ImGui::InvisibleButton(label.c_str(), {track + gap + ImGui::CalcTextSize(words.c_str()).x, height});
  if (pressed) on = !on;

  ImDrawList& list = *ImGui::GetWindowDrawList();
  const glm::vec2 left = lastBox().low + glm::vec2(0, height / 2);
  const ImU32 fill = on ? theme::kAccentFill : ImGui::IsItemHovered() ? theme::rgb(0x465062) : theme::kHover;
  list.AddRectFilled({left.x, left.y - radius}, {left.x + track, left.y + radius}, ImGui::GetColorU32(fill),
                     radius);
  list.AddCircleFilled({left.x + (on ? track - radius : radius), left.y}, radius - px(2.5F),
                       ImGui::GetColorU32(on ? theme::kText : theme::kMuted));
  list.AddText({left.x + track + gap, left.y - ImGui::GetFontSize() / 2}, ImGui::GetColorU32(theme::kText),
               words.c_str());
  return finish(pressed, label, tipText);
}

bool segments(std::span<const char* const> labels, int& chosen, float width, const std::string& tipText,
              std::span<const std::string> whyNot) {
  float natural = 0;
  for (const char* label : labels) natural += buttonWidth(label);
  const float spare = width > 0 ? (width - natural) / static_cast<float>(labels.size()) : 0;
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  ImGui::GetWindowDrawList()->AddRectFilled(
      corner, {corner.x + (width > 0 ? width : natural), corner.y + ImGui::GetFrameHeight()},
      ImGui::GetColorU32(theme::kControl), ImGui::GetStyle().FrameRounding);
  bool pressed = false;
  for (int i = 0; i < std::ssize(labels); ++i) {
    if (i > 0) ImGui::SameLine(0, 0);
    const float share = buttonWidth(labels[i]) + spare;
    ImGui::PushStyleVarX(ImGuiStyleVar_FramePadding, 0);
    const bool barred = i < std::ssize(whyNot) && !whyNot[i].empty();
    if (const Disabled off(barred); button(labels[i], barred ? whyNot[i] : tipText, i == chosen, share)) {
      chosen = i;
      pressed = true;
    }
    ImGui::PopStyleVar();
  }
  return pressed;
}

bool tabs(std::span<const char* const> labels, int& chosen) {
  bool pressed = false;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  ImGui::PushFont(theme::boldFont(), 0);
  for (int i = 0; i < std::ssize(labels); ++i) {
    if (i > 0) ImGui::SameLine(0, px(16));
    const std::string words = visiblePart(labels[i]);
    if (ImGui::InvisibleButton(labels[i], {ImGui::CalcTextSize(words.c_str()).x, ImGui::GetFrameHeight()})) {
      chosen = i;
      pressed = true;
    }
    const Box box = lastBox();
    list.AddText({box.low.x, box.low.y + ImGui::GetStyle().FramePadding.y},
                 i == chosen || ImGui::IsItemHovered() ? theme::kText : theme::kMuted, words.c_str());
    if (i == chosen) list.AddRectFilled({box.low.x, box.high.y - px(2)}, toImGui(box.high), theme::kAccent);
    landmark(labels[i]);
  }
  ImGui::PopFont();
  return pressed;
}

bool menuItem(const std::string& label, const char* keys, bool selected) {
  return finish(ImGui::MenuItem(plain(label).c_str(), keys, selected), label, {});
}

bool beginDropdown(const std::string& name, const std::string& shown, const std::string& tipText) {
  const glm::vec2 corner = fromImGui(ImGui::GetCursorScreenPos());
  const Box box{corner, corner + glm::vec2(ImGui::CalcItemWidth(), ImGui::GetFrameHeight())};
  if (ImGui::IsRectVisible(toImGui(box.size()))) landmark(name, box);
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const bool open =
      ImGui::BeginCombo(("##" + name).c_str(), plain(fitted(shown, box.size().x - px(32))).c_str(),
                        ImGuiComboFlags_NoArrowButton | ImGuiComboFlags_HeightLarge);
  const glm::vec2 tipOfArrow{box.high.x - px(13), box.low.y + box.size().y / 2 + px(2.5F)};
  list.AddTriangleFilled(toImGui(tipOfArrow), toImGui(tipOfArrow + glm::vec2(-px(4), -px(5))),
                         toImGui(tipOfArrow + glm::vec2(px(4), -px(5))), ImGui::GetColorU32(theme::kMuted));
  if (!open) tip(tipText);
  return open;
}

bool number(const std::string& name, double& value, const char* format, double low, double high,
            const std::string& tipText) {
  double typed = value;
  ImGui::InputDouble(("##" + name).c_str(), &typed, 0, 0, format, ImGuiInputTextFlags_AutoSelectAll);
  const bool changed = ImGui::IsItemDeactivatedAfterEdit() && std::isfinite(typed) && typed != value;
  if (changed) value = std::clamp(typed, low, high);
  return finish(changed, name, tipText);
}

bool numbers(const std::string& name, std::span<double> values, const char* format, double low,
             const std::string& tipText) {
  const auto count = static_cast<float>(values.size());
  const float width = (ImGui::GetContentRegionAvail().x - px(4) * (count - 1)) / count;
  bool changed = false;
  ImGui::PushStyleVarX(ImGuiStyleVar_FramePadding, px(6));
  for (size_t i = 0; i < values.size(); ++i) {
    if (i > 0) ImGui::SameLine(0, px(4));
    ImGui::SetNextItemWidth(width);
    changed |= number(fmt::format("{} {}", name, i), values[i], format, low, kLargestNumber, tipText);
  }
  ImGui::PopStyleVar();
  return changed;
}

bool slider(const std::string& name, double& value, double low, double high, const char* format,
            const std::string& tipText) {
  double moved = value;
  // ImGui's handle would cover the number.
  ImGui::PushStyleColor(ImGuiCol_SliderGrab, 0);
  ImGui::PushStyleColor(ImGuiCol_SliderGrabActive, 0);
  const bool changed = ImGui::SliderScalar(("##" + name).c_str(), ImGuiDataType_Double, &moved, &low, &high,
                                           format, ImGuiSliderFlags_NoRoundToFormat) &&
                       std::isfinite(moved);
  ImGui::PopStyleColor(2);
  if (changed) value = moved;
  const Box box = lastBox();
  const auto share = static_cast<float>(high > low ? std::clamp((value - low) / (high - low), 0.0, 1.0) : 0);
  ImGui::GetWindowDrawList()->AddRectFilled(toImGui(box.low), {box.low.x + share * box.size().x, box.high.y},
                                            ImGui::GetColorU32(theme::faded(theme::kAccent, 0.22F)),
                                            ImGui::GetStyle().FrameRounding, ImDrawFlags_RoundCornersLeft);
  return finish(changed, name, tipText);
}

void search(const std::string& hint, std::string& text) {
  ImGui::SetNextItemWidth(-FLT_MIN);
  ImGui::InputTextWithHint("##search", hint.c_str(), &text, ImGuiInputTextFlags_EscapeClearsAll);
  landmark("search");
}

std::string milliseconds(double ms) { return fmt::format("{:.{}f} ms", ms, ms < 10 ? 2 : ms < 100 ? 1 : 0); }

}  // namespace kinegraph::ui

#include "app/window/widgets/text_fields.hpp"

#include <fmt/format.h>
#include <imgui_stdlib.h>

#include <algorithm>

#include "sim/task/expression.hpp"

namespace kinegraph::ui {
namespace {

/// The column, and the words there, since a wrapped text has no columns to count.
std::string placeIn(const std::string& text, size_t offset) {
  offset = std::min(offset, text.size());
  const std::string before = text.substr(0, offset), after = text.substr(offset);
  const std::string own = before.substr(before.rfind('\n') + 1);
  const auto column = 1 + std::ranges::count_if(own, [](char byte) { return (byte & 0xC0) != 0x80; });
  const auto line = 1 + std::ranges::count(before, '\n');
  return fmt::format(
      "{} {}, at {}", line > 1 ? fmt::format("Line {}, column", line) : "Column", column,
      after.empty() ? "the end" : "“" + fitted(after.substr(0, after.find('\n')), px(90)) + "”");
}

}  // namespace

bool TextFields::line(const std::string& name, const std::string& held, const char* hint,
                      const std::string& tipText, const Accept& accept) {
  const std::string label = "##" + name;
  const ImGuiID id = ImGui::GetID(label.c_str());
  std::string typed = shown(id, held);
  const bool edited =
      ImGui::InputTextWithHint(label.c_str(), hint, &typed, ImGuiInputTextFlags_AutoSelectAll);
  landmark(name);
  if (draft_.id != id) tip(tipText);  // it would cover a mistake
  return conclude(id, held, edited ? &typed : nullptr, accept);
}

bool TextFields::formula(const std::string& name, const std::string& held, const std::string& tipText,
                         const Accept& accept) {
  const std::string label = "##" + name;
  const ImGuiID id = ImGui::GetID(label.c_str());
  std::string typed = shown(id, held);
  const ImGuiStyle& style = ImGui::GetStyle();
  const float width = ImGui::GetContentRegionAvail().x;
  ImGui::PushFont(nullptr, theme::kSmallSize);
  const float wrap = std::max(width - 2 * style.FramePadding.x - style.ScrollbarSize, 1.0F);
  const float height = ImGui::CalcTextSize((typed + " ").c_str(), nullptr, false, wrap).y;
  const bool edited =
      ImGui::InputTextMultiline(label.c_str(), &typed, {width, height + 2 * style.FramePadding.y + px(1)},
                                ImGuiInputTextFlags_WordWrap | ImGuiInputTextFlags_CtrlEnterForNewLine);
  ImGui::PopFont();
  landmark(name);
  if (draft_.id != id) tip(tipText);  // it would cover a mistake
  return conclude(id, held, edited ? &typed : nullptr, accept);
}

std::string TextFields::shown(ImGuiID id, const std::string& held) {
  if (draft_.id == id && draft_.held != held) draft_ = {};  // undone meanwhile
  return draft_.id == id ? draft_.text : held;
}

bool TextFields::conclude(ImGuiID id, const std::string& held, const std::string* typed,
                          const Accept& accept) {
  if (typed != nullptr) draft_ = {id, held, *typed, draft_.id == id ? draft_.mistake : ""};
  if (draft_.id != id) return false;
  if (ImGui::IsItemDeactivated()) {
    try {
      const bool differs = draft_.text != held;
      if (differs) accept(draft_.text);
      draft_ = {};
      return differs;
    } catch (const ExpressionError& error) {
      draft_.mistake = placeIn(draft_.text, error.offset()) + ": " + error.what();
    } catch (const InputError& error) {
      draft_.mistake = error.what();
    }
  }
  if (draft_.mistake.empty()) return false;
  remark(draft_.mistake, theme::kError);
  landmark("mistake " + draft_.mistake);
  return false;
}

}  // namespace kinegraph::ui

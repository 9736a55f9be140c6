#include <fmt/format.h>

#include "app/state/verdict_wording.hpp"
#include "app/window/task/task_panel.hpp"

namespace kinegraph {
namespace {

using ui::px;

constexpr float kWeightWidth = 128;

/// Without them a weight reads as a target.
void drawColumnHeadings() {
  const float indent = ImGui::GetFrameHeight() + px(2);
  ImGui::PushFont(nullptr, theme::kSmallSize);
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + indent);
  ui::text("Share of the loss", theme::kMuted);
  ui::alignRight((px(kWeightWidth) + ImGui::CalcTextSize("Weight").x) / 2);
  ui::text("Weight", theme::kMuted);
  ImGui::PopFont();
}

/// The term's colour and name over a bar of its share of the loss, and its weight.
bool drawTermRow(Term& term, int index, double share, bool counts) {
  const float sliderWidth = px(kWeightWidth),
              nameWidth = ImGui::GetContentRegionAvail().x - sliderWidth - px(10);
  const glm::vec2 foot =
      ui::fromImGui(ImGui::GetCursorScreenPos()) + glm::vec2(0, ImGui::GetFrameHeight() - px(2));
  const auto bar = [&](double part, ImU32 color) {
    ImGui::GetWindowDrawList()->AddRectFilled(
        ui::toImGui(foot), {foot.x + nameWidth * static_cast<float>(part), foot.y + px(2)}, color);
  };
  bar(1, theme::kLine);
  bar(std::max(share, 0.02), theme::series(index));
  ImGui::AlignTextToFramePadding();
  ui::text(ui::fitted(term.name, nameWidth), counts ? theme::kText : theme::kMuted);
  ui::tip(fmt::format("{:.0f}% of the watched iteration's loss", 100 * share));

  constexpr double kLightest = 1e-3, kHeaviest = 1e3;
  ui::alignRight(sliderWidth);
  ImGui::SetNextItemWidth(sliderWidth);
  double weight = term.weight;
  ImGui::PushStyleColor(ImGuiCol_SliderGrab, 0);
  ImGui::PushStyleColor(ImGuiCol_SliderGrabActive, 0);
  const bool moved = ImGui::SliderScalar("##weight", ImGuiDataType_Double, &weight, &kLightest, &kHeaviest,
                                         weight < 1e3 ? "%.3g" : "%.0f", ImGuiSliderFlags_Logarithmic);
  ImGui::PopStyleColor(2);
  // A fill in place of ImGui's handle, which would cover the number.
  const auto filled = static_cast<float>(std::log(std::clamp(weight, kLightest, kHeaviest) / kLightest) /
                                         std::log(kHeaviest / kLightest));
  const ImVec2 low = ImGui::GetItemRectMin();
  ImGui::GetWindowDrawList()->AddRectFilled(low, {low.x + sliderWidth * filled, ImGui::GetItemRectMax().y},
                                            theme::faded(theme::kAccent, 0.22F),
                                            ImGui::GetStyle().FrameRounding, ImDrawFlags_RoundCornersLeft);
  ui::landmark("weight " + term.name);
  ui::tip("Its weight, which takes effect at once. Ctrl-click to type one.");
  if (!moved || !std::isfinite(weight)) return false;
  term.weight = std::clamp(weight, 0.0, ui::kLargestNumber);
  return true;
}

void drawConstraintRow(const Task& task, const Term& term, bool counts) {
  const std::string low = formatBounds(term.low), high = formatBounds(term.high);
  const std::string range = low.empty() ? "≤ " + high : high.empty() ? "≥ " + low : low + " to " + high;
  const bool unbounded = low.empty() && high.empty();
  const std::string shown =
      ui::fitted(unbounded ? "no bounds yet" : range + " " + plainUnit(task, term), px(150));
  const float width = ImGui::CalcTextSize(shown.c_str()).x;
  ImGui::AlignTextToFramePadding();
  ui::text(ui::fitted(term.name, ImGui::GetContentRegionAvail().x - width - px(10)),
           counts ? theme::kText : theme::kMuted);
  ui::alignRight(width);
  ui::text(shown, unbounded ? theme::kWarning : theme::kMuted);
}

}  // namespace

bool drawTermsSection(AppState& state, Task& task, bool constraints, TaskView& view) {
  ui::heading(constraints ? "Constraints" : "Cost terms");
  ui::alignRight(ui::buttonWidth("Add"));
  std::optional<Term> fresh = drawNewTermMenu(state, task, constraints);
  bool changed = fresh.has_value();
  if (fresh) view.openTerm = task.terms[addTerm(task, std::move(*fresh))].name;

  const SharedIteration& iteration = state.moment.iteration;
  const bool known = iteration && iteration->termLosses.size() == task.terms.size() && iteration->loss > 0;
  const int stage = state.shownStage();
  int removed = kNone;
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(4));
  if (!constraints) drawColumnHeadings();
  for (int i = 0; i < std::ssize(task.terms); ++i) {
    Term& term = task.terms[i];
    if (term.isConstraint() != constraints) continue;
    ImGui::PushID(term.name.c_str());
    const bool open = term.name == view.openTerm;
    if (ui::iconButton("details " + term.name, open ? ui::Icon::Collapse : ui::Icon::Expand,
                       constraints ? "Its bounds and span" : "Its target, norm and span", true))
      view.openTerm = open ? "" : term.name;
    ImGui::SameLine(0, px(2));
    const bool counts = stage == kNone || term.stages.empty() || std::ranges::count(term.stages, stage) > 0;
    if (constraints) {
      drawConstraintRow(task, term, counts);
    } else {
      changed |= drawTermRow(term, i, known ? iteration->termLosses[i] / iteration->loss : 0, counts);
    }
    if (open) {
      ImGui::Indent(px(28));
      changed |= drawTermDetails(state, task, term, view.fields);
      if (const ui::Disabled last(task.terms.size() == 1); ui::button("Remove", "Take it out of the task"))
        removed = i;
      ImGui::Unindent(px(28));
      ImGui::Dummy({0, px(4)});
    }
    ImGui::PopID();
  }
  ImGui::PopStyleVar();
  if (removed != kNone) removeTerm(task, removed);
  return changed || removed != kNone;
}

}  // namespace kinegraph

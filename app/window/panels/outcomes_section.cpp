#include <fmt/format.h>

#include "app/window/panels/panels.hpp"

namespace kinegraph {
namespace {

/// `verdict` is null while the motion is not finished.
void drawOutcome(const Task& task, const Outcome& outcome, const Verdict* verdict) {
  const std::string unit = unitOf(task, *std::ranges::find(task.terms, outcome.term, &Term::name));
  const std::string figures = verdict != nullptr
                                  ? fmt::format("{:.2g} {} {:.2g} {}", verdict->error,
                                                verdict->met() ? "<" : ">", outcome.within, unit)
                                  : fmt::format("up to {:.2g} {}", outcome.within, unit);
  const float width = ImGui::CalcTextSize(figures.c_str()).x;
  const ImU32 color = verdict == nullptr ? theme::kMuted : verdict->met() ? theme::kTarget : theme::kError;
  ImGui::BeginGroup();
  ui::swatch(color);
  ui::text(ui::fitted(fmt::format("{}, {}", outcome.term, measureName(outcome.measure)),
                      ImGui::GetContentRegionAvail().x - width - ui::px(8)));
  ui::alignRight(width);
  ui::text(figures, verdict != nullptr && !verdict->met() ? color : theme::kMuted);
  ImGui::EndGroup();
  ui::tip(verdict != nullptr ? describe(*verdict)
                             : "The error that the task allows. A motion is judged once it is finished.");
}

}  // namespace

void drawOutcomes(const AppState& state) {
  const Task& task = *state.document.task();
  const std::vector<Outcome> outcomes = allOutcomes(task);
  if (outcomes.empty()) return;
  const std::vector<Verdict>& verdicts = state.status.verdicts;
  ui::heading("Outcomes");
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, ui::px(2));
  for (size_t i = 0; i < outcomes.size(); ++i) {
    // For a frame after an edit, the verdicts are still those of the task before it.
    const bool judged = i < verdicts.size() && verdicts[i].asked.term == outcomes[i].term;
    drawOutcome(task, outcomes[i], judged ? &verdicts[i] : nullptr);
  }
  ImGui::PopStyleVar();
}

}  // namespace kinegraph

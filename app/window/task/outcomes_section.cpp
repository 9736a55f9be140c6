#include <fmt/format.h>

#include "app/window/task/task_panel.hpp"

namespace kinegraph {
namespace {

std::string figuresOf(const Outcome& outcome, const Verdict* verdict, bool constraint,
                      const std::string& unit) {
  if (verdict == nullptr) return constraint ? "" : fmt::format("up to {:.2g} {}", outcome.within, unit);
  if (constraint) return verdict->met() ? "holds" : fmt::format("broken at {:.3g} s", verdict->time);
  return fmt::format("{:.2g} {} {:.2g} {}", verdict->error, verdict->met() ? "<" : ">", outcome.within, unit);
}

int missesOf(const Outcome& outcome, const Trials& trials) {
  const auto misses = [&](const Trial& trial) {
    return std::ranges::any_of(trial.verdicts, [&](const Verdict& it) {
      return it.asked.term == outcome.term && it.asked.measure == outcome.measure &&
             it.asked.within == outcome.within && (trial.diverged || !it.met());
    });
  };
  return static_cast<int>(std::ranges::count_if(trials.all, misses));
}

/// `verdict` is null while the motion is not finished.
void drawOutcome(const Task& task, const Outcome& outcome, const Verdict* verdict, const Trials* trials) {
  const Term& term = *std::ranges::find(task.terms, outcome.term, &Term::name);
  const bool constraint = term.isConstraint() && outcome.within == 0;
  const std::string figures = figuresOf(outcome, verdict, constraint, unitOf(task, term));
  const float width = ImGui::CalcTextSize(figures.c_str()).x;
  const ImU32 color = verdict == nullptr ? theme::kMuted : verdict->met() ? theme::kTarget : theme::kError;
  ImGui::BeginGroup();
  ui::swatch(color);
  ui::text(ui::fitted(
      fmt::format("{}, {}", outcome.term, constraint ? "constraint" : measureName(outcome.measure)),
      ImGui::GetContentRegionAvail().x - width - ui::px(8)));
  ui::alignRight(width);
  ui::text(figures, verdict != nullptr && !verdict->met() ? color : theme::kMuted);
  ImGui::EndGroup();
  ui::tip(verdict != nullptr ? describe(*verdict) : "A motion is judged once it is finished.");
  const int missed = trials != nullptr ? missesOf(outcome, *trials) : 0;
  if (missed == 0) return;
  ImGui::Indent(ui::px(8) + ImGui::GetStyle().ItemSpacing.x);
  ui::remark(fmt::format("fails in {} of {} trials", missed, trials->all.size()), theme::kWarning);
  ui::landmark("failing " + outcome.term);
  ImGui::Unindent(ui::px(8) + ImGui::GetStyle().ItemSpacing.x);
}

void drawTrials(AppState& state, const Task& task, const Trials& trials) {
  const std::string text = fmt::format("Holds in {} of {} trials", trials.metCount(), trials.all.size());
  ImGui::PushFont(nullptr, theme::kSmallSize);
  ui::alignRight(ui::buttonWidth(text));
  bool& shown = state.settings.overlays.trials;
  if (ui::button(text + "###trials",
                 summaryOf(task, trials) + "Click to see them as ghosts, red if they fail.", shown))
    shown = !shown;
  ui::landmark("Show trials");
  ImGui::PopFont();
}

}  // namespace

void drawOutcomes(AppState& state) {
  const Task& task = *state.document.task();
  const std::vector<Outcome> outcomes = allOutcomes(task);
  if (outcomes.empty()) return;
  const std::vector<Verdict>& verdicts = state.status.verdicts;
  const Trials* trials = state.status.trials.get();
  ui::heading("Outcomes");
  if (trials != nullptr) drawTrials(state, task, *trials);
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, ui::px(2));
  for (size_t i = 0; i < outcomes.size(); ++i) {
    // For a frame after an edit, the verdicts are still those of the task before it.
    const bool judged = i < verdicts.size() && verdicts[i].asked.term == outcomes[i].term;
    drawOutcome(task, outcomes[i], judged ? &verdicts[i] : nullptr, trials);
  }
  ImGui::PopStyleVar();
}

}  // namespace kinegraph

#include <fmt/format.h>

#include "app/state/verdict_wording.hpp"
#include "app/window/task/task_panel.hpp"
#include "sim/run/verification.hpp"

namespace kinegraph {
namespace {

std::string figuresOf(const Task& task, const Term& term, const Outcome& outcome, const Verdict* verdict) {
  if (term.isConstraint() && outcome.within == 0) {
    if (verdict == nullptr) return "";
    if (!verdict->met()) return fmt::format("broken at {:.3g} s", verdict->time);
    return verdict->pinches.empty() ? "holds" : "holds, and binds";
  }
  const std::string allowed = amountOf(task, term, outcome.within);
  if (verdict == nullptr) return "within " + allowed;
  if (verdict->speeds) return speedsOf(*verdict->speeds);
  return fmt::format("{} {} {}", amountOf(task, term, verdict->error), verdict->met() ? "<" : ">", allowed);
}

int missesOf(const Task& task, const Outcome& outcome, const Trials& trials) {
  const double from = outcome.span.within(task.horizon()).from;
  const auto misses = [&](const Trial& trial) {
    return std::ranges::any_of(trial.verdicts, [&](const Verdict& it) {
      return it.asked.term == outcome.term && it.asked.measure == outcome.measure &&
             it.asked.within == outcome.within && it.asked.span.from == from && (trial.diverged || !it.met());
    });
  };
  return static_cast<int>(std::ranges::count_if(trials.all, misses));
}

/// Several outcomes of one term go by their spans.
std::string labelOf(const Task& task, const Outcome& outcome) {
  const Span span = outcome.span.within(task.horizon());
  if (std::ranges::count(task.outcomes, outcome.term, &Outcome::term) > 1)
    return fmt::format("{}, {:.3g} to {:.3g} s", outcome.term, span.from,
                       std::min(span.until, task.horizon()));
  return outcome.term + (outcome.measure == Measure::Largest ? "" : ", mean");
}

/// `verdict` is null while the motion is not finished.
void drawOutcome(const Task& task, const Outcome& outcome, const Verdict* verdict, const Trials* trials) {
  const Term& term = *std::ranges::find(task.terms, outcome.term, &Term::name);
  const std::string figures = figuresOf(task, term, outcome, verdict);
  const float width = ImGui::CalcTextSize(figures.c_str()).x;
  const ImU32 color = verdict == nullptr ? theme::kMuted : verdict->met() ? theme::kTarget : theme::kError;
  ImGui::BeginGroup();
  ui::swatch(color);
  ui::text(ui::fitted(labelOf(task, outcome), ImGui::GetContentRegionAvail().x - width - ui::px(8)));
  ui::alignRight(width);
  ui::text(figures, verdict != nullptr && !verdict->met() ? color : theme::kMuted);
  ImGui::EndGroup();
  ui::tip(verdict != nullptr ? describe(*verdict) : "A motion is judged once it is finished.");
  const int missed = trials != nullptr ? missesOf(task, outcome, *trials) : 0;
  if (missed == 0) return;
  ImGui::Indent(ui::px(8) + ImGui::GetStyle().ItemSpacing.x);
  ui::remark(fmt::format("fails in {} of {} trials", missed, trials->all.size()), theme::kWarning);
  ui::landmark("failing " + outcome.term);
  ImGui::Unindent(ui::px(8) + ImGui::GetStyle().ItemSpacing.x);
}

/// `trials` is null until the finished motion has had some.
void drawTrialButtons(AppState& state, const Task& task, const Trials* trials) {
  const std::string text =
      trials == nullptr ? "" : fmt::format("{} of {} trials", trials->metCount(), trials->all.size());
  ui::alignRight(ui::buttonWidth("Verify") + (trials == nullptr ? 0 : ui::buttonWidth(text) + ui::px(4)));
  if (trials != nullptr) {
    bool& shown = state.settings.overlays.trials;
    if (ui::button(text + "###trials",
                   summaryOf(task, *trials) + "Click to see them as ghosts, red if they fail.", shown))
      shown = !shown;
    ui::landmark("Show trials");
    ImGui::SameLine(0, ui::px(4));
  }
  const ui::Disabled off(trials == nullptr || state.wishes.live || state.status.verifying);
  if (ui::button(
          "Verify",
          fmt::format("Pauses, and tries the finished motion or policy on {} fresh models that are a little "
                      "wrong, as Uncertainty says",
                      kVerificationTrials)))
    state.verify();
}

}  // namespace

void drawOutcomes(AppState& state) {
  const Task& task = *state.document.task();
  const std::vector<Outcome> outcomes = allOutcomes(task);
  if (outcomes.empty()) return;
  const std::vector<Verdict>& verdicts = state.status.verdicts;
  const Trials* trials = state.status.trials.get();
  ui::heading("Outcomes");
  drawTrialButtons(state, task, trials);
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, ui::px(2));
  for (size_t i = 0; i < outcomes.size(); ++i) {
    // For a frame after an edit, the verdicts are still those of the task before it.
    const bool judged = i < verdicts.size() && verdicts[i].asked.term == outcomes[i].term;
    drawOutcome(task, outcomes[i], judged ? &verdicts[i] : nullptr, trials);
  }
  ImGui::PopStyleVar();
}

}  // namespace kinegraph

#include <fmt/format.h>

#include "app/window/task/task_panel.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

bool drawSensorChoice(const Task& task, Term& term) {
  const std::vector<Sensor>& sensors = task.model->sensors;
  ui::field("Sensor");
  if (!ui::beginDropdown("Sensor", ui::plain(nameOf(sensors[term.sensor], "sensor", term.sensor)),
                         "What the term reads"))
    return false;
  const int before = term.sensor;
  for (const int i : readableSensors(*task.model)) {
    if (ui::menuItem(ui::plain(nameOf(sensors[i], "sensor", i)), infoOf(sensors[i].kind).name, i == before))
      term.sensor = i;
  }
  ImGui::EndCombo();
  if (term.sensor == before) return false;
  fitToRows(task, term);
  return true;
}

bool drawSubject(const AppState& state, const Task& task, Term& term, ui::TextFields& fields) {
  const ResidualInfo& info = infoOf(term.residual);
  if (info.subject == Subject::Expression) {
    const bool changed = fields.formula("expression text", term.expression->text,
                                        "A formula over frames, joints, sensors and time. Enter applies it.",
                                        [&](const std::string& text) { setExpression(task, text, term); });
    ui::field("Unit");
    return fields.line("Unit", term.unit, "none", "Shown beside its values", [&](const std::string& text) {
      term.unit = text;
    }) || changed;
  }
  const bool framed = info.subject == Subject::Frame || info.subject == Subject::FramePair;
  ui::remark(fmt::format("{}{}, in {}", info.name, framed ? " of " + frameName(*task.model, term.frame) : "",
                         unitOf(task, term)));
  if (info.subject == Subject::Sensor) return drawSensorChoice(task, term);
  const std::optional<FrameId> frame = selectedFrame(state);
  if (!framed || !frame || *frame == term.frame ||
      !ui::button(ui::plain("Move it to " + frameName(*task.model, *frame)), "The selected body"))
    return false;
  term.frame = *frame;
  return true;
}

bool drawNorm(Term& term) {
  constexpr std::array kNorms{"quadratic", "smooth L1", "L2", "only above", "only below"};
  static_assert(kNorms.size() == static_cast<size_t>(Norm::Bounds));
  const Norm before = term.norm;
  ui::field("Norm");
  if (!ui::beginDropdown("Norm", kNorms[static_cast<int>(before)], "How the residual's size is charged"))
    return false;
  for (int i = 0; i < std::ssize(kNorms); ++i) {
    if (ui::menuItem(kNorms[i], nullptr, i == static_cast<int>(before))) term.norm = static_cast<Norm>(i);
  }
  ImGui::EndCombo();
  return term.norm != before;
}

bool drawBound(const char* name, std::vector<double> Term::* side, Term& term, ui::TextFields& fields) {
  ui::field(name);
  return fields.line(
      name, formatBounds(term.*side), "none",
      fmt::format("On the value less its target: one number{}",
                  term.low.size() > 1 ? fmt::format(", or {} with commas", term.low.size()) : ""),
      [&](const std::string& text) { setBounds(text, side, term); });
}

bool drawSpan(const Task& task, Term& term) {
  if (term.residual == Residual::Loop) {
    ui::field("Period");
    return ui::number("Period", term.period, "%.4g s", task.intervalSeconds(), task.horizon(),
                      "The last state is the one this much earlier, but for the way travelled");
  }
  bool final = term.span.final;
  const bool switched =
      term.isConstraint() && ui::toggle("Only at the end", final, "It bounds the final state");
  if (switched) term.span = {.final = final};
  if (final) return switched;
  ui::field("From, until");
  std::array span{term.span.from, std::min(term.span.until, task.seconds)};
  if (!ui::numbers(
          "span", span, "%.4g s", -ui::kLargestNumber,
          "The stretch of time in which the term counts. A negative start counts back from the end."))
    return switched;
  term.span = {span[0], span[1] >= task.seconds ? kInfinity<double> : std::max(span[0], span[1])};
  return true;
}

bool drawStageChoice(const Task& task, Term& term) {
  if (task.stages.empty() || isFinite(term.limit)) return false;  // a limit holds in every stage
  std::string shown;
  for (const int stage : term.stages) shown += (shown.empty() ? "" : ", ") + task.stages[stage].name;
  ui::field("In stages");
  if (!ui::beginDropdown("In stages", shown.empty() ? "all" : shown, "Those in which it counts"))
    return false;
  const std::vector<int> before = term.stages;
  ImGui::PushItemFlag(ImGuiItemFlags_AutoClosePopups, false);
  if (ui::menuItem("in all", nullptr, before.empty())) term.stages.clear();
  for (int i = 0; i < std::ssize(task.stages); ++i) {
    if (ui::menuItem(task.stages[i].name, nullptr, std::ranges::count(before, i) > 0) &&
        std::erase(term.stages, i) == 0)
      term.stages.insert(std::ranges::upper_bound(term.stages, i), i);
  }
  ImGui::PopItemFlag();
  ImGui::EndCombo();
  return term.stages != before;
}

}  // namespace

bool drawTermDetails(const AppState& state, const Task& task, Term& term, ui::TextFields& fields) {
  bool changed = drawSubject(state, task, term, fields);
  if (term.residual != Residual::Loop && term.target.times.size() == 1 && !term.target.values.empty() &&
      term.target.values.size() <= 4) {
    const std::string unit = unitOf(task, term);
    ui::field("Target");
    changed |= ui::numbers("target", term.target.values, "%.4g", -ui::kLargestNumber,
                           unit.empty() ? "" : "In " + unit);
  }
  if (term.isConstraint()) {
    changed |= drawBound("Low", &Term::low, term, fields);
    changed |= drawBound("High", &Term::high, term, fields);
  } else {
    changed |= drawNorm(term);
  }
  changed |= drawSpan(task, term);
  changed |= drawStageChoice(task, term);
  return changed;
}

}  // namespace kinegraph

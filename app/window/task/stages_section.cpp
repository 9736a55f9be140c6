#include <fmt/format.h>

#include "app/window/task/task_panel.hpp"

namespace kinegraph {
namespace {

using ui::px;

bool drawOtherwise(const Task& task, TaskStage& stage) {
  const int before = stage.otherwise;
  ui::field("Otherwise");
  if (!ui::beginDropdown("Otherwise", task.stages[before].name, "Where the motion goes once that fails"))
    return false;
  for (int i = 0; i < std::ssize(task.stages); ++i) {
    if (ui::menuItem(task.stages[i].name, nullptr, i == before)) stage.otherwise = i;
  }
  ImGui::EndCombo();
  return stage.otherwise != before;
}

bool drawStageDetails(Task& task, int index, ui::TextFields& fields) {
  TaskStage& stage = task.stages[index];
  ui::field("Name");
  bool changed = fields.line("Stage name", stage.name, "", "", [&](const std::string& text) {
    if (text.empty() || freeName(task.stages, text) != text)
      throw InputError("A stage needs a name of its own");
    stage.name = text;
  });
  if (index + 1 < std::ssize(task.stages)) {
    ui::text("Until", theme::kMuted);
    changed |= fields.formula("Until", stage.until->text, "The next stage begins once this holds",
                              [&](const std::string& text) {
                                stage.until = compileExpression(text, task, ExpressionKind::Condition);
                              });
  }
  ui::text("While", theme::kMuted);
  changed |= fields.formula(
      "While", stage.during ? stage.during->text : "",
      "What has to hold for the stage to go on; may be empty", [&](const std::string& text) {
        stage.during = text.empty() ? nullptr : compileExpression(text, task, ExpressionKind::Condition);
      });
  if (stage.during) changed |= drawOtherwise(task, stage);
  return changed;
}

}  // namespace

bool drawStagesSection(const AppState& state, Task& task, TaskView& view) {
  ui::heading("Stages");
  ui::alignRight(ui::buttonWidth("Add"));
  bool changed =
      ui::button("Add##stage", "A part of the motion with terms of its own. It starts the motion afresh.");
  if (changed) {
    addStage(task);
    view.openStage = static_cast<int>(task.stages.size()) - 2;
  }
  const int present = state.shownStage();
  int removed = kNone;
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(4));
  ImGui::PushID("stages");
  for (int i = 0; i < std::ssize(task.stages); ++i) {
    const std::string name = task.stages[i].name;
    const bool open = i == view.openStage;
    ImGui::PushID(i);
    if (ui::iconButton("stage " + name, open ? ui::Icon::Collapse : ui::Icon::Expand, "Its conditions", true))
      view.openStage = open ? kNone : i;
    ImGui::SameLine(0, px(2));
    ImGui::AlignTextToFramePadding();
    ui::text(ui::fitted(name, ImGui::GetContentRegionAvail().x - px(48)),
             i == present ? theme::kAccent : theme::kText);
    if (i == present) {
      ui::alignRight(ImGui::CalcTextSize("now").x);
      ui::text("now", theme::kAccent);
    }
    if (open) {
      ImGui::Indent(px(28));
      changed |= drawStageDetails(task, i, view.fields);
      const std::optional<std::string> reason = whyStageStays(task, i);
      if (const ui::Disabled needed(reason.has_value());
          ui::button("Remove##stage", reason.value_or("Take this stage out of the task")))
        removed = i;
      ImGui::Unindent(px(28));
      ImGui::Dummy({0, px(4)});
    }
    ImGui::PopID();
  }
  ImGui::PopID();
  ImGui::PopStyleVar();
  if (removed == kNone) return changed;
  removeStage(task, removed);
  view.openStage = kNone;
  return true;
}

}  // namespace kinegraph

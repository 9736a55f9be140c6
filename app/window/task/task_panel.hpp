// The Task tab. A section that takes a task edits a copy, and returns whether it changed it.
#pragma once

#include "app/state/app_state.hpp"
#include "app/state/goal_editing.hpp"
#include "app/state/task_editing.hpp"
#include "app/window/panels/toolbar.hpp"
#include "app/window/widgets/text_fields.hpp"

namespace kinegraph {

/// What the user has opened or half typed.
struct TaskView {
  std::string openTerm;
  int openStage = kNone;
  int servo = 0;  // the action whose gains are shown
  bool uncertaintyOpen = false, observationsOpen = false;
  std::vector<std::string> whyNot;  // by GoalKind, once they are known
  ui::TextFields fields;
};

class TaskPanel {
 public:
  Request draw(AppState& state);

 private:
  int documentNumber_ = 0;
  TaskView view_;
};

/// Returns whether it built a new task.
bool drawGoalSection(AppState& state, TaskView& view, Request& request);
/// What the task asks of a motion, and how the finished one fares, in its trials too.
void drawOutcomes(AppState& state);
/// The cost terms, or else the constraints.
bool drawTermsSection(AppState& state, Task& task, bool constraints, TaskView& view);
bool drawStagesSection(const AppState& state, Task& task, TaskView& view);
/// Which mocap bodies move, and how.
bool drawMocapSection(AppState& state, Task& task);
bool drawOptimizerSection(Task& task);
/// Nothing unless the task trains one.
bool drawPolicySection(const AppState& state, Task& task, TaskView& view, Request& request);
/// Those that are driven, and their servos.
bool drawActuatorsSection(AppState& state, Task& task, TaskView& view);
bool drawUncertaintySection(Task& task, TaskView& view);

/// The button and its menu. Returns the term that was chosen.
std::optional<Term> drawNewTermMenu(AppState& state, const Task& task, bool constraint);
bool drawTermDetails(const AppState& state, const Task& task, Term& term, ui::TextFields& fields);

/// A site on the selected body if it has one, since sites mark tool tips and feet; else the body.
std::optional<FrameId> selectedFrame(const AppState& state);
std::vector<int> readableSensors(const Model& model);

}  // namespace kinegraph

#include "app/window/task/task_panel.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {
namespace {

using ui::px;

void aimAt(const AppState& state, int object, Goal& goal) {
  const Model& model = state.document.model();
  const Task* task = state.document.task();
  goal.object = namesOf(model.bodies)[object];
  goal.target = placeBeside(model, task != nullptr ? task->start.qpos : model.qpos0, object);
  goal.turn.clear();
}

/// The one that the selected body is part of, or kNone.
int selectedObject(const AppState& state, const std::vector<int>& objects) {
  for (int body = state.selection ? state.selection->body : 0; body > 0;
       body = state.document.model().bodies[body].parent) {
    if (std::ranges::count(objects, body) > 0) return body;
  }
  return kNone;
}

bool drawSpeed(double& speed, double least) {
  ui::field("Speed");
  return ui::number("Forward speed", speed, "%.3g m/s", least, 100,
                    "Of the centre of mass, along the ground");
}

/// For a task that no goal built. It keeps its direction.
void drawOwnSpeed(TaskEdits& edits) {
  const Task& before = *edits.current();
  const Term* own = travelTerm(before);
  if (own == nullptr) return;
  const double x = own->target.values[0], y = own->target.values[1];
  double speed = std::hypot(x, y);
  if (!drawSpeed(speed, 0)) return;
  Task task = before;
  std::vector<double>& target = task.terms[own - before.terms.data()].target.values;
  target[0] = speed * std::cos(std::atan2(y, x));
  target[1] = speed * std::sin(std::atan2(y, x));
  followInTitle(before, task);
  edits.edit(std::move(task));
}

bool drawForward(const Task& task, Goal& goal) {
  constexpr double kDegree = kPi<double> / 180;
  const Term* own = travelTerm(task);
  if (own == nullptr) return false;
  const double heading = goal.heading.value_or(0);
  double speed = own->target.values[0] * std::cos(heading) + own->target.values[1] * std::sin(heading);
  bool changed = drawSpeed(speed, -100);
  if (changed) goal.speed = speed;
  if (!std::ranges::any_of(Anatomy(*task.model).rootJoints,
                           [&](int joint) { return task.model->joints[joint].type == JointType::Free; }))
    return changed;
  double degrees = goal.heading.value_or(0) / kDegree;
  ui::field("Heading");
  if (!ui::number("Heading", degrees, "%.4g°", -360, 360, "From +x towards +y")) return changed;
  goal.heading = degrees * kDegree;
  return true;
}

bool drawPose(const Model& model, Goal& goal) {
  ui::field("Pose");
  const char* unnamed = goal.qpos == model.qpos0 ? "as modelled" : "your own";
  if (!ui::beginDropdown("Keyframe", goal.keyframe.empty() ? unnamed : goal.keyframe,
                         "The joint positions to reach and hold"))
    return false;
  bool changed = false;
  if (ui::menuItem("as modelled")) {
    goal.qpos = model.qpos0;
    goal.keyframe.clear();
    changed = true;
  }
  for (const Keyframe& key : model.keyframes) {
    if (!key.name.empty() && ui::menuItem(key.name)) {
      goal.qpos.clear();
      goal.keyframe = key.name;
      changed = true;
    }
  }
  ImGui::EndCombo();
  return changed;
}

bool drawMove(const AppState& state, const std::vector<int>& objects, Goal& goal) {
  const std::vector<std::string> names = namesOf(state.document.model().bodies);
  int chosen = kNone;
  ui::field("Object");
  if (ui::beginDropdown("Object", goal.object, "The body to move. You can also click it in the scene")) {
    for (const int body : objects) {
      if (ui::menuItem(names[body], nullptr, names[body] == goal.object)) chosen = body;
    }
    ImGui::EndCombo();
  }
  if (const int body = selectedObject(state, objects);
      body != kNone && names[body] != goal.object &&
      ui::button(ui::plain("Move " + names[body] + " instead"), "The selected body"))
    chosen = body;
  bool changed = chosen != kNone && names[chosen] != goal.object;
  if (changed) aimAt(state, chosen, goal);
  if (goal.target.empty()) return changed;
  ui::field("Target");
  changed |= ui::numbers("place", goal.target, "%.3g", -ui::kLargestNumber,
                         "In metres. Or drag the green ring, or click the object and then a place");
  return changed;
}

bool drawJoystick(AppState& state, Goal& goal) {
  const Document& document = state.document;
  if (!document.task()->commands) return false;
  double fastest = document.task()->commands->high[0], bumps = 100 * goal.rough.value_or(0);
  ui::field("Fastest");
  const bool changed =
      ui::number("Fastest", fastest, "%.3g m/s", 0.01, 100, "The greatest forward command in training");
  if (changed) goal.speed = fastest;
  if (document.source != Source::Model) return changed;
  ui::field("Bumps");
  if (ui::number("Bumps", bumps, bumps > 0 ? "%.3g cm" : "%.0f: level ground", 0, 100,
                 "Opens the robot again on rough ground, which it learns from the smooth end on")) {
    ProblemOptions options = document.options;
    options.goal = goal;
    options.goal.rough = bumps >= 0.1 ? std::optional(bumps / 100) : std::nullopt;
    state.open(document.file, options);
  }
  return changed;
}

/// From the same start and for as long, and about the selected body if it needs one.
Goal goalOfKind(const AppState& state, GoalKind kind, const std::vector<int>& objects) {
  const Model& model = state.document.model();
  Goal goal = goalAfter(state.document.edits.goal(), state.document.task(), kind);
  if (const auto frame = selectedFrame(state); kind == GoalKind::Reach && frame)
    goal.frame = frameName(model, *frame);
  if (kind == GoalKind::Pose) goal.qpos = model.qpos0;
  if (kind == GoalKind::Move) {
    const int selected = selectedObject(state, objects);
    aimAt(state, selected != kNone ? selected : objects.front(), goal);
  }
  return goal;
}

}  // namespace

bool drawGoalSection(AppState& state, TaskView& view, Request& request) {
  const Model& model = state.document.model();
  TaskEdits& edits = state.document.edits;
  ui::heading("Goal");
  ui::alignRight(ui::buttonWidth("Undo") + ui::buttonWidth("Redo") + px(4));
  if (const ui::Disabled none(!edits.canUndo()); ui::button("Undo", "The last change to the task (Ctrl+Z)"))
    edits.undo();
  ImGui::SameLine(0, px(4));
  if (const ui::Disabled none(!edits.canRedo()); ui::button("Redo", "Ctrl+Shift+Z")) edits.redo();

  Goal goal = edits.goal();
  const std::vector<int> objects = movableBodies(model);
  // Each asks for a packed model, so it is not worked out at every frame.
  if (view.whyNot.empty()) {
    for (size_t i = 0; i < kGoalNames.size(); ++i)
      view.whyNot.push_back(whyUnsuited(model, static_cast<GoalKind>(i)));
  }
  // In the order of GoalKind.
  constexpr std::array kMotions{"Forward", "Stand", "Reach", "Pose", "Move"};
  constexpr std::array kPolicies{"Joystick", "Track…"};
  int kind = goal.kind ? static_cast<int>(*goal.kind) : -1;
  if (ui::segments(kMotions, kind, ImGui::GetContentRegionAvail().x,
                   "Builds a new task for this robot. For Reach, first click the body that is to reach. For "
                   "Move, you can also click an object and then a place.",
                   std::span(view.whyNot).first(kMotions.size())))
    return state.setGoal(goalOfKind(state, static_cast<GoalKind>(kind), objects));
  ui::field("Train");
  int policy = std::max(kind - static_cast<int>(kMotions.size()), -1);
  if (ui::segments(
          kPolicies, policy, ImGui::GetContentRegionAvail().x,
          "Trains a policy for the real machine: one that follows a joystick, or one that tracks a saved "
          "run, a clip or a table.",
          std::span(view.whyNot).last(kPolicies.size()))) {
    if (policy == 0) return state.setGoal(goalOfKind(state, GoalKind::Joystick, objects));
    request = Request::OpenMotion;
  }

  if (!edits.current()) return false;
  if (!goal.kind) drawOwnSpeed(edits);
  bool changed = false;
  if (goal.kind == GoalKind::Forward) changed = drawForward(*edits.current(), goal);
  if (goal.kind == GoalKind::Reach) ui::remark("Drag the green ring in the scene to move the target.");
  if (goal.kind == GoalKind::Pose) changed = drawPose(model, goal);
  if (goal.kind == GoalKind::Move) changed = drawMove(state, objects, goal);
  if (goal.kind == GoalKind::Joystick) changed = drawJoystick(state, goal);
  return changed && state.changeGoal(goal);
}

}  // namespace kinegraph

#include "app/window/panels/robot_panel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/window/widgets/widgets.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"

namespace kinegraph {
namespace {

using ui::px;

enum RobotPage { kJointsPage, kControlsPage, kBodiesPage, kPhysicsPage };
constexpr float kSliderWidth = 150;

/// A simulation begins again there.
void goTo(AppState& state, Posture posture, std::vector<double> controls = {}) {
  const bool simulates = state.sandbox.showing() == Showing::Simulation;
  state.wishes.live = false;
  state.sandbox.setPose(std::move(posture), std::move(controls));
  if (simulates) state.show(Showing::Simulation);
}

void drawKeyframeMenu(AppState& state) {
  const Model& model = state.document.model();
  if (!ui::beginDropdown("Go to", "Go to a keyframe", "The model's keyframes, and the task's start")) return;
  if (ui::menuItem("As modelled")) goTo(state, {model.qpos0, model.mocap0});
  if (const Task* task = state.document.task(); task != nullptr && ui::menuItem("The task's start"))
    goTo(state, {task->start.qpos, mocapPoses(*task->model)});
  if (!model.keyframes.empty()) ImGui::Separator();
  for (int i = 0; i < std::ssize(model.keyframes); ++i) {
    const Keyframe& key = model.keyframes[i];
    // A keyframe that gives no controls has zeros, which would pull servos out of its pose.
    const bool hasControls = std::ranges::any_of(key.ctrl, [](double control) { return control != 0; });
    if (ui::menuItem(nameOf(key, "keyframe", i)))
      goTo(state, {key.qpos, key.mocap}, hasControls ? key.ctrl : std::vector<double>());
  }
  ImGui::EndCombo();
}

void drawShowing(AppState& state) {
  int showing = static_cast<int>(state.sandbox.showing());
  const std::string still = state.document.model().nv == 0 ? "The model has no joints." : "";
  if (ui::segments(
          std::array{"Watch", "Pose", "Simulate"}, showing, ImGui::GetContentRegionAvail().x,
          "Watch the optimiser's motion, pose the robot by hand, or let the physics run with no task",
          std::array{std::string(), std::string(), still})) {
    state.show(static_cast<Showing>(showing));
  }
  const bool simulates = state.sandbox.showing() == Showing::Simulation;
  ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x -
                          (simulates ? ui::buttonWidth("Reset") + px(6) : 0));
  drawKeyframeMenu(state);
  if (!simulates) return;
  ImGui::SameLine(0, px(6));
  if (ui::button("Reset", "Simulate again from where it began"))
    goTo(state, *state.sandbox.pose(), state.sandbox.firstControls());
}

void useAsStart(AppState& state) {
  state.document.edits.editStart(withStart(*state.document.task(), state.shownPosture()));
  state.wishes.running = true;
  state.log.note("The task starts from this pose.");
}

void useAsGoal(AppState& state) {
  const Task& task = *state.document.task();
  const Goal goal{.kind = GoalKind::Pose,
                  .seconds = task.seconds,
                  .qpos = clampedToLimits(*task.model, state.shownPosture().qpos),
                  .startQpos = task.start.qpos};
  state.setGoal(goal);
}

void addPoseWaypoint(AppState& state, double time) {
  try {
    state.document.edits.edit(withWaypoint(*state.document.task(), state.shownPosture().qpos, time));
    state.wishes.running = true;
    const std::vector<Term>& terms = state.document.task()->terms;
    state.log.note(fmt::format("The term {} asks for this pose at {:.3g} s.",
                               std::prev(std::ranges::find_if(terms, &Term::isConstraint))->name, time));
  } catch (const InputError& error) {
    state.log.error(error);
  }
}

/// A row that is scrolled out of sight only takes its room.
bool isRowHidden() {
  if (ImGui::IsRectVisible({1, ImGui::GetFrameHeight()})) return false;
  ImGui::Dummy({0, ImGui::GetFrameHeight()});
  return true;
}

/// A name, blue if it is of the selected body, and room for a slider at the end of the line.
void beginSliderRow(const AppState& state, const std::string& name, int body) {
  ImGui::AlignTextToFramePadding();
  const std::string shown = ui::fitted(name, ImGui::GetContentRegionAvail().x - px(kSliderWidth + 8));
  ui::text(shown, state.selection && state.selection->body == body ? theme::kAccent : theme::kText);
  if (shown != name) ui::tip(name);
  ui::alignRight(px(kSliderWidth));
  ImGui::SetNextItemWidth(px(kSliderWidth));
}

/// Its range, or `reach` each way where that has no end.
std::pair<double, double> travelOf(const Range& range, double reach) {
  const bool low = range.limited && std::isfinite(range.low),
             high = range.limited && std::isfinite(range.high);
  return {low ? range.low : std::min(-reach, high ? range.high - reach : 0),
          high ? range.high : std::max(reach, low ? range.low + reach : 0)};
}

}  // namespace

void RobotPanel::draw(AppState& state) {
  if (documentNumber_ != state.documentNumber() && !state.reloaded()) *this = {};
  documentNumber_ = state.documentNumber();
  if (state.document.fit) return ui::remark("Open the model by itself to pose it or to simulate it.");
  drawShowing(state);
  if (state.document.task() != nullptr) drawUses(state);

  ImGui::Dummy({});
  ui::tabs(std::array{"Joints##page", "Controls##page", "Bodies##page", "Physics##page"}, page_);
  if (page_ == kPhysicsPage) return drawWorldPhysics(state);
  ui::search("Search", search_);
  ImGui::PushID(page_);  // each keeps its own scrolling
  ImGui::BeginChild("list", {0, std::max(ImGui::GetContentRegionAvail().y, px(120))});
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(3));
  ImGui::PushStyleVarY(ImGuiStyleVar_FramePadding, px(3));
  const float top = ImGui::GetCursorPosY();
  if (page_ == kJointsPage) drawJoints(state);
  if (page_ == kControlsPage) drawControls(state);
  if (page_ == kBodiesPage) drawBodies(state);
  if (ImGui::GetCursorPosY() == top)
    ui::remark(search_.empty() ? "The model has none." : "No name has that in it.");
  ImGui::PopStyleVar(2);
  ImGui::EndChild();
  ImGui::PopID();
}

bool RobotPanel::matches(const std::string& name) const {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return search_.empty() || !std::ranges::search(name, search_, {}, lower, lower).empty();
}

void RobotPanel::drawUses(AppState& state) {
  const double length = state.document.task()->horizon(), interval = state.document.task()->intervalSeconds();
  const float width = (ImGui::GetContentRegionAvail().x - px(6)) / 2;
  if (ui::button("Use as start", "The task begins at rest in the pose that is shown", false, width))
    useAsStart(state);
  ImGui::SameLine(0, px(6));
  if (ui::button("Use as goal", "Builds a new task, to reach the pose that is shown and hold it", false,
                 width))
    useAsGoal(state);
  double time = std::min(waypointTime_.value_or(length / 2), length);
  if (ui::button("Add as waypoint", "The limbs are to pass through the pose that is shown, at this time",
                 false, width)) {
    addPoseWaypoint(state, time);
    waypointTime_ = std::round(50 * (time + length)) / 100;
  }
  ImGui::SameLine(0, px(6));
  ui::text("at", theme::kMuted);
  ImGui::SameLine();
  ImGui::SetNextItemWidth(-FLT_MIN);
  if (ui::number("Waypoint time", time, "%.3g s", std::min(interval, length), length,
                 "When the next waypoint is to be passed"))
    waypointTime_ = time;
}

void RobotPanel::drawJoints(AppState& state) const {
  const Model& model = state.document.model();
  for (int id = 0; id < std::ssize(model.joints); ++id) {
    const Joint& joint = model.joints[id];
    const std::string name = nameOf(
        joint.name.empty() ? static_cast<const Element&>(model.bodies[joint.body]) : joint, "joint", id);
    if (!matches(name) || isRowHidden()) continue;
    beginSliderRow(state, name, joint.body);
    if (dofCount(joint.type) > 1) {
      ui::text(joint.type == JointType::Free ? "free: drag its body" : "ball: drag its body", theme::kMuted);
      continue;
    }
    const bool hinge = joint.type == JointType::Hinge;
    const auto [low, high] = travelOf(joint.range, hinge ? kPi<double> : 2 * state.document.scene->size());
    double position = state.moment.qpos[joint.qposAddress];
    ImGui::PushID(id);
    if (ui::slider("joint " + name, position, low, high, hinge ? "%.2f rad" : "%.3f m",
                   fmt::format("From {:.3g} to {:.3g}. Ctrl-click to type.", low, high))) {
      state.show(Showing::Pose);
      Posture posture = *state.sandbox.pose();
      setJoint(model, id, position, posture.qpos);
      posture.qpos = clampedToLimits(model, std::move(posture.qpos));
      state.sandbox.setPose(std::move(posture));
    }
    ImGui::PopID();
  }
}

void RobotPanel::drawControls(AppState& state) {
  const Model& model = state.document.model();
  const std::vector<double> qpos = state.shownPosture().qpos;
  const ActionSpace usual = defaultActionSpace(model, qpos, {});
  std::vector<double> controls = state.sandbox.controls(model, qpos);
  if (const SharedIteration& watched = state.moment.iteration;
      watched && !state.sandbox.pose() && !watched->ctrl.empty()) {
    const int step = std::min(Motion(*watched, model).stepAt(state.moment.time), watched->steps - 1);
    std::copy_n(watched->ctrl.begin() + static_cast<std::ptrdiff_t>(step) * model.nu(), model.nu(),
                controls.begin());
  }
  for (int id = 0; id < model.nu(); ++id) {
    const Control& control = model.controls[id];
    const Actuator& actuator = model.actuators[control.actuator];
    const std::string name = nameOf(control, "actuator", id);
    if (!matches(name) || (id != openControl_ && isRowHidden())) continue;
    ImGui::PushID(id);
    if (ui::iconButton("gains " + name, id == openControl_ ? ui::Icon::Collapse : ui::Icon::Expand,
                       "Its gains", true))
      openControl_ = id == openControl_ ? kNone : id;
    ImGui::SameLine(0, px(2));
    beginSliderRow(state, name,
                   actuator.transmission == Transmission::Joint ? model.joints[actuator.target].body : kNone);
    const auto [low, high] =
        travelOf(control.range, isPositionServo(model, id) ? kPi<double> : usual.actions[id].scale);
    if (ui::slider("control " + name, controls[id], low, high, high - low > 20 ? "%.1f" : "%.2f",
                   fmt::format("From {:.3g} to {:.3g}. Moving it starts a simulation. Ctrl-click to type.",
                               low, high))) {
      state.show(Showing::Simulation);
      if (FreeSimulation* simulation = state.sandbox.simulation()) simulation->controls[id] = controls[id];
    }
    if (id == openControl_) drawGains(state, control.actuator);
    ImGui::PopID();
  }
}

void RobotPanel::drawBodies(AppState& state) {
  const Model& model = state.document.model();
  const int count = static_cast<int>(model.bodies.size()),
            selected = state.selection ? state.selection->body : kNone;
  const bool picked =
      std::exchange(shownSelection_, selected) != selected && selected != kNone;  // in the scene
  for (int body = selected; picked && body > 0; body = model.bodies[body].parent)
    folded_.erase(model.bodies[body].parent);
  std::vector<int> depths(count);
  std::vector<bool> hidden(count);
  for (int id = 1; id < count; ++id) {
    const int parent = model.bodies[id].parent;
    depths[id] = depths[parent] + 1;
    hidden[id] = hidden[parent] || folded_.contains(parent);
  }
  const float indent =
      search_.empty() ? std::min(px(12), px(110) / static_cast<float>(std::ranges::max(depths) + 1)) : 0;

  for (int id = 0; id < count; ++id) {
    const Body& body = model.bodies[id];
    const std::string name = nameOf(body, "body", id);
    if ((search_.empty() ? hidden[id] : !matches(name)) || (id != selected && isRowHidden())) continue;
    ImGui::PushID(id);
    const float side = ImGui::GetFrameHeight(),
                start = ImGui::GetCursorPosX() + indent * static_cast<float>(depths[id]);
    if (search_.empty() && id + 1 < count && model.bodies[id + 1].parent == id) {
      ImGui::SetCursorPosX(start);
      const bool folded = folded_.contains(id);
      if (ui::iconButton("fold " + name, folded ? ui::Icon::Expand : ui::Icon::Collapse, "", true) &&
          folded_.erase(id) == 0)
        folded_.insert(id);
      ImGui::SameLine();
    }
    ImGui::SetCursorPosX(start + (search_.empty() ? side : 0));
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const float width = std::max(ImGui::GetContentRegionAvail().x, 1.0F);
    if (ImGui::InvisibleButton("row", {width, side})) {
      state.selection =
          id == selected ? std::nullopt : std::optional(BodyPoint{id, body.inertialPose.pos.as<float>()});
      shownSelection_ = id == selected ? kNone : id;
    }
    ui::landmark("body " + name);
    ImDrawList& list = *ImGui::GetWindowDrawList();
    if (id == selected || ImGui::IsItemHovered())
      list.AddRectFilled(corner, {corner.x + width, corner.y + side},
                         id == selected ? theme::kAccentFill : theme::kHover, px(4));
    const std::string mass = body.mass > 0 ? fmt::format("{:.3g} kg", body.mass) : "";
    const float massWidth = ImGui::CalcTextSize(mass.c_str()).x + px(6);
    list.AddText({corner.x + px(4), corner.y + px(3)}, theme::kText,
                 ui::fitted(name, width - massWidth - px(12)).c_str());
    list.AddText({corner.x + width - massWidth, corner.y + px(3)},
                 id == selected ? theme::kText : theme::kMuted, mass.c_str());
    if (id == selected && picked) ImGui::SetScrollHereY(0.15F);
    if (id == selected) drawBodyPhysics(state, id);
    ImGui::PopID();
  }
}

}  // namespace kinegraph

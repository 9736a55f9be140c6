// Each part edits a copy of the task and returns whether it changed it.
#include <fmt/format.h>

#include <algorithm>

#include "app/window/panels/panels.hpp"
#include "sim/sense/device_sensors.hpp"
#include "sim/task/anatomy.hpp"

namespace kinegraph {
namespace {

using ui::px;

constexpr double kLargestNumber = 1e9;

/// A site on the selected body if it has one, since sites mark tool tips and feet; else the body.
std::optional<FrameId> selectedFrame(const AppState& state) {
  if (!state.selection) return std::nullopt;
  const std::vector<Site>& sites = state.document.model().sites;
  const auto site = std::ranges::find_if(
      sites, [&](const Site& s) { return s.body == state.selection->body && !s.name.empty(); });
  if (site == sites.end()) return FrameId{FrameKind::Body, state.selection->body};
  return FrameId{FrameKind::Site, static_cast<int>(site - sites.begin())};
}

const Element& elementOf(const Model& model, const FrameId& frame) {
  if (frame.kind == FrameKind::Body) return model.bodies[frame.id];
  if (frame.kind == FrameKind::Site) return model.sites[frame.id];
  return model.geoms[frame.id];
}

std::string nameOf(const Model& model, const FrameId& frame) {
  return nameOf(elementOf(model, frame), std::array{"body", "site", "geom"}[static_cast<int>(frame.kind)],
                frame.id);
}

std::vector<int> readableSensors(const Model& model) {
  std::vector<int> sensors = simulatedSensors(model);
  std::erase_if(sensors, [&](int i) {
    return model.sensors[i].kind == SensorKind::Clock || model.sensors[i].history.lags();
  });
  return sensors;
}

/// A term that holds its subject as it is now, or at rest. Nothing if it needs feet and no other term names
/// any.
std::optional<Term> newTerm(const AppState& state, const Task& task, Residual residual) {
  const Model& model = *task.model;
  const ResidualInfo& info = infoOf(residual);
  Term term{.name = info.name, .residual = residual};
  for (int copy = 2; std::ranges::count(task.terms, term.name, &Term::name) > 0; ++copy) {
    term.name = fmt::format("{}_{}", info.name, copy);
  }
  term.frame = selectedFrame(state).value_or(
      FrameId{FrameKind::Body, model.joints.empty() ? 0 : model.joints[0].body});
  if (info.subject == Subject::Sensor) {
    const std::vector<int> sensors = readableSensors(model);
    if (sensors.empty()) return std::nullopt;
    term.sensor = sensors.front();
  }
  if (info.subject == Subject::Feet) {
    const auto footed =
        std::ranges::find_if(task.terms, [](const Term& other) { return !other.feet.empty(); });
    if (footed == task.terms.end()) return std::nullopt;
    term.frame = footed->frame;
    term.feet = footed->feet;
    for (size_t foot = 0; foot < term.feet.size(); ++foot)
      term.gait.phases.push_back((foot + 1) / 2 % 2 == 0 ? 0 : 0.5);
  }
  for (int i = 0; i < std::ssize(model.joints) && info.subject == Subject::Joints; ++i) {
    const Joint& joint = model.joints[i];
    if (dofCount(joint.type) != 1 || joint.body == travellingBody(model)) continue;
    term.joints.push_back(i);
    term.target.values.push_back(residual == Residual::JointPosition ? task.start.qpos[joint.qposAddress]
                                                                     : 0);
  }
  if (info.subject == Subject::Joints && term.joints.empty()) return std::nullopt;

  std::vector<double>& target = term.target.values;
  target.resize(targetWidth(task, term));
  const BodyPoses& poses = state.moment.bodies;
  const BodyPoint origin = originOf(model, term.frame);
  if (residual == Residual::Position) fromGlm(origin.in(poses)).as<double>().store(target.data());
  if (residual == Residual::CentreOfMass)
    fromGlm(centreOfMass(model, poses, origin.body)).as<double>().store(target.data());
  if (residual == Residual::Height) target[0] = origin.in(poses).z;
  if (residual == Residual::Orientation) poses[origin.body].quat.as<double>().store(target.data());
  if (residual == Residual::Heading) term.axis = {1, 0, 0};
  return term;
}

bool drawAddMenu(const AppState& state, Task& task) {
  if (ui::button("Add", "A new term, about the selected body if it needs one")) ImGui::OpenPopup("residuals");
  if (!ImGui::BeginPopup("residuals")) return false;
  bool added = false;
  for (int i = 0; i < std::ssize(kResiduals); ++i) {
    const std::optional<Term> term = newTerm(state, task, static_cast<Residual>(i));
    const ui::Disabled unfit(!term);
    if (ui::menuItem(kResiduals[i].name, kResiduals[i].unit)) {
      task.terms.push_back(*term);
      added = true;
    }
    if (!term)
      ui::tip(kResiduals[i].subject == Subject::Sensor
                  ? "The model has no sensors."
                  : "It needs feet or joints that this task does not name; a task file can.");
  }
  ImGui::EndPopup();
  return added;
}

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
  term.target = {.values = std::vector<double>(sensors[term.sensor].size)};
  term.scale.clear();
  return true;
}

bool drawTermDetails(const AppState& state, const Task& task, Term& term) {
  const ResidualInfo& info = infoOf(term.residual);
  const bool framed = info.subject == Subject::Frame || info.subject == Subject::FramePair;
  bool changed = false;
  ui::remark(fmt::format("{}{}, in {}", info.name, framed ? " of " + nameOf(*task.model, term.frame) : "",
                         unitOf(task, term)));
  if (info.subject == Subject::Sensor) changed = drawSensorChoice(task, term);
  if (const auto frame = selectedFrame(state); framed && frame && *frame != term.frame) {
    if (ui::button(ui::plain("Move it to " + nameOf(*task.model, *frame)), "The selected body")) {
      term.frame = *frame;
      changed = true;
    }
  }
  if (term.target.times.size() == 1 && !term.target.values.empty() && term.target.values.size() <= 4) {
    ui::field("Target");
    changed |= drawNumbers("target", term.target.values, "%.4g", -kLargestNumber,
                           fmt::format("In {}", unitOf(task, term)));
  }
  constexpr std::array kNorms{"quadratic", "smooth L1", "L2", "only above", "only below"};
  ui::field("Norm");
  if (ui::beginDropdown("Norm", kNorms[static_cast<int>(term.norm)], "How the residual's size is charged")) {
    for (int i = 0; i < std::ssize(kNorms); ++i) {
      if (ui::menuItem(kNorms[i], nullptr, i == static_cast<int>(term.norm))) {
        term.norm = static_cast<Norm>(i);
        changed = true;
      }
    }
    ImGui::EndCombo();
  }
  ui::field("From, until");
  std::array span{term.span.from, std::min(term.span.until, task.seconds)};
  if (drawNumbers(
          "span", span, "%.4g s", -kLargestNumber,
          "The stretch of time in which the term counts. A negative start counts back from the end.")) {
    term.span = {span[0], span[1] >= task.seconds ? kInfinity<double> : std::max(span[0], span[1])};
    changed = true;
  }
  return changed;
}

/// The term's colour and name over a bar of its share of the loss, and its weight.
bool drawTermRow(Term& term, int index, double share) {
  const float sliderWidth = px(128), nameWidth = ImGui::GetContentRegionAvail().x - sliderWidth - px(10);
  const glm::vec2 foot =
      ui::fromImGui(ImGui::GetCursorScreenPos()) + glm::vec2(0, ImGui::GetFrameHeight() - px(2));
  const auto bar = [&](double part, ImU32 color) {
    ImGui::GetWindowDrawList()->AddRectFilled(
        ui::toImGui(foot), {foot.x + nameWidth * static_cast<float>(part), foot.y + px(2)}, color);
  };
  bar(1, theme::kLine);
  bar(std::max(share, 0.02), theme::series(index));
  ImGui::AlignTextToFramePadding();
  ui::text(ui::fitted(term.name, nameWidth));
  ui::tip(fmt::format("{:.0f}% of the watched iteration's loss", 100 * share));

  constexpr double kLightest = 1e-3, kHeaviest = 1e3;
  ui::alignRight(sliderWidth);
  ImGui::SetNextItemWidth(sliderWidth);
  double weight = term.weight;
  ImGui::PushStyleColor(ImGuiCol_SliderGrab, 0);
  ImGui::PushStyleColor(ImGuiCol_SliderGrabActive, 0);
  const bool moved = ImGui::SliderScalar("##weight", ImGuiDataType_Double, &weight, &kLightest, &kHeaviest,
                                         "%.3g", ImGuiSliderFlags_Logarithmic);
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
  term.weight = std::clamp(weight, 0.0, kLargestNumber);
  return true;
}

bool drawOptimizer(Task& task) {
  OptimizerSettings& settings = task.optimizer;
  ui::heading("Optimiser");
  int method = static_cast<int>(settings.method);
  bool changed = ui::segments(kMethodLabels, method, ImGui::GetContentRegionAvail().x,
                              "The motion so far is kept. The hybrid is iLQG started from the best of many "
                              "samples. Policy trains a network that works from any state.");
  settings.method = static_cast<Method>(method);

  ui::field("Window");
  changed |=
      task.trainsPolicy()
          ? ui::number("Window", task.policy.window, "%.3g s", task.interval, 60,
                       "Seconds that a gradient passes through; the critic stands for the rest")
          : ui::number("Window", settings.window, settings.window > 0 ? "%.3g s" : "%.0f: the whole motion",
                       0, 600,
                       "Seconds planned at a time, moving along the motion; 0 plans all of it at once");
  if (!task.trainsPolicy() && task.model->historySize == 0) {
    ui::field("Search step");
    const double own = 1000 * task.model->options.timestep;
    double step = settings.timestep ? 1000 * *settings.timestep : own;
    if (ui::number("Search step", step, step > own ? "%.3g ms" : "%.3g ms: the model's", own,
                   1000 * task.intervalSeconds(),
                   "Of the physics in a window's search. The motion itself takes the model's own step.")) {
      settings.timestep = step > own ? std::optional(step / 1000) : std::nullopt;
      changed = true;
    }
  }
  ui::field("Length");
  changed |= ui::number("Length", task.seconds, "%.4g s", task.interval, 600,
                        "Of the motion. A change starts it afresh; Undo brings the old one back.");
  ui::field("Worlds");
  double worlds = settings.worlds.value_or(0);
  if (ui::number("Worlds", worlds, settings.worlds ? "%.0f" : "%.0f: to suit the device", 0, 1 << 20,
                 "Perturbed plans tried in an iteration; 0 suits the device")) {
    settings.worlds = worlds >= 1 ? std::optional(static_cast<int>(worlds)) : std::nullopt;
    changed = true;
  }
  return changed;
}

/// Terms about the actions have a column for each, which comes and goes with it.
void toggleActuator(Task& task, int actuator) {
  std::vector<Action>& actions = task.actionSpace.actions;
  const bool driven = std::ranges::count(actions, actuator, &Action::actuator) > 0;
  const auto place = std::ranges::find_if(actions, [&](const Action& action) {
    return driven ? action.actuator == actuator : action.actuator > actuator;
  });
  const std::vector<Action> former = actions;
  driven ? actions.erase(place)
         : actions.insert(place, defaultActionSpace(*task.model, task.start.qpos, {}).actions[actuator]);
  fitTermsToActions(task, former);
}

bool drawActuators(Task& task) {
  const Model& model = *task.model;
  if (model.nu() == 0) return false;
  bool changed = false;
  ui::field("Actuators");
  if (!ui::beginDropdown(
          "Actuators",
          fmt::format("{} of {} driven", task.actionSpace.size() - task.steeringCount(), model.nu()),
          "Those not driven stay at rest. A change starts the motion afresh.")) {
    return false;
  }
  ImGui::PushItemFlag(ImGuiItemFlags_AutoClosePopups, false);
  for (int i = 0; i < model.nu(); ++i) {
    const bool driven = std::ranges::count(task.actionSpace.actions, i, &Action::actuator) > 0;
    const ui::Disabled last(driven && task.actionSpace.size() == 1);
    if (ui::menuItem(nameOf(model.controls[i], "actuator", i), nullptr, driven)) {
      toggleActuator(task, i);
      changed = true;
    }
  }
  ImGui::PopItemFlag();
  ImGui::EndCombo();
  return changed;
}

/// URDF does not say whether a robot is bolted down.
void drawBase(AppState& state) {
  const Document& document = state.document;
  if (document.source != Source::Model || !document.bare.modelFiles->fromUrdf) return;
  ui::heading("Base");
  int floating = document.options.floating ? 1 : 0;
  if (!ui::segments(
          std::array{"Fixed", "Floating"}, floating, ImGui::GetContentRegionAvail().x,
          "Opens the robot again: bolted down, as an arm is, or free on a floor, to stand and walk.") ||
      (floating == 1) == document.options.floating) {
    return;
  }
  // The goal's flags were meant for the other robot.
  ProblemOptions options = document.options;
  options.goal = {.seconds = options.goal.seconds};
  options.assignments.clear();
  options.floating = floating == 1;
  state.open(document.file, options);
}

}  // namespace

bool drawNumbers(const std::string& name, std::span<double> values, const char* format, double low,
                 const std::string& tip) {
  const auto count = static_cast<float>(values.size());
  const float width = (ImGui::GetContentRegionAvail().x - px(4) * (count - 1)) / count;
  bool changed = false;
  ImGui::PushStyleVarX(ImGuiStyleVar_FramePadding, px(6));
  for (size_t i = 0; i < values.size(); ++i) {
    if (i > 0) ImGui::SameLine(0, px(4));
    ImGui::SetNextItemWidth(width);
    changed |= ui::number(fmt::format("{} {}", name, i), values[i], format, low, kLargestNumber, tip);
  }
  ImGui::PopStyleVar();
  return changed;
}

void TaskPanel::draw(AppState& state) {
  Document& document = state.document;
  if (documentNumber_ != state.documentNumber()) openTerm_ = kNone;
  documentNumber_ = state.documentNumber();
  drawBase(state);
  drawGoal(state);
  if (document.task() == nullptr) return ui::remark(document.whyNoTask, theme::kWarning);

  Task task = *document.task();
  drawOutcomes(state);
  bool changed = drawTerms(state, task);
  changed |= drawMocapSection(state, task);
  changed |= drawOptimizer(task);
  changed |= drawActuators(task);
  if (changed) document.edits.edit(std::move(task));
}

void TaskPanel::drawGoal(AppState& state) {
  const Model& model = state.document.model();
  TaskEdits& edits = state.document.edits;
  ui::heading("Goal");
  ui::alignRight(ui::buttonWidth("Undo") + ui::buttonWidth("Redo") + px(4));
  if (const ui::Disabled none(!edits.canUndo()); ui::button("Undo", "The last change to the task (Ctrl+Z)"))
    edits.undo();
  ImGui::SameLine(0, px(4));
  if (const ui::Disabled none(!edits.canRedo()); ui::button("Redo", "Ctrl+Shift+Z")) edits.redo();

  Goal goal = edits.goal();
  int kind = goal.kind ? static_cast<int>(*goal.kind) : -1;
  bool changed =
      ui::segments(std::array{"Forward", "Stand", "Reach", "Pose"}, kind, ImGui::GetContentRegionAvail().x,
                   "Builds a new task for this robot. For Reach, first click the body that is to reach.");
  if (changed) {
    goal = {.kind = static_cast<GoalKind>(kind),
            .seconds = goal.seconds,
            .startQpos = goal.startQpos,
            .startKeyframe = goal.startKeyframe,
            .improvise = true};
    const std::optional<FrameId> frame = selectedFrame(state);
    if (goal.kind == GoalKind::Reach && frame) {
      goal.frame = elementOf(model, *frame).name;
      if (goal.frame.empty())
        state.log.add({Severity::Warning, "The selected body has no name, so another reaches."});
    }
    if (goal.kind == GoalKind::Pose) goal.qpos = model.qpos0;
  }
  if (goal.kind == GoalKind::Pose) {
    ui::field("Pose");
    const char* unnamed = goal.qpos == model.qpos0 ? "as modelled" : "your own";
    if (ui::beginDropdown("Keyframe", goal.keyframe.empty() ? unnamed : goal.keyframe,
                          "The joint positions to reach and hold")) {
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
    }
  }
  if (goal.kind == GoalKind::Reach) ui::remark("Drag the green ring in the scene to move the target.");
  if (changed && state.setGoal(goal)) openTerm_ = kNone;
}

bool TaskPanel::drawTerms(AppState& state, Task& task) {
  ui::heading("Cost terms");
  ui::alignRight(ui::buttonWidth("Add"));
  bool changed = drawAddMenu(state, task);
  if (changed) openTerm_ = static_cast<int>(task.terms.size()) - 1;

  const SharedIteration& iteration = state.moment.iteration;
  const bool known = iteration && iteration->termLosses.size() == task.terms.size() && iteration->loss > 0;
  int removed = kNone;
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(4));
  for (int i = 0; i < std::ssize(task.terms); ++i) {
    Term& term = task.terms[i];
    ImGui::PushID(i);
    if (ui::iconButton("details " + term.name, i == openTerm_ ? ui::Icon::Collapse : ui::Icon::Expand,
                       "Its target, norm and span", true)) {
      openTerm_ = i == openTerm_ ? kNone : i;
    }
    ImGui::SameLine(0, px(2));
    changed |= drawTermRow(term, i, known ? iteration->termLosses[i] / iteration->loss : 0);
    if (i == openTerm_) {
      ImGui::Indent(px(28));
      changed |= drawTermDetails(state, task, term);
      if (const ui::Disabled last(task.terms.size() == 1);
          ui::button("Remove", "Take this term out of the task"))
        removed = i;
      ImGui::Unindent(px(28));
      ImGui::Dummy({0, px(4)});
    }
    ImGui::PopID();
  }
  ImGui::PopStyleVar();
  if (removed == kNone) return changed;
  std::erase_if(task.outcomes,
                [&](const Outcome& outcome) { return outcome.term == task.terms[removed].name; });
  task.terms.erase(task.terms.begin() + removed);
  openTerm_ = kNone;
  return true;
}

}  // namespace kinegraph

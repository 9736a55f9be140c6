#include "app/window/panels/timeline.hpp"

#include <fmt/format.h>
#include <implot.h>

#include <algorithm>
#include <utility>

#include "app/window/panels/fit_panel.hpp"
#include "sim/sense/device_sensors.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

using ui::px;

constexpr int kMostPoints = 600, kMostPointsInAll = 6000;  // of a curve, and of a plot

enum IterationPlot { kLoss, kTerms };
enum TimePlot { kControls, kJoints, kContacts, kGradient, kSensor };

/// 0, stride, 2 stride and so on, then count - 1.
std::vector<int> sampled(int count, size_t curves) {
  const int most = std::clamp(kMostPointsInAll / static_cast<int>(curves + 1), 50, kMostPoints);
  std::vector<int> places;
  for (int place = 0; place < count - 1; place += count / most + 1) places.push_back(place);
  if (count > 0) places.push_back(count - 1);
  return places;
}

std::vector<Curve> emptyLossCurves(const Document& document, bool byTerm) {
  std::vector<Curve> curves;
  if (!byTerm) curves.push_back({"loss", theme::kAccent});
  for (int i = 0; byTerm && document.task() != nullptr && i < std::ssize(document.task()->terms); ++i) {
    curves.push_back({document.task()->terms[i].name, theme::series(i)});
  }
  return curves;
}

/// `Cost` is Iteration or LiveCost.
template <class Cost>
void addLosses(std::vector<Curve>& curves, bool byTerm, double x, const Cost& cost) {
  if (byTerm && cost.termLosses.size() != curves.size()) return;  // from before terms came or went
  for (size_t i = 0; i < curves.size(); ++i) {
    curves[i].x.push_back(x);
    curves[i].y.push_back(std::max(byTerm ? cost.termLosses[i] : cost.loss, 1e-30));
  }
}

std::vector<Curve> lossCurves(const Document& document, bool byTerm) {
  std::vector<Curve> curves = emptyLossCurves(document, byTerm);
  const std::vector<SharedIteration>& kept = document.history.kept();
  for (const int place : sampled(static_cast<int>(kept.size()), curves.size()))
    addLosses(curves, byTerm, kept[place]->index, *kept[place]);
  return curves;
}

void shadeBelow(const Curve& curve) {
  ImPlot::SetNextFillStyle(ImColor(theme::kAccent), 0.1F);
  ImPlot::PlotShaded("##area", curve.x.data(), curve.y.data(), static_cast<int>(curve.x.size()), -INFINITY);
}

/// A column of `rows`, [count][width], less `middle` and over `half`.
struct Column {
  std::string name;
  int index, body;
  double middle = 0, half = 1;
};

/// With a body selected that has some of the columns, the rest are dimmed.
std::vector<Curve> curvesOf(const AppState& state, const std::vector<Column>& columns,
                            const std::vector<float>& rows, int width) {
  const int selected = state.selection ? state.selection->body : kNone;
  const bool focused = selected != kNone && std::ranges::count(columns, selected, &Column::body) > 0;
  const std::vector<int> steps =
      sampled(width == 0 ? 0 : static_cast<int>(rows.size() / width), columns.size());
  std::vector<Curve> curves;
  for (const Column& column : columns) {
    const float opacity = !focused ? (columns.size() > 4 ? 0.7F : 1) : column.body == selected ? 1 : 0.14F;
    Curve curve{opacity > 0.5F ? column.name : "",
                theme::faded(theme::series(static_cast<int>(curves.size())), opacity)};
    for (const int step : steps) {
      curve.x.push_back(step * state.document.model().options.timestep);
      curve.y.push_back((rows[static_cast<size_t>(step) * width + column.index] - column.middle) /
                        column.half);
    }
    curves.push_back(std::move(curve));
  }
  return curves;
}

/// Scaled so that each one's limits are -1 and 1.
std::vector<Curve> controlCurves(const AppState& state) {
  const Model& model = state.document.model();
  const Iteration& iteration = *state.moment.iteration;
  const Task taskless{.actionSpace = iteration.actionSpace};
  const Task& task =
      state.document.task() != nullptr && !state.sandbox.pose() ? *state.document.task() : taskless;
  // The rates of steered mocap bodies follow the controls, if the iteration was made with these.
  const size_t steered = iteration.actionSpace == task.actionSpace ? task.steeringCount() : 0,
               nu = model.nu();
  std::vector<float> rows;
  for (size_t step = 0; steered > 0 && std::cmp_less(step, iteration.steps); ++step) {
    for (const auto part : {std::span(iteration.ctrl).subspan(step * nu, nu),
                            std::span(iteration.steering).subspan((2 * step + 1) * steered, steered)})
      rows.insert(rows.end(), part.begin(), part.end());
  }
  std::vector<Column> columns;
  // The iteration has the motors' own controls, and not their servos' setpoints.
  const ActionSpace motors = hasServos(task) ? defaultActionSpace(model, model.qpos0, {}) : ActionSpace{};
  for (const Action& driven : task.actionSpace.actions) {
    const Action& action = driven.hasServo() ? motors.actions[driven.actuator] : driven;
    if (action.actuator >= model.nu()) {
      if (steered > 0)
        columns.push_back({controlNames(task)[action.actuator], action.actuator, kNone, 0, action.scale});
      continue;
    }
    const Control& control = model.controls[action.actuator];
    const Actuator& actuator = model.actuators[control.actuator];
    const bool onJoint = actuator.transmission == Transmission::Joint;
    Column column{nameOf(control, "actuator", action.actuator), action.actuator,
                  onJoint ? model.joints[actuator.target].body : kNone, 0, action.scale};
    if (isFinite(action.high - action.low) && action.high > action.low) {
      column.middle = (action.low + action.high) / 2;
      column.half = (action.high - action.low) / 2;
    }
    columns.push_back(column);
  }
  return curvesOf(state, columns, steered > 0 ? rows : iteration.ctrl, static_cast<int>(nu + steered));
}

/// Hinges and slides, but for those that carry the robot about.
std::vector<Curve> jointCurves(const AppState& state) {
  const Model& model = state.document.model();
  const std::optional<int> traveller = travellingBody(model);
  std::vector<Column> columns;
  for (int i = 0; i < std::ssize(model.joints); ++i) {
    const Joint& joint = model.joints[i];
    if (dofCount(joint.type) != 1 || joint.body == traveller) continue;
    columns.push_back({nameOf(joint, "joint", i) + (joint.type == JointType::Hinge ? " (rad)" : " (m)"),
                       joint.qposAddress, joint.body});
  }
  return curvesOf(state, columns, state.moment.iteration->qpos, model.nq);
}

std::vector<Curve> sensorCurves(const AppState& state, int index, const std::vector<float>& sensed) {
  constexpr int kMostCurves = 64;
  const Model& model = state.document.model();
  const Sensor& sensor = model.sensors[index];
  std::vector<Column> columns;
  for (int i = 0; i < std::min(sensor.size, kMostCurves); ++i) {
    const std::string part = sensor.size == 1 ? "" : fmt::format(" {}", i);
    columns.push_back(
        {fmt::format("{}{} ({})", nameOf(sensor, "sensor", index), part, infoOf(sensor.kind).unit),
         sensor.address + i, kNone});
  }
  return curvesOf(state, columns, sensed, model.sensorDataSize());
}

std::vector<Curve> gradientCurves(const GradientNorms& norms, double timestep) {
  std::vector<Curve> curves{{"by state", theme::series(0)}, {"by control", theme::series(1)}};
  for (const int step : sampled(static_cast<int>(norms.byState.size()), curves.size())) {
    for (const auto& [curve, length] :
         {std::pair{&curves[0], norms.byState[step]}, {&curves[1], norms.byControl[step]}}) {
      if (length > 0 && isFinite(length)) {
        curve->x.push_back(step * timestep);
        curve->y.push_back(length);
      }
    }
  }
  return curves;
}

/// Where the finished motion's stages begin, and where each broken constraint is at its worst.
void flagEvents(const OptimizerStatus& status, const Scrubber& scrubber) {
  const std::vector<StageStart>& starts = status.timetable;
  for (size_t i = 0; i < starts.size() && starts[i].stage < std::ssize(status.task->stages); ++i) {
    scrubber.flag(starts[i].time, i + 1 < starts.size() ? starts[i + 1].time : kInfinity<double>,
                  status.task->stages[starts[i].stage].name, theme::kMuted, 0);
  }
  int line = starts.empty() ? 0 : 1;
  for (const Verdict& verdict : status.verdicts) {
    if (verdict.slack && !verdict.met())
      scrubber.flag(verdict.time, kInfinity<double>, verdict.asked.term, theme::kError, line++);
  }
}

/// A lane for each constraint that binds or is broken. A broken one has its name on its flag.
void markPinches(const std::vector<Verdict>& verdicts, const Scrubber& scrubber) {
  int lane = 0;
  for (const Verdict& verdict : verdicts) {
    if (verdict.pinches.empty()) continue;
    for (const bool broken : {false, true}) {
      for (const Pinch& pinch : verdict.pinches) {
        if (pinch.broken == broken)
          scrubber.bar({pinch.from, pinch.until}, broken ? theme::kError : theme::kWarning, lane);
      }
    }
    if (verdict.met()) scrubber.nameLane(verdict.pinches[0].from, verdict.asked.term, theme::kWarning, lane);
    ++lane;
  }
}

/// A figure and, if that leaves `spare` of the line, some words about it.
void readout(const std::string& figure, const std::string& words, float spare) {
  const float needed = ImGui::CalcTextSize((figure + words).c_str()).x + spare + px(20);
  const bool roomy = ImGui::GetContentRegionAvail().x >= needed;
  ImGui::AlignTextToFramePadding();
  ui::bold(figure);
  if (roomy) {
    ImGui::SameLine();
    ui::text(words, theme::kMuted);
  }
}

/// Ends a panel's first line with `width` of controls, or gives them the next if the panel is too narrow for
/// `before` and a readout too. The readout's own width changes all the time, and must not move them.
void placeControls(float before, float width) {
  constexpr float kReadoutWidth = 60;
  if (ImGui::GetContentRegionAvail().x >= before + px(kReadoutWidth) + width) ui::alignRight(width);
}

void choosePlot(const char* name, std::span<const char* const> plots, int& chosen, float width,
                const char* tip) {
  ImGui::SetNextItemWidth(width);
  if (!ui::beginDropdown(name, plots[chosen], tip)) return;
  for (int i = 0; i < std::ssize(plots); ++i) {
    if (ui::menuItem(plots[i], nullptr, i == chosen)) chosen = i;
  }
  ImGui::EndCombo();
}

void drawSpeedMenu(Playback& playback) {
  ImGui::SetNextItemWidth(px(72));
  if (!ui::beginDropdown("Speed", fmt::format("{}×", playback.speed),
                         "Speed of playback, and whether it loops"))
    return;
  for (const double speed : {0.1, 0.25, 0.5, 1.0, 2.0}) {
    if (ui::menuItem(fmt::format("{}×", speed), nullptr, speed == playback.speed)) playback.speed = speed;
  }
  ImGui::Separator();
  if (ui::menuItem("Loop", "L", playback.loop)) playback.loop = !playback.loop;
  ImGui::EndCombo();
}

}  // namespace

void IterationPanel::drawLive(const AppState& state) {
  choosePlot("Iteration plot", std::array{"Loss", "By term"}, plot_, px(88),
             "The loss of each plan as the robot goes, whole or by cost term");
  ImGui::SameLine();
  const std::deque<LiveCost>& costs = state.liveCosts;
  readout(costs.empty() ? "" : fmt::format("{:.4g}", costs.back().loss), "of the latest plan", 0);
  std::vector<Curve> curves = emptyLossCurves(state.document, plot_ == kTerms);
  for (const LiveCost& cost : costs) addLosses(curves, plot_ == kTerms, cost.time, cost);
  const double end = std::max(costs.empty() ? 0 : costs.back().time, kLiveCostSeconds);
  const Scrubber scrubber("live costs", {end - kLiveCostSeconds, end}, "{:.4g} s", rangeOf(curves, true),
                          true);
  if (!scrubber.visible() || costs.empty()) return;
  if (plot_ == kLoss) shadeBelow(curves[0]);
  scrubber.curves(curves, 1.5F);
}

void IterationPanel::draw(AppState& state) {
  if (state.wishes.live) return drawLive(state);
  const History& history = state.document.history;
  Playback& playback = state.playback;
  const ui::Disabled idle(history.empty());
  const SharedIteration watched = playback.held     ? playback.held
                                  : history.empty() ? nullptr
                                                    : history.kept().back();

  if (state.document.showsWorlds()) {
    readout(fmt::format("World {}", watched->index), "", 0);
    return drawPlot(state);
  }
  if (state.document.fit) {
    plot_ = kLoss;
    choosePlot("Iteration plot", std::array{"Error"}, plot_, px(88),
               "Of each iteration: blue on the fitted pieces, and amber on the held-out ones");
  } else {
    choosePlot("Iteration plot", std::array{"Loss", "By term"}, plot_, px(88),
               "The loss of each iteration, whole or by cost term");
  }
  ImGui::SameLine();
  const bool past = !state.document.fit && playback.held && playback.held != history.kept().back();
  const float buttons = (past ? ui::buttonWidth("Branch") + px(4) : 0) + ui::buttonWidth("Pin") +
                        ui::buttonWidth("Best") + ui::buttonWidth("Latest") + px(8);
  readout(watched ? fmt::format("{:.4g}", watched->loss) : "",
          watched ? fmt::format("at iteration {}", watched->index) : "", buttons);
  placeControls(px(88), buttons);
  if (past) {
    if (ui::button("Branch", "Go on optimising from this iteration, with the task as it is now"))
      state.continueFromHeld();
    ImGui::SameLine(0, px(4));
  }
  if (ui::button("Pin", "Keep this iteration as a ghost, to compare others with (P)",
                 playback.pinned != nullptr)) {
    playback.pinned = playback.pinned ? nullptr : watched;
  }
  ImGui::SameLine(0, px(8));
  int mode = !playback.held ? 1 : playback.held == history.best() ? 0 : -1;
  if (ui::segments(std::array{"Best", "Latest"}, mode, 0,
                   "Go to the lowest loss since the last edit or restart (B), or follow the optimiser (End)",
                   std::array<std::string, 1>{
                       history.best() ? "" : "No iteration has run since the last edit or restart."})) {
    playback.held = mode == 0 ? history.best() : nullptr;
  }
  drawPlot(state);
}

void IterationPanel::drawPlot(AppState& state) const {
  const History& history = state.document.history;
  Playback& playback = state.playback;
  const bool hasLosses = !history.empty() && !state.document.showsWorlds();
  const std::vector<Curve> curves = !hasLosses           ? std::vector<Curve>()
                                    : state.document.fit ? fitLossCurves(history)
                                                         : lossCurves(state.document, plot_ == kTerms);
  const int last = history.empty() ? 0 : history.kept().back()->index;
  const Scrubber scrubber("iterations", {0, std::max<double>(last, 10)}, "{:.0f}",
                          hasLosses ? std::optional(rangeOf(curves, true)) : std::nullopt, hasLosses);
  if (!scrubber.visible() || history.empty()) return;
  if (const auto index = scrubber.dragged())
    playback.held = *index >= last ? nullptr : history.kept()[history.placeOf(*index)];

  if (hasLosses && plot_ == kLoss) shadeBelow(curves[0]);
  scrubber.curves(curves, 1.5F);
  scrubber.cursor(playback.held ? playback.held->index : last);
  if (playback.pinned) scrubber.mark(playback.pinned->index, theme::kPinned);
}

void TimePanel::draw(AppState& state) {
  if (documentNumber_ != state.documentNumber()) {
    contacts_.reset();
    footfalls_ = {};
    norms_.forget();
    sensed_.forget();
    quantity_ = 0;
    if (plot_ == kSensor) plot_ = kControls;
  }
  documentNumber_ = state.documentNumber();
  updateAnalyses(state);
  Playback& playback = state.playback;
  const Moment& moment = state.moment;
  const ui::Disabled idle(!moment.iteration);
  drawPlotMenu(state);
  ImGui::SameLine();
  {
    const ui::Disabled live(state.wishes.live);
    if (ui::iconButton("Play", playback.playing ? ui::Icon::Pause : ui::Icon::Play,
                       "Play or pause the motion (Space)")) {
      playback.togglePlaying(moment.end);
    }
    ImGui::SameLine();
    readout(fmt::format("{:.2f} s", moment.taskTime()),
            state.inRealTime() || !moment.iteration ? "" : fmt::format("of {:.2f}", moment.end), px(72));
    placeControls(px(102 + 8) + ImGui::GetFrameHeight(), px(72));
    drawSpeedMenu(playback);
  }
  state.document.fit ? drawFitPlot(state) : drawPlot(state);
}

void TimePanel::drawFitPlot(AppState& state) const {
  const FitProblem& problem = *state.document.fit;
  const Moment& moment = state.moment;
  const double h = problem.model.options.timestep;
  const FitCurves curves = moment.iteration ? fitCurves(state, problem.quantities[quantity_]) : FitCurves{};
  const Scrubber scrubber("time", {0, (problem.pieces.measured.count() - 1) * h}, "{:.4g} s",
                          moment.iteration ? std::optional(rangeOf(curves.logged, false)) : std::nullopt);
  state.playback.scrubbing = scrubber.dragged().has_value();
  if (state.playback.scrubbing) state.playback.time = std::min(*scrubber.dragged(), moment.end);
  if (!scrubber.visible() || !moment.iteration) return;
  for (const Piece& piece : problem.pieces.list) {
    if (piece.heldOut) scrubber.band({piece.first * h, (piece.first + piece.steps) * h}, theme::kPinned);
  }
  scrubber.lines(curves.logged, 4);
  scrubber.curves(curves.simulated, 1);
  scrubber.cursor(std::min(state.playback.time, moment.end));
}

void TimePanel::drawPlot(AppState& state) {
  const Moment& moment = state.moment;
  const Task* task = state.document.task();
  const bool live = state.inRealTime(), ready = moment.iteration != nullptr;
  std::vector<Curve> curves;
  std::optional<Scrubber::Range> range;
  if (ready && plot_ == kControls) {
    curves = controlCurves(state);
    range = {-1.08, 1.08};
  }
  if (ready && plot_ == kJoints) {
    curves = jointCurves(state);
    range = rangeOf(curves, false);
  }
  if (ready && plot_ == kSensor && !sensed_.answer().empty()) {
    curves = sensorCurves(state, sensor_, sensed_.answer());
    range = rangeOf(curves, false);
  }
  const bool logarithmic = ready && plot_ == kGradient && !norms_.answer().byState.empty();
  if (logarithmic) {
    curves = gradientCurves(norms_.answer(), state.document.model().options.timestep);
    range = rangeOf(curves, true);
  }
  if (ready && plot_ == kContacts && moment.iteration != footfalls_.iteration &&
      (footfallPace_.due() || !(state.status.iterating || live))) {
    footfallPace_.run([&] { findFootfalls(state); });
  }

  const double length = std::max(moment.end, task != nullptr && !live ? task->seconds : 0.0);
  const Scrubber scrubber("time", {0, length > 0 ? length : 1}, live ? "+{:.4g} s" : "{:.4g} s", range,
                          logarithmic);
  state.playback.scrubbing = scrubber.dragged() && !live;
  if (state.playback.scrubbing) state.playback.time = std::min(*scrubber.dragged(), moment.end);
  if (!scrubber.visible() || !ready) return;

  const Motion motion(*moment.iteration, state.document.model());
  if (motion.hasPlan()) scrubber.band({motion.committedSeconds(), motion.seconds()}, theme::kPlan);
  if (plot_ == kContacts) plotFootfalls(state);
  if (plot_ == kGradient && !logarithmic) {
    ImPlot::PlotText(task == nullptr || state.sandbox.pose() ? "There is no task to differentiate"
                     : animating()                           ? "Differentiating…"
                                                             : "This iteration was made for other actions",
                     length / 2, 0.5);
  }
  scrubber.curves(curves, curves.size() > 4 ? 1 : 1.5F);
  if (state.showsBest()) {
    if (state.settings.overlays.constraints) markPinches(state.status.verdicts, scrubber);
    flagEvents(state.status, scrubber);
  }
  scrubber.cursor(live ? moment.time : std::min(state.playback.time, moment.end));
}

void TimePanel::updateAnalyses(AppState& state) {
  try {
    norms_.collect();
    sensed_.collect();
  } catch (const std::exception& error) {
    state.log.error(error, "That cannot be plotted.");
  }
  const SharedIteration iteration = state.moment.iteration;
  const std::shared_ptr<const Task> task = state.document.edits.current();
  const std::shared_ptr<const Model> model = state.document.physics();
  if (!iteration) return;
  if (state.sandbox.pose()) norms_.forget();
  if (plot_ == kGradient && task && !state.sandbox.pose())
    norms_.ask({iteration, task}, [=] { return gradientNorms(*task, *iteration); });
  if (plot_ == kSensor) sensed_.ask(iteration, [=] { return sensorData(*model, *iteration); });
}

void TimePanel::drawPlotMenu(const AppState& state) {
  if (const auto& fit = state.document.fit) {
    std::vector<const char*> names;
    for (const Quantity& quantity : fit->quantities) names.push_back(quantity.name.c_str());
    return choosePlot("Time plot", names, quantity_, px(102),
                      "Thin lines are simulated, and wide ones logged. Amber pieces are held out. Select a "
                      "body to see its joints alone");
  }
  constexpr std::array kPlots{"Controls", "Joints", "Contacts", "Gradient"};
  const Model& model = state.document.model();
  const std::string shown =
      plot_ == kSensor ? ui::fitted(ui::plain(nameOf(model.sensors[sensor_], "sensor", sensor_)), px(68))
                       : kPlots[plot_];
  ImGui::SetNextItemWidth(px(102));
  if (!ui::beginDropdown(
          "Time plot", shown,
          "Controls run from -1 to 1, their limits; joints are in radians or metres; contacts show when each "
          "body touches something; the gradient's length shows how much the cost hangs on each step"))
    return;
  for (int i = 0; i < kSensor; ++i) {
    if (ui::menuItem(kPlots[i], nullptr, i == plot_)) plot_ = i;
  }
  const std::vector<int> sensors = simulatedSensors(model);
  if (!sensors.empty()) ImGui::Separator();
  for (const int i : sensors) {
    const Sensor& sensor = model.sensors[i];
    if (!ui::menuItem(ui::plain(nameOf(sensor, "sensor", i)), infoOf(sensor.kind).name,
                      plot_ == kSensor && i == sensor_))
      continue;
    plot_ = kSensor;
    sensor_ = i;
  }
  ImGui::EndCombo();
}

void TimePanel::findFootfalls(const AppState& state) {
  constexpr int kMostSamples = 300;
  const SharedIteration& iteration = state.moment.iteration;
  const Model& model = state.document.model();
  if (!contacts_) contacts_.emplace(model);
  footfalls_ = {.iteration = iteration};
  const int stride = iteration->steps / kMostSamples + 1;
  for (int step = 0; step < iteration->steps; step += stride) {
    const double from = step * model.options.timestep, until = (step + stride) * model.options.timestep;
    for (const Touch& touch : contacts_->find(*iteration, step)) {
      for (const int body : touch.bodies) {
        if (body == 0) continue;
        auto& spans = footfalls_.spans[body];
        if (spans.empty() || spans.back()[1] < from) spans.push_back({from, until});
        spans.back()[1] = until;
      }
    }
  }
}

void TimePanel::plotFootfalls(const AppState& state) const {
  if (footfalls_.spans.empty())
    return ImPlot::PlotText("Nothing touches", ImPlot::GetPlotLimits().X.Max / 2, 0.5);
  ImDrawList& list = *ImPlot::GetPlotDrawList();
  const ImVec2 corner = ImPlot::GetPlotPos();
  const float lane = ImPlot::GetPlotSize().y / static_cast<float>(footfalls_.spans.size());
  // Where there is room, a body's name stands above its bars.
  const float caption = lane >= ImGui::GetFontSize() + px(5) ? ImGui::GetFontSize() : 0;
  const float thickness = std::min(px(16), 0.8F * (lane - caption));
  int row = 0;
  for (const auto& [body, spans] : footfalls_.spans) {
    const float top = corner.y + lane * static_cast<float>(row) + (lane + caption - thickness) / 2;
    for (const auto& [from, until] : spans) {
      list.AddRectFilled({ImPlot::PlotToPixels(from, 0).x, top},
                         {ImPlot::PlotToPixels(until, 0).x, top + thickness}, theme::series(row), px(2));
    }
    const std::string name = nameOf(state.document.model().bodies[body], "body", body);
    if (caption > 0) list.AddText({corner.x, top - caption - 1}, theme::kMuted, name.c_str());
    ++row;
  }
}

}  // namespace kinegraph

#include "app/window/task/task_panel.hpp"
#include "sim/sense/device_sensors.hpp"

namespace kinegraph {
namespace {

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

std::optional<FrameId> selectedFrame(const AppState& state) {
  if (!state.selection) return std::nullopt;
  const std::vector<Site>& sites = state.document.model().sites;
  const auto site = std::ranges::find_if(
      sites, [&](const Site& s) { return s.body == state.selection->body && !s.name.empty(); });
  if (site == sites.end()) return FrameId{FrameKind::Body, state.selection->body};
  return FrameId{FrameKind::Site, static_cast<int>(site - sites.begin())};
}

std::vector<int> readableSensors(const Model& model) {
  std::vector<int> sensors = simulatedSensors(model);
  std::erase_if(sensors, [&](int i) { return whyUnreadable(model.sensors[i]).has_value(); });
  return sensors;
}

Request TaskPanel::draw(AppState& state) {
  Document& document = state.document;
  if (documentNumber_ != state.documentNumber()) view_ = {};
  documentNumber_ = state.documentNumber();
  drawBase(state);
  Request request = Request::None;
  if (drawGoalSection(state, view_, request)) view_ = {};
  if (document.task() == nullptr) {
    ui::remark(document.whyNoTask, theme::kWarning);
    return request;
  }

  Task task = *document.task();
  drawOutcomes(state);
  bool changed = drawTermsSection(state, task, false, view_);
  changed |= drawTermsSection(state, task, true, view_);
  changed |= drawStagesSection(state, task, view_);
  changed |= drawMocapSection(state, task);
  changed |= drawOptimizerSection(task);
  changed |= drawPolicySection(state, task, view_, request);
  changed |= drawActuatorsSection(state, task, view_);
  changed |= drawUncertaintySection(task, view_);
  if (!changed) return request;
  followInTitle(*document.task(), task);
  document.edits.edit(std::move(task));
  return request;
}

}  // namespace kinegraph

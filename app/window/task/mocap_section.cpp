// The Task panel's part on mocap bodies: which of them move, and their waypoints or limits.
#include <fmt/format.h>

#include "app/window/task/task_panel.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/mocap_motion.hpp"

namespace kinegraph {
namespace {

constexpr double kFarthest = 1e9;
constexpr int kMostShownWaypoints = 64;

/// One that changes nothing yet: where the body is at `time`, or after the last if there is one then already.
void addWaypoint(const Task& task, double time, MocapMotion& motion) {
  Track& track = motion.waypoints;
  time = std::round(100 * time) / 100;
  if (std::ranges::count(track.times, time) > 0) time = track.times.back() + task.seconds / 2;
  const std::vector<double> pose = numbersOf(std::array{poseAt(*task.model, motion, time)});
  const auto place = std::ranges::upper_bound(track.times, time) - track.times.begin();
  track.values.insert(track.values.begin() + kMocapNumbers * place, pose.begin(), pose.end());
  track.times.insert(track.times.begin() + place, time);
}

bool drawWaypoint(const std::string& name, int index, Track& track) {
  constexpr double kLeastGap = 1e-3;
  const std::span pose =
      std::span(track.values).subspan(static_cast<size_t>(kMocapNumbers) * index, kMocapNumbers);
  const int last = static_cast<int>(track.times.size()) - 1;
  const double time = track.times[index];
  ui::field(fmt::format("Waypoint {}", index + 1));
  ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x - ImGui::GetFrameHeight() - ui::px(4));
  bool changed = ui::number(name + " time", track.times[index], "%.4g s",
                            index == 0 ? -kFarthest : std::min(time, track.times[index - 1] + kLeastGap),
                            index == last ? kFarthest : std::max(time, track.times[index + 1] - kLeastGap),
                            "When the body is there; between the times of the waypoints around it");
  ImGui::SameLine(0, ui::px(4));
  if (const ui::Disabled only(last == 0);
      ui::iconButton("remove " + name, ui::Icon::Cross, "Remove it", true)) {
    track.times.erase(track.times.begin() + index);
    const auto first = track.values.begin() + static_cast<std::ptrdiff_t>(kMocapNumbers) * index;
    track.values.erase(first, first + kMocapNumbers);
    return true;
  }
  changed |= ui::numbers(name + " pos", pose.first(3), "%.4g", -kFarthest, "Its position x, y, z in metres");
  const Quatd before = Quatd::load(&pose[3]);
  if (!ui::numbers(name + " quat", pose.last(4), "%.3g", -kFarthest,
                   "Its quaternion w, x, y, z, of any length"))
    return changed;
  if (std::abs(pose[3]) + norm(Vec3d::load(&pose[4])) < 1e-6) before.store(&pose[3]);
  return true;
}

bool drawWaypoints(const AppState& state, const Task& task, const std::string& name, MocapMotion& motion) {
  bool changed = false;
  Track& track = motion.waypoints;
  for (int i = 0; i < std::min<int>(static_cast<int>(track.times.size()), kMostShownWaypoints); ++i)
    changed |= drawWaypoint(fmt::format("{} waypoint {}", name, i), i, track);
  if (std::ssize(track.times) > kMostShownWaypoints)
    ui::remark(fmt::format("{} more are in the task file.", std::ssize(track.times) - kMostShownWaypoints));
  if (!ui::button("Add waypoint", "At the watched time. Drag its ring in the scene to move it."))
    return changed;
  addWaypoint(task, state.moment.taskTime(), motion);
  return true;
}

bool drawSteering(const Task& task, const std::string& name, MocapMotion& motion) {
  constexpr double kSlowest = 1e-6;
  ui::field("Speed");
  bool changed =
      ui::number(name + " speed", motion.speed, "%.3g m/s", kSlowest, kFarthest, "The most along each axis");
  if (motion.mode == MocapMode::Pose) {
    ui::field("Turn speed");
    changed |= ui::number(name + " turn speed", motion.turnSpeed, "%.3g rad/s", kSlowest, kFarthest,
                          "The most about each axis");
  }
  const char* box = "A corner of the box that the body stays in, in metres. The box must hold its start.";
  ui::field("Low");
  changed |= ui::numbers(name + " low", motion.low, "%.3g", -kFarthest, box);
  ui::field("High");
  changed |= ui::numbers(name + " high", motion.high, "%.3g", -kFarthest, box);
  const Vec3d first = task.model->bodies[motion.body].pose.pos;
  for (int i = 0; i < 3; ++i) {
    motion.low[i] = std::min(motion.low[i], first[i]);
    motion.high[i] = std::max(motion.high[i], first[i]);
  }
  return changed;
}

bool drawMocapMode(const Task& task, const std::string& name, int body, std::vector<MocapMotion>& motions) {
  constexpr std::array kModes{"stays", "follows waypoints", "action: position", "action: pose"};
  const auto motion = std::ranges::find(motions, body, &MocapMotion::body);
  const int mode = motion == motions.end() ? 0 : 1 + static_cast<int>(motion->mode);
  const bool aloneSteers = mode > 1 && motion->axes() == task.actionSpace.size();
  ui::field(ui::fitted(name, ui::px(84)));
  if (!ui::beginDropdown(
          "mocap " + name, kModes[mode],
          "As an action, the optimiser chooses its velocity. A change starts the motion afresh."))
    return false;
  int chosen = mode;
  for (int i = 0; i < std::ssize(kModes); ++i) {
    const ui::Disabled unfit(i < 2 && aloneSteers);
    if (ui::menuItem(kModes[i], nullptr, i == mode)) chosen = i;
    if (i < 2 && aloneSteers) ui::tip("The task would have no action left.");
  }
  ImGui::EndCombo();
  if (chosen == mode) return false;
  if (mode > 0) motions.erase(motion);
  if (chosen > 0)
    motions.push_back(
        defaultMocapMotion(*task.model, task.start.qpos, body, static_cast<MocapMode>(chosen - 1)));
  return true;
}

}  // namespace

bool drawMocapSection(AppState& state, Task& task) {
  const std::vector<int> bodies = mocapBodies(*task.model);
  if (bodies.empty()) return false;
  ui::heading("Mocap bodies");
  std::vector<MocapMotion> motions = task.mocap;
  bool changed = false;
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, ui::px(4));
  for (const int body : bodies) {
    const std::string name = nameOf(task.model->bodies[body], "body", body);
    ImGui::PushID(body);
    changed |= drawMocapMode(task, name, body, motions);
    if (const auto motion = std::ranges::find(motions, body, &MocapMotion::body); motion != motions.end()) {
      changed |=
          motion->axes() > 0 ? drawSteering(task, name, *motion) : drawWaypoints(state, task, name, *motion);
      ImGui::Dummy({0, ui::px(4)});
    }
    ImGui::PopID();
  }
  ImGui::PopStyleVar();
  return changed && state.attempt([&] { moveMocapBodies(task, std::move(motions)); });
}

}  // namespace kinegraph

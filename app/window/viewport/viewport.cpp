#include "app/window/viewport/viewport.hpp"

#include <fmt/format.h>

#include "app/state/placing.hpp"
#include "app/state/task_editing.hpp"
#include "app/window/viewport/marks.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/geom_sets.hpp"

namespace kinegraph {
namespace {

using ui::fromImGui;
using ui::px;
using ui::toImGui;

constexpr int kPlanGhosts = 3, kMostPoseGhosts = 16;
constexpr float kTargetRadius = 11, kWaypointRadius = 6;
constexpr int kMostWaypointRings = 64;

glm::vec4 tint(ImU32 color, float opacity) {
  const ImVec4 parts = ImColor(color);
  return {parts.x, parts.y, parts.z, opacity};
}

glm::vec3 targetOf(const Term& term) { return toGlm(Vec3d::load(term.target.values.data())); }

std::vector<glm::vec3> waypointsOf(const MocapMotion& motion) {
  std::vector<glm::vec3> points;
  for (size_t i = 0; motion.mode == MocapMode::Waypoints && i < motion.waypoints.times.size(); ++i)
    points.push_back(toGlm(Vec3d::load(&motion.waypoints.values[kMocapNumbers * i])));
  return points;
}

void addGhost(Shot& shot, const std::vector<float>& qpos, const glm::vec4& color) {
  shot.qpos.insert(shot.qpos.end(), qpos.begin(), qpos.end());
  if (shot.ghosts.empty() || shot.ghosts.back().color != color) shot.ghosts.push_back({0, color});
  ++shot.ghosts.back().count;
}

std::vector<float> postureAt(const AppState& state, const Ghosts& ghosts, int world, double row) {
  const auto own = [&](const std::vector<float>& all) {
    return std::span(all).subspan(world * (all.size() / ghosts.worlds), all.size() / ghosts.worlds);
  };
  return blendRows(state.document.model(), own(ghosts.qpos), own(ghosts.mocap), row);
}

/// One world at the watched time; outside their stretch of time, or live, where it ends up.
std::vector<float> postureOf(const AppState& state, const Ghosts& ghosts, int world) {
  const double row = (state.moment.taskTime() - ghosts.startTime) / ghosts.interval;
  return postureAt(state, ghosts, world, row < 0 || state.wishes.live ? ghosts.rows : row);
}

float ghostOpacity(int count) { return std::min(0.2F, 0.36F / std::sqrt(static_cast<float>(count))); }

void addGhosts(Shot& shot, const AppState& state, const Ghosts& ghosts) {
  const int count = std::min(ghosts.worlds, state.settings.ghosts);
  for (int world = 0; world < count; ++world)
    addGhost(shot, postureOf(state, ghosts, world), tint(theme::kGhost, ghostOpacity(count)));
}

const Ghosts* shownField(const AppState& state) {
  const SharedIteration& watched = state.moment.iteration;
  const bool shown = state.settings.overlays.field && watched && !state.sandbox.pose() &&
                     !(state.settings.overlays.trials && state.showsBest());
  return shown ? watched->field.get() : nullptr;
}

/// Its few seconds repeat for as long as the motion lasts.
void addField(Shot& shot, const AppState& state, const Ghosts& field) {
  const double row = std::fmod(state.moment.time / field.interval, field.rows);
  for (int world = 0; world < field.worlds; ++world)
    addGhost(shot, postureAt(state, field, world, row), tint(theme::kGhost, 0.3F));
}

const Trials* shownTrials(const AppState& state) {
  return state.settings.overlays.trials && state.showsBest() ? state.status.trials.get() : nullptr;
}

/// Those that fail are stronger, so that one stands out among many.
void addTrials(Shot& shot, const AppState& state, const Ghosts& trials) {
  for (const bool failed : {false, true}) {
    const float opacity = ghostOpacity(static_cast<int>(std::ranges::count(trials.failed, failed)));
    const glm::vec4 color = failed ? tint(theme::rgb(0xFF3B30), 2 * opacity) : tint(theme::kGhost, opacity);
    for (int world = 0; world < trials.worlds; ++world) {
      if (trials.failed[world] == failed) addGhost(shot, postureOf(state, trials, world), color);
    }
  }
}

/// Where a script finds the middle of a body.
void markBody(const AppState& state, const Canvas& canvas, int body, const std::string& name) {
  const BodyPoint middle{body, state.document.model().bodies[body].inertialPose.pos.as<float>()};
  if (const auto pixel = canvas.pixelOf(middle.in(state.moment.bodies))) ui::landmark(name, {*pixel, *pixel});
}

}  // namespace

void Viewport::draw(AppState& state, Quality quality, double seconds) {
  if (documentNumber_ != state.documentNumber()) adoptDocument(state);
  const glm::vec2 corner = fromImGui(ImGui::GetCursorScreenPos());
  const glm::vec2 size = glm::max(fromImGui(ImGui::GetContentRegionAvail()), 1.0F);
  ImGui::InvisibleButton("scene", toImGui(size),
                         ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight |
                             ImGuiButtonFlags_MouseButtonMiddle);
  ui::landmark("scene");
  const bool hovered = ImGui::IsItemHovered() && !ImGui::IsAnyMouseDown();
  handleMouse(state);  // against the picture that the user saw
  cameraMoving_ = drag_ != Drag::Target && drag_ != Drag::Waypoint && drag_ != Drag::Grip &&
                  camera.update(state, seconds);
  canvas_ = {camera.view(state, size.x / size.y), {corner, corner + size}};

  const Shot shot = composeShot(state, quality);
  ghostCount_ = shot.states() - 1;
  ImGui::GetWindowDrawList()->AddImage(ImTextureID{renderer_.draw(shot)}, toImGui(corner),
                                       toImGui(corner + size), {0, 1}, {1, 0});
  noticeInterop(state, {});

  ImGui::PushFont(nullptr, theme::kSmallSize);
  overlays_->paint(state, canvas_);
  paintMarks(state, visibility, canvas_);
  constraints_->paint(state, canvas_);
  paintWaypoints(state);
  paintTargets(state);
  if (drag_ == Drag::Shove) paintShove(state);
  if (drag_ == Drag::Shift) paintShift(state);
  if (state.sandbox.grip) paintGrip(state);
  if (hovered) paintPlace(state);
  paintCaptions(state);
  ImGui::PopFont();
}

void Viewport::spoilInterop(AppState& state, const std::string& lesson) {
  renderer_.spoilInterop();
  noticeInterop(state, lesson + "\n");
}

void Viewport::noticeInterop(AppState& state, const std::string& lesson) {
  const int failures = std::exchange(path_, renderer_.transformPath()).failures;
  if (path_.failures == failures) return;
  interop = false;
  state.log.add({Severity::Error, path_.reason, lesson + "Transforms are copied from the host instead."});
}

void Viewport::adoptDocument(const AppState& state) {
  path_ = {};
  documentNumber_ = state.documentNumber();
  renderer_.setScene(state.document.scene);
  overlays_.emplace();
  constraints_.emplace();
  // Models for identification and training often have collision shapes alone, in a group that is not shown.
  visibility.groups &= ~std::exchange(addedGroups_, 0);
  const std::vector<Drawable>& drawables = state.document.scene->drawables(false);
  const auto isSeen = [&](const Drawable& it) { return !it.site && visibility.shows(it); };
  if (std::ranges::none_of(drawables, isSeen)) {
    for (const Drawable& it : drawables) addedGroups_ |= it.site ? 0U : 1U << std::clamp(it.group, 0, 5);
    addedGroups_ &= ~visibility.groups;
    visibility.groups |= addedGroups_;
  }
  drag_ = Drag::None;
  const OrbitCamera before = camera.orbit;
  camera.reset(state);
  if (!state.reloaded()) return;
  const glm::vec3 focus = camera.following() ? camera.orbit.focus : before.focus;
  camera.orbit = before;
  camera.orbit.focus = focus;
}

Shot Viewport::composeShot(const AppState& state, Quality quality) const {
  const Model& model = state.document.model();
  const Moment& moment = state.moment;
  Shot shot{.view = canvas_.view,
            .size = canvas_.box.size() * fromImGui(ImGui::GetIO().DisplayFramebufferScale),
            .qpos = moment.posture,
            .visibility = visibility,
            .selectedBody = state.selection ? state.selection->body : kNone,
            .modelBackdrop = state.settings.modelBackdrop,
            .modelLights = state.settings.modelLights,
            .tendons = state.settings.overlays.tendons,
            .inertia = state.settings.overlays.inertia,
            .seeThrough = state.settings.overlays.seeThrough || state.settings.overlays.inertia,
            .interop = interop,
            .quality = quality,
            .finerWillDo = state.settings.quality < 0};
  if (state.sandbox.showing() == Showing::Pose && state.document.task() != nullptr) {
    for (const Posture& pose : posesAskedFor(*state.document.task(), *state.sandbox.pose())) {
      if (shot.states() <= kMostPoseGhosts) addGhost(shot, pose.numbers(), tint(theme::kTarget, 0.22F));
    }
  }
  if (!moment.iteration || state.sandbox.pose()) return shot;

  if (const auto& fit = state.document.fit)
    addGhost(shot, loggedPosture(*fit, moment.time, moment.posture), tint(theme::kTarget, 0.45F));
  const auto& ghosts = state.status.ghosts;
  if (ghosts && ghosts->rows > 0 && !state.playback.held) addGhosts(shot, state, *ghosts);
  if (const Ghosts* field = shownField(state)) addField(shot, state, *field);
  if (const Trials* trials = shownTrials(state)) addTrials(shot, state, trials->ghosts);
  const Motion motion(*moment.iteration, model);
  for (int i = 1; i <= kPlanGhosts && motion.hasPlan() && state.settings.overlays.plan; ++i) {
    const double time = std::lerp(motion.committedSeconds(), motion.seconds(), 1.0 * i / kPlanGhosts);
    if (time > moment.time) addGhost(shot, motion.postureAt(time), tint(theme::kPlan, 0.16F));
  }
  if (const SharedIteration& pinned = state.playback.pinned; pinned && !state.wishes.live) {
    addGhost(shot, Motion(*pinned, model).postureAt(moment.time), tint(theme::kPinned, 0.5F));
  }
  return shot;
}

void Viewport::handleMouse(AppState& state) {
  if (ImGui::IsItemHovered()) {
    if (const float notches = ImGui::GetIO().MouseWheel; notches != 0) {
      camera.orbit.zoom(notches);
      camera.modelCamera = kNone;
    }
    if (targetUnderMouse(state) != kNone || waypointUnderMouse(state).motion != kNone)
      ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  }
  if (ImGui::IsItemActivated()) beginDrag(state);
  if (ImGui::IsItemActive()) continueDrag(state);
  if (ImGui::IsItemDeactivated()) endDrag(state);
  if (drag_ != Drag::Grip) state.sandbox.grip.reset();
}

void Viewport::beginDrag(AppState& state) {
  const bool left = ImGui::IsMouseDown(ImGuiMouseButton_Left);
  draggedTerm_ = left ? targetUnderMouse(state) : kNone;
  drag_ = draggedTerm_ != kNone ? Drag::Target : left && !ImGui::GetIO().KeyShift ? Drag::Orbit : Drag::Pan;
  if (!left || drag_ == Drag::Target) return;
  draggedWaypoint_ = waypointUnderMouse(state);
  if (draggedWaypoint_.motion != kNone) {
    drag_ = Drag::Waypoint;
    return;
  }
  const bool twice = ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
  const bool grips = state.sandbox.pose().has_value();
  const std::optional<BodyPoint> point =
      twice || grips || state.wishes.live ? pointUnderMouse(state) : std::nullopt;
  if (!point) return;
  const Model& model = state.document.model();
  if (!twice && grips && !isMoved(model, point->body) && mocapCarrying(model, point->body) == kNone) return;
  if (twice) camera.follow(state, *point);
  const bool shifts = isLoose(model, point->body) && !ImGui::GetIO().KeyCtrl;
  drag_ = twice ? Drag::None : grips ? Drag::Grip : shifts ? Drag::Shift : Drag::Shove;
  held_ = *point;
  heldFrom_ = state.moment.bodies[held_.body];
}

void Viewport::continueDrag(AppState& state) {
  const glm::vec2 motion = fromImGui(ImGui::GetIO().MouseDelta) / canvas_.box.size().y;
  if (motion == glm::vec2(0) || ImGui::IsItemActivated()) return;
  if (drag_ == Drag::Orbit) {
    camera.orbit.orbit(motion);
    camera.modelCamera = kNone;
  }
  if (drag_ == Drag::Pan) {
    camera.orbit.pan(motion);
    camera.modelCamera = kNone;
  }
  if (drag_ == Drag::Waypoint) dragWaypoint(state);
  if (drag_ == Drag::Grip && ImGui::IsMouseDragging(ImGuiMouseButton_Left, px(4))) dragBody(state);
  if (drag_ != Drag::Target) return;

  Task task = *state.document.task();
  if (draggedTerm_ >= std::ssize(task.terms) || !hasRing(task.terms[draggedTerm_]))
    return;  // undone meanwhile
  Term& term = task.terms[draggedTerm_];
  fromGlm(mouseNear(targetOf(term))).as<double>().store(term.target.values.data());
  state.document.edits.edit(std::move(task));
}

void Viewport::endDrag(AppState& state) {
  const ImGuiIO& io = ImGui::GetIO();
  const bool clicked = ImGui::IsMouseReleased(ImGuiMouseButton_Left) &&
                       glm::distance(fromImGui(io.MousePos), fromImGui(io.MouseClickedPos[0])) < px(4);
  if (clicked &&
      (drag_ == Drag::Orbit || drag_ == Drag::Shove || drag_ == Drag::Shift || drag_ == Drag::Grip)) {
    click(state);
  } else if (drag_ == Drag::Target && draggedTerm_ < std::ssize(state.document.task()->terms)) {
    state.followDraggedTarget(state.document.task()->terms[draggedTerm_]);
  } else if (drag_ == Drag::Shift) {
    const Vec3d way = shiftWay(state);
    state.optimizer.shift(held_.body, way);
    state.log.note(fmt::format("Moved {} by {:.3g} m.",
                               nameOf(state.document.model().bodies[held_.body], "body", held_.body),
                               norm(way)));
  } else if (drag_ == Drag::Shove) {
    const Vec3d impulse = shoveImpulse(state);
    state.optimizer.shove(held_.body, fromGlm(held_.in(state.moment.bodies)).as<double>(), impulse);
    state.log.note(fmt::format("Shoved {} with {:.3g} N s.",
                               nameOf(state.document.model().bodies[held_.body], "body", held_.body),
                               norm(impulse)));
  }
  drag_ = Drag::None;
}

void Viewport::click(AppState& state) const {
  const std::optional<glm::vec3> place = placeUnderMouse(state);
  if (!place) {
    state.selection = pointUnderMouse(state);
    return;
  }
  const int object = objectToPlace(state);
  state.selection.reset();
  state.moveObject(object, originAbove(state, object, *place));
}

std::optional<glm::vec3> Viewport::placeUnderMouse(const AppState& state) const {
  if (objectToPlace(state) == kNone || targetUnderMouse(state) != kNone) return std::nullopt;
  return levelPlaceOn(state, canvas_.rayThrough(fromImGui(ImGui::GetMousePos())), visibility);
}

std::optional<BodyPoint> Viewport::pointUnderMouse(const AppState& state) const {
  const Ray ray = canvas_.rayThrough(fromImGui(ImGui::GetMousePos()));
  const std::optional<Hit> hit = state.document.scene->pick(ray, state.moment.posture, visibility);
  if (!hit || hit->body == 0) return std::nullopt;
  return BodyPoint{hit->body, state.moment.bodies[hit->body].inverse() * fromGlm(hit->point)};
}

int Viewport::targetUnderMouse(const AppState& state) const {
  const Task* task = state.document.task();
  for (int i = 0; task != nullptr && i < std::ssize(task->terms); ++i) {
    const auto pixel = hasRing(task->terms[i]) ? canvas_.pixelOf(targetOf(task->terms[i])) : std::nullopt;
    if (pixel && glm::distance(*pixel, fromImGui(ImGui::GetMousePos())) < px(kTargetRadius + 4)) return i;
  }
  return kNone;
}

Viewport::WaypointId Viewport::waypointUnderMouse(const AppState& state) const {
  const Task* task = state.document.task();
  for (int motion = 0; task != nullptr && motion < std::ssize(task->mocap); ++motion) {
    const std::vector<glm::vec3> points = waypointsOf(task->mocap[motion]);
    // The last first, since a new one lies on top of the one before.
    for (int i = static_cast<int>(points.size()) - 1; i >= 0 && points.size() <= kMostWaypointRings; --i) {
      const auto pixel = canvas_.pixelOf(points[i]);
      if (pixel && glm::distance(*pixel, fromImGui(ImGui::GetMousePos())) < px(kWaypointRadius + 4))
        return {motion, i};
    }
  }
  return {};
}

void Viewport::dragWaypoint(AppState& state) const {
  Task task = *state.document.task();
  const auto [motion, index] = draggedWaypoint_;
  const auto points =
      motion < std::ssize(task.mocap) ? waypointsOf(task.mocap[motion]) : std::vector<glm::vec3>();
  if (index >= std::ssize(points)) return;  // undone meanwhile
  fromGlm(mouseNear(points[index]))
      .as<double>()
      .store(&task.mocap[motion].waypoints.values[static_cast<size_t>(kMocapNumbers) * index]);
  state.document.edits.edit(std::move(task));
}

/// With Ctrl the body rolls under the mouse like a ball; with Shift too, it turns about the line of sight.
void Viewport::dragBody(AppState& state) const {
  constexpr float kRadiansPerHeight = 5;
  const ImGuiIO& io = ImGui::GetIO();
  glm::vec3 point = toGlm(heldFrom_ * held_.local);
  std::optional<Quatd> orientation;
  if (io.KeyCtrl) {
    const glm::vec2 drag = fromImGui(ImGui::GetMouseDragDelta(ImGuiMouseButton_Left, 0)) * kRadiansPerHeight /
                           canvas_.box.size().y;
    const glm::vec3 turn =
        canvas_.view.axes * (io.KeyShift ? glm::vec3(0, 0, -drag.x) : glm::vec3(drag.y, drag.x, 0));
    orientation = (quatFromRotationVector(fromGlm(turn)) * heldFrom_.quat).as<double>();
  } else {
    point = mouseNear(point);
  }
  state.sandbox.grip = {held_.body, held_.local.as<double>(), fromGlm(point).as<double>(), orientation};
}

glm::vec3 Viewport::mouseNear(const glm::vec3& point) const {
  return mouseNear(point, ImGui::GetIO().KeyShift);
}

glm::vec3 Viewport::mouseNear(const glm::vec3& point, bool level) const {
  const Ray ray = canvas_.rayThrough(fromImGui(ImGui::GetMousePos()));
  const glm::vec3 normal = level ? glm::vec3(0, 0, 1) : canvas_.view.axes[2];
  const float distance = glm::dot(point - ray.origin, normal) / glm::dot(ray.direction, normal);
  const bool sensible = distance > 0 && distance < 10 * canvas_.view.focusDistance;
  return sensible ? ray.origin + ray.direction * distance : point;
}

Vec3d Viewport::shiftWay(const AppState& state) const {
  const glm::vec3 point = held_.in(state.moment.bodies);
  return fromGlm(mouseNear(point, true) - point).as<double>();
}

/// A drag as long as the robot's radius gives its mass, and what hangs on it, a brisk walking speed.
Vec3d Viewport::shoveImpulse(const AppState& state) const {
  constexpr double kSpeed = 1.5;  // m/s
  const double mass = massBelow(state.document.model(), held_.body);
  const glm::vec3 point = held_.in(state.moment.bodies);
  return fromGlm(mouseNear(point) - point).as<double>() * (kSpeed * mass / state.document.scene->size());
}

void Viewport::paintTargets(const AppState& state) const {
  const Task* task = state.document.task();
  if (task == nullptr) return;
  const int hovered = drag_ == Drag::Target ? draggedTerm_ : targetUnderMouse(state);
  for (int i = 0; i < std::ssize(task->terms); ++i) {
    const Term& term = task->terms[i];
    if ((term.residual != Residual::Position && term.residual != Residual::CentreOfMass) || term.relativeTo ||
        term.isConstraint())
      continue;
    std::vector<glm::vec3> waypoints;
    waypoints.reserve(term.target.times.size());
    for (size_t k = 0; k < term.target.times.size(); ++k)
      waypoints.push_back(toGlm(Vec3d::load(&term.target.values[3 * k])));
    canvas_.path(waypoints, theme::faded(theme::kTarget, 0.5F), 1);

    const glm::vec3 point = toGlm(Vec3d::load(term.target.at(state.moment.taskTime()).data()));
    const glm::vec3 below{point.x, point.y, state.document.scene->ground().height};
    canvas_.line(point, below, theme::faded(theme::kTarget, 0.35F), 1);
    canvas_.dot(below, theme::faded(theme::kTarget, 0.6F), 1.5F);
    canvas_.dot(point, theme::kTarget, 4);
    const auto pixel = canvas_.pixelOf(point);
    if (!pixel || !hasPointTarget(term)) continue;
    ImGui::GetWindowDrawList()->AddCircle(toImGui(*pixel), px(kTargetRadius), theme::kTarget, 0,
                                          px(i == hovered ? 3 : 1.5F));
    ui::landmark("target " + term.name, {*pixel, *pixel});
    if (i != hovered) continue;
    plate(*pixel + glm::vec2(px(20), 0), {0, 0.5F},
          fmt::format("{}: {:.3f}, {:.3f}, {:.3f} m\nDrag it; with Shift it stays level", term.name, point.x,
                      point.y, point.z),
          theme::kText);
  }
}

void Viewport::paintWaypoints(const AppState& state) const {
  const Task* task = state.document.task();
  const ImU32 color = theme::rgb(0x5FD4E0);
  const WaypointId hovered = drag_ == Drag::Waypoint ? draggedWaypoint_ : waypointUnderMouse(state);
  for (int motion = 0; task != nullptr && motion < std::ssize(task->mocap); ++motion) {
    const MocapMotion& own = task->mocap[motion];
    const std::string name = nameOf(task->model->bodies[own.body], "body", own.body);
    const std::vector<glm::vec3> points = waypointsOf(own);
    canvas_.path(points, theme::faded(color, 0.6F), 1);
    canvas_.dot(BodyPoint{own.body}.in(state.moment.bodies), color, 3);  // many have no geom to be seen by
    for (int i = 0; i < std::ssize(points) && points.size() <= kMostWaypointRings; ++i) {
      const auto pixel = canvas_.pixelOf(points[i]);
      if (!pixel) continue;
      const bool lit = hovered.motion == motion && hovered.index == i;
      ImGui::GetWindowDrawList()->AddCircle(toImGui(*pixel), px(kWaypointRadius), color, 0,
                                            px(lit ? 3 : 1.5F));
      ui::landmark(fmt::format("{} ring {}", name, i), {*pixel, *pixel});
      if (!lit) continue;
      plate(*pixel + glm::vec2(px(20), 0), {0, 0.5F},
            fmt::format("{} at {:.4g} s: {:.3f}, {:.3f}, {:.3f} m\nDrag it; with Shift it stays level", name,
                        own.waypoints.times[i], points[i].x, points[i].y, points[i].z),
            theme::kText);
    }
  }
}

void Viewport::paintShove(const AppState& state) const {
  const glm::vec3 point = held_.in(state.moment.bodies);
  canvas_.arrow(point, mouseNear(point), theme::kError, 3.5F);
  plate(fromImGui(ImGui::GetMousePos()) + px(16), {0, 0},
        fmt::format("{:.3g} N s", norm(shoveImpulse(state))), theme::kText);
}

void Viewport::paintShift(const AppState& state) const {
  const glm::vec3 point = held_.in(state.moment.bodies);
  canvas_.arrow(point, mouseNear(point, true), theme::kAccent, 3.5F);
  plate(fromImGui(ImGui::GetMousePos()) + px(16), {0, 0},
        fmt::format("{:.3g} m; let go to put it there", norm(shiftWay(state))), theme::kText);
}

void Viewport::paintGrip(const AppState& state) const {
  const Grip& grip = *state.sandbox.grip;
  const FreeSimulation* simulation = state.sandbox.simulation();
  const glm::vec3 point = held_.in(state.moment.bodies);
  const ImU32 color = simulation != nullptr ? theme::kError : theme::kAccent;
  canvas_.dot(point, color, 4);
  if (!grip.orientation) canvas_.arrow(point, toGlm(grip.point), color, simulation != nullptr ? 3.5F : 1.5F);
  if (simulation == nullptr || !isMoved(state.document.model(), grip.body)) return;
  const glm::vec3 torque = toGlm(normalized(simulation->torque()));
  if (grip.orientation)
    canvas_.arrow(point, point + torque * (0.1F * canvas_.view.focusDistance), color, 3.5F);
  plate(fromImGui(ImGui::GetMousePos()) + px(16), {0, 0},
        grip.orientation
            ? fmt::format("{:.3g} N m", norm(simulation->torque()))
            : fmt::format("{:.4g} N", std::stod(fmt::format("{:.3g}", norm(simulation->force())))),
        theme::kText);
}

void Viewport::paintPlace(const AppState& state) const {
  constexpr int kCorners = 32;
  const std::optional<glm::vec3> place = placeUnderMouse(state);
  if (!place) return;
  const float radius = 0.015F * canvas_.view.focusDistance;
  std::array<glm::vec3, kCorners + 1> ring;
  for (int i = 0; i <= kCorners; ++i) {
    const float angle = 2 * kPi<float> * static_cast<float>(i) / kCorners;
    ring[i] = *place + radius * glm::vec3(std::cos(angle), std::sin(angle), 0);
  }
  canvas_.path(ring, theme::kTarget, 1.5F);
  const int object = objectToPlace(state);
  plate(fromImGui(ImGui::GetMousePos()) + px(16), {0, 0},
        fmt::format("Move {} here", nameOf(state.document.model().bodies[object], "body", object)),
        theme::kTarget);
}

void Viewport::paintCaptions(const AppState& state) const {
  const ui::Box& box = canvas_.box;
  glm::vec2 place = box.low + px(12);
  const auto caption = [&](const std::string& text, ImU32 color) {
    place.x += plate(place, {0, 0}, text, color).x + px(6);
  };
  const Moment& moment = state.moment;
  const Model& model = state.document.model();
  std::vector<int> loose = movableBodies(model);
  std::erase_if(
      loose, [&](int body) { return model.joints[model.bodies[body].firstJoint].type != JointType::Free; });
  if (const FreeSimulation* simulation = state.sandbox.simulation()) {
    caption("Simulating: drag a body to pull it, with Ctrl to twist it", theme::kText);
    if (simulation->pace() < 0.9)
      caption(fmt::format("Slowed to {:.2f}×", simulation->pace()), theme::kWarning);
  } else if (state.sandbox.pose()) {
    caption("Posing: drag a body to move it, with Ctrl to turn it", theme::kText);
  } else if (moment.iteration && state.wishes.live) {
    caption(
        loose.empty() ? "Drag the robot to shove it" : "Drag the robot to shove it, or an object to move it",
        theme::kText);
  } else if (moment.iteration) {
    const char* kind = state.document.showsWorlds() ? "World" : "Iteration";
    caption(fmt::format("{} {}", kind, moment.iteration->index), theme::kText);
    if (state.document.fit) caption("Log", theme::kTarget);
    if (const auto& pinned = state.playback.pinned)
      caption(fmt::format("Pinned: {}", pinned->index), theme::kPinned);
  }
  if (moment.iteration && Motion(*moment.iteration, model).hasPlan()) caption("Plan ahead", theme::kPlan);
  if (const Ghosts* field = shownField(state))
    caption(fmt::format("{} worlds in training", field->worlds), theme::kGhost);
  if (const Task* task = state.document.task(); task != nullptr && task->commands && moment.iteration) {
    const std::vector<double> scripted = task->commands->script.at(moment.time);
    const double* command = state.wishes.live ? state.wishes.command.data() : scripted.data();
    caption(fmt::format("{}{:.2f} m/s forward, {:.2f} left, {:.2f} rad/s",
                        state.wishes.live ? "W A S D, Q E or a gamepad: " : "", command[0], command[1],
                        command[2]),
            theme::kTarget);
  }
  if (const int stage = state.shownStage(); stage != kNone)
    caption("Stage: " + state.document.task()->stages[stage].name, theme::kText);
  if (const Trials* trials = shownTrials(state)) {
    const int failed = static_cast<int>(trials->all.size()) - trials->metCount();
    caption(fmt::format("{} trials", trials->all.size()), theme::kGhost);
    if (failed > 0) caption(fmt::format("{} failed", failed), theme::kError);
  }
  if (const auto& selection = state.selection)
    caption(nameOf(model.bodies[selection->body], "body", selection->body), theme::kAccent);
  if (objectToPlace(state) != kNone) caption("Click a place to move it there, or press Esc", theme::kText);

  for (const Site& site : model.sites) {
    const auto pixel = canvas_.pixelOf(BodyPoint{site.body, site.pose.pos.as<float>()}.in(moment.bodies));
    if (pixel && site.body == 0) ui::landmark("site " + site.name, {*pixel, *pixel});
  }
  if (!model.joints.empty()) markBody(state, canvas_, model.joints[0].body, "robot");
  for (const int body : loose) markBody(state, canvas_, body, "object " + model.bodies[body].name);
  if (const auto pixel = state.selection ? canvas_.pixelOf(state.selection->in(moment.bodies)) : std::nullopt)
    ui::landmark("selection", {*pixel, *pixel});
}

}  // namespace kinegraph

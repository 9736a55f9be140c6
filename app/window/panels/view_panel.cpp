#include <fmt/format.h>

#include <algorithm>

#include "app/window/panels/panels.hpp"

namespace kinegraph {
namespace {

void drawCamera(AppState& state, CameraRig& camera) {
  const std::vector<Camera>& cameras = state.document.model().cameras;
  const auto nameOfCamera = [&](int index) {
    if (index != kNone && index < std::ssize(cameras)) return nameOf(cameras[index], "camera", index);
    return std::string(camera.following() ? "Following" : "Free");
  };
  ui::heading("Camera");
  ui::alignRight(ui::buttonWidth("Reset") + ui::px(158));
  ImGui::SetNextItemWidth(ui::px(150));
  if (ui::beginDropdown("Camera", nameOfCamera(camera.modelCamera), "Double-click a body to follow it")) {
    const bool own = camera.modelCamera == kNone;
    if (ui::menuItem("Free", nullptr, own && !camera.following())) {
      camera.stopFollowing();
      camera.modelCamera = kNone;
    }
    if (ui::menuItem("Following", "F", own && camera.following())) camera.follow(state);
    for (int i = 0; i < std::ssize(cameras); ++i) {
      ImGui::PushID(i);
      if (ui::menuItem(nameOfCamera(i), nullptr, i == camera.modelCamera)) camera.modelCamera = i;
      ImGui::PopID();
    }
    ImGui::EndCombo();
  }
  ImGui::SameLine(0, ui::px(8));
  if (ui::button("Reset", "Frame the robot (R)")) camera.reset(state);
}

void chooseMarked(const char* name, Marked& marked, const char* help) {
  constexpr std::array kKinds{"None", "Bodies", "Joints", "Geoms", "Sites"};
  ui::field(name);
  if (!ui::beginDropdown(name, kKinds[static_cast<int>(marked)], help)) return;
  for (int i = 0; i < std::ssize(kKinds); ++i) {
    if (ui::menuItem(kKinds[i], nullptr, i == static_cast<int>(marked))) marked = static_cast<Marked>(i);
  }
  ImGui::EndCombo();
}

void drawOverlays(Settings& settings, Visibility& visibility) {
  Overlays& overlays = settings.overlays;
  const std::array<std::tuple<const char*, bool*, const char*>, 14> toggles{{
      {"Path", &overlays.path, "Where one point goes; click a body to choose it"},
      {"Earlier paths", &overlays.pastPaths, "The same in earlier iterations, fainter the older they are"},
      {"Plan ahead", &overlays.plan, "The receding window's plan, as ghosts"},
      {"Training", &overlays.field, "Some of the worlds in which a policy learns, side by side"},
      {"Trials", &overlays.trials,
       "The finished motion on models that are a little wrong, as ghosts; red ones fail"},
      {"Constraints", &overlays.constraints,
       "Where the finished motion binds one, in amber, or breaks it, in red"},
      {"Contacts", &overlays.contacts, "Points and forces; four times the force is twice the arrow (C)"},
      {"Joint axes", &overlays.joints, "Hinges and slides as arrows, ball and free joints as dots (J)"},
      {"Centre of mass", &overlays.centreOfMass, "And the point of the ground beneath it (M)"},
      {"Tendons", &overlays.tendons, "Spatial tendons, along their paths round geoms"},
      {"Sites", &visibility.sites, "The model's sites, in the groups that are shown"},
      {"Colliders", &visibility.colliders, "The shapes that collide, with meshes as their convex hulls (H)"},
      {"See-through", &overlays.seeThrough, "The parts that move are faint, to show what is inside them (T)"},
      {"Inertia", &overlays.inertia, "For each body, the box of even density with its mass and inertia (I)"},
  }};
  ui::heading("Overlays");
  const float middle = ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x / 2;
  for (size_t i = 0; i < toggles.size(); ++i) {
    if (i % 2 == 1) ImGui::SameLine(middle);
    std::apply([](const char* label, bool* on, const char* help) { ui::toggle(label, *on, help); },
               toggles[i]);
  }

  chooseMarked("Frames", overlays.frames, "Their axes: x is red, y green and z blue");
  chooseMarked("Labels", overlays.labels, "Their names, as far as there is room; zoom in for more");

  constexpr std::array kGhostCounts{0, 16, 64, 256};
  int chosen = static_cast<int>(std::ranges::find(kGhostCounts, settings.ghosts) - kGhostCounts.begin());
  ui::field("Candidates");
  if (ui::segments(std::array{"None", "16##ghosts", "64##ghosts", "256##ghosts"}, chosen,
                   ImGui::GetContentRegionAvail().x,
                   "Up to so many of the worlds that the latest iteration tried, as ghosts")) {
    settings.ghosts = kGhostCounts[chosen];
  }
  ui::field("Groups");
  const float width = (ImGui::GetContentRegionAvail().x - 5 * ui::px(4)) / 6;
  for (unsigned group = 0; group < 6; ++group) {
    if (group > 0) ImGui::SameLine(0, ui::px(4));
    if (ui::button(fmt::format("{}##group", group), "Show the geoms and sites of this MJCF group",
                   (visibility.groups >> group & 1U) != 0, width)) {
      visibility.groups ^= 1U << group;
    }
  }
}

void drawPicture(AppState& state, const FrameClock& clock) {
  constexpr std::array kQualities{"Auto", "Low", "Medium", "High"};
  Settings& settings = state.settings;
  ui::heading("Picture");
  ui::toggle("The model's floor and sky", settings.modelBackdrop,
             "Its own colours, textures and reflections, where it has them, in place of the grid");
  ui::toggle("The model's lights", settings.modelLights, "Its own, where it has them, in place of one sun");
  int chosen = settings.quality + 1;
  ui::field("Quality");
  if (ui::segments(kQualities, chosen, ImGui::GetContentRegionAvail().x,
                   "Auto lowers it while frames are slow, or take much of the optimiser's GPU")) {
    settings.quality = chosen - 1;
  }
  const int quality = settings.quality < 0 ? static_cast<int>(clock.automaticQuality()) : settings.quality;
  ui::remark(fmt::format("{} quality on {}. A frame takes {}; 99 in 100 take under {}.",
                         kQualities[quality + 1], glRendererName(), ui::milliseconds(clock.percentile(0.5)),
                         ui::milliseconds(clock.percentile(0.99))));
  const History& history = state.document.history;
  ui::remark(fmt::format("{} iterations are kept for scrubbing, in {:.1f} MB.", history.kept().size(),
                         static_cast<double>(history.bytes()) / (1 << 20)));
}

}  // namespace

void drawViewPanel(AppState& state, Viewport& viewport, const FrameClock& clock) {
  drawCamera(state, viewport.camera);
  drawOverlays(state.settings, viewport.visibility);
  drawPicture(state, clock);
}

}  // namespace kinegraph

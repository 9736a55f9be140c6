// One table says what each key does, and is the key sheet too.
#include <algorithm>

#include "app/window/panels/toolbar.hpp"

namespace kinegraph {
namespace {

using ui::px;

struct Target {
  AppState& state;
  Viewport& viewport;
  Request request = Request::None;
};

struct Binding {
  ImGuiKeyChord chord;
  void (*action)(Target&);
  bool repeats = false;
};

/// A line of the sheet: a heading if it has no keys, and about the mouse or keys that are held if it has no
/// bindings.
struct Line {
  const char *keys, *meaning;
  std::vector<Binding> bindings;
};

void flip(bool& flag) { flag = !flag; }

void stepTime(AppState& state, int direction) {
  const double step = state.document.model().options.timestep * (ImGui::GetIO().KeyShift ? 10 : 1);
  state.playback.playing = false;
  state.playback.time = std::clamp(state.moment.time + direction * step, 0.0, state.moment.end);
}

void stepIteration(AppState& state, int direction) {
  state.playback.stepIteration(state.document.history, direction * (ImGui::GetIO().KeyShift ? 10 : 1));
}

void scaleSpeed(Playback& playback, double factor) {
  playback.speed = std::clamp(playback.speed * factor, 1.0 / 16, 4.0);
}
void zoom(Settings& settings, float step) { settings.zoom = std::clamp(settings.zoom + step, 0.5F, 3.0F); }

void togglePin(AppState& state) {
  if (!state.inRealTime()) state.playback.pinned = state.playback.pinned ? nullptr : state.moment.iteration;
}

void toggleFollowing(Target& t) {
  t.viewport.camera.following() ? t.viewport.camera.stopFollowing() : t.viewport.camera.follow(t.state);
}

std::vector<Line> scrubbingLines() {
  return {
      {nullptr, "Time"},
      {"Space",
       "Play or pause",
       {{ImGuiKey_Space, [](Target& t) { t.state.playback.togglePlaying(t.state.moment.end); }}}},
      {"← →",
       "One step; ten with Shift",
       {{ImGuiKey_LeftArrow, [](Target& t) { stepTime(t.state, -1); }, true},
        {ImGuiKey_RightArrow, [](Target& t) { stepTime(t.state, 1); }, true}}},
      {"[ ]",
       "Slower, faster",
       {{ImGuiKey_LeftBracket, [](Target& t) { scaleSpeed(t.state.playback, 0.5); }},
        {ImGuiKey_RightBracket, [](Target& t) { scaleSpeed(t.state.playback, 2); }}}},
      {"L", "Loop", {{ImGuiKey_L, [](Target& t) { flip(t.state.playback.loop); }}}},
      {nullptr, "Iterations"},
      {"↓ ↑",
       "Earlier, later; ten with Shift",
       {{ImGuiKey_DownArrow, [](Target& t) { stepIteration(t.state, -1); }, true},
        {ImGuiKey_UpArrow, [](Target& t) { stepIteration(t.state, 1); }, true}}},
      {"Home, End",
       "The first, the latest",
       {{ImGuiKey_Home, [](Target& t) { stepIteration(t.state, -(1 << 26)); }},
        {ImGuiKey_End, [](Target& t) { t.state.playback.held.reset(); }}}},
      {"B",
       "The best",
       {{ImGuiKey_B,
         [](Target& t) {
           if (const auto& best = t.state.document.history.best()) t.state.playback.held = best;
         }}}},
      {"P", "Pin as a ghost", {{ImGuiKey_P, [](Target& t) { togglePin(t.state); }}}},
      {nullptr, "Optimiser"},
      {"Enter", "Pause or resume", {{ImGuiKey_Enter, [](Target& t) { flip(t.state.wishes.running); }}}},
      {"W A S D, Q E", "Drive a joystick's policy; turn it"},
      {"G",
       "CUDA Graph on or off",
       {{ImGuiKey_G,
         [](Target& t) {
           const Execution& execution = t.state.status.execution;
           const bool off = execution.pipeline.mode == LaunchMode::Eager;
           if (execution.device != kCpu)
             t.state.optimizer.setLaunchMode(off ? LaunchMode::Graph : LaunchMode::Eager);
         }}}},
      {"Ctrl+Z",
       "Undo; with Shift, redo",
       {{ImGuiMod_Ctrl | ImGuiKey_Z,
         [](Target& t) {
           TaskEdits& edits = t.state.document.edits;
           ImGui::GetIO().KeyShift ? edits.redo() : edits.undo();
         }}}},
  };
}

std::vector<Line> sceneLines() {
  return {
      {nullptr, "Scene"},
      {"Drag", "Orbit; move a target; pose, pull or shove"},
      {"Ctrl-drag", "Twist a posed or simulated body; shove a loose one"},
      {"Right-drag", "Pan"},
      {"Wheel", "Zoom"},
      {"Click", "Select a body; after an object, a place to move it"},
      {"Esc", "Select nothing", {{ImGuiKey_Escape, [](Target& t) { t.state.selection.reset(); }}}},
      {"Double-click", "Follow a body"},
      {"F, R",
       "Follow or not; reset the camera",
       {{ImGuiKey_F, toggleFollowing}, {ImGuiKey_R, [](Target& t) { t.viewport.camera.reset(t.state); }}}},
      {"C, J",
       "Contact forces, joint axes",
       {{ImGuiKey_C, [](Target& t) { flip(t.state.settings.overlays.contacts); }},
        {ImGuiKey_J, [](Target& t) { flip(t.state.settings.overlays.joints); }}}},
      {"M, H",
       "Centre of mass, colliders",
       {{ImGuiKey_M, [](Target& t) { flip(t.state.settings.overlays.centreOfMass); }},
        {ImGuiKey_H, [](Target& t) { flip(t.viewport.visibility.colliders); }}}},
      {"T, I",
       "See-through, inertia",
       {{ImGuiKey_T, [](Target& t) { flip(t.state.settings.overlays.seeThrough); }},
        {ImGuiKey_I, [](Target& t) { flip(t.state.settings.overlays.inertia); }}}},
      {nullptr, "Window"},
      {"Ctrl+O, Ctrl+S",
       "Open; save the run",
       {{ImGuiMod_Ctrl | ImGuiKey_O, [](Target& t) { t.request = Request::Open; }},
        {ImGuiMod_Ctrl | ImGuiKey_S, [](Target& t) { t.request = Request::SaveRun; }}}},
      {"F12", "Save a picture", {{ImGuiKey_F12, [](Target& t) { t.request = Request::SavePicture; }}}},
      {"Ctrl and + or −",
       "Larger or smaller text",
       {{ImGuiMod_Ctrl | ImGuiKey_Equal, [](Target& t) { zoom(t.state.settings, 0.125F); }},
        {ImGuiMod_Ctrl | ImGuiKey_Minus, [](Target& t) { zoom(t.state.settings, -0.125F); }}}},
      {"F1", "This sheet", {{ImGuiKey_F1, [](Target& t) { t.request = Request::ShowKeys; }}}},
      {"Ctrl+Q", "Quit", {{ImGuiMod_Ctrl | ImGuiKey_Q, [](Target& t) { t.request = Request::Quit; }}}},
  };
}

const std::array<std::vector<Line>, 2>& sheet() {
  static const std::array columns{scrubbingLines(), sceneLines()};
  return columns;
}

}  // namespace

Request handleKeys(AppState& state, Viewport& viewport) {
  Target target{state, viewport};
  // In a slow frame a chord may have begun to be let go.
  const bool ctrlHeld = ImGui::GetIO().KeyCtrl || ImGui::IsKeyReleased(ImGuiKey_LeftCtrl) ||
                        ImGui::IsKeyReleased(ImGuiKey_RightCtrl);
  for (const std::vector<Line>& column : sheet()) {
    for (const Line& line : column) {
      for (const Binding& binding : line.bindings) {
        const bool ctrl = (binding.chord & ImGuiMod_Ctrl) != 0;
        const auto key = static_cast<ImGuiKey>(binding.chord & ~ImGuiMod_Mask_);
        if (ctrl == ctrlHeld && ImGui::IsKeyPressed(key, binding.repeats)) binding.action(target);
      }
    }
  }
  return target.request;
}

Twist commandFrom(const Commands& range, Twist sticks, bool keysAreOurs) {
  // A policy is at its best within the range that it has learnt, and a key has no half way.
  constexpr double kKeyShare = 0.8;
  constexpr std::array<std::array<ImGuiKey, 2>, 3> kKeys{
      {{ImGuiKey_W, ImGuiKey_S}, {ImGuiKey_A, ImGuiKey_D}, {ImGuiKey_Q, ImGuiKey_E}}};
  for (size_t i = 0; i < sticks.size(); ++i) {
    if (keysAreOurs && !ImGui::GetIO().KeyCtrl)
      sticks[i] += kKeyShare * (int{ImGui::IsKeyDown(kKeys[i][0])} - int{ImGui::IsKeyDown(kKeys[i][1])});
    const double asked = sticks[i] * std::abs(sticks[i] > 0 ? range.high[i] : range.low[i]);
    sticks[i] = sticks[i] == 0 ? 0 : std::clamp(asked, range.low[i], range.high[i]);
  }
  return sticks;
}

void drawKeySheet(bool appear) {
  if (appear) ImGui::OpenPopup("keys");
  const ImVec2 room = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({room.x / 2, room.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {px(26), px(14)});
  const bool shown = ImGui::BeginPopup("keys");
  ImGui::PopStyleVar();
  if (!shown) return;
  for (const std::vector<Line>& column : sheet()) {
    ImGui::BeginGroup();
    for (const Line& line : column) {
      if (line.keys == nullptr) {
        ImGui::Dummy({});
        ui::bold(line.meaning);
        continue;
      }
      ui::text(line.keys, theme::kAccent);
      ImGui::SameLine(px(120));
      ui::text(line.meaning);
    }
    ImGui::Dummy({});
    ImGui::EndGroup();
    ui::landmark("key sheet");
    ImGui::SameLine(0, px(40));
  }
  if (!appear && ImGui::IsKeyPressed(ImGuiKey_F1, false)) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
}

}  // namespace kinegraph

// The side panels. Each fills ImGui's current window.
#pragma once

#include "app/window/panels/toolbar.hpp"
#include "app/window/viewport/frame_clock.hpp"

namespace kinegraph {

/// The device, the CUDA Graph, block sizes, and how transforms reach OpenGL.
Request drawComputePanel(AppState& state, Viewport& viewport);
/// Its part on the graph. `whyNot` is empty if the optimiser is on a GPU.
Request drawGraphSection(AppState& state, const std::string& whyNot);
/// The times by the number of worlds, and the stages' shares of them. It needs a point.
void drawWorldsSweep(const WorldsSweep& sweep);

constexpr PerLaunchMode<const char*> kModeTitles{{"Off", "On", "Fused"}};
inline ImU32 stageColor(Stage stage) { return theme::series(static_cast<int>(stage)); }

/// The button, and its menu of faults to try.
Request drawDiagnosticsMenu(AppState& state, Viewport& viewport);
/// Hands the fault to the optimiser's thread, or to the renderer.
void provoke(Fault fault, AppState& state, Viewport& viewport);

/// The camera, overlays and quality.
void drawViewPanel(AppState& state, Viewport& viewport, const FrameClock& clock);

class LogPanel {
 public:
  Request draw(AppState& state, Viewport& viewport);
  /// The latest error, for a while, at the foot of `box`. Returns whether one is about to go.
  /// What keeps the document's own file from opening stays, in the middle.
  bool drawToast(const AppState& state, const ui::Box& box);

  const std::deque<LogEntry>& entries() const { return entries_; }

 private:
  void followLatest(const std::vector<float>& tops);

  bool following_ = true;
  int revision_ = 0;
  std::deque<LogEntry> entries_;
};

}  // namespace kinegraph

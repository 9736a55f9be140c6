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

/// What the task asks of a motion, and how the finished one fares.
void drawOutcomes(const AppState& state);

/// Which mocap bodies move, and how. Returns whether it changed the task.
bool drawMocapSection(const AppState& state, Task& task);
/// Numbers side by side, which fill the rest of the line.
bool drawNumbers(const std::string& name, std::span<double> values, const char* format, double low,
                 const std::string& tip);

/// The goal, the cost terms, the mocap bodies, the optimiser and the actuators.
class TaskPanel {
 public:
  void draw(AppState& state);

 private:
  void drawGoal(AppState& state);
  bool drawTerms(AppState& state, Task& task);

  int documentNumber_ = 0;
  int openTerm_ = kNone;
};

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

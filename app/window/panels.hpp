// The side panels. Each fills ImGui's current window.
#pragma once

#include "app/window/frame_clock.hpp"
#include "app/window/toolbar.hpp"

namespace kinegraph {

/// The device, the CUDA Graph, block sizes, and how transforms reach OpenGL.
Request drawComputePanel(Workspace& workspace, Viewport& viewport);
/// Its part on the graph. `whyNot` is empty if the optimiser is on a GPU.
Request drawGraphSection(Workspace& workspace, const std::string& whyNot);

/// The button, and its menu of faults to try.
Request drawDiagnosticsMenu(Workspace& workspace, Viewport& viewport);
/// Hands the fault to the optimiser's thread, or to the renderer.
void provoke(Fault fault, Workspace& workspace, Viewport& viewport);

/// The camera, overlays and quality.
void drawViewPanel(Workspace& workspace, Viewport& viewport, const FrameClock& clock);

/// The goal, the cost terms, the optimiser and the actuators.
/// What the task asks of a motion, and how the finished one fares.
void drawOutcomes(const Workspace& workspace);

class TaskPanel {
 public:
  void draw(Workspace& workspace);

 private:
  void drawGoal(Workspace& workspace);
  bool drawTerms(Workspace& workspace, Task& task);

  int documentNumber_ = 0;
  int openTerm_ = kNone;
};

class LogPanel {
 public:
  Request draw(Workspace& workspace, Viewport& viewport);
  /// The latest error, for a while, at the foot of `box`. Returns whether one is shown.
  bool drawToast(const Workspace& workspace, const ui::Box& box);

  const std::deque<LogEntry>& entries() const { return entries_; }

 private:
  int revision_ = 0;
  std::deque<LogEntry> entries_;
};

}  // namespace kinegraph

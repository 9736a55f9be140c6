// The frame loop, and the layout of the panels.
#pragma once

#include "app/window/capture/recording.hpp"
#include "app/window/panels/file_dialog.hpp"
#include "app/window/panels/fit_panel.hpp"
#include "app/window/panels/panels.hpp"
#include "app/window/panels/robot_panel.hpp"
#include "app/window/panels/timeline.hpp"
#include "app/window/panels/toolbar.hpp"
#include "app/window/shell/desktop.hpp"
#include "app/window/shell/display_loss.hpp"
#include "app/window/shell/handover.hpp"
#include "app/window/shell/render_watchdog.hpp"
#include "app/window/task/task_panel.hpp"

namespace kinegraph {

/// What the command line asks the window to do by itself. With a screenshot or a video but no count of
/// frames, it waits for the optimiser to stop, makes them, and closes.
struct WindowScript {
  std::optional<glm::ivec2> size;
  std::optional<int> frames;
  std::string screenshot, video, report;
  Film film = Film::Motion;
  std::optional<int> ghosts;
  std::optional<Fault> fault;  // to commit after the first iteration
  std::string inheritedError;  // that froze the window before this one

  bool closesByItself() const { return frames || !screenshot.empty() || !video.empty(); }
};

class Window {
 public:
  Window(Desktop& desktop, Document first, const Execution& execution, RunLimits limits, WindowScript script);
  /// Autosaves the user's work, after an exception too.
  ~Window() { keepWork(); }

  /// Until the window is closed or the script is done. Returns a handover if the user asked to start again.
  std::optional<Handover> run();

 private:
  void keepWork();
  void loseDisplay();
  void waitUntilThereIsSomethingToDraw();
  bool animating() const;
  void followScript();
  std::optional<Handover> handover() const;
  void escapeIfFrozen(const Handover& handover) const;
  void drawFrame();
  Quality quality() const;
  void layOut(double seconds);
  void drawSidebar(const ui::Box& box);
  void carryOut(Request request);
  void attemptOutput(const std::function<void()>& write);
  void capture();
  void captureVideo();
  void endRecording();

  Desktop& desktop_;
  WindowScript script_;
  const bool drawnByNvidia_ = glIsNvidia();
  RenderWatchdog watchdog_;
  AppState state_;
  Viewport viewport_;
  IterationPanel iterationPanel_;
  TimePanel timePanel_;
  TaskPanel taskPanel_;
  RobotPanel robotPanel_;
  FitPanel fitPanel_;
  LogPanel logPanel_;
  FileDialog dialog_;
  ui::Landmarks landmarks_;

  FrameClock clock_;
  Stopwatch sinceFrame_, sinceInput_, sinceWatch_;
  double lastFrameSeconds_ = 0;
  int frame_ = 0, documentNumber_ = 0, tab_ = 0;
  std::optional<GoalKind> goalKind_;  // in the last frame
  int framesOwed_ = 0;                // ImGui needs a few to settle after any change
  bool toast_ = false, closing_ = false;
  bool polishing_ = false;  // the last frame before a rest is drawn at the highest quality

  std::filesystem::path handedOver_;  // once the run is saved there, the window closes

  std::string picture_;  // to be saved from the next frame with no dialog in it
  std::optional<Recording> recording_;
  ui::Box filmedWithTimeline_;
  bool outputFailed_ = false;

  DisplayLossGuard lossGuard_{[this] { loseDisplay(); }};
};

}  // namespace kinegraph

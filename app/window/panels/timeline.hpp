// The two scrubbers, each beneath a plot that shares its cursor.
#pragma once

#include "app/state/app_state.hpp"
#include "app/state/background_result.hpp"
#include "app/state/contact_finder.hpp"
#include "app/state/pacer.hpp"
#include "sim/run/analysis.hpp"

namespace kinegraph {

/// Loss against iteration, or against time under live control. Fills ImGui's current window.
class IterationPanel {
 public:
  void draw(AppState& state);

 private:
  void drawPlot(AppState& state) const;
  void drawLive(const AppState& state);

  int plot_ = 0;
};

/// The watched motion against time. Fills ImGui's current window.
class TimePanel {
 public:
  void draw(AppState& state);
  /// Whether a plot is still being worked out.
  bool animating() const { return norms_.pending() || sensed_.pending(); }

 private:
  /// When each body touches something.
  struct Footfalls {
    SharedIteration iteration;
    std::map<int, std::vector<std::array<double, 2>>> spans;  // by body, in seconds
  };

  void drawPlot(AppState& state);
  void drawFitPlot(AppState& state) const;
  void updateAnalyses(AppState& state);
  void drawPlotMenu(const AppState& state);
  void findFootfalls(const AppState& state);
  void plotFootfalls(const AppState& state) const;

  int plot_ = 0, sensor_ = 0, quantity_ = 0, documentNumber_ = 0;
  std::optional<ContactFinder> contacts_;
  Footfalls footfalls_;
  Pacer footfallPace_{0.1, 0};
  BackgroundResult<std::pair<SharedIteration, std::shared_ptr<const Task>>, GradientNorms> norms_;
  BackgroundResult<SharedIteration, std::vector<float>> sensed_;
};

}  // namespace kinegraph

// What the window shows of a fit, in place of a task.
#pragma once

#include "app/state/app_state.hpp"
#include "app/window/widgets/scrubber.hpp"

namespace kinegraph {

/// What is fitted, and the watched iteration's errors and values. Fills ImGui's current window.
class FitPanel {
 public:
  void draw(AppState& state);

 private:
  void drawOptions(AppState& state);

  int documentNumber_ = 0;
  FitOptions options_;  // for the next fit
};

/// The error on the fitted pieces and on the held-out ones, against iteration.
std::vector<Curve> fitLossCurves(const History& history);

/// One quantity against time, in the watched iteration and in the logs.
struct FitCurves {
  std::vector<Curve> logged, simulated;
};
FitCurves fitCurves(const AppState& state, const Quantity& quantity);

}  // namespace kinegraph

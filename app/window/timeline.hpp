// The two scrubbers, each beneath a plot that shares its cursor.
#pragma once

#include "app/window/contact_finder.hpp"
#include "app/window/pacer.hpp"
#include "app/window/workspace.hpp"
#include "sim/optim/analysis.hpp"

namespace kinegraph {

/// Loss against iteration. Fills ImGui's current window.
class IterationPanel {
 public:
  void draw(Workspace& workspace);

 private:
  void drawPlot(Workspace& workspace) const;

  int plot_ = 0;
};

/// The watched motion against time. Fills ImGui's current window.
class TimePanel {
 public:
  void draw(Workspace& workspace);
  /// Whether a plot is still being worked out.
  bool animating() const { return pendingNorms_.valid(); }

 private:
  /// When each body touches something.
  struct Footfalls {
    SharedIteration iteration;
    std::map<int, std::vector<std::array<double, 2>>> spans;  // by body, in seconds
  };

  void drawPlot(Workspace& workspace);
  void updateGradientNorms(Workspace& workspace);
  void findFootfalls(const Workspace& workspace);
  void plotFootfalls(const Workspace& workspace) const;

  int plot_ = 0, documentNumber_ = 0;
  std::optional<ContactFinder> contacts_;
  Footfalls footfalls_;
  Pacer footfallPace_{0.1, 0};
  GradientNorms norms_;
  std::future<GradientNorms> pendingNorms_;
  std::pair<SharedIteration, std::shared_ptr<const Task>>
      differentiated_;  // what the latest norms were asked for
};

}  // namespace kinegraph

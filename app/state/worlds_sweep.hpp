// The graph comparison at one number of worlds after another, which shows when a graph pays.
#pragma once

#include "app/state/graph_comparison.hpp"

namespace kinegraph {

struct WorldsSweep {
  struct Point {
    int worlds;
    GraphComparison comparison;

    /// How many times as fast as with the graph off; 0 for a mode that did not run.
    double speedUp(LaunchMode mode) const;
  };

  std::vector<Point> points;  // by rising worlds
  std::string whyEnded;       // a sentence, if it ended before the greatest number
};

/// What the sweep shows, in a few sentences. It needs a point.
std::string lessonOf(const WorldsSweep& sweep);

class WorldsSweeper {
 public:
  WorldsSweeper(Task task, const Execution& execution);

  /// One round of one race, whose result it adds to `sweep`. Returns whether that was the last.
  bool step(WorldsSweep& sweep);
  /// Of the next step.
  int worlds() const { return worlds_; }

 private:
  Task task_;
  Execution execution_;
  int worlds_;
  std::optional<GraphRace> race_;
};

}  // namespace kinegraph

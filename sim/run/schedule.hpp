// How wide and how long an optimisation searches.
#pragma once

#include "sim/motion/optimizer.hpp"

namespace kinegraph {

/// The task's optimiser settings, with what was left out chosen for the method and the device.
struct Schedule {
  Schedule(const Task& task, bool onGpu);

  bool receding;
  int commit, coast;  // intervals
  int iterationsPerWindow, refinements, tries;
  SearchShape window, whole, live;
};

}  // namespace kinegraph

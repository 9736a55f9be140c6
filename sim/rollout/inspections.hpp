// What a checked run (pipeline.hpp) looks for after each of the simulator's launches.
#pragma once

#include "sim/rollout/simulator.hpp"

namespace kinegraph {

/// The worlds that one launch works on.
struct Inspected {
  Device* device;
  int step, items;
  int worldsPerStep = 0;  // if not 0, item i is world i % worldsPerStep at step i / worldsPerStep

  Watch contacts(const int* counts, int capacity) const;
  Watch states(const WorldStatus* status) const;
  /// That every number of `rows`, [items][width], is finite.
  template <class T>
  Watch gradients(const T* rows, int width) const;
  /// That every one of `termCosts`, [instants][items][terms], is finite. An instant is `hold` steps.
  template <class T>
  Watch costs(const Series<T>& termCosts, int instants, int hold) const;
};

}  // namespace kinegraph

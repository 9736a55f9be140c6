// Rollouts and their gradients from numbers on the host, in one call.
#pragma once

#include <array>
#include <vector>

#include "sim/rollout/simulator.hpp"

namespace kinegraph {

/// One world's start and controls. Arrays are flat, in the sizes of the model.
struct Trial {
  std::vector<double> qpos, qvel, act;
  std::vector<double> ctrl;  // [steps][nu]
  /// The loss is their dot product with the last state. Empty ones count as zeros.
  std::vector<double> qposWeights, qvelWeights;
};

struct GeomContact {
  std::array<int, 2> geoms;
  double dist;
};

struct TrialResult {
  std::vector<double> qpos, qvel, act;  // [steps + 1][...]
  std::vector<GeomContact> contacts;    // at the first state
  WorldStatus status;
  /// Of the loss, by the first state (qpos in its tangent space) and by the controls.
  std::vector<double> byQpos, byQvel, byAct, byCtrl;
};

enum class Gradients { Off, On };

/// Runs all trials side by side, with as much room for contacts as they turn out to need.
std::vector<TrialResult> runTrials(const Model& model, const std::vector<Trial>& trials, int steps,
                                   Gradients gradients, const Execution& execution);

}  // namespace kinegraph

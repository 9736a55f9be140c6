// Rollouts and their gradients from numbers on the host.
#pragma once

#include <array>
#include <memory>
#include <span>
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

/// A loss's partial derivatives by the numbers of a world's last states, in rows like a TrialResult's.
/// Earlier states count as zeros.
struct StateWeights {
  std::span<const double> qpos, qvel, act;
};

/// Runs trials side by side, with as much room for contacts as they turn out to need. Its buffers and graphs
/// serve again while the number of trials and of steps stays the same.
class TrialRunner {
 public:
  /// The model must outlive it.
  TrialRunner(const Model& model, const Execution& execution);
  ~TrialRunner();

  /// Of at least one trial. The results have no gradients.
  std::vector<TrialResult> simulate(const std::vector<Trial>& trials, int steps);
  /// Fills in the gradients of the latest `simulate`'s results.
  void differentiate(const std::vector<StateWeights>& weights, std::vector<TrialResult>& results);

  class Batch;

 private:
  const Model& model_;
  Execution execution_;
  std::unique_ptr<Device> device_, cpu_;
  DeviceModel<double> host_;
  std::unique_ptr<Batch> batch_;
  int capacity_ = 0, worlds_ = 0, steps_ = 0;
};

enum class Gradients { Off, On };

/// One use of a TrialRunner, with the trials' own weights.
std::vector<TrialResult> runTrials(const Model& model, const std::vector<Trial>& trials, int steps,
                                   Gradients gradients, const Execution& execution);

}  // namespace kinegraph

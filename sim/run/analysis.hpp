// What can be worked out about a given motion: its gradient, and its sensors.
#pragma once

#include "sim/motion/plan.hpp"
#include "sim/run/optimization.hpp"

namespace kinegraph {

/// The length of a cost's gradient at each physics step.
struct GradientNorms {
  std::vector<double> byState, byControl;
};

/// Along an iteration's motion, in f64 on the calling thread. Empty if it was made for other actions.
GradientNorms gradientNorms(const Task& task, const Iteration& iteration);

/// [steps + 1][nsensordata] along an iteration's motion, on the calling thread.
std::vector<float> sensorData(const Model& model, const Iteration& iteration);

struct GradientCheck {
  /// The cost's derivative along a random change of one interval's action.
  struct Probe {
    int interval;
    double analytic, difference;
    double error;  // relative
  };

  double cost = 0;
  std::vector<double> byState, byAction;  // the gradient's length at each interval
  std::vector<Probe> probes;              // one an interval, up to a limit

  /// Differences fail where a contact opens or closes between their two ends, so a few probes may.
  bool passes() const;
  double medianError() const;
};

/// In f64, about the actions of `plan`.
GradientCheck checkGradient(const Task& task, const Plan& plan, const Execution& execution);

}  // namespace kinegraph

// What can be worked out about a given motion: its residuals, feedback that tracks it, and its gradient.
#pragma once

#include "sim/device/device.hpp"
#include "sim/optim/plan.hpp"

namespace kinegraph {

/// [intervals + 1][the rows of every term], scaled but not weighted.
Rows residualsOf(const Task& task, const Plan& motion);

/// [steps][nu by (2 nv + na)]: the LQR gains that hold a robot to the motion, one for each physics step.
Rows trackingGains(const Task& task, const Plan& motion);

struct GradientCheck {
  /// The cost's slope along a random change of one interval's action.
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

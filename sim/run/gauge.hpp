#pragma once

#include <memory>

#include "sim/motion/plan.hpp"

namespace kinegraph {

class Device;
template <class T>
class Simulator;

/// Measures given motions of one task's model, in f64 on the calling thread.
class Gauge {
 public:
  /// [steps + 1][the scaled rows of every term], for a plan from the task's interval `first`.
  Rows residuals(const Task& task, const Plan& plan, int first = 0);

 private:
  std::shared_ptr<Device> cpu_;
  std::shared_ptr<Simulator<double>> simulator_;  // made at the first call
};

}  // namespace kinegraph

#pragma once

#include "sim/motion/plan_batch.hpp"

namespace kinegraph {

/// Plans, the linear-quadratic model about each, and the policy that is best under it.
template <class T>
class IlqgSolver {
 public:
  /// `drivenCapacity` is as a Linearization's.
  IlqgSolver(const DeviceTask<T>& deviceTask, int starts, double intervalSeconds, int drivenCapacity);

  /// Start s takes the plan of world sources[s], or keeps its own for kNone.
  void enqueueAdopt(LaunchList& list, const PlansView<T>& from, const int* sources) const;
  /// Linearises every step, and chains those of each interval.
  void enqueueTransitions(LaunchList& list) const;
  /// Expands the cost, and runs the Riccati recursion.
  void enqueueRiccati(LaunchList& list) const;

  PlansView<T> plans() const;
  /// For a line search with `stepSizes` worlds a start.
  Feedback<T> feedback(int stepSizes) const;
  Buffer<T>& dampings() { return dampings_; }
  std::vector<T> costs() const { return costs_.download(); }
  std::vector<T> actions() const { return actions_.download(); }
  Plan download(int start) const;
  Rows gains(int start) const;
  const SeriesBuffer<T>& transitions() const { return transitions_; }
  const Linearization<T>& linearization() const { return linearization_; }

 private:
  const DeviceTask<T>* deviceTask_;
  int starts_;
  T intervalSeconds_;
  SeriesBuffer<T> states_, controls_, actions_, termCosts_;
  Buffer<T> costs_, dampings_;
  Linearization<T> linearization_;
  Columns widest_;  // of any start
  SeriesBuffer<T> transitions_, costGradients_, costHessians_, feedforward_, gains_;
};

}  // namespace kinegraph

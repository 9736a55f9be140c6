#pragma once

#include "sim/motion/plan_batch.hpp"

namespace kinegraph {

/// The gradient of each world's cost by its actions, for a batch with a tape.
template <class T>
class ActionGradient {
 public:
  ActionGradient(const DeviceTask<T>& deviceTask, const PlanBatch<T>& batch);

  void enqueueBackward(LaunchList& list) const;

  Series<T> byAction() const { return gradients_.view(); }  // [intervals][worlds][actions]
  Series<T> byStep() const { return gradient_.rows(); }
  const T* inverseLengths() const { return inverseLengths_.data(); }

 private:
  const DeviceTask<T>* deviceTask_;
  const PlanBatch<T>* batch_;
  Gradient<T> gradient_;
  SeriesBuffer<T> costGradients_, gradients_;
  Buffer<T> inverseLengths_;
};

}  // namespace kinegraph

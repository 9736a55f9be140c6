#pragma once

#include <map>

#include "sim/cost/gap_kernel.hpp"
#include "sim/rollout/simulator.hpp"
#include "sim/task/expression.hpp"

namespace kinegraph {

/// Some gaps on a device.
template <class T>
class GapSet {
 public:
  /// The simulator must outlive it.
  GapSet(const Simulator<T>& simulator, const Model& model, const std::vector<Gap>& gaps);

  /// [instants][worlds][gaps]. It makes room for itself when it is first called with these sizes.
  Series<MeasuredGap<T>> enqueue(LaunchList& list, const Series<T>& states, int instants, int worlds) const;

 private:
  const Simulator<T>* simulator_;
  Buffer<GapShape<T>> shapes_;
  Buffer<GapPair> pairs_;
  Buffer<GapView<T>> gaps_;
  mutable std::map<std::pair<int, int>, SeriesBuffer<MeasuredGap<T>>> measured_;
};

}  // namespace kinegraph

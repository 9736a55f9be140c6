#pragma once

#include "sim/cost/cost_kernels.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

Columns columnsOf(const Task& task);

/// Whether one Cost can hold either task's terms.
bool sameCostShape(const Task& a, const Task& b);

/// A task's terms on a device, over a stretch of `intervals`.
template <class T>
class Cost {
 public:
  Cost(Device& device, const Task& task, int intervals);

  /// Takes the terms of a task of the same shape, for the stretch from interval `first` on. Launches that
  /// were written down before see the change.
  void update(const Task& task, int first);

  const CostView<T>& view() const { return view_; }

 private:
  int intervals_;
  Buffer<TermView<T>> terms_;
  Buffer<T> scales_;
  Buffer<FrameId> feet_;
  Buffer<TermDof> dofs_;
  SeriesBuffer<T> schedule_;
  CostView<T> view_;
};

template <class T>
void enqueueCost(LaunchList& list, const EvaluateCost<T>& kernel, int lanes) {
  list.add(kernel, {kernel.in.items(), lanes, workspaceBytes<CostWorkspace<T>>(kernel.in)});
}

template <class T>
void enqueueCost(LaunchList& list, const ExpandCost<T>& kernel) {
  list.add(kernel,
           {kernel.in.items(), kWarpSize, workspaceBytes<typename ExpandCost<T>::Workspace>(kernel.in)});
}

}  // namespace kinegraph

#pragma once

#include <map>

#include "sim/cost/cost_kernels.hpp"
#include "sim/rollout/sensor_batch.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

Columns columnsOf(const Task& task);

/// Whether one Cost can hold either task's terms.
bool sameCostShape(const Task& a, const Task& b);

/// Whether a term depends on the action at its instant, and so has no part in a motion's last.
bool readsAction(const Task& task, const Term& term);

/// Motions side by side, as costs read them.
template <class T>
struct CostedMotions {
  int worlds, hold;  // `hold` physics steps an interval
  Series<T> states, controls, actions;
  std::optional<ParameterRows<T>> parameters;  // as a Rollout's; the same at each call with that many worlds
};

enum class CostUse { Values, Derivatives };

/// A task's terms on a device, over a horizon of `intervals`.
template <class T>
class Cost {
 public:
  /// The simulator must outlive it.
  Cost(const Simulator<T>& simulator, const Task& task, int intervals);

  /// Takes the terms of a task of the same shape, for the horizon from interval `first` on. Launches that
  /// were written down before see the change.
  void update(const Task& task, int first);

  /// Enqueues the sensors that terms read, if any, for a cost kernel that comes next.
  CostInputs<T> enqueueInputs(LaunchList& list, const CostedMotions<T>& motions, CostUse use) const;
  /// Of those sensors, at their latest runs.
  int mostContacts() const;

  const CostView<T>& view() const { return view_; }

 private:
  const Simulator<T>* simulator_;
  int intervals_;
  Buffer<TermView<T>> terms_;
  Buffer<T> scales_;
  Buffer<FrameId> feet_;
  Buffer<TermDof> dofs_;
  Buffer<ActionControl<T>> controls_;
  SeriesBuffer<T> schedule_;
  CostView<T> view_;
  std::optional<SensorSet<T>> sensors_;
  mutable std::map<int, SensorBatch<T>> sensorBatches_;  // by their worlds
};

template <class T>
void enqueueCost(LaunchList& list, const EvaluateCost<T>& kernel, int lanes) {
  list.add(kernel, {kernel.in.items(), lanes, workspaceBytes<CostWorkspace<T>>(kernel.in)});
}

template <class T>
void enqueueCost(LaunchList& list, const ExpandCost<T>& kernel) {
  const int bytes =
      workspaceBytes<typename ExpandCost<T>::Workspace>(kernel.in, kernel.driven.leastColumnsDropped());
  list.add(kernel, {kernel.in.items(), kWarpSize, bytes});
}

}  // namespace kinegraph

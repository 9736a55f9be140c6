#pragma once

#include <map>

#include "sim/cost/cost_kernels.hpp"
#include "sim/cost/gaps.hpp"
#include "sim/rollout/sensor_batch.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

Columns columnsOf(const Task& task);

/// Whether one Cost can hold either task's terms.
bool sameCostShape(const Task& a, const Task& b);

/// What a constraint costs at an instant at which one row is on its bound.
double costOnBound(const Task& task, const Term& constraint);

/// Motions side by side, as costs read them.
template <class T>
struct CostedMotions {
  int worlds;
  Series<T> states, controls, actions;  // by step, by step and by interval
  ParameterRows<T> parameters;
};

enum class CostUse { Values, Derivatives };

/// When a Cost looks at its terms.
enum class Costed {
  AtIntervals,
  /// The same, but a constraint counts by the worst of each interval's steps. Its derivative is that at the
  /// interval's end, which only a line search can make do with.
  AtIntervalsAndWorstSteps,
  AtSteps
};

/// A task's terms on a device, over a horizon of `intervals`.
template <class T>
class Cost {
 public:
  /// The simulator must outlive it.
  Cost(const Simulator<T>& simulator, const Task& task, int intervals, Costed costed = Costed::AtIntervals);

  /// Takes the terms of a task of the same shape, for the horizon from interval `first` on. Launches that
  /// were written down before see the change.
  void update(const Task& task, int first);

  /// Enqueues the sensors, gaps and steps that terms read, if any, for a cost kernel that comes next.
  CostInputs<T> enqueueInputs(LaunchList& list, const CostedMotions<T>& motions, CostUse use) const;
  /// Enqueues all that gives the scaled residuals, [instants][worlds][rowCount].
  Series<T> enqueueRows(LaunchList& list, const CostedMotions<T>& motions) const;
  /// Of those sensors, at their latest runs.
  int mostContacts() const;

  const CostView<T>& view() const { return view_; }
  int instants() const { return last_ + 1; }

 private:
  const Simulator<T>* simulator_;
  int stride_, last_;  // physics steps from one instant to the next; the last instant
  int hold_;
  Buffer<TermView<T>> terms_;
  Buffer<unsigned char> reads_;
  Buffer<T> scales_;
  Buffer<RowBounds<T>> bounds_;
  Buffer<FrameId> feet_;
  Buffer<TermDof> dofs_;
  Buffer<Instruction<T>> code_;
  Buffer<ActionControl<T>> controls_;
  SeriesBuffer<T> schedule_;
  CostView<T> view_;
  std::optional<SensorSet<T>> sensors_;
  std::optional<GapSet<T>> gaps_;
  std::unique_ptr<Cost> steps_;  // of the constraints alone
  // By their worlds and parameters.
  mutable std::map<std::pair<int, const T*>, SensorBatch<T>> sensorBatches_;
  mutable std::map<int, SeriesBuffer<T>> rows_;
};

/// Each term is other code, so a team's lanes take turns. Narrow teams give a warp several worlds in each,
/// where shared memory has room for them.
template <class T>
void enqueueCost(LaunchList& list, const EvaluateCost<T>& kernel) {
  constexpr int kNarrowLanes = 8, kMostNarrowBytes = 12 << 10;
  const int bytes = workspaceBytes<CostWorkspace<T>>(kernel.in);
  list.add(kernel, {kernel.in.items(), bytes <= kMostNarrowBytes ? kNarrowLanes : kWarpSize, bytes});
}

template <class T>
void enqueueCost(LaunchList& list, const ExpandCost<T>& kernel) {
  const int bytes =
      workspaceBytes<typename ExpandCost<T>::Workspace>(kernel, kernel.driven.leastColumnsDropped());
  list.add(kernel, {kernel.in.items(), kWarpSize, bytes});
}

}  // namespace kinegraph

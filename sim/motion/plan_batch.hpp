// The parts that optimisers are built from. Like the simulator's classes they own buffers and write launches
// down; nothing here runs.
#pragma once

#include "sim/cost/cost.hpp"
#include "sim/motion/plan.hpp"
#include "sim/motion/plan_kernels.hpp"
#include "sim/motion/variants.hpp"

namespace kinegraph {

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  return {values.begin(), values.end()};
}

template <class T>
Rows downloadRows(Device& device, const Series<T>& series, int world, int rows) {
  return {series.width, converted<double>(downloadWorld(device, series, world, rows))};
}

/// The rows of each of the first worlds, by one copy: a GPU takes far longer over many narrow ones.
template <class T>
std::vector<Rows> downloadWorlds(Device& device, const Series<T>& series, int worlds, int rows) {
  const std::vector<T> all =
      downloadWorld(device, Series<T>{series.data, series.width * worlds, series.stepStride}, 0, rows);
  std::vector<Rows> byWorld(worlds, Rows{series.width});
  for (int i = 0; i < rows * worlds; ++i) {
    const T* row = all.data() + static_cast<size_t>(i) * series.width;
    std::vector<double>& own = byWorld[i % worlds].values;
    own.insert(own.end(), row, row + series.width);
  }
  return byWorld;
}

/// A task's actions and cost on a device, over a horizon of intervals.
template <class T>
class DeviceTask {
 public:
  DeviceTask(const Simulator<T>& simulator, const Task& task, int intervals,
             Costed costed = Costed::AtIntervals);

  const Simulator<T>& simulator() const { return *simulator_; }
  Device& device() const { return simulator_->device(); }
  const Structure<T>& model() const { return simulator_->model(); }
  const Horizon<T>& horizon() const { return horizon_; }
  const Columns& columns() const { return horizon_.columns; }
  int intervals() const { return horizon_.intervals; }
  /// The team size for kernels that loop over actions.
  int lanes() const { return simulator_->lanes(); }

  /// As Cost::update, with the waypoints of mocap bodies.
  void update(const Task& task, int first);

  Cost<T>& cost() { return cost_; }
  CostInputs<T> enqueueCostInputs(LaunchList& list, const PlansView<T>& plans, CostUse use) const {
    return cost_.enqueueInputs(
        list, {plans.worlds, plans.states, plans.controls, plans.actions, simulator_->parameters()}, use);
  }
  const Cost<T>& cost() const { return cost_; }
  int termCount() const { return cost_.view().termCount; }

  /// One of `plans`, but for its gains.
  Plan download(const PlansView<T>& plans, int world) const;

 private:
  const Simulator<T>* simulator_;
  Buffer<ActuatorMap<T>> actuators_;
  Buffer<ActionMap<T>> actions_;
  SeriesBuffer<T> waypointPoses_;
  Horizon<T> horizon_;
  Cost<T> cost_;
};

/// The plan to improve on. Its feedback keeps it on course after a shove, or on a device that rounds
/// otherwise.
template <class T>
class Incumbent {
 public:
  explicit Incumbent(const DeviceTask<T>& deviceTask);

  void upload(const Plan& plan);
  /// For a batch of which only the first `trackingWorlds` get feedback.
  Feedback<T> feedback(int worlds, int trackingWorlds = 1) const;
  Series<T> actions() const { return actions_.view(); }

 private:
  SeriesBuffer<T> states_, actions_, gains_;
};

/// Worlds that follow plans, and their costs.
template <class T>
class PlanBatch {
 public:
  /// With `variants`, each plan has a world in every one of them, side by side, and costs their mean.
  PlanBatch(const DeviceTask<T>& deviceTask, int worlds, Tape tape, const Variants<T>* variants = nullptr);
  /// Each world is a plan of its own, with its row of the parameters.
  PlanBatch(const DeviceTask<T>& deviceTask, int worlds, Tape tape, ParameterRows<T> parameters);

  /// For each interval act, then collide and integrate its steps; then the cost. The first rollout of a
  /// launch list clears the tally.
  void enqueueRollout(LaunchList& list, const Feedback<T>& feedback, bool firstRollout = true) const;
  /// Its parts, but for the mean over variants.
  void enqueueSteps(LaunchList& list, const Feedback<T>& feedback) const;
  void enqueueCosts(LaunchList& list, bool firstRollout = true) const;

  PlansView<T> plans() const;
  CostedMotions<T> costed() const;
  int worlds() const { return rollout_.worlds(); }
  int variants() const { return variants_ != nullptr ? variants_->count() : 1; }
  /// The plan that begins at this world, but for its gains.
  Plan download(int world) const;
  const Rollout<T>& rollout() const { return rollout_; }
  std::vector<T> costs() const { return costs_.download(); }
  /// The most contacts of any world, and the number of rollouts that diverged.
  Tally tally() const;
  /// Up to `most` of the worlds that did not diverge. Sets all but the times, and has only the
  /// mocap bodies that move.
  Ghosts ghosts(int most) const;

 private:
  const DeviceTask<T>* deviceTask_;
  const Variants<T>* variants_ = nullptr;
  Rollout<T> rollout_;
  SeriesBuffer<T> actions_, termCosts_;
  Buffer<T> costs_;
  Buffer<Tally> tallies_;
};

}  // namespace kinegraph

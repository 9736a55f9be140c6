// The parts that optimisers are built from. Like the simulator's classes they own buffers and write launches
// down; nothing here runs.
#pragma once

#include "sim/optim/batch_kernels.hpp"
#include "sim/optim/optimization.hpp"
#include "sim/optim/plan.hpp"
#include "sim/task/cost.hpp"

namespace kinegraph {

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  return {values.begin(), values.end()};
}

/// Every `stride`th step of a series.
template <class T>
Series<T> strided(Series<T> series, int stride) {
  series.stepStride *= stride;
  return series;
}

/// A task's actions and cost on a device, over a stretch of intervals.
template <class T>
class Setting {
 public:
  Setting(const Simulator<T>& simulator, const Task& task, int intervals);

  const Simulator<T>& simulator() const { return *simulator_; }
  Device& device() const { return simulator_->device(); }
  const ModelView<T>& model() const { return simulator_->model(); }
  const Stretch<T>& stretch() const { return stretch_; }
  const Columns& columns() const { return stretch_.columns; }
  int intervals() const { return stretch_.intervals; }
  /// The team size for kernels that loop over actions.
  int lanes() const { return simulator_->lanes(); }

  Cost<T>& cost() { return cost_; }
  CostInputs<T> costInputs(const PlansView<T>& plans) const;
  int termCount() const { return cost_.view().termCount; }

  /// One of `plans`, but for its gains.
  Plan download(const PlansView<T>& plans, int world) const;

 private:
  const Simulator<T>* simulator_;
  Buffer<ActuatorMap<T>> actuators_;
  Buffer<ActionMap<T>> actions_;
  Stretch<T> stretch_;
  Cost<T> cost_;
};

/// The plan to improve on. Its feedback keeps it on course after a shove, or on a device that rounds
/// otherwise.
template <class T>
class Incumbent {
 public:
  explicit Incumbent(const Setting<T>& setting);

  void upload(const Plan& plan);
  /// For a batch of which only the first `trackingWorlds` get feedback.
  Guides<T> guides(int worlds, int trackingWorlds = 1) const;
  Series<T> actions() const { return actions_.view(); }

 private:
  SeriesBuffer<T> states_, actions_, gains_;
};

/// Worlds that follow plans, and their costs.
template <class T>
class Batch {
 public:
  Batch(const Setting<T>& setting, int worlds, Tape tape);

  /// For each interval act, then collide and integrate its steps; then the cost. The first rollout of a
  /// launch list clears the tally.
  void enqueueRollout(LaunchList& list, const Guides<T>& guides, bool firstRollout = true) const;
  /// Its last part, for a caller that has enqueued the steps itself.
  void enqueueTotals(LaunchList& list, bool firstRollout = true) const;

  PlansView<T> plans() const;
  int worlds() const { return rollout_.worlds(); }
  const Rollout<T>& rollout() const { return rollout_; }
  std::vector<T> costs() const { return costs_.download(); }
  /// The most contacts of any world, and the number of rollouts that diverged.
  Tally tally() const;
  /// Up to `most` of the worlds that did not diverge. Sets all but the times.
  Candidates candidates(int most) const;

 private:
  const Setting<T>* setting_;
  Rollout<T> rollout_;
  SeriesBuffer<T> actions_, termCosts_;
  Buffer<T> costs_;
  Buffer<Tally> tallies_;
};

/// The gradient of each world's cost by its actions, for a batch with a tape.
template <class T>
class ActionGradient {
 public:
  ActionGradient(const Setting<T>& setting, const Batch<T>& batch);

  void enqueueBackward(LaunchList& list) const;

  Series<T> byAction() const { return gradients_.view(); }  // [intervals][worlds][actions]
  Series<T> byStep() const { return gradient_.rows(); }
  const T* inverseLengths() const { return inverseLengths_.data(); }

 private:
  const Setting<T>* setting_;
  const Batch<T>* batch_;
  Gradient<T> gradient_;
  SeriesBuffer<T> costGradients_, gradients_;
  Buffer<T> inverseLengths_;
};

/// Plans, the linear-quadratic model about each, and the policy that is best under it.
template <class T>
class LocalPolicies {
 public:
  LocalPolicies(const Setting<T>& setting, int starts, double intervalSeconds);

  /// Start s takes the plan of world sources[s], or keeps its own for kNone.
  void enqueueAdopt(LaunchList& list, const PlansView<T>& from, const int* sources) const;
  /// Linearise every step, expand the cost, and run the Riccati recursion.
  void enqueueBackward(LaunchList& list) const;

  PlansView<T> plans() const;
  /// For a line search with `stepSizes` worlds a start.
  Guides<T> guides(int stepSizes) const;
  Buffer<T>& dampings() { return dampings_; }
  std::vector<T> costs() const { return costs_.download(); }
  std::vector<T> actions() const { return actions_.download(); }
  Plan download(int start) const;
  const Linearization<T>& linearization() const { return linearization_; }

 private:
  const Setting<T>* setting_;
  int starts_;
  T intervalSeconds_;
  SeriesBuffer<T> states_, controls_, actions_, termCosts_;
  Buffer<T> costs_, dampings_;
  Linearization<T> linearization_;
  SeriesBuffer<T> transitions_, costGradients_, costHessians_, feedforward_, gains_;
};

}  // namespace kinegraph

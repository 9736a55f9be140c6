#pragma once

#include "sim/motion/plan_batch.hpp"
#include "sim/policy/environment_kernels.hpp"

namespace kinegraph {

/// One for each degree of freedom.
template <class T>
std::vector<StartSpread<T>> startSpreads(const Task& task);

/// A task as worlds that a learner drives, a window of intervals at a time. It knows no network.
template <class T>
class Environment {
 public:
  Environment(const Simulator<T>& simulator, const Task& task, int worlds, int intervals, Tape tape);

  /// Takes the task's cost and gait from `firstInterval` on, and the random numbers of the next resets.
  void upload(const Task& task, int firstInterval, RandomKey key);
  /// Where each world goes on from; empty to start them all afresh.
  void uploadEpisodes(const std::vector<double>& episodes);
  std::vector<double> downloadEpisodes() const { return converted<double>(episodes_.download()); }
  std::vector<EpisodeEnd> downloadEnds() const { return ends_.download(); }

  /// Sets the first states and actions of a window. A caller may fill those in itself instead.
  void enqueueReset(LaunchList& list) const;
  /// Interval `k`, whose action and controls the caller has set.
  void enqueueStep(LaunchList& list, int k) const;
  /// After the last interval: the cost of each term at each instant, and where episodes end.
  void enqueueEnd(LaunchList& list) const;

  const EnvironmentView<T>& view() const { return view_; }
  const DeviceTask<T>& task() const { return task_; }
  const PlanBatch<T>& batch() const { return batch_; }
  /// With each world's own command.
  CostInputs<T> enqueueCostInputs(LaunchList& list, CostUse use) const;

 private:
  int commandedTerm_;
  DeviceTask<T> task_;
  PlanBatch<T> batch_;
  Buffer<Feature> features_;
  Buffer<T> start_, commands_;
  Buffer<StartSpread<T>> spreads_;
  Buffer<EnvironmentSettings<T>> settings_;
  SeriesBuffer<T> episodes_, residuals_;
  Buffer<EpisodeEnd> ends_;
  EnvironmentView<T> view_;
};

}  // namespace kinegraph

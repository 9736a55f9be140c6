#pragma once

#include "sim/motion/plan_batch.hpp"
#include "sim/policy/environment_kernels.hpp"
#include "sim/policy/episode_tables.hpp"

namespace kinegraph {

/// What an environment is for.
enum class Role {
  Training,    // it draws variants of the model, starts, commands, pushes and noise
  Outside,     // the same for a learner outside, who brings the parameters and ends the episodes
  Trial,       // variants and noise, from given states and under the script of commands
  Performance  // as a trial, but on the model itself and with no noise
};

template <class T>
struct EnvironmentShape {
  Role role;
  int worlds = 1, intervals = 1;  // of a window
  Tape tape = Tape::Off;
  RandomKey key{};                             // of the variants and the noise
  std::optional<ParameterRows<T>> parameters;  // of the role Outside
};

/// In intervals, of one that does not fail; for Role::Training, on average.
int episodeLength(const Task& task);
/// The numbers in a world's row of episodes.
int episodeWidth(const Task& task);

/// A task as worlds that a policy drives, a window of intervals at a time. It knows no network.
template <class T>
class Environment {
 public:
  /// Throws InputError for a task that episodes cannot hold.
  Environment(const Simulator<T>& simulator, const Task& task, const EnvironmentShape<T>& shape);

  /// Takes a task of the same shape. Worlds that are given their states begin at `firstInterval`.
  void upload(const Task& task, int firstInterval = 0);
  /// The random numbers of the next window, and the share of the task's pushes that it gets.
  void prepare(RandomKey key, double pushShare);
  /// Where each world goes on from; empty to start them all afresh.
  void uploadEpisodes(const std::vector<double>& episodes);
  std::vector<double> downloadEpisodes() const { return converted<double>(episodes_.download()); }
  /// Every world goes on from a plan's beginning, with its variant's errors. `continues` if the plan's past
  /// observations count.
  void startFrom(const Task& task, const Plan& plan, bool continues);
  std::vector<EpisodeStart> downloadStarts(int worlds) const { return starts_.download(0, worlds); }
  std::vector<EpisodeEnd> downloadEnds() const { return ends_.download(); }
  /// The first world's window.
  Plan downloadPlan() const;
  /// Of any sensor of a term or an observation.
  int mostSensedContacts() const;

  /// Sets the first states and actions of a window.
  void enqueueReset(LaunchList& list, bool pushes = true) const;
  /// Reads the observations at instant `k`, for its features.
  void enqueueSense(LaunchList& list, int k) const;
  /// The gradient by the Columns at that instant, from the one by its observations.
  void enqueueSenseBack(LaunchList& list, int k, Series<T> byObserved, Series<T> byColumns) const;
  /// Interval `k`, whose action and controls the caller has set.
  void enqueueStep(LaunchList& list, int k) const;
  /// After the last interval: the cost of each term at each instant, and where episodes end.
  void enqueueEnd(LaunchList& list) const;
  /// By each world's own clock and command.
  CostInputs<T> enqueueCostInputs(LaunchList& list, CostUse use) const;

  const EnvironmentView<T>& view() const { return view_; }
  const DeviceTask<T>& task() const { return task_; }
  const PlanBatch<T>& batch() const { return batch_; }

 private:
  /// A table by age, whose memory stays where it is.
  struct ByAge {
    SeriesBuffer<T> buffer;

    ByAge(Device& device, const Rows& rows) : buffer(device, rows.count(), 1, rows.width) {}
    void upload(const Rows& rows) { buffer.upload(converted<T>(rows.values)); }
  };

  bool draws() const { return role_ == Role::Training || role_ == Role::Outside; }
  CostInputs<T> enqueueSenseInputs(LaunchList& list, int k, CostUse use) const;

  Role role_;
  RandomKey noiseKey_;
  int commandedTerm_, rootAddress_, oldest_, ageCount_;
  DeviceTask<T> task_;
  std::optional<Variants<T>> variants_;
  PlanBatch<T> batch_;
  Cost<T> senses_;
  ByAge schedule_, senseSchedule_, guess_, positions_, waypoints_;
  Buffer<Feature> features_;
  Buffer<T> start_, commands_, reaches_, noises_, course_;
  Buffer<StartSpread<T>> spreads_;
  EnvironmentSettings<T> settingsOnHost_{};
  Buffer<EnvironmentSettings<T>> settings_;
  SeriesBuffer<T> episodes_, observed_, traits_, residuals_;
  Buffer<int> ages_;
  Buffer<EpisodeStart> starts_;
  Buffer<EpisodeEnd> ends_;
  EnvironmentView<T> view_;
};

}  // namespace kinegraph

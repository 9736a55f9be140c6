// What the learners share: an environment, an actor, a critic, and Adam for each.
#pragma once

#include "sim/policy/actor.hpp"
#include "sim/policy/mirror.hpp"

namespace kinegraph {

struct TrainingStep {
  double loss = 0;  // the learner's own, summed over the worlds
  int divergedWorlds = 0, mostContacts = 0;
};

/// One step of training as one list of launches. Between `upload` and `download` the weights and episodes
/// stay on the device.
template <class T>
class Trainer {
 public:
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  virtual ~Trainer() = default;

  virtual void enqueue(LaunchList& list) const = 0;

  virtual void upload(const Task& task, const Training& training);
  /// Before each run of the list. The pace slows as the training nears `plannedSteps`.
  void beginStep(const Task& task, const Training& training, int plannedSteps);
  /// After it: moves on all of `training` but its arrays.
  TrainingStep endStep(const Task& task, Training& training);
  virtual void download(Training& training) const;

  const Environment<T>& environment() const { return environment_; }
  /// Of the latest update, by the actor's weights.
  std::vector<double> actorGradient() const { return actorAdam_.gradient(); }

 protected:
  /// An update of the actor takes up to so many instants of every world, and one of the critic a batch.
  struct Sizes {
    int worlds;
    Tape tape;
    int actorInstants;
  };

  /// Of the window's intervals before their episodes ended.
  struct Totals {
    double intervals = 0, cost = 0, loss = 0;
  };

  Trainer(const Simulator<T>& simulator, const Task& task, ProductForm form, const Sizes& sizes);

  /// `pace` falls from 1 to nearly 0. Returns the actor's noise.
  virtual double setPace(const Task& task, const Training& training, double pace) = 0;
  virtual Totals downloadTotals() = 0;
  /// From a window that had intervals; the first has set the usual cost.
  virtual void adapt(const Task& task, const Totals& totals, Training& training) = 0;

  int batches() const { return (intervals_ - 1) / batch_ + 1; }
  void enqueueStatistics(LaunchList& list) const {
    actor_.enqueueStatistics(list, mirror_.features.empty() ? nullptr : featureTwins_.data());
  }

  Device& device_;
  Mirror mirror_;
  Buffer<int> featureTwins_;
  int worlds_, intervals_;
  int batch_;  // in instants
  std::vector<int> criticWidths_;
  Environment<T> environment_;
  Actor<T> actor_;
  Network<T> critic_;
  Activations<T> criticActivations_;
  NetworkAdam<T> actorAdam_, criticAdam_;
};

/// For the task's learner.
template <class T>
std::unique_ptr<Trainer<T>> makeTrainer(const Simulator<T>& simulator, const Task& task, ProductForm form,
                                        int worlds);

/// Of a window's intervals, in each of the batches that a network learns from.
int batchInstants(const Task& task);

}  // namespace kinegraph

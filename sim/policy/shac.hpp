#pragma once

#include "sim/policy/actor.hpp"
#include "sim/policy/shac_kernels.hpp"

namespace kinegraph {

struct TrainingStep {
  double loss = 0;  // summed over the worlds
  int divergedWorlds = 0, mostContacts = 0;
};

/// One step of training as one list of launches: episodes, policy, physics, backward pass, critic and Adam.
template <class T>
class Shac {
 public:
  /// For a stationary task.
  Shac(const Simulator<T>& simulator, const Task& task, ProductForm form, int worlds);

  void enqueue(LaunchList& list) const;

  /// Before the list runs. The pace slows as the training nears `plannedSteps`.
  void upload(const Task& task, const Training& training, int plannedSteps);
  /// After it has run: moves `training` on.
  TrainingStep download(Training& training);

  /// Of the step's loss by the actor's weights, where no adjoint was shortened.
  std::vector<double> actorGradient(const Training& before) const;
  const Environment<T>& environment() const { return environment_; }

 private:
  void enqueueBackward(LaunchList& list) const;
  void enqueueCritic(LaunchList& list) const;
  int criticUpdates() const;

  Device& device_;
  int worlds_, intervals_;
  std::vector<int> criticWidths_;
  Environment<T> environment_;
  Actor<T> actor_;
  Gradient<T> gradient_;
  Network<T> critic_, slowCritic_;
  Activations<T> criticActivations_;
  Learner<T> actorLearner_, criticLearner_;
  SeriesBuffer<T> weights_, targets_, costGradients_, byLastAction_;
  Buffer<WindowResult<T>> results_;
  Buffer<ShacSettings<T>> settings_;
  ShacView<T> view_;
};

}  // namespace kinegraph

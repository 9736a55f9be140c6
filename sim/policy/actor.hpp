#pragma once

#include "sim/optim/batch.hpp"
#include "sim/policy/actor_kernels.hpp"
#include "sim/policy/network.hpp"
#include "sim/policy/training.hpp"

namespace kinegraph {

/// Worlds that a policy drives for some intervals. The caller fills their first states and actions.
template <class T>
class Actor {
 public:
  Actor(const Simulator<T>& simulator, const Task& task, ProductForm form, int worlds, int intervals,
        Tape tape);

  /// Takes the policy, and the task's cost from `firstInterval` on.
  void upload(const Task& task, const Training& training, int firstInterval, RandomKey key, double noise);
  /// Observes every instant, the last too.
  void enqueueRollout(LaunchList& list) const;

  const ActorView<T>& view() const { return view_; }
  const Setting<T>& setting() const { return setting_; }
  const Batch<T>& batch() const { return batch_; }
  const Network<T>& network() const { return network_; }
  const Activations<T>& activations() const { return activations_; }
  const Buffer<T>& statistics() const { return statistics_; }
  RowRange rowsAt(int k, int instants = 1) const { return {k * batch_.worlds(), instants * batch_.worlds()}; }

 private:
  PolicyShape shape_;
  Setting<T> setting_;
  Batch<T> batch_;
  Network<T> network_;
  TableBuffer<T> inputs_;
  Activations<T> activations_;
  Buffer<Feature> features_;
  Buffer<T> statistics_, reaches_, commands_;
  Buffer<ActorKnobs<T>> knobs_;
  ActorView<T> view_;
};

}  // namespace kinegraph

#pragma once

#include "sim/policy/actor_kernels.hpp"
#include "sim/policy/environment.hpp"
#include "sim/policy/network/network.hpp"
#include "sim/policy/training.hpp"

namespace kinegraph {

/// A policy that drives an environment, which must outlive it.
template <class T>
class Actor {
 public:
  Actor(const Environment<T>& environment, const Task& task, ProductForm form);

  void upload(const std::vector<double>& weights, const std::vector<double>& statistics);
  void download(Training& training) const;
  void set(const ActorSettings<T>& settings) { settings_.upload({&settings, 1}); }
  /// One window, from its reset on. It observes every instant, the last too.
  void enqueueRollout(LaunchList& list) const;
  /// After the window's episodes have ended.
  void enqueueStatistics(LaunchList& list, const int* twins) const;

  const ActorView<T>& view() const { return view_; }
  const Network<T>& network() const { return network_; }
  const Activations<T>& activations() const { return activations_; }
  RowRange rowsAt(int k, int instants = 1) const { return {k * worlds_, instants * worlds_}; }

 private:
  const Environment<T>& environment_;
  Device& device_;
  int worlds_, intervals_;
  PolicyShape shape_;
  Network<T> network_;
  TableBuffer<T> inputs_, criticInputs_;
  Activations<T> activations_;
  Buffer<T> statistics_;
  SeriesBuffer<T> drawn_;
  Buffer<ActorSettings<T>> settings_;
  ActorView<T> view_;
};

}  // namespace kinegraph

// Worlds that differ from their model within a task's Uncertainty.
#pragma once

#include "sim/motion/plan.hpp"
#include "sim/rollout/actions.hpp"
#include "sim/rollout/world_parameters.hpp"

namespace kinegraph {

/// The fields that a simulator has to vary for them.
Variation variationOf(const Task& task);

/// Balanced draws begin with the model itself, and go on in pairs that err in opposite ways.
enum class Draws { Balanced, Independent };

/// The draws that change a whole world, each from -1 to 1: friction, payload and delay.
constexpr int kTraitCount = 3;

template <class T>
class Variants {
 public:
  /// It derives their parameters, and waits for that.
  Variants(const Simulator<T>& simulator, const Task& task, int count, Draws draws, RandomKey key);

  int count() const { return count_; }
  ParameterRows<T> parameters() const { return parameters_.rows(); }
  VariantsView<T> view() const { return {count_, firstStates_.view(), delays_.data()}; }

  /// [variants][kTraitCount]
  const std::vector<T>& traits() const { return traits_; }

  /// Each starts where the plan has it, or else a little off the plan's first state.
  void start(const Plan& plan) const;
  /// A state row, with the variant's errors of the start.
  std::vector<double> displaced(std::span<const double> state, int variant) const;

 private:
  int count_;
  WorldParameters<T> parameters_;
  Buffer<int> delays_;
  SeriesBuffer<T> firstStates_;
  Rows offsets_;  // of qpos
  std::vector<T> traits_;
};

}  // namespace kinegraph

// The backward pass by the fields (packed/parameters.hpp) too, through all that mj_setConst derives from
// them.
//
// In place of `gradient.enqueueBackward(list)`, and after the gradient's rows are seeded:
//
//     byFields.enqueueClear(list);
//     sensors.enqueueGradient(list, weights, gradient.rows(), byFields.sums());  // if the loss has sensors
//     byFields.enqueueBackward(list);
//     byFields.enqueueStore(list, arrays);
#pragma once

#include "sim/rollout/world_parameters.hpp"

namespace kinegraph {

/// Every world has its own gradient, even where worlds share their parameters.
template <class T>
class ParameterGradient {
 public:
  /// Where the gradient by a field goes, in the device's memory: [worlds][the numbers of `fieldOf`].
  struct Output {
    Field field;
    T* data;
    int width;
  };

  /// It is by the fields that the simulator varies. `memory` is as a Rollout's.
  explicit ParameterGradient(const Gradient<T>& gradient, std::byte* memory = nullptr);
  static std::size_t bytes(const Rollout<T>& rollout);

  /// [1][worlds][layout.size]: what each number of a world's row of parameters has gathered so far.
  Series<T> sums() const { return sums_; }

  void enqueueClear(LaunchList& list) const;
  /// Gradient::enqueueSteps, which also adds to the sums.
  void enqueueSteps(LaunchList& list, int first, int count) const;
  void enqueueBackward(LaunchList& list) const { enqueueSteps(list, 0, gradient_->rollout().steps()); }
  /// Takes the sums back to the fields, which spends them. Throws std::invalid_argument for a field that the
  /// simulator does not vary.
  void enqueueStore(LaunchList& list, std::span<const Output> outputs) const;

 private:
  static Series<T> layOut(BlockLayout& block, const Rollout<T>& rollout);

  const Gradient<T>* gradient_;
  Buffer<std::byte> ownMemory_;
  Series<T> sums_;
};

}  // namespace kinegraph

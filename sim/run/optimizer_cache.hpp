#pragma once

#include <list>
#include <variant>

#include "sim/motion/optimizer.hpp"
#include "sim/rollout/simulator.hpp"
#include "sim/run/iteration.hpp"

namespace kinegraph {

/// Whether one OptimizerCache serves both.
bool samePhysics(const Task& a, const Task& b);

/// A device with a task's model on it, and the optimisers that were last used there.
class OptimizerCache {
 public:
  OptimizerCache(const Execution& execution, const Task& task, int contactCapacity = 0);

  const Execution& execution() const { return execution_; }
  ProductForm products() const { return products_; }
  int contactCapacity() const { return contactCapacity_; }

  /// One iteration. If contacts or driven dofs overflow, it grows their buffers, says so in `messages` and
  /// repeats. What a checked run finds goes there too, as do block sizes that these kernels cannot take.
  PlanResult improve(const SearchShape& shape, const PlanRequest& request, std::vector<Message>& messages);

  /// Makes the optimiser ready, and the one that `current` gives.
  Optimizer& select(const Task& task, const SearchShape& shape);
  /// Null before the first `select`.
  Optimizer* current() const { return optimizers_.empty() ? nullptr : optimizers_.front().optimizer.get(); }
  /// Makes the optimiser before the current one current again, if it is still there.
  void restorePrevious();
  /// For a task of another shape.
  void clear() { optimizers_.clear(); }

  /// Throws InputError, and changes nothing, for a block size that cannot launch.
  void configure(const PipelineSettings& settings);

  Device& device() const { return *device_; }

 private:
  struct Entry {
    SearchShape shape;
    std::unique_ptr<Optimizer> optimizer;
  };

  /// The model, or the one that windows search.
  struct Physics {
    std::shared_ptr<const Model> model;
    std::variant<std::monostate, Simulator<float>, Simulator<double>> simulator;
  };

  void buildSimulator(Physics& physics);
  void setContactCapacity(int capacity);
  /// The task with the shape's model.
  Task taskFor(const Task& task, const SearchShape& shape);
  PlanResult improveOnce(const SearchShape& shape, const PlanRequest& request,
                         std::vector<Message>& messages);
  std::unique_ptr<Optimizer> build(const Task& task, const SearchShape& shape);

  Execution execution_;
  std::unique_ptr<Device> device_;
  ProductForm products_;
  Variation varied_;
  int contactCapacity_ = 0, drivenCapacity_ = 0;
  Physics own_, coarse_;                          // the second is made for a shape with a `coarseHold`
  std::shared_ptr<const Model> coarseTaskModel_;  // as a task has it, without its steering
  std::list<Entry> optimizers_;                   // the latest first
};

}  // namespace kinegraph

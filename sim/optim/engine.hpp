#pragma once

#include <functional>
#include <list>

#include "sim/optim/planner.hpp"

namespace kinegraph {

/// A device with one model on it, and the planners that were last used there.
class Engine {
 public:
  Engine(const Execution& execution, std::shared_ptr<const Model> model, int contactCapacity = 0);

  const Execution& execution() const { return execution_; }
  ProductForm products() const { return products_; }
  int contactCapacity() const { return contactCapacity_; }

  /// One iteration. If contacts overflow, it grows their buffers, says so in `messages` and repeats.
  /// What a checked run finds goes there too, as do block sizes that these kernels cannot take.
  PlanResult improve(const Budget& budget, const PlanRequest& request, std::vector<Message>& messages);

  /// Makes the planner ready, and the one that `current` gives.
  Planner& select(const Task& task, const Budget& budget);
  /// Null before the first `select`.
  Planner* current() const { return planners_.empty() ? nullptr : planners_.front().planner.get(); }
  /// Makes the planner before the current one current again, if it is still there.
  void restorePrevious();
  /// For a task of another shape.
  void dropPlanners() { planners_.clear(); }

  /// Throws InputError, and changes nothing, for a block size that cannot launch.
  void configure(const PipelineSettings& settings);

  Device& device() const { return *device_; }

 private:
  struct Entry {
    Budget budget;
    std::unique_ptr<Planner> planner;
  };

  void buildSimulator(int contactCapacity);

  Execution execution_;
  std::shared_ptr<const Model> model_;
  std::unique_ptr<Device> device_;
  ProductForm products_;
  int contactCapacity_ = 0;
  /// Owns the simulator, of either precision.
  std::function<std::unique_ptr<Planner>(const Task&, const Budget&, const PipelineSettings&)> makePlanner_;
  std::list<Entry> planners_;  // the latest first
};

}  // namespace kinegraph

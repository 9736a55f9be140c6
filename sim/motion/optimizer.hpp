// The optimisers, behind one interface. Each improves a plan over a horizon of fixed length.
#pragma once

#include <any>
#include <memory>

#include "sim/device/device.hpp"
#include "sim/motion/plan.hpp"
#include "sim/rollout/simulator.hpp"

namespace kinegraph {

/// All that fixes an optimiser's launches, besides the shape of its task.
struct SearchShape {
  Method method = Method::Sampling;
  int intervals = 1;
  int coarseHold = 0;  // physics steps in an interval, if it searches another model than the task's
  int worlds = 1;      // with only one, sampling just simulates the plan that it is given
  int starts = 1, ilqgSteps = 1;
  int variants = 1;        // of the model, that plans are compared across
  double knotSpacing = 1;  // in intervals
  PolicySettings policy;   // of a method that trains one

  bool operator==(const SearchShape&) const = default;
};

struct PlanRequest {
  const Task& task;
  const Plan& plan;
  const SearchMemory& memory;
  int firstInterval;  // of the plan, in the task's time
  RandomKey key;
  PerStage<double>* stageTimes = nullptr;  // if given, the stages are timed
  std::any learned;                        // from the last result, which may be another method's
  int plannedIterations = 1;
};

struct PlanResult {
  Plan plan;  // never costlier than the request's, simulated afresh
  SearchMemory memory;
  bool finite = false;  // else every world diverged
  int divergedWorlds = 0, mostContacts = 0;
  ContactUse drivenDofs{};  // of a method that takes step Jacobians
  RunTiming timing;
  /// What outlives the plan, such as a policy; its type is the method's own. With it the plan may be
  /// costlier.
  std::any learned;
  std::shared_ptr<const Ghosts> field;  // some of the worlds that learnt it, side by side
};

class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// One iteration. The result depends on the request alone.
  virtual PlanResult improve(const PlanRequest& request) = 0;
  virtual Pipeline& pipeline() = 0;
  /// Sets all but the times.
  virtual Ghosts ghosts(int most) const = 0;
};

/// What an optimiser is built from. Only the simulator must outlive it.
template <class T>
struct OptimizerSetup {
  const Simulator<T>& simulator;
  const Task& task;
  const SearchShape& shape;
  const PipelineSettings& pipeline;
  ProductForm products;    // never Auto
  int drivenCapacity = 0;  // as a Linearization's
};

template <Method M, class T>
std::unique_ptr<Optimizer> makeOptimizer(const OptimizerSetup<T>& setup);

/// Makes `Class<T>(setup)` the optimiser of a row of task/methods.hpp.
#define KG_DEFINE_OPTIMIZER(method, Class)            \
  KG_DEFINE_OPTIMIZER_IN(method, Class<float>, float) \
  KG_DEFINE_OPTIMIZER_IN(method, Class<double>, double)
#define KG_DEFINE_OPTIMIZER_IN(method, Class, T)                                        \
  template <>                                                                           \
  std::unique_ptr<Optimizer> makeOptimizer<method, T>(const OptimizerSetup<T>& setup) { \
    return std::make_unique<Class>(setup);                                              \
  }

}  // namespace kinegraph

// The optimisers, behind one interface. Each improves a plan over a stretch of fixed length.
#pragma once

#include <memory>

#include "sim/optim/optimization.hpp"
#include "sim/optim/plan.hpp"

namespace kinegraph {

template <class T>
class Simulator;
struct Training;

/// All that fixes a planner's launches, besides the shape of its task.
struct Budget {
  Method method = Method::Sampling;
  int intervals = 1;
  int worlds = 1;  // with only one, sampling just simulates the plan that it is given
  int starts = 1, ilqgSteps = 1;
  double knotSpacing = 1;  // in intervals
  PolicySettings policy;   // for Method::Policy

  bool operator==(const Budget&) const = default;
};

struct PlanRequest {
  const Task& task;
  const Plan& plan;
  const SearchMemory& memory;
  int firstInterval;  // of the plan, in the task's time
  RandomKey key;
  PerStage<double>* stageTimes = nullptr;  // if given, the stages are timed
  const Training* training = nullptr;      // of a policy, so far
  int plannedIterations = 1;
};

struct PlanResult {
  Plan plan;  // never costlier than the request's, simulated afresh
  SearchMemory memory;
  bool finite = false;  // else every world diverged
  int divergedWorlds = 0, mostContacts = 0;
  RunTiming timing;
  std::shared_ptr<const Training> training;  // from Method::Policy, whose plan may be costlier
};

class Planner {
 public:
  virtual ~Planner() = default;

  /// One iteration. The result depends on the request alone.
  virtual PlanResult improve(const PlanRequest& request) = 0;
  virtual Pipeline& pipeline() = 0;
  /// Sets all but the times.
  virtual Candidates candidates(int most) const = 0;
};

template <class T>
std::unique_ptr<Planner> makePlanner(const Simulator<T>& simulator, const Task& task, const Budget& budget,
                                     const PipelineSettings& settings);

}  // namespace kinegraph

// What the optimisers of motions have in common.
#pragma once

#include <algorithm>
#include <cmath>

#include "sim/motion/optimizer.hpp"
#include "sim/motion/plan_batch.hpp"
#include "sim/search/draw_kernels.hpp"

namespace kinegraph {

/// Measuring the block sizes can take 3 s and gain little, so it waits until an optimiser has run this long.
constexpr double kMillisecondsBeforeSweep = 30'000;

template <class T>
int cheapest(const std::vector<T>& costs) {
  return static_cast<int>(std::ranges::min_element(costs) - costs.begin());
}

/// Every method starts by simulating the incumbent beside plans that it draws.
template <class T>
class Search : public Optimizer {
 public:
  /// With `drawsInVariants`, every plan is simulated in each variant of the model.
  Search(const OptimizerSetup<T>& setup, Tape tape, bool drawsInVariants)
      : deviceTask_(setup.simulator, setup.task, setup.shape.intervals, Costed::AtIntervalsAndWorstSteps),
        variants_(setup.shape.variants == 1
                      ? nullptr
                      : std::make_unique<Variants<T>>(setup.simulator, setup.task, setup.shape.variants,
                                                      Draws::Balanced, RandomKey{setup.task.optimizer.seed})),
        incumbent_(deviceTask_),
        drawn_(deviceTask_, setup.shape.worlds * (drawsInVariants ? setup.shape.variants : 1), tape,
               drawsInVariants ? variants_.get() : nullptr),
        knots_{
            static_cast<T>(setup.shape.knotSpacing),
            std::max(2,
                     static_cast<int>(std::ceil((setup.shape.intervals - 1) / setup.shape.knotSpacing)) + 1)},
        settings_(setup.simulator.device(), 1),
        method_(setup.shape.method) {}

  /// The last thing that a method's constructor does.
  void prepare(const PipelineSettings& settings) {
    LaunchList list;
    enqueueIteration(list);
    pipeline_ = deviceTask_.device().prepare(list, settings);
  }

  PlanResult improve(const PlanRequest& request) final {
    if (runsOfList_ != pipeline_->status().launches) {
      runsOfList_ = pipeline_->status().launches;
      spentMs_ = 0;
    }
    if (spentMs_ > kMillisecondsBeforeSweep && !pipeline_->status().swept) pipeline_->sweep();
    const OptimizerSettings& asked = request.task.optimizer;
    const IterationSettings<T> settings{request.key, static_cast<T>(asked.noise), static_cast<T>(asked.rate),
                                        request.memory.age};
    settings_.upload({&settings, 1});
    deviceTask_.update(request.task, request.firstInterval);
    incumbent_.upload(request.plan);
    if (variants_) variants_->start(request.plan);
    recall(request);

    PlanResult result{.memory = {.age = request.memory.age + 1}};
    if (request.stageTimes == nullptr) {
      result.timing = pipeline_->run();
      spentMs_ += result.timing.totalMs;
    } else {
      *request.stageTimes = pipeline_->runTimingStages();
    }
    count(drawn_, result);
    collect(request, result);
    result.plan.stages = request.plan.stages;
    return result;
  }

  Pipeline& pipeline() final { return *pipeline_; }

  Ghosts ghosts(int most) const final { return drawn_.ghosts(most); }

 protected:
  /// The whole iteration, which runs eagerly or as a graph.
  virtual void enqueueIteration(LaunchList& list) = 0;
  /// Puts the method's memory on the device.
  virtual void recall(const PlanRequest& request) = 0;
  /// Fetches the best plan and the method's memory.
  virtual void collect(const PlanRequest& request, PlanResult& result) = 0;

  void enqueueDraws(LaunchList& list, Series<T> centres = {}, int centreCount = 0,
                    const int* givenUp = nullptr) {
    list.add(
        Draw<T>{deviceTask_.horizon(), knots_, settings_.data(), incumbent_.actions(), centres,
                drawn_.plans().actions, centreCount, givenUp, method_ == Method::Sampling, drawn_.variants()},
        {drawn_.worlds(), kWarpSize});
    drawn_.enqueueRollout(list, incumbent_.feedback(drawn_.worlds()));
  }

  void enqueueRank(LaunchList& list, int count, int* order) {
    list.add(Rank<T>{drawn_.plans().costs, drawn_.worlds(), drawn_.variants(), count, order},
             {drawn_.worlds() / drawn_.variants() - 1});
  }

  /// Returns its first world.
  int collectCheapest(const PlanRequest& request, PlanResult& result) const {
    const std::vector<T> costs = drawn_.costs();
    const int best = cheapest(costs);
    result.finite = isFinite(costs[best]);
    result.plan = drawn_.download(best);
    if (best == 0) result.plan.gains = request.plan.gains;
    return best;
  }

  static void count(const PlanBatch<T>& batch, PlanResult& result) {
    const Tally tally = batch.tally();
    result.divergedWorlds += tally.diverged;
    result.mostContacts = std::max(result.mostContacts, tally.mostContacts);
  }

  DeviceTask<T> deviceTask_;
  std::unique_ptr<Variants<T>> variants_;  // null for the model alone
  Incumbent<T> incumbent_;
  PlanBatch<T> drawn_;
  Knots<T> knots_;
  Buffer<IterationSettings<T>> settings_;
  Method method_;

 private:
  std::unique_ptr<Pipeline> pipeline_;
  std::shared_ptr<const std::vector<Launch>> runsOfList_;  // fused steps have block sizes of their own
  double spentMs_ = 0;
};

/// Sampling and Adam move a centre, which may get worse on its way; the best world is what they report.
template <class T>
class CentredSearch : public Search<T> {
 protected:
  CentredSearch(const OptimizerSetup<T>& setup, Tape tape)
      : Search<T>(setup, tape, true),
        centre_(setup.simulator.device(), setup.shape.intervals + 1, 1, setup.task.actionSpace.size()) {}

  void recall(const PlanRequest& request) override {
    const bool remembered = request.memory.centres.size() == centre_.size();
    centre_.upload(converted<T>(remembered ? request.memory.centres : request.plan.actions.values));
  }

  void collect(const PlanRequest& request, PlanResult& result) override {
    this->collectCheapest(request, result);
    result.memory.centres = converted<double>(centre_.download());
  }

  SeriesBuffer<T> centre_;
};

}  // namespace kinegraph

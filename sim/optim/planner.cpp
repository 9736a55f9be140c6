#include "sim/optim/planner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/optim/batch.hpp"
#include "sim/optim/ilqg_kernels.hpp"
#include "sim/optim/search_kernels.hpp"

namespace kinegraph {
namespace {

constexpr int kStepSizes = 8;
/// A planner that has run so often is worth the time that measuring its block sizes takes.
constexpr int kRunsBeforeSweep = 10;

template <class T>
int cheapest(const std::vector<T>& costs) {
  return static_cast<int>(std::ranges::min_element(costs) - costs.begin());
}

/// Every method starts by simulating the incumbent beside plans that it draws.
template <class T>
class DrawingPlanner : public Planner {
 public:
  DrawingPlanner(const Simulator<T>& simulator, const Task& task, const Budget& budget, Tape tape)
      : setting_(simulator, task, budget.intervals),
        incumbent_(setting_),
        drawn_(setting_, budget.worlds, tape),
        knots_{static_cast<T>(budget.knotSpacing),
               std::max(2, static_cast<int>(std::ceil((budget.intervals - 1) / budget.knotSpacing)) + 1)},
        knobs_(simulator.device(), 1),
        method_(budget.method) {}

  void prepare(const PipelineSettings& settings) {
    LaunchList list;
    enqueueIteration(list);
    pipeline_ = setting_.device().prepare(list, settings);
  }

  PlanResult improve(const PlanRequest& request) final {
    if (runsOfList_ != pipeline_->status().launches) runsOfList_ = pipeline_->status().launches, runs_ = 0;
    if (runs_++ == kRunsBeforeSweep && !pipeline_->status().swept) pipeline_->sweep();
    const OptimizerSettings& settings = request.task.optimizer;
    const Knobs<T> knobs{request.key, static_cast<T>(settings.noise), static_cast<T>(settings.rate),
                         request.memory.age};
    knobs_.upload({&knobs, 1});
    setting_.cost().update(request.task, request.firstInterval);
    incumbent_.upload(request.plan);
    recall(request);

    PlanResult result{.memory = {.age = request.memory.age + 1}};
    if (request.stageTimes == nullptr) {
      result.timing = pipeline_->run();
    } else {
      *request.stageTimes = pipeline_->runTimingStages();
    }
    count(drawn_, result);
    collect(request, result);
    return result;
  }

  Pipeline& pipeline() final { return *pipeline_; }

  Candidates candidates(int most) const final { return drawn_.candidates(most); }

 protected:
  /// The whole iteration, which runs eagerly or as a graph.
  virtual void enqueueIteration(LaunchList& list) = 0;
  /// Puts the method's memory on the device.
  virtual void recall(const PlanRequest& request) = 0;
  /// Fetches the best plan and the method's memory.
  virtual void collect(const PlanRequest& request, PlanResult& result) = 0;

  void enqueueDraws(LaunchList& list, Series<T> centres = {}, int centreCount = 0,
                    const int* givenUp = nullptr) {
    list.add(Draw<T>{setting_.stretch(), knots_, knobs_.data(), incumbent_.actions(), centres,
                     drawn_.plans().actions, centreCount, givenUp, method_ == Method::Sampling},
             {drawn_.worlds(), kWarpSize});
    drawn_.enqueueRollout(list, incumbent_.guides(drawn_.worlds()));
  }

  void enqueueRank(LaunchList& list, int count, int* order) {
    list.add(Rank<T>{drawn_.plans().costs, drawn_.worlds(), count, order}, {drawn_.worlds() - 1});
  }

  static void count(const Batch<T>& batch, PlanResult& result) {
    const Tally tally = batch.tally();
    result.divergedWorlds += tally.diverged;
    result.mostContacts = std::max(result.mostContacts, tally.mostContacts);
  }

  Setting<T> setting_;
  Incumbent<T> incumbent_;
  Batch<T> drawn_;
  Knots<T> knots_;
  Buffer<Knobs<T>> knobs_;
  Method method_;

 private:
  std::unique_ptr<Pipeline> pipeline_;
  std::shared_ptr<const std::vector<Launch>> runsOfList_;  // fused steps have block sizes of their own
  std::int64_t runs_ = 0;
};

/// Sampling and Adam move a centre, which may get worse on its way; the best world is what they report.
template <class T>
class CentredPlanner : public DrawingPlanner<T> {
 protected:
  CentredPlanner(const Simulator<T>& simulator, const Task& task, const Budget& budget, Tape tape)
      : DrawingPlanner<T>(simulator, task, budget, tape),
        centre_(simulator.device(), budget.intervals + 1, 1, task.actionSpace.size()) {}

  void recall(const PlanRequest& request) override {
    const bool remembered = request.memory.centres.size() == centre_.size();
    centre_.upload(converted<T>(remembered ? request.memory.centres : request.plan.actions.values));
  }

  void collect(const PlanRequest& request, PlanResult& result) override {
    const std::vector<T> costs = this->drawn_.costs();
    const int best = cheapest(costs);
    result.finite = isFinite(costs[best]);
    result.plan = this->setting_.download(this->drawn_.plans(), best);
    if (best == 0) result.plan.gains = request.plan.gains;
    result.memory.centres = converted<double>(centre_.download());
  }

  SeriesBuffer<T> centre_;
};

template <class T>
class SamplingPlanner final : public CentredPlanner<T> {
 public:
  SamplingPlanner(const Simulator<T>& simulator, const Task& task, const Budget& budget)
      : CentredPlanner<T>(simulator, task, budget, Tape::Off),
        elite_(simulator.device(), std::min(budget.worlds - 1, static_cast<int>(std::sqrt(budget.worlds)))) {}

 private:
  void enqueueIteration(LaunchList& list) override {
    const int count = static_cast<int>(elite_.size());
    this->enqueueDraws(list, this->centre_.view(), 1);
    this->enqueueRank(list, count, elite_.data());
    list.add(AverageElite<T>{this->drawn_.plans(), elite_.data(), count, this->centre_.view()},
             {this->setting_.intervals(), this->setting_.lanes()});
  }

  Buffer<int> elite_;
};

template <class T>
class AdamPlanner final : public CentredPlanner<T> {
 public:
  AdamPlanner(const Simulator<T>& simulator, const Task& task, const Budget& budget)
      : CentredPlanner<T>(simulator, task, budget, Tape::On),
        gradient_(this->setting_, this->drawn_),
        steps_(simulator.device(), this->knots_.count * task.actionSpace.size()),
        moments_(simulator.device(), 2 * steps_.size()) {}

 private:
  void enqueueIteration(LaunchList& list) override {
    const Stretch<T>& stretch = this->setting_.stretch();
    this->enqueueDraws(list, this->centre_.view(), 1);
    gradient_.enqueueBackward(list);
    list.add(AdamStep<T>{stretch, this->knots_, this->knobs_.data(), this->drawn_.worlds(),
                         gradient_.byAction(), gradient_.inverseLengths(), moments_.data(), steps_.data()},
             {static_cast<int>(steps_.size()), kWarpSize});
    list.add(MoveCentre<T>{stretch, this->knots_, steps_.data(), this->centre_.view()},
             {stretch.intervals, this->setting_.lanes()});
  }

  void recall(const PlanRequest& request) override {
    CentredPlanner<T>::recall(request);
    const bool remembered = request.memory.moments.size() == moments_.size();
    moments_.upload(remembered ? converted<T>(request.memory.moments) : std::vector<T>(moments_.size()));
  }

  void collect(const PlanRequest& request, PlanResult& result) override {
    CentredPlanner<T>::collect(request, result);
    result.memory.moments = converted<double>(moments_.download());
  }

  ActionGradient<T> gradient_;
  Buffer<T> steps_, moments_;
};

/// iLQG from several starts, of which the first is the incumbent. The hybrid takes the others from the best
/// of many draws at every iteration; plain iLQG keeps each until it stalls.
template <class T>
class IlqgPlanner final : public DrawingPlanner<T> {
 public:
  IlqgPlanner(const Simulator<T>& simulator, const Task& task, const Budget& budget)
      : DrawingPlanner<T>(simulator, task, budget, Tape::Off),
        budget_(budget),
        policies_(this->setting_, budget.starts, task.intervalSeconds()),
        trials_(this->setting_, budget.starts * kStepSizes, Tape::Off),
        kept_(simulator.device(), budget.intervals + 1, budget.starts, task.actionSpace.size()),
        firstSources_(simulator.device(), budget.starts),
        sources_(simulator.device(), budget.starts),
        givenUp_(simulator.device(), budget.starts) {
    std::vector<int> own(budget.starts);
    std::iota(own.begin(), own.end(), 0);
    firstSources_.upload(own);
  }

 private:
  bool hybrid() const { return budget_.method == Method::Hybrid; }

  void enqueueIteration(LaunchList& list) override {
    if (hybrid()) {
      this->enqueueDraws(list);
      this->enqueueRank(list, budget_.starts - 1, firstSources_.data() + 1);
    } else {
      Series<T> others = kept_.view();
      others.data += others.width;
      this->enqueueDraws(list, others, budget_.starts - 1, givenUp_.data());
    }
    policies_.enqueueAdopt(list, this->drawn_.plans(), firstSources_.data());
    for (int step = 0; step < budget_.ilqgSteps; ++step) {
      policies_.enqueueBackward(list);
      trials_.enqueueRollout(list, policies_.guides(kStepSizes), step == 0);
      list.add(ChooseStep<T>{trials_.plans().costs, policies_.plans().costs, kStepSizes, sources_.data(),
                             policies_.dampings().data()},
               {budget_.starts});
      policies_.enqueueAdopt(list, trials_.plans(), sources_.data());
    }
  }

  void recall(const PlanRequest& request) override {
    const SearchMemory& memory = request.memory;
    const bool keeps = memory.centres.size() == kept_.size() && std::ssize(memory.dampings) == budget_.starts;
    if (keeps) kept_.upload(converted<T>(memory.centres));
    std::vector<T> dampings(budget_.starts, 1);
    std::vector<int> givenUp(budget_.starts);
    for (int start = 0; start < budget_.starts; ++start) {
      const bool known = start == 0 ? !memory.dampings.empty() : keeps;
      const bool goesOn = known && memory.dampings[start] < kStalled<double>;
      if (goesOn) dampings[start] = static_cast<T>(memory.dampings[start]);
      givenUp[start] = start > 0 && !goesOn;
    }
    policies_.dampings().upload(dampings);
    givenUp_.upload(givenUp);
  }

  void collect(const PlanRequest& /*request*/, PlanResult& result) override {
    this->count(trials_, result);
    const std::vector<T> costs = policies_.costs();
    const int best = cheapest(costs);
    result.finite = isFinite(costs[best]);
    result.plan = policies_.download(best);
    std::vector<double>& dampings = result.memory.dampings =
        converted<double>(policies_.dampings().download());
    // The winner goes on as the incumbent, which frees its place.
    dampings[0] = std::exchange(dampings[best], kStalled<double>);
    if (!hybrid()) result.memory.centres = converted<double>(policies_.actions());
  }

  Budget budget_;
  LocalPolicies<T> policies_;
  Batch<T> trials_;
  SeriesBuffer<T> kept_;
  Buffer<int> firstSources_, sources_, givenUp_;
};

}  // namespace

template <class T>
std::unique_ptr<Planner> makePlanner(const Simulator<T>& simulator, const Task& task, const Budget& budget,
                                     const PipelineSettings& settings) {
  std::unique_ptr<DrawingPlanner<T>> planner;
  if (budget.method == Method::Sampling) {
    planner = std::make_unique<SamplingPlanner<T>>(simulator, task, budget);
  } else if (budget.method == Method::Adam) {
    planner = std::make_unique<AdamPlanner<T>>(simulator, task, budget);
  } else {
    planner = std::make_unique<IlqgPlanner<T>>(simulator, task, budget);
  }
  planner->prepare(settings);
  return planner;
}

template std::unique_ptr<Planner> makePlanner(const Simulator<float>&, const Task&, const Budget&,
                                              const PipelineSettings&);
template std::unique_ptr<Planner> makePlanner(const Simulator<double>&, const Task&, const Budget&,
                                              const PipelineSettings&);

}  // namespace kinegraph

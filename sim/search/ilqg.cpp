#include <numeric>
#include <utility>

#include "sim/search/ilqg_kernels.hpp"
#include "sim/search/ilqg_solver.hpp"
#include "sim/search/search.hpp"

namespace kinegraph {
namespace {

constexpr int kStepSizes = 8;

/// iLQG from several starts, of which the first is the incumbent. The hybrid takes the others from the best
/// of many draws at every iteration; plain iLQG keeps each until it stalls. Of the starts that end no
/// costlier than the incumbent began, the one wins that does best under its own feedback in the model's
/// variants.
template <class T>
class Ilqg final : public Search<T> {
 public:
  explicit Ilqg(const OptimizerSetup<T>& setup)
      : Search<T>(setup, Tape::Off, false),
        shape_(setup.shape),
        solver_(this->deviceTask_, setup.shape.starts, setup.task.intervalSeconds(), setup.drivenCapacity),
        lineSearch_(this->deviceTask_, setup.shape.starts * kStepSizes, Tape::Off),
        kept_(setup.simulator.device(), setup.shape.intervals + 1, setup.shape.starts,
              setup.task.actionSpace.size()),
        firstSources_(setup.simulator.device(), setup.shape.starts),
        sources_(setup.simulator.device(), setup.shape.starts),
        givenUp_(setup.simulator.device(), setup.shape.starts) {
    if (this->variants_)
      tried_.emplace(this->deviceTask_, shape_.starts * shape_.variants, Tape::Off, this->variants_.get());
    std::vector<int> own(setup.shape.starts);
    std::iota(own.begin(), own.end(), 0);
    firstSources_.upload(own);
    this->prepare(setup.pipeline);
  }

 private:
  bool hybrid() const { return shape_.method == Method::Hybrid; }

  void enqueueIteration(LaunchList& list) override {
    if (hybrid()) {
      this->enqueueDraws(list);
      this->enqueueRank(list, shape_.starts - 1, firstSources_.data() + 1);
    } else {
      Series<T> others = kept_.view();
      others.data += others.width;
      this->enqueueDraws(list, others, shape_.starts - 1, givenUp_.data());
    }
    solver_.enqueueAdopt(list, this->drawn_.plans(), firstSources_.data());
    for (int step = 0; step < shape_.ilqgSteps; ++step) {
      solver_.enqueueTransitions(list);
      solver_.enqueueRiccati(list);
      lineSearch_.enqueueRollout(list, solver_.feedback(kStepSizes), step == 0);
      list.add(ChooseStep<T>{lineSearch_.plans().costs, solver_.plans().costs, kStepSizes, sources_.data(),
                             solver_.dampings().data()},
               {shape_.starts});
      solver_.enqueueAdopt(list, lineSearch_.plans(), sources_.data());
    }
    if (!tried_) return;
    Feedback<T> own = solver_.feedback(shape_.variants);
    own.feedforward = {};
    own.replays = true;
    tried_->enqueueRollout(list, own);
  }

  void recall(const PlanRequest& request) override {
    const SearchMemory& memory = request.memory;
    const bool keeps = memory.centres.size() == kept_.size() && std::ssize(memory.dampings) == shape_.starts;
    if (keeps) kept_.upload(converted<T>(memory.centres));
    std::vector<T> dampings(shape_.starts, 1);
    std::vector<int> givenUp(shape_.starts);
    for (int start = 0; start < shape_.starts; ++start) {
      const bool known = start == 0 ? !memory.dampings.empty() : keeps;
      const bool goesOn = known && memory.dampings[start] < kStalled<double>;
      if (goesOn) dampings[start] = static_cast<T>(memory.dampings[start]);
      givenUp[start] = start > 0 && !goesOn;
    }
    solver_.dampings().upload(dampings);
    givenUp_.upload(givenUp);
  }

  void collect(const PlanRequest& /*request*/, PlanResult& result) override {
    this->count(lineSearch_, result);
    result.drivenDofs = solver_.linearization().drivenUse();
    const std::vector<T> costs = solver_.costs();
    int best = cheapest(costs);
    if (tried_) {
      this->count(*tried_, result);
      const std::vector<T> means = tried_->costs();
      const T before = this->drawn_.costs()[0];
      for (int start = 0; start < shape_.starts; ++start) {
        if (costs[start] <= before && means[start * shape_.variants] < means[best * shape_.variants])
          best = start;
      }
    }
    result.finite = isFinite(costs[best]);
    result.plan = solver_.download(best);
    std::vector<double>& dampings = result.memory.dampings = converted<double>(solver_.dampings().download());
    // The winner goes on as the incumbent, which frees its place.
    dampings[0] = std::exchange(dampings[best], kStalled<double>);
    if (!hybrid()) result.memory.centres = converted<double>(solver_.actions());
  }

  SearchShape shape_;
  IlqgSolver<T> solver_;
  PlanBatch<T> lineSearch_;
  std::optional<PlanBatch<T>> tried_;
  SeriesBuffer<T> kept_;
  Buffer<int> firstSources_, sources_, givenUp_;
};

}  // namespace

KG_DEFINE_OPTIMIZER(Method::Hybrid, Ilqg)
KG_DEFINE_OPTIMIZER(Method::Ilqg, Ilqg)

}  // namespace kinegraph

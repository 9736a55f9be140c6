// Ensemble optimisation (Chen, Oliver and Zhang, 2009), by ranks. No draw meets more than one variant, so
// there can be too many variants to fit one by one. Only their mean is tried in all of them.
// The variants follow a plan under its feedback, whose gains on loose bodies are searched with its actions.
#include "sim/search/ensemble_kernels.hpp"
#include "sim/search/search.hpp"
#include "sim/task/load.hpp"

namespace kinegraph {
namespace {

template <class T>
std::vector<Watched<T>> watchedIn(const OptimizerSetup<T>& setup) {
  std::vector<Watched<T>> watched;
  if (setup.shape.variants == 1) return watched;
  for (const LooseBody& body : looseBodiesOf(*setup.task.model)) {
    for (int i = 0; i < 6; ++i)
      watched.push_back({body.dofAddress + i, static_cast<T>(i < 3 ? 1 / body.radius : 1)});
  }
  return watched;
}

template <class T>
class Ensemble final : public Search<T> {
 public:
  explicit Ensemble(const OptimizerSetup<T>& setup)
      : Search<T>(setup, Tape::Off, true),
        weights_(setup.simulator.device(), size_t{kDirectionCount} * this->drawn_.worlds()),
        watched_(setup.simulator.device(), watchedIn(setup)),
        offsets_(byInterval(this->drawn_.worlds(), columns().actions)),
        regressors_(byInterval(setup.shape.variants, watchedCount())),
        means_(byInterval(1, watchedCount())),
        slopes_(byInterval(1, columns().actions * watchedCount())),
        gains_(byInterval(setup.shape.worlds, columns().actions * columns().states())) {
    this->prepare(setup.pipeline);
  }

 private:
  const Columns& columns() const { return this->deviceTask_.columns(); }
  int watchedCount() const { return static_cast<int>(watched_.size()); }
  SeriesBuffer<T> byInterval(int rows, int width) const {
    return {this->deviceTask_.device(), this->deviceTask_.intervals(), rows, width};
  }

  void enqueueIteration(LaunchList& list) override {
    const PlanBatch<T>& batch = this->drawn_;
    const Horizon<T>& horizon = this->deviceTask_.horizon();
    const Series<T> actions = batch.plans().actions;
    const int variants = batch.variants(), plans = batch.worlds() / variants;
    Feedback<T> feedback = this->incumbent_.feedback(batch.worlds(), batch.worlds());
    list.add(DrawForEach<T>{horizon, this->knots_, this->settings_.data(), feedback.actions, actions,
                            offsets_.view(), variants},
             {batch.worlds(), kWarpSize});
    batch.enqueueSteps(list, feedback);
    batch.enqueueCosts(list);
    list.add(WeighDraws<T>{batch.plans().costs, plans, variants, weights_.data()}, {variants, kWarpSize});
    list.add(CompareVariants<T>{this->deviceTask_.model(), feedback.states,
                                batch.plans().states.strided(horizon.hold), watched_.data(), variants,
                                regressors_.view(), means_.view()},
             {horizon.intervals, kWarpSize});
    list.add(StepAlongDraws<T>{feedback, offsets_.view(), regressors_.view(), means_.view(), weights_.data(),
                               watched_.data(), plans, variants, slopes_.view(), actions, gains_.view()},
             {horizon.intervals, this->deviceTask_.lanes()});
    // Each plan has its own gains, about the one incumbent.
    feedback.gains = gains_.view();
    feedback.worldsPerReference = variants;
    feedback.states.width = feedback.actions.width = 0;
    batch.enqueueRollout(list, feedback, false);
  }

  void recall(const PlanRequest& /*request*/) override {}
  void collect(const PlanRequest& request, PlanResult& result) override {
    const int plan = this->collectCheapest(request, result) / this->drawn_.variants();
    result.plan.gains = downloadRows(this->deviceTask_.device(), gains_.view(), plan, result.plan.intervals);
  }

  Buffer<T> weights_;
  Buffer<Watched<T>> watched_;
  SeriesBuffer<T> offsets_, regressors_, means_, slopes_, gains_;
};

}  // namespace

KG_DEFINE_OPTIMIZER(Method::Ensemble, Ensemble)

}  // namespace kinegraph

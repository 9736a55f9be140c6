// Ensemble optimisation (Chen, Oliver and Zhang, 2009), by ranks. No draw meets more than one variant, so
// there can be too many variants to fit one by one. Only their mean is tried in all of them.
#include "sim/search/ensemble_kernels.hpp"
#include "sim/search/search.hpp"

namespace kinegraph {
namespace {

template <class T>
class Ensemble final : public Search<T> {
 public:
  explicit Ensemble(const OptimizerSetup<T>& setup)
      : Search<T>(setup, Tape::Off, true),
        weights_(setup.simulator.device(), size_t{kDirectionCount} * this->drawn_.worlds()) {
    this->prepare(setup.pipeline);
  }

 private:
  void enqueueIteration(LaunchList& list) override {
    const PlanBatch<T>& batch = this->drawn_;
    const Series<T> incumbent = this->incumbent_.actions(), actions = batch.plans().actions;
    const int variants = batch.variants(), plans = batch.worlds() / variants;
    list.add(DrawForEach<T>{this->deviceTask_.horizon(), this->knots_, this->settings_.data(), incumbent,
                            actions, variants},
             {batch.worlds(), kWarpSize});
    batch.enqueueSteps(list, this->incumbent_.feedback(batch.worlds(), 0));
    batch.enqueueCosts(list);
    list.add(WeighDraws<T>{batch.plans().costs, plans, variants, weights_.data()}, {variants, kWarpSize});
    list.add(StepAlongDraws<T>{incumbent, actions, weights_.data(), plans, variants},
             {this->deviceTask_.intervals(), this->deviceTask_.lanes()});
    batch.enqueueRollout(list, this->incumbent_.feedback(batch.worlds()), false);
  }

  void recall(const PlanRequest& /*request*/) override {}
  void collect(const PlanRequest& request, PlanResult& result) override {
    this->collectCheapest(request, result);
  }

  Buffer<T> weights_;
};

}  // namespace

KG_DEFINE_OPTIMIZER(Method::Ensemble, Ensemble)

}  // namespace kinegraph

// Adam on the knots of a spline, with the gradient averaged over the plans drawn about the centre.
#include "sim/search/action_gradient.hpp"
#include "sim/search/gradient_kernels.hpp"
#include "sim/search/search.hpp"

namespace kinegraph {
namespace {

template <class T>
class Adam final : public CentredSearch<T> {
 public:
  explicit Adam(const OptimizerSetup<T>& setup)
      : CentredSearch<T>(setup, Tape::On),
        gradient_(this->deviceTask_, this->drawn_),
        steps_(setup.simulator.device(), this->knots_.count * setup.task.actionSpace.size()),
        moments_(setup.simulator.device(), 2 * steps_.size()) {
    this->prepare(setup.pipeline);
  }

 private:
  void enqueueIteration(LaunchList& list) override {
    const Horizon<T>& horizon = this->deviceTask_.horizon();
    this->enqueueDraws(list, this->centre_.view(), 1);
    gradient_.enqueueBackward(list);
    list.add(AdamStep<T>{horizon, this->knots_, this->settings_.data(), this->drawn_.worlds(),
                         gradient_.byAction(), gradient_.inverseLengths(), moments_.data(), steps_.data()},
             {static_cast<int>(steps_.size()), kWarpSize});
    list.add(MoveCentre<T>{horizon, this->knots_, steps_.data(), this->centre_.view()},
             {horizon.intervals, this->deviceTask_.lanes()});
  }

  void recall(const PlanRequest& request) override {
    CentredSearch<T>::recall(request);
    const bool remembered = request.memory.moments.size() == moments_.size();
    moments_.upload(remembered ? converted<T>(request.memory.moments) : std::vector<T>(moments_.size()));
  }

  void collect(const PlanRequest& request, PlanResult& result) override {
    CentredSearch<T>::collect(request, result);
    result.memory.moments = converted<double>(moments_.download());
  }

  ActionGradient<T> gradient_;
  Buffer<T> steps_, moments_;
};

}  // namespace

KG_DEFINE_OPTIMIZER(Method::Adam, Adam)

}  // namespace kinegraph

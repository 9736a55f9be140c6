// The cross-entropy method: the centre moves to a weighted mean of the best of the plans drawn about it.
#include "sim/search/search.hpp"

namespace kinegraph {
namespace {

template <class T>
class Sampling final : public CentredSearch<T> {
 public:
  explicit Sampling(const OptimizerSetup<T>& setup)
      : CentredSearch<T>(setup, Tape::Off),
        elite_(setup.simulator.device(),
               std::min(setup.shape.worlds - 1, static_cast<int>(std::sqrt(setup.shape.worlds)))) {
    this->prepare(setup.pipeline);
  }

 private:
  void enqueueIteration(LaunchList& list) override {
    const int count = static_cast<int>(elite_.size());
    this->enqueueDraws(list, this->centre_.view(), 1);
    this->enqueueRank(list, count, elite_.data());
    list.add(AverageElite<T>{this->drawn_.plans(), elite_.data(), count, this->centre_.view()},
             {this->deviceTask_.intervals(), this->deviceTask_.lanes()});
  }

  Buffer<int> elite_;
};

}  // namespace

KG_DEFINE_OPTIMIZER(Method::Sampling, Sampling)

}  // namespace kinegraph

#include "sim/policy/ppo.hpp"

#include <algorithm>

namespace kinegraph {

template <class T>
Ppo<T>::Ppo(const Simulator<T>& simulator, const Task& task, ProductForm form, int worlds)
    : Base(simulator, task, form, {worlds, Tape::Off, batchInstants(task)}),
      epochs_(task.policy.epochs),
      samples_(device_, static_cast<size_t>(intervals_) * worlds),
      byWorld_(device_, worlds),
      total_(device_, 1),
      settings_(device_, 1),
      view_{environment_.view(), actor_.view(),   settings_.data(), criticActivations_.outputs(),
            samples_.data(),     byWorld_.data(), total_.data()} {}

template <class T>
void Ppo<T>::enqueue(LaunchList& list) const {
  actor_.enqueueRollout(list);
  environment_.enqueueEnd(list);
  critic_.enqueueRenew(list);
  critic_.enqueueForward(list, criticActivations_, actor_.rowsAt(0, intervals_ + 1));
  list.add(EstimateAdvantages<T>{view_}, {.items = worlds_});
  list.add(SumWorlds<T>{view_}, {1, kWarpSize});
  for (int update = 0; update < epochs_ * batches(); ++update) enqueueUpdate(list, update);
  list.add(SumDivergences<T>{view_}, {.items = worlds_});
  list.add(SumWorlds<T>{view_}, {1, kWarpSize});
  this->enqueueStatistics(list);
}

/// A batch is a few instants of every world, whose episodes are at unrelated ages; so nothing is shuffled.
template <class T>
void Ppo<T>::enqueueUpdate(LaunchList& list, int update) const {
  const int first = update % batches() * batch_;
  const RowRange rows = actor_.rowsAt(first, std::min(batch_, intervals_ - first));
  const Activations<T>& pass = actor_.activations();
  if (update > 0) {
    actor_.network().enqueueForward(list, pass, rows);
    critic_.enqueueForward(list, criticActivations_, rows);
  }
  list.add(PpoErrors<T>{view_, pass.outputGradients(), criticActivations_.outputGradients(), rows.first},
           {.items = rows.count});
  actor_.network().enqueueBackward(list, pass, rows, 1);
  actorAdam_.enqueueUpdate(list, pass, rows, update);
  critic_.enqueueBackward(list, criticActivations_, rows, 1);
  criticAdam_.enqueueUpdate(list, criticActivations_, rows, update);
}

template <class T>
double Ppo<T>::setPace(const Task& task, const Training& training, double pace) {
  constexpr T kMeanMemory = T(0.9), kSquareMemory = T(0.99);
  const PolicySettings& asked = task.policy;
  const PpoSettings<T> settings{T(asked.discount), T(training.usualCost), T(training.baseline)};
  settings_.upload({&settings, 1});
  const int steps = training.steps - training.learnerStep;
  const double rate = steps == 0 ? 0 : asked.rate;
  const T updates = T(std::max(steps - 1, 0)) * T(epochs_ * batches());
  actorAdam_.setPace({T(rate * training.rateShare), updates, kMeanMemory, kSquareMemory});
  criticAdam_.setPace({T(rate * pace), updates, kMeanMemory, kSquareMemory});
  wantedDivergence_ = asked.divergence * pace;
  // It learns from nothing else, so it takes more than SHAC does.
  return asked.noise * (0.75 + 1.75 * pace);
}

template <class T>
typename Ppo<T>::Totals Ppo<T>::downloadTotals() {
  latest_ = total_.download()[0];
  return {latest_.intervals, latest_.cost, latest_.bounded};
}

template <class T>
void Ppo<T>::adapt(const Task& /*task*/, const Totals& totals, Training& training) {
  constexpr double kFirstShare = 0.1, kLeastShare = 1e-4, kBaselineShare = 0.02;
  if (training.steps == training.learnerStep) {
    training.rateShare = kFirstShare;
    return;
  }
  training.baseline += kBaselineShare * (latest_.bounded / totals.intervals - training.baseline);
  // The divergence grows with the rate's square; this goes half of the way.
  const double divergence = std::max<double>(latest_.divergence / totals.intervals, 1e-12);
  const double change = std::clamp(std::pow(wantedDivergence_ / divergence, 0.25), 0.5, 1.25);
  training.rateShare = std::clamp(training.rateShare * change, kLeastShare, 1.0);
}

template class Ppo<float>;
template class Ppo<double>;

}  // namespace kinegraph

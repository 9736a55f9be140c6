#include "sim/policy/shac.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

constexpr int kCriticPasses = 4;
constexpr double kSlowCriticShare = 0.5;  // of the way to the critic, each step

}  // namespace

template <class T>
Shac<T>::Shac(const Simulator<T>& simulator, const Task& task, ProductForm form, int worlds)
    : Base(simulator, task, form, {worlds, Tape::On, task.intervalsIn(task.policy.window)}),
      gradient_(environment_.batch().rollout()),
      slowCritic_(device_, form, this->criticWidths_),
      weights_(device_, intervals_ + 1, worlds, 1),
      targets_(device_, intervals_, worlds, 1),
      costGradients_(device_, intervals_ + 1, worlds, environment_.task().columns().count()),
      byLastAction_(device_, 1, worlds, environment_.task().columns().remembered),
      byObserved_(device_, 1, worlds, environment_.view().observed.width),
      throughObserved_(device_, 1, worlds, environment_.task().columns().count()),
      results_(device_, worlds),
      settings_(device_, 1),
      view_{environment_.view(),
            actor_.view(),
            settings_.data(),
            results_.data(),
            weights_.view(),
            costGradients_.view(),
            gradient_.rows(),
            byLastAction_.view(),
            actor_.activations().gradients(0),
            criticActivations_.gradients(0)} {}

template <class T>
void Shac<T>::enqueue(LaunchList& list) const {
  actor_.enqueueRollout(list);
  environment_.enqueueEnd(list);
  enqueueCost(
      list,
      ExpandCost<T>{environment_.enqueueCostInputs(list, CostUse::Derivatives), costGradients_.view(), {}});
  slowCritic_.enqueueRenew(list);
  slowCritic_.enqueueForward(list, criticActivations_, actor_.rowsAt(0, intervals_ + 1));
  list.add(WeighReturns<T>{view_, criticActivations_.outputs(), criticActivations_.outputGradients(),
                           targets_.view()},
           {.items = worlds_});
  enqueueBackward(list);
  actorAdam_.enqueueUpdate(list, actor_.activations(), actor_.rowsAt(0, intervals_), 0);
  enqueueCritic(list);
  this->enqueueStatistics(list);
}

template <class T>
void Shac<T>::enqueueBackward(LaunchList& list) const {
  const Horizon<T>& horizon = environment_.task().horizon();
  list.add(SeedWindow<T>{view_}, {(horizon.steps() + 1) * worlds_, environment_.task().lanes()});
  slowCritic_.enqueueBackward(list, criticActivations_, actor_.rowsAt(intervals_), 0);
  enqueuePull(list, intervals_);
  for (int k = intervals_ - 1; k >= 0; --k) {
    gradient_.enqueueSteps(list, k * horizon.hold, horizon.hold);
    list.add(PullAction<T>{view_, actor_.activations().outputGradients(), k},
             {.items = worlds_, .lanes = environment_.task().lanes(), .chained = true});
    actor_.network().enqueueBackward(list, actor_.activations(), actor_.rowsAt(k), 0);
    enqueuePull(list, k);
  }
}

template <class T>
void Shac<T>::enqueuePull(LaunchList& list, int k) const {
  const EnvironmentView<T>& environment = environment_.view();
  if (environment.observed.width > 0) {
    list.add(PullHistory<T>{view_, byObserved_.view(), k}, {worlds_, kWarpSize});
    environment_.enqueueSenseBack(list, k, byObserved_.view(), throughObserved_.view());
  }
  list.add(PullObservation<T>{view_, throughObserved_.view(), k}, {worlds_, kWarpSize});
}

template <class T>
void Shac<T>::enqueueCritic(LaunchList& list) const {
  critic_.enqueueRenew(list);
  for (int update = 0; update < kCriticPasses * batches(); ++update) {
    const int first = update % batches() * batch_, instants = std::min(batch_, intervals_ - first);
    const RowRange rows = actor_.rowsAt(first, instants);
    critic_.enqueueForward(list, criticActivations_, rows);
    list.add(CriticError<T>{view_, criticActivations_.outputs(), criticActivations_.outputGradients(),
                            targets_.view(), first, instants},
             {worlds_, 8});
    critic_.enqueueBackward(list, criticActivations_, rows, 1);
    criticAdam_.enqueueUpdate(list, criticActivations_, rows, update);
  }
  slowCritic_.enqueueBlend(list, critic_, T(kSlowCriticShare));
}

template <class T>
void Shac<T>::upload(const Task& task, const Training& training) {
  Base::upload(task, training);
  slowCritic_.weights().upload(converted<T>(tied(training.slowCritic, this->mirror_.critic)));
}

template <class T>
void Shac<T>::download(Training& training) const {
  Base::download(training);
  training.slowCritic = converted<double>(slowCritic_.weights().download());
}

template <class T>
double Shac<T>::setPace(const Task& task, const Training& training, double pace) {
  constexpr T kMeanMemory = T(0.7), kSquareMemory = T(0.95);
  const PolicySettings& asked = task.policy;
  const int steps = training.steps - training.learnerStep;
  const ShacSettings<T> settings{
      .discount = T(asked.discount),
      .costScale = T((1 - asked.discount) / training.usualCost),
      .usualAdjoint = T(training.usualAdjoint),
      .longestAdjoint = T(steps == 0 ? kInfinity<double> : asked.clip * training.usualAdjoint)};
  settings_.upload({&settings, 1});
  const T rate = T(steps == 0 ? 0 : pace * asked.rate), updates = T(std::max(steps - 1, 0));
  actorAdam_.setPace({rate, updates, kMeanMemory, kSquareMemory});
  criticAdam_.setPace({rate, updates * T(kCriticPasses * batches()), kMeanMemory, kSquareMemory});
  return asked.noise * (0.5 + 0.5 * pace);
}

template <class T>
typename Shac<T>::Totals Shac<T>::downloadTotals() {
  Totals totals;
  logAdjoints_ = 0;
  for (const WindowResult<T>& result : results_.download()) {
    totals = {totals.intervals + result.intervals, totals.cost + result.cost, totals.loss + result.loss};
    logAdjoints_ += result.logAdjoints;
  }
  return totals;
}

template <class T>
void Shac<T>::adapt(const Task& /*task*/, const Totals& totals, Training& training) {
  const double adjoint = std::exp(logAdjoints_ / totals.intervals);
  training.usualAdjoint = training.steps == training.learnerStep
                              ? adjoint / training.usualCost
                              : training.usualAdjoint * std::pow(adjoint / training.usualAdjoint, 0.2);
}

template class Shac<float>;
template class Shac<double>;

}  // namespace kinegraph

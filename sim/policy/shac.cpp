#include "sim/policy/shac.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

constexpr int kCriticPasses = 4, kCriticBatches = 4;
constexpr double kSlowCriticShare = 0.5;  // of the way to the critic, each step
constexpr double kLastPace = 0.05;        // as a share of the first

int batchInstants(int intervals) { return (intervals + kCriticBatches - 1) / kCriticBatches; }

}  // namespace

template <class T>
Shac<T>::Shac(const Simulator<T>& simulator, const Task& task, ProductForm form, int worlds)
    : device_(simulator.device()),
      worlds_(worlds),
      intervals_(task.intervalsIn(task.policy.window)),
      criticWidths_(policyShapeOf(task).critic),
      environment_(simulator, task, worlds, intervals_, Tape::On),
      actor_(environment_, task, form),
      gradient_(environment_.batch().rollout()),
      critic_(device_, form, criticWidths_),
      slowCritic_(device_, form, criticWidths_),
      criticActivations_(device_, form, criticWidths_, actor_.view().inputs, (intervals_ + 1) * worlds),
      actorLearner_(device_, actor_.network(), worlds, intervals_ * worlds),
      criticLearner_(device_, critic_, worlds, batchInstants(intervals_) * worlds),
      weights_(device_, intervals_ + 1, worlds, 1),
      targets_(device_, intervals_, worlds, 1),
      costGradients_(device_, intervals_ + 1, worlds, environment_.task().columns().count()),
      byLastAction_(device_, 1, worlds, environment_.task().columns().remembered),
      results_(device_, worlds),
      settings_(device_, 1),
      view_{environment_.view(), actor_.view(),         settings_.data(), results_.data(),
            weights_.view(),     costGradients_.view(), gradient_.rows(), byLastAction_.view()} {}

template <class T>
void Shac<T>::enqueue(LaunchList& list) const {
  environment_.enqueueReset(list);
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
  actorLearner_.enqueueUpdate(list, actor_.activations(), actor_.rowsAt(0, intervals_), 0);
  enqueueCritic(list);
  list.add(FollowFeature<T>{view_}, {environment_.view().featureCount, kWarpSize});
}

template <class T>
void Shac<T>::enqueueBackward(LaunchList& list) const {
  const Horizon<T>& horizon = environment_.task().horizon();
  const LaunchShape pulling{worlds_, kWarpSize,
                            environment_.view().featureCount * static_cast<int>(sizeof(T))};
  list.add(SeedWindow<T>{view_}, {(horizon.steps() + 1) * worlds_, environment_.task().lanes()});
  slowCritic_.enqueueBackward(list, criticActivations_, actor_.rowsAt(intervals_), 0);
  list.add(PullObservation<T>{view_, criticActivations_.gradients(0), intervals_}, pulling);
  for (int k = intervals_ - 1; k >= 0; --k) {
    gradient_.enqueueSteps(list, k * horizon.hold, horizon.hold);
    list.add(PullAction<T>{view_, actor_.activations().outputGradients(), k},
             {.items = worlds_, .lanes = environment_.task().lanes(), .chained = true});
    actor_.network().enqueueBackward(list, actor_.activations(), actor_.rowsAt(k), 0);
    list.add(PullObservation<T>{view_, actor_.activations().gradients(0), k}, pulling);
  }
}

template <class T>
int Shac<T>::criticUpdates() const {
  return kCriticPasses * ((intervals_ - 1) / batchInstants(intervals_) + 1);
}

template <class T>
void Shac<T>::enqueueCritic(LaunchList& list) const {
  critic_.enqueueRenew(list);
  for (int update = 0; update < criticUpdates(); ++update) {
    const int first = update % (criticUpdates() / kCriticPasses) * batchInstants(intervals_);
    const int instants = std::min(batchInstants(intervals_), intervals_ - first);
    const RowRange rows = actor_.rowsAt(first, instants);
    critic_.enqueueForward(list, criticActivations_, rows);
    list.add(CriticError<T>{view_, criticActivations_.outputs(), criticActivations_.outputGradients(),
                            targets_.view(), first, instants},
             {worlds_, 8});
    critic_.enqueueBackward(list, criticActivations_, rows, 1);
    criticLearner_.enqueueUpdate(list, criticActivations_, rows, update);
  }
  slowCritic_.enqueueBlend(list, critic_, T(kSlowCriticShare));
}

template <class T>
void Shac<T>::upload(const Task& task, const Training& training, int plannedSteps) {
  const PolicySettings& asked = task.policy;
  const RandomKey key = RandomKey{task.optimizer.seed}[training.steps];
  // The first step only measures the features and the cost.
  const double pace =
      std::max(kLastPace, 1 - static_cast<double>(training.steps - training.firstStep) / plannedSteps);
  const T rate = T(training.steps == 0 ? 0 : pace * asked.rate);
  const ShacSettings<T> settings{
      .discount = T(asked.discount),
      .costScale = T((1 - asked.discount) / training.usualCost),
      .usualAdjoint = T(training.usualAdjoint),
      .longestAdjoint = T(training.steps == 0 ? kInfinity<double> : asked.clip * training.usualAdjoint),
      .statisticsShare = T(std::max(1.0 / (training.steps + 1), 0.01 * pace))};
  settings_.upload({&settings, 1});
  constexpr int kClockWraps = 1 << 28;
  const int firstInterval = static_cast<int>(std::int64_t{training.steps} * intervals_ % kClockWraps);
  environment_.upload(task, firstInterval, key[0]);
  environment_.uploadEpisodes(training.worlds);
  actor_.upload(training, key[1], asked.noise * (0.5 + 0.5 * pace));
  critic_.weights().upload(converted<T>(training.critic));
  slowCritic_.weights().upload(converted<T>(training.slowCritic));
  actorLearner_.moments().upload(converted<T>(training.actorMoments));
  criticLearner_.moments().upload(converted<T>(training.criticMoments));
  const int updates = std::max(training.steps - 1, 0);
  actorLearner_.setPace({rate, T(updates)});
  criticLearner_.setPace({rate, T(updates) * T(criticUpdates())});
}

template <class T>
TrainingStep Shac<T>::download(Training& training) {
  TrainingStep step{.mostContacts = environment_.task().cost().mostContacts()};
  double intervals = 0, cost = 0, logAdjoints = 0;
  for (const EpisodeEnd& end : environment_.downloadEnds()) {
    step.divergedWorlds += end.diverged;
    step.mostContacts = std::max(step.mostContacts, end.mostContacts);
  }
  for (const WindowResult<T>& result : results_.download()) {
    step.loss += result.loss;
    intervals += result.intervals;
    cost += result.cost;
    logAdjoints += result.logAdjoints;
  }
  if (intervals == 0 && training.steps > 0) {
    // Every episode ended at once, as can happen with few worlds. They start afresh in the next step.
    training.worlds.clear();
    ++training.steps;
    return step;
  }
  if (intervals == 0 || !isFinite(cost)) {
    throw std::runtime_error(
        "every world diverged or began beyond a term's limit, or the cost overflowed, so there is nothing to "
        "learn from");
  }
  training.statistics = converted<double>(actor_.statistics().download());
  training.worlds = environment_.downloadEpisodes();
  const double adjoint = std::exp(logAdjoints / intervals);
  if (training.steps++ == 0) {
    training.usualCost = std::max(cost / intervals, 1e-12);
    training.usualAdjoint = adjoint / training.usualCost;
    return step;
  }
  training.usualAdjoint *= std::pow(adjoint / training.usualAdjoint, 0.2);
  training.actor = converted<double>(actor_.network().weights().download());
  training.critic = converted<double>(critic_.weights().download());
  training.slowCritic = converted<double>(slowCritic_.weights().download());
  training.actorMoments = converted<double>(actorLearner_.moments().download());
  training.criticMoments = converted<double>(criticLearner_.moments().download());
  return step;
}

template <class T>
std::vector<double> Shac<T>::actorGradient(const Training& before) const {
  std::vector<double> gradient = actorLearner_.gradient();
  for (double& entry : gradient) entry *= before.usualAdjoint;
  return gradient;
}

template class Shac<float>;
template class Shac<double>;

}  // namespace kinegraph

#include "sim/policy/trainer.hpp"

#include <algorithm>

#include "sim/task/anatomy.hpp"

namespace kinegraph {
namespace {

constexpr int kCriticPasses = 4, kCriticBatches = 4;
constexpr double kSlowCriticShare = 0.5;  // of the way to the critic, each step
constexpr double kLastPace = 0.05;        // as a share of the first

template <class T>
std::vector<StartSpread<T>> startSpreads(const Model& model) {
  const Anatomy anatomy(model);
  std::vector<StartSpread<T>> spreads;
  for (int index = 0; index < std::ssize(model.joints); ++index) {
    const Joint& joint = model.joints[index];
    const bool carries = std::ranges::count(anatomy.rootJoints, index) > 0;
    for (int i = 0; i < dofCount(joint.type); ++i) {
      const bool slides = joint.type == JointType::Slide || (joint.type == JointType::Free && i < 3);
      // A root that is moved starts in the ground.
      spreads.push_back(
          {.position = T(slides && anatomy.floating ? 0 : 1),
           .speed = T(slides ? 1 : 3),
           .push = T(anatomy.floating ? carries && slides : 1),
           .anywhere = !anatomy.floating && joint.type == JointType::Hinge && !joint.range.limited});
    }
  }
  return spreads;
}

int batchInstants(int intervals) { return (intervals + kCriticBatches - 1) / kCriticBatches; }

}  // namespace

template <class T>
Trainer<T>::Trainer(const Simulator<T>& simulator, const Task& task, ProductForm form, int worlds)
    : device_(simulator.device()),
      worlds_(worlds),
      intervals_(task.intervalsIn(task.policy.window)),
      commandedTerm_(task.policy.speeds.empty() ? kNone : commandedTerm(task)),
      criticWidths_(policyShapeOf(task).critic),
      actor_(simulator, task, form, worlds, intervals_, Tape::On),
      gradient_(actor_.batch().rollout()),
      critic_(device_, form, criticWidths_),
      slowCritic_(device_, form, criticWidths_),
      criticActivations_(device_, form, criticWidths_, actor_.view().inputs, (intervals_ + 1) * worlds),
      actorLearner_(device_, actor_.network(), worlds, intervals_ * worlds),
      criticLearner_(device_, critic_, worlds, batchInstants(intervals_) * worlds),
      episodes_(device_, 1, worlds, simulator.model().stateSize() + task.actionSpace.size() + 2),
      weights_(device_, intervals_ + 1, worlds, 1),
      targets_(device_, intervals_, worlds, 1),
      residuals_(device_, intervals_ + 1, worlds, actor_.setting().costInputs({}).cost.rowCount),
      costGradients_(device_, intervals_ + 1, worlds, actor_.setting().columns().count()),
      byLastAction_(device_, 1, worlds, actor_.setting().columns().remembered),
      start_(device_, converted<T>(startOf(task).states.values)),
      spreads_(device_, startSpreads<T>(*task.model)),
      results_(device_, worlds),
      knobs_(device_, 1),
      view_{actor_.view(),   knobs_.data(),         episodes_.view(), results_.data(),
            weights_.view(), costGradients_.view(), gradient_.rows(), byLastAction_.view()} {}

template <class T>
void Trainer<T>::enqueue(LaunchList& list) const {
  const Setting<T>& setting = actor_.setting();
  const PlansView<T> plans = actor_.batch().plans();
  CostInputs<T> costs = setting.costInputs(plans);
  costs.commandedTerm = commandedTerm_, costs.commands = actor_.view().commands;

  list.add(BeginWindow<T>{view_, setting.model(), start_.data(), spreads_.data()}, {worlds_, kWarpSize});
  actor_.enqueueRollout(list);
  enqueueCost(list, EvaluateCost<T>{costs, plans.termCosts, residuals_.view()}, setting.lanes());
  enqueueCost(list, ExpandCost<T>{costs, costGradients_.view(), {}});
  slowCritic_.enqueueRenew(list);
  slowCritic_.enqueueForward(list, criticActivations_, actor_.rowsAt(0, intervals_ + 1));
  list.add(EndWindow<T>{view_, actor_.batch().rollout().status().data(), costs.cost.terms, residuals_.view(),
                        criticActivations_.outputs(), criticActivations_.outputGradients(), targets_.view()},
           {worlds_, kWarpSize});
  enqueueBackward(list);
  actorLearner_.enqueueUpdate(list, actor_.activations(), actor_.rowsAt(0, intervals_), 0);
  enqueueCritic(list);
  list.add(FollowFeature<T>{view_}, {actor_.view().featureCount, kWarpSize});
}

template <class T>
void Trainer<T>::enqueueBackward(LaunchList& list) const {
  const Stretch<T>& stretch = actor_.setting().stretch();
  const LaunchShape pulling{worlds_, kWarpSize, actor_.view().featureCount * static_cast<int>(sizeof(T))};
  list.add(SeedWindow<T>{view_}, {(stretch.steps() + 1) * worlds_, actor_.setting().lanes()});
  slowCritic_.enqueueBackward(list, criticActivations_, actor_.rowsAt(intervals_), 0);
  list.add(PullObservation<T>{view_, criticActivations_.gradients(0), intervals_}, pulling);
  for (int k = intervals_ - 1; k >= 0; --k) {
    gradient_.enqueueSteps(list, k * stretch.hold, stretch.hold);
    list.add(PullAction<T>{view_, actor_.activations().outputGradients(), k},
             {.items = worlds_, .lanes = actor_.setting().lanes(), .chained = true});
    actor_.network().enqueueBackward(list, actor_.activations(), actor_.rowsAt(k), 0);
    list.add(PullObservation<T>{view_, actor_.activations().gradients(0), k}, pulling);
  }
}

template <class T>
int Trainer<T>::criticUpdates() const {
  return kCriticPasses * ((intervals_ - 1) / batchInstants(intervals_) + 1);
}

template <class T>
void Trainer<T>::enqueueCritic(LaunchList& list) const {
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
void Trainer<T>::upload(const Task& task, const Training& training, int plannedSteps) {
  const PolicySettings& settings = task.policy;
  const RandomKey key = RandomKey{task.optimizer.seed}[training.steps];
  // The first step only measures the features and the cost.
  const double pace =
      std::max(kLastPace, 1 - static_cast<double>(training.steps - training.firstStep) / plannedSteps);
  const T rate = T(training.steps == 0 ? 0 : pace * settings.rate);
  const TrainerKnobs<T> knobs{
      .key = key[0],
      .discount = T(settings.discount),
      .costScale = T((1 - settings.discount) / training.usualCost),
      .usualAdjoint = T(training.usualAdjoint),
      .longestAdjoint = T(training.steps == 0 ? kInfinity<double> : settings.clip * training.usualAdjoint),
      .statisticsShare = T(std::max(1.0 / (training.steps + 1), 0.01 * pace)),
      .spread = T(settings.spread),
      .push = T(settings.push),
      .slowest = T(settings.speeds.empty() ? 0 : settings.speeds.front()),
      .fastest = T(settings.speeds.empty() ? 0 : settings.speeds.back()),
      .episodeWindows = task.intervalsIn(settings.episode) / intervals_};
  knobs_.upload({&knobs, 1});
  constexpr int kClockWraps = 1 << 28;
  const int firstInterval = static_cast<int>(std::int64_t{training.steps} * intervals_ % kClockWraps);
  actor_.upload(task, training, firstInterval, key[1], settings.noise * (0.5 + 0.5 * pace));
  critic_.weights().upload(converted<T>(training.critic));
  slowCritic_.weights().upload(converted<T>(training.slowCritic));
  actorLearner_.moments().upload(converted<T>(training.actorMoments));
  criticLearner_.moments().upload(converted<T>(training.criticMoments));
  const int updates = std::max(training.steps - 1, 0);
  actorLearner_.setPace({rate, T(updates)});
  criticLearner_.setPace({rate, T(updates) * T(criticUpdates())});
  episodes_.upload(training.worlds.size() == episodes_.size() ? converted<T>(training.worlds)
                                                              : std::vector<T>(episodes_.size()));
}

template <class T>
TrainingStep Trainer<T>::download(Training& training) {
  TrainingStep step;
  double intervals = 0, cost = 0, logAdjoints = 0;
  for (const WindowResult<T>& result : results_.download()) {
    step = {step.loss + result.loss, step.divergedWorlds + result.diverged,
            std::max(step.mostContacts, result.mostContacts)};
    intervals += result.intervals, cost += result.cost, logAdjoints += result.logAdjoints;
  }
  if (intervals == 0 && training.steps > 0) {
    // Every episode ended at once, as can happen with few worlds. They start afresh in the next step.
    training.worlds.clear(), ++training.steps;
    return step;
  }
  if (intervals == 0 || !isFinite(cost)) {
    throw std::runtime_error(
        "every world diverged or began beyond a term's limit, or the cost overflowed, so there is nothing to "
        "learn from");
  }
  training.statistics = converted<double>(actor_.statistics().download());
  training.worlds = converted<double>(episodes_.download());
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
std::vector<double> Trainer<T>::actorGradient(const Training& before) const {
  std::vector<double> gradient = actorLearner_.gradient();
  for (double& entry : gradient) entry *= before.usualAdjoint;
  return gradient;
}

template class Trainer<float>;
template class Trainer<double>;

}  // namespace kinegraph

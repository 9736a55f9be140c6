#include "sim/policy/trainer.hpp"

#include <algorithm>

#include "sim/policy/ppo.hpp"
#include "sim/policy/shac.hpp"

namespace kinegraph {

int batchInstants(const Task& task) {
  constexpr int kBatches = 4;
  return (task.intervalsIn(task.policy.window) + kBatches - 1) / kBatches;
}

template <class T>
Trainer<T>::Trainer(const Simulator<T>& simulator, const Task& task, ProductForm form, const Sizes& sizes)
    : device_(simulator.device()),
      mirror_(mirrorOf(task)),
      featureTwins_(device_, mirror_.features),
      worlds_(sizes.worlds),
      intervals_(task.intervalsIn(task.policy.window)),
      batch_(batchInstants(task)),
      criticWidths_(policyShapeOf(task).critic),
      environment_(simulator, task,
                   {Role::Training, worlds_, intervals_, sizes.tape, RandomKey{task.optimizer.seed}[-3]}),
      actor_(environment_, task, form),
      critic_(device_, form, criticWidths_),
      criticActivations_(device_, form, criticWidths_, actor_.view().criticInputs,
                         (intervals_ + 1) * worlds_),
      actorAdam_(device_, actor_.network(), worlds_, sizes.actorInstants * worlds_, mirror_.actor),
      criticAdam_(device_, critic_, worlds_, batch_ * worlds_, mirror_.critic) {}

template <class T>
void Trainer<T>::upload(const Task& task, const Training& training) {
  environment_.upload(task);
  environment_.uploadEpisodes(training.worlds);
  actor_.upload(tied(training.actor, mirror_.actor), training.statistics);
  critic_.weights().upload(converted<T>(tied(training.critic, mirror_.critic)));
  actorAdam_.moments().upload(converted<T>(training.actorMoments));
  criticAdam_.moments().upload(converted<T>(training.criticMoments));
}

template <class T>
void Trainer<T>::download(Training& training) const {
  training.worlds = environment_.downloadEpisodes();
  actor_.download(training);
  training.critic = converted<double>(critic_.weights().download());
  training.actorMoments = converted<double>(actorAdam_.moments().download());
  training.criticMoments = converted<double>(criticAdam_.moments().download());
}

template <class T>
void Trainer<T>::beginStep(const Task& task, const Training& training, int plannedSteps) {
  constexpr double kLastPace = 0.05;
  const RandomKey key = RandomKey{task.optimizer.seed}[training.steps];
  const double pace =
      std::max(kLastPace, 1 - static_cast<double>(training.steps - training.firstStep) / plannedSteps);
  // A robot that is knocked over at once learns to crouch, and not to walk.
  environment_.prepare(key[0], std::min(2.0 * training.steps / plannedSteps, 1.0));
  actor_.set(
      {key[1], T(setPace(task, training, pace)), T(std::max(1.0 / (training.steps + 1), 0.01 * pace))});
}

template <class T>
TrainingStep Trainer<T>::endStep(const Task& task, Training& training) {
  const Totals totals = downloadTotals();
  TrainingStep step{.loss = totals.loss, .mostContacts = environment_.mostSensedContacts()};
  for (const EpisodeEnd& end : environment_.downloadEnds()) {
    step.divergedWorlds += end.diverged;
    step.mostContacts = std::max(step.mostContacts, end.mostContacts);
  }
  const bool measures = training.steps == training.learnerStep;
  // Later on, every episode may end at once, as can happen with few worlds. They start afresh.
  if ((totals.intervals == 0 && measures) || !isFinite(totals.cost)) {
    throw std::runtime_error(
        "every world diverged or began beyond a term's limit, or the cost overflowed, so there is nothing to "
        "learn from");
  }
  if (measures) training.usualCost = std::max(totals.cost / totals.intervals, 1e-12);
  if (totals.intervals > 0) adapt(task, totals, training);
  ++training.steps;
  return step;
}

template <class T>
std::unique_ptr<Trainer<T>> makeTrainer(const Simulator<T>& simulator, const Task& task, ProductForm form,
                                        int worlds) {
  if (task.policy.learner == Learner::Ppo) return std::make_unique<Ppo<T>>(simulator, task, form, worlds);
  return std::make_unique<Shac<T>>(simulator, task, form, worlds);
}

template std::unique_ptr<Trainer<float>> makeTrainer(const Simulator<float>&, const Task&, ProductForm, int);
template std::unique_ptr<Trainer<double>> makeTrainer(const Simulator<double>&, const Task&, ProductForm,
                                                      int);
template class Trainer<float>;
template class Trainer<double>;

}  // namespace kinegraph

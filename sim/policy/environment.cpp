#include "sim/policy/environment.hpp"

#include <algorithm>

#include "sim/policy/training.hpp"
#include "sim/task/anatomy.hpp"

namespace kinegraph {

template <class T>
std::vector<StartSpread<T>> startSpreads(const Task& task) {
  const Model& model = *task.model;
  const Anatomy anatomy(model);
  // An arm that starts far from the mocap body which steers it would be torn back by the weld.
  const bool swings = !anatomy.floating && task.steeringCount() == 0;
  std::vector<StartSpread<T>> spreads;
  for (int index = 0; index < std::ssize(model.joints); ++index) {
    const Joint& joint = model.joints[index];
    const bool carries = std::ranges::count(anatomy.rootJoints, index) > 0;
    for (int i = 0; i < dofCount(joint.type); ++i) {
      const bool slides = joint.type == JointType::Slide || (joint.type == JointType::Free && i < 3);
      // A root that is moved starts in the ground.
      spreads.push_back({.position = T(slides && anatomy.floating ? 0 : 1),
                         .speed = T(slides ? 1 : 3),
                         .push = T(anatomy.floating ? carries && slides : 1),
                         .anywhere = swings && joint.type == JointType::Hinge && !joint.range.limited});
    }
  }
  return spreads;
}

template <class T>
Environment<T>::Environment(const Simulator<T>& simulator, const Task& task, int worlds, int intervals,
                            Tape tape)
    : commandedTerm_(task.policy.speeds.empty() ? kNone : commandedTerm(task)),
      task_(simulator, task, intervals),
      batch_(task_, worlds, tape),
      features_(simulator.device(), featuresOf(task)),
      start_(simulator.device(), converted<T>(startOf(task).states.values)),
      commands_(simulator.device(), 3 * static_cast<size_t>(worlds)),
      spreads_(simulator.device(), startSpreads<T>(task)),
      settings_(simulator.device(), 1),
      episodes_(simulator.device(), 1, worlds, simulator.model().stateSize() + task.actionSpace.size() + 2),
      residuals_(simulator.device(), intervals + 1, worlds, task_.cost().view().rowCount),
      ends_(simulator.device(), worlds),
      view_{.model = simulator.model(),
            .horizon = task_.horizon(),
            .plans = batch_.plans(),
            .featureCount = static_cast<int>(features_.size()),
            .features = features_.data(),
            .commands = commands_.data(),
            .settings = settings_.data(),
            .episodes = episodes_.view(),
            .ends = ends_.data()} {}

template <class T>
void Environment<T>::upload(const Task& task, int firstInterval, RandomKey key) {
  const PolicySettings& asked = task.policy;
  const double period = gaitPeriod(task), turns = period > 0 ? task.intervalSeconds() / period : 0;
  const EnvironmentSettings<T> settings{.key = key,
                                        .spread = T(asked.spread),
                                        .push = T(asked.push),
                                        .slowest = T(asked.speeds.empty() ? 0 : asked.speeds.front()),
                                        .fastest = T(asked.speeds.empty() ? 0 : asked.speeds.back()),
                                        .episodeWindows = task.intervalsIn(asked.episode) / task_.intervals(),
                                        .phase = T(2 * kPi<double> * std::fmod(firstInterval * turns, 1)),
                                        .phaseStep = T(2 * kPi<double> * turns)};
  settings_.upload({&settings, 1});
  task_.cost().update(task, firstInterval);
  if (asked.speeds.empty()) return;
  const std::vector<double>& target = task.terms[commandedTerm(task)].target.values;
  std::vector<T> commands(commands_.size());
  for (size_t i = 0; i < commands.size(); ++i) commands[i] = T(target[i % 3]);
  commands_.upload(commands);
}

template <class T>
void Environment<T>::uploadEpisodes(const std::vector<double>& episodes) {
  episodes_.upload(episodes.size() == episodes_.size() ? converted<T>(episodes)
                                                       : std::vector<T>(episodes_.size()));
}

template <class T>
void Environment<T>::enqueueReset(LaunchList& list) const {
  list.add(ResetEpisodes<T>{view_, start_.data(), spreads_.data()},
           {.items = batch_.worlds(), .lanes = kWarpSize});
}

template <class T>
void Environment<T>::enqueueStep(LaunchList& list, int k) const {
  batch_.rollout().enqueueSteps(list, k * view_.horizon.hold, view_.horizon.hold);
}

template <class T>
void Environment<T>::enqueueEnd(LaunchList& list) const {
  const CostInputs<T> costs = enqueueCostInputs(list, CostUse::Values);
  enqueueCost(list, EvaluateCost<T>{costs, view_.plans.termCosts, residuals_.view()}, task_.lanes());
  list.add(EndEpisodes<T>{view_, batch_.rollout().status().data(), costs.cost.terms, residuals_.view()},
           {.items = batch_.worlds(), .lanes = kWarpSize});
}

template <class T>
CostInputs<T> Environment<T>::enqueueCostInputs(LaunchList& list, CostUse use) const {
  CostInputs<T> costs = task_.enqueueCostInputs(list, view_.plans, use);
  costs.commandedTerm = commandedTerm_;
  costs.commands = commands_.data();
  return costs;
}

template std::vector<StartSpread<float>> startSpreads(const Task&);
template std::vector<StartSpread<double>> startSpreads(const Task&);
template class Environment<float>;
template class Environment<double>;

}  // namespace kinegraph

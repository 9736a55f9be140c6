#include "sim/policy/actor.hpp"

namespace kinegraph {
namespace {

template <class T>
std::vector<T> flatReaches(const Task& task) {
  std::vector<T> numbers;
  for (const ActionReach& reach : actionReaches(task))
    numbers.insert(numbers.end(), {T(reach.middle), T(reach.half)});
  return numbers;
}

}  // namespace

template <class T>
Actor<T>::Actor(const Simulator<T>& simulator, const Task& task, ProductForm form, int worlds, int intervals,
                Tape tape)
    : shape_(policyShapeOf(task)),
      setting_(simulator, task, intervals),
      batch_(setting_, worlds, tape),
      network_(simulator.device(), form, shape_.actor),
      inputs_(simulator.device(), form, (intervals + 1) * worlds, shape_.actor.front()),
      activations_(simulator.device(), form, shape_.actor, inputs_.view(), intervals * worlds),
      features_(simulator.device(), shape_.features),
      statistics_(simulator.device(), 2 * features_.size()),
      reaches_(simulator.device(), flatReaches<T>(task)),
      commands_(simulator.device(), 3 * static_cast<size_t>(worlds)),
      knobs_(simulator.device(), 1),
      view_{setting_.stretch(),    batch_.plans(),     static_cast<int>(features_.size()),
            features_.data(),      statistics_.data(), reaches_.data(),
            commands_.data(),      knobs_.data(),      inputs_.view(),
            activations_.outputs()} {}

template <class T>
void Actor<T>::upload(const Task& task, const Training& training, int firstInterval, RandomKey key,
                      double noise) {
  const double period = gaitPeriod(task), turns = period > 0 ? task.intervalSeconds() / period : 0;
  const ActorKnobs<T> knobs{key, T(noise), T(2 * kPi<double> * std::fmod(firstInterval * turns, 1)),
                            T(2 * kPi<double> * turns)};
  knobs_.upload({&knobs, 1});
  network_.weights().upload(converted<T>(training.actor));
  statistics_.upload(converted<T>(training.statistics));
  setting_.cost().update(task, firstInterval);
  if (task.policy.speeds.empty()) return;
  const std::vector<double>& target = task.terms[commandedTerm(task)].target.values;
  std::vector<T> commands(commands_.size());
  for (size_t i = 0; i < commands.size(); ++i) commands[i] = T(target[i % 3]);
  commands_.upload(commands);
}

template <class T>
void Actor<T>::enqueueRollout(LaunchList& list) const {
  const Stretch<T>& stretch = setting_.stretch();
  network_.enqueueRenew(list);
  for (int k = 0; k <= stretch.intervals; ++k) {
    list.add(Observe<T>{view_, k}, {.items = batch_.worlds(), .lanes = kWarpSize, .chained = k > 0});
    if (k == stretch.intervals) break;
    network_.enqueueForward(list, activations_, rowsAt(k));
    list.add(Decide<T>{view_, k}, {batch_.worlds(), setting_.lanes()});
    batch_.rollout().enqueueSteps(list, k * stretch.hold, stretch.hold);
  }
}

template class Actor<float>;
template class Actor<double>;

}  // namespace kinegraph

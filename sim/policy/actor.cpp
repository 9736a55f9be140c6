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
Actor<T>::Actor(const Environment<T>& environment, const Task& task, ProductForm form)
    : environment_(environment),
      device_(environment.task().device()),
      worlds_(environment.batch().worlds()),
      intervals_(environment.task().intervals()),
      widths_(policyShapeOf(task).actor),
      network_(device_, form, widths_),
      inputs_(device_, form, (intervals_ + 1) * worlds_, widths_.front()),
      activations_(device_, form, widths_, inputs_.view(), intervals_ * worlds_),
      statistics_(device_, 2 * environment.view().featureCount),
      reaches_(device_, flatReaches<T>(task)),
      settings_(device_, 1),
      view_{statistics_.data(), reaches_.data(), settings_.data(), inputs_.view(), activations_.outputs()} {}

template <class T>
void Actor<T>::upload(const Training& training, RandomKey key, double noise) {
  const ActorSettings<T> settings{key, T(noise)};
  settings_.upload({&settings, 1});
  network_.weights().upload(converted<T>(training.actor));
  statistics_.upload(converted<T>(training.statistics));
}

template <class T>
void Actor<T>::enqueueRollout(LaunchList& list) const {
  network_.enqueueRenew(list);
  for (int k = 0; k <= intervals_; ++k) {
    list.add(Observe<T>{environment_.view(), view_, k},
             {.items = worlds_, .lanes = kWarpSize, .chained = k > 0});
    if (k == intervals_) break;
    network_.enqueueForward(list, activations_, rowsAt(k));
    list.add(Decide<T>{environment_.view(), view_, k},
             {.items = worlds_, .lanes = environment_.task().lanes()});
    environment_.enqueueStep(list, k);
  }
}

template class Actor<float>;
template class Actor<double>;

}  // namespace kinegraph

#include "sim/policy/actor.hpp"

namespace kinegraph {

template <class T>
Actor<T>::Actor(const Environment<T>& environment, const Task& task, ProductForm form)
    : environment_(environment),
      device_(environment.task().device()),
      worlds_(environment.batch().worlds()),
      intervals_(environment.task().intervals()),
      shape_(policyShapeOf(task)),
      network_(device_, form, shape_.actor),
      inputs_(device_, form, (intervals_ + 1) * worlds_, shape_.actor.front()),
      criticInputs_(device_, form, shape_.criticFeatures.empty() ? 0 : (intervals_ + 1) * worlds_,
                    shape_.critic.front()),
      activations_(device_, form, shape_.actor, inputs_.view(), intervals_ * worlds_),
      statistics_(device_, 2 * environment.view().featureCount),
      drawn_(device_, intervals_, worlds_, 2 * task.actionSpace.size()),
      settings_(device_, 1),
      view_{statistics_.data(),     settings_.data(),
            inputs_.view(),         (shape_.criticFeatures.empty() ? inputs_ : criticInputs_).view(),
            activations_.outputs(), drawn_.view()} {}

template <class T>
void Actor<T>::upload(const std::vector<double>& weights, const std::vector<double>& statistics) {
  network_.weights().upload(converted<T>(weights));
  statistics_.upload(converted<T>(statistics));
}

template <class T>
void Actor<T>::download(Training& training) const {
  training.actor = converted<double>(network_.weights().download());
  training.statistics = converted<double>(statistics_.download());
}

template <class T>
void Actor<T>::enqueueRollout(LaunchList& list) const {
  network_.enqueueRenew(list);
  environment_.enqueueReset(list);
  for (int k = 0; k <= intervals_; ++k) {
    environment_.enqueueSense(list, k);
    list.add(Observe<T>{environment_.view(), view_, k},
             {.items = worlds_, .lanes = kWarpSize, .chained = true});
    if (k == intervals_) break;
    network_.enqueueForward(list, activations_, rowsAt(k));
    list.add(Decide<T>{environment_.view(), view_, k},
             {.items = worlds_, .lanes = environment_.task().lanes()});
    environment_.enqueueStep(list, k);
  }
}

template <class T>
void Actor<T>::enqueueStatistics(LaunchList& list, const int* twins) const {
  list.add(FollowFeature<T>{environment_.view(), view_, twins},
           {environment_.view().featureCount, kWarpSize});
}

template class Actor<float>;
template class Actor<double>;

}  // namespace kinegraph

#include "sim/search/action_gradient.hpp"

#include "sim/search/gradient_kernels.hpp"

namespace kinegraph {

template <class T>
ActionGradient<T>::ActionGradient(const DeviceTask<T>& deviceTask, const PlanBatch<T>& batch)
    : deviceTask_(&deviceTask),
      batch_(&batch),
      gradient_(batch.rollout()),
      costGradients_(deviceTask.device(), deviceTask.intervals() + 1, batch.worlds(),
                     deviceTask.columns().count()),
      gradients_(deviceTask.device(), deviceTask.intervals(), batch.worlds(), deviceTask.columns().actions),
      inverseLengths_(deviceTask.device(), batch.worlds()) {}

template <class T>
void ActionGradient<T>::enqueueBackward(LaunchList& list) const {
  const Horizon<T>& horizon = deviceTask_->horizon();
  const PlansView<T> plans = batch_->plans();
  enqueueCost(list,
              ExpandCost<T>{deviceTask_->cost().enqueueInputs(list, batch_->costed(), CostUse::Derivatives),
                            costGradients_.view(),
                            {}});
  list.add(SeedBackward<T>{horizon, plans.worlds, costGradients_.view(), byStep()},
           {(horizon.steps() + 1) * plans.worlds, deviceTask_->lanes()});
  gradient_.enqueueBackward(list);
  list.add(GatherGradient<T>{horizon, plans.costs, costGradients_.view(), byStep(), byAction(),
                             inverseLengths_.data()},
           {plans.worlds, kWarpSize});
}

template class ActionGradient<float>;
template class ActionGradient<double>;

}  // namespace kinegraph

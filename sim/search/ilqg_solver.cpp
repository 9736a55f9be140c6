#include "sim/search/ilqg_solver.hpp"

#include "sim/search/ilqg_kernels.hpp"

namespace kinegraph {

template <class T>
IlqgSolver<T>::IlqgSolver(const DeviceTask<T>& deviceTask, int starts, double intervalSeconds,
                          int drivenCapacity)
    : deviceTask_(&deviceTask),
      starts_(starts),
      intervalSeconds_(static_cast<T>(intervalSeconds)),
      states_(deviceTask.device(), deviceTask.horizon().steps() + 1, starts, deviceTask.model().stateSize()),
      controls_(deviceTask.device(), deviceTask.horizon().steps(), starts, deviceTask.model().nu),
      actions_(deviceTask.device(), deviceTask.intervals() + 1, starts, deviceTask.columns().actions),
      termCosts_(deviceTask.device(), deviceTask.intervals() + 1, starts, deviceTask.termCount()),
      costs_(deviceTask.device(), starts),
      dampings_(deviceTask.device(), starts),
      linearization_(deviceTask.simulator(), deviceTask.horizon().steps(), starts, drivenCapacity),
      widest_(deviceTask.columns().less(linearization_.driven().leastColumnsDropped())),
      transitions_(deviceTask.device(), deviceTask.intervals(), starts,
                   Matrix<T>::size(widest_.states(), widest_.count())),
      costGradients_(deviceTask.device(), deviceTask.intervals() + 1, starts, widest_.count()),
      costHessians_(deviceTask.device(), deviceTask.intervals() + 1, starts,
                    Matrix<T>::size(widest_.count(), widest_.count())),
      feedforward_(deviceTask.device(), deviceTask.intervals(), starts, deviceTask.columns().actions),
      gains_(deviceTask.device(), deviceTask.intervals(), starts,
             deviceTask.columns().actions * deviceTask.columns().states()) {}

template <class T>
PlansView<T> IlqgSolver<T>::plans() const {
  return {starts_, states_.view(), controls_.view(), actions_.view(), termCosts_.view(), costs_.data()};
}

template <class T>
Feedback<T> IlqgSolver<T>::feedback(int stepSizes) const {
  return {states_.view().strided(deviceTask_->horizon().hold),
          actions_.view(),
          gains_.view(),
          feedforward_.view(),
          stepSizes,
          starts_ * stepSizes};
}

template <class T>
void IlqgSolver<T>::enqueueAdopt(LaunchList& list, const PlansView<T>& from, const int* sources) const {
  list.add(Adopt<T>{deviceTask_->horizon(), from, plans(), sources, linearization_.states(),
                    linearization_.controls()},
           {(deviceTask_->horizon().steps() + 1) * starts_, deviceTask_->lanes()});
}

template <class T>
void IlqgSolver<T>::enqueueTransitions(LaunchList& list) const {
  const Horizon<T>& horizon = deviceTask_->horizon();
  const DrivenTable driven = linearization_.driven();
  linearization_.enqueue(list);
  list.add(
      ChainSteps<T>{horizon, driven, starts_, deviceTask_->model().gradientSize(), linearization_.jacobians(),
                    transitions_.view()},
      {horizon.intervals * starts_, kWarpSize, workspaceBytes<typename ChainSteps<T>::Workspace>(widest_)});
}

template <class T>
void IlqgSolver<T>::enqueueRiccati(LaunchList& list) const {
  const Horizon<T>& horizon = deviceTask_->horizon();
  const DrivenTable driven = linearization_.driven();
  enqueueCost(list, ExpandCost<T>{deviceTask_->enqueueCostInputs(list, plans(), CostUse::Derivatives),
                                  costGradients_.view(), costHessians_.view(), driven});
  list.add(Riccati<T>{horizon, driven, intervalSeconds_, actions_.view(), transitions_.view(),
                      costGradients_.view(), costHessians_.view(), dampings_.data(), feedforward_.view(),
                      gains_.view()},
           {starts_, Riccati<T>::kBlockWide, workspaceBytes<typename Riccati<T>::Workspace>(widest_)});
}

template <class T>
Plan IlqgSolver<T>::download(int start) const {
  Plan plan = deviceTask_->download(plans(), start);
  plan.gains = gains(start);
  return plan;
}

template <class T>
Rows IlqgSolver<T>::gains(int start) const {
  return downloadRows(deviceTask_->device(), gains_.view(), start, deviceTask_->intervals());
}

template class IlqgSolver<float>;
template class IlqgSolver<double>;

}  // namespace kinegraph

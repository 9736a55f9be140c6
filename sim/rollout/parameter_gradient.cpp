#include "sim/rollout/parameter_gradient.hpp"

#include "sim/dynamics/derive_adjoints.hpp"
#include "sim/rollout/parameter_kernels.hpp"

namespace kinegraph {

template <class T>
void enqueueDeriveBack(LaunchList& list, const Simulator<T>& simulator, const DeriveBackKernel<T>& kernel,
                       int worlds) {
  list.add(kernel, {.items = worlds,
                    .lanes = simulator.lanes(),
                    .workspaceBytes = workspaceBytes<DeriveAdjoint<T>>(kernel.m)});
}

template <class T>
ParameterGradient<T>::ParameterGradient(const Gradient<T>& gradient, std::byte* memory)
    : gradient_(&gradient),
      ownMemory_(gradient.rollout().simulator().device(), memory == nullptr ? bytes(gradient.rollout()) : 0) {
  BlockLayout block(memory == nullptr ? ownMemory_.data() : memory);
  sums_ = layOut(block, gradient.rollout());
}

template <class T>
size_t ParameterGradient<T>::bytes(const Rollout<T>& rollout) {
  BlockLayout block;
  layOut(block, rollout);
  return block.bytes();
}

template <class T>
Series<T> ParameterGradient<T>::layOut(BlockLayout& block, const Rollout<T>& rollout) {
  return block.series<T>(1, rollout.worlds(), rollout.simulator().model().layout.size);
}

template <class T>
void ParameterGradient<T>::enqueueClear(LaunchList& list) const {
  list.add(ClearRowsKernel<T>{sums()}, {.items = gradient_->rollout().worlds(), .lanes = kWarpSize});
}

template <class T>
void ParameterGradient<T>::enqueueSteps(LaunchList& list, int first, int count) const {
  gradient_->enqueueSteps(list, first, count, sums());
}

template <class T>
void ParameterGradient<T>::enqueueStore(LaunchList& list, std::span<const Output> outputs) const {
  const Rollout<T>& rollout = gradient_->rollout();
  const Simulator<T>& simulator = rollout.simulator();
  DeriveBackKernel<T> kernel{simulator.model(), rollout.parameters(), sums(), simulator.varied()};
  for (const auto& [field, data, width] : outputs) {
    expectVaried(simulator.varied(), field);
    kernel.fields[static_cast<int>(field)] = {data, 1, width};
  }
  enqueueDeriveBack(list, simulator, kernel, rollout.worlds());
}

template void enqueueDeriveBack(LaunchList&, const Simulator<float>&, const DeriveBackKernel<float>&, int);
template void enqueueDeriveBack(LaunchList&, const Simulator<double>&, const DeriveBackKernel<double>&, int);
template class ParameterGradient<float>;
template class ParameterGradient<double>;

}  // namespace kinegraph

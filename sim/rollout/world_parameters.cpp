#include "sim/rollout/world_parameters.hpp"

#include "sim/dynamics/derive.hpp"

namespace kinegraph {

void expectVaried(Variation varied, Field field) {
  if (varied.has(field)) return;
  throw std::invalid_argument(std::string(kFieldNames[static_cast<int>(field)]) +
                              " is not among the simulator's varied fields");
}

template <class T>
WorldParameters<T>::WorldParameters(const Simulator<T>& simulator, int worlds, std::byte* memory)
    : simulator_(&simulator),
      worlds_(worlds),
      ownMemory_(simulator.device(), memory == nullptr ? bytes(simulator, worlds) : 0) {
  BlockLayout block(memory == nullptr ? ownMemory_.data() : memory);
  arrays_ = layOut(block, simulator, worlds);
}

template <class T>
size_t WorldParameters<T>::bytes(const Simulator<T>& simulator, int worlds) {
  BlockLayout block;
  layOut(block, simulator, worlds);
  return block.bytes();
}

template <class T>
typename WorldParameters<T>::Arrays WorldParameters<T>::layOut(BlockLayout& block,
                                                               const Simulator<T>& simulator, int worlds) {
  return {.rows = block.series<T>(1, worlds, simulator.model().layout.size).data,
          .faults = block.take<ParameterFault>(worlds)};
}

template <class T>
void WorldParameters<T>::enqueueDerive(LaunchList& list, std::span<const Values> given) const {
  DeriveKernel<T> kernel{.m = simulator_->model(),
                         .own = simulator_->parameters().data,
                         .rows = arrays_.rows,
                         .faults = arrays_.faults};
  for (const Values& values : given) {
    expectVaried(simulator_->varied(), values.field);
    kernel.fields[static_cast<int>(values.field)] = {values.data, values.shared ? 0 : 1, values.width};
  }
  list.add(kernel, {.items = worlds_,
                    .lanes = simulator_->lanes(),
                    .workspaceBytes = workspaceBytes<DerivePass<T>>(kernel.m)});
}

template class WorldParameters<float>;
template class WorldParameters<double>;

}  // namespace kinegraph

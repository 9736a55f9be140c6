#include "sim/rollout/world_parameters.hpp"

#include "sim/dynamics/derive.hpp"

namespace kinegraph {

template <class T>
void WorldParameters<T>::enqueueDerive(LaunchList& list, std::span<const Values> given) const {
  DeriveKernel<T> kernel{
      .m = simulator_->model(), .own = simulator_->parameters().data, .rows = rows_.data()};
  for (const auto& [field, data, numbers] : given) {
    const int index = static_cast<int>(field);
    if (!simulator_->varied().has(field))
      throw std::invalid_argument(std::string(kFieldNames[index]) +
                                  " is not among the simulator's varied fields");
    kernel.fields[index] = {data, 1, numbers};
  }
  list.add(kernel, {.items = worlds_,
                    .lanes = simulator_->lanes(),
                    .workspaceBytes = workspaceBytes<DerivePass<T>>(kernel.m)});
}

template class WorldParameters<float>;
template class WorldParameters<double>;

}  // namespace kinegraph

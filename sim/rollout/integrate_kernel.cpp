#include "sim/device/define_kernel.hpp"
#include "sim/rollout/step.hpp"

namespace kinegraph {

template <class T, Variant V>
template <class Team>
KG_HD void IntegrateKernel<T, V>::operator()(const Team& team, int world, std::byte* workspace) const {
  integrateSlot<V>(team, slots[0], world, workspace, LinkPoses::Unplaced, status[world],
                   forces == nullptr ? nullptr : forces + static_cast<size_t>(world) * slots[0].capacity());
}

KG_DEFINE_VARIANTS(IntegrateKernel);

}  // namespace kinegraph

#include "sim/device/define_kernel.hpp"
#include "sim/rollout/step.hpp"

namespace kinegraph {

template <class Team>
KG_HD void FusedKernel::operator()(const Team& team, int world, std::byte* workspace) const {
  for (const int ahead : each(count)) {
    collideSlot<Variant::Lean>(team, slots[ahead], assets, world, workspace);
    team.sync();
    integrateSlot<Variant::Lean>(team, slots[ahead], world, workspace, LinkPoses::Placed, status[world]);
    team.sync();
  }
}

KG_DEFINE_KERNEL(FusedKernel);

}  // namespace kinegraph

#include "sim/device/define_kernel.hpp"
#include "sim/rollout/general_steps.hpp"
#include "sim/rollout/step.hpp"

namespace kinegraph {

template <Variant Shapes, Variant Dynamics, class Team>
KG_DEVICE void takeSteps(const Team& team, const FusedSteps& steps, bool collides, int world,
                         std::byte* workspace) {
  const int slotsInInterval = steps.act.horizon.hold * steps.slots.m.evaluations();
  int interval = steps.act.interval, nextAct = slotsInInterval > 0 ? 0 : steps.count;
  for (const int ahead : each(steps.count)) {
    // The warps of a block keep step, so that they share what they fetch of this long kernel.
    __barrier_sync(0);
    if (ahead == nextAct) {
      steps.act.apply(team, world, interval++, workspace);
      nextAct += slotsInInterval;
      team.sync();
    }
    if (collides && Dynamics == Variant::General && steps.leanShapes) {
      collideSlot<Variant::Lean>(team, steps.slots[ahead], steps.assets, world, workspace);
    } else if (collides) {
      collideSlot<Shapes>(team, steps.slots[ahead], steps.assets, world, workspace);
    }
    team.sync();
    integrateSlot<Dynamics>(team, steps.slots[ahead], world, workspace,
                            collides ? LinkPoses::Placed : LinkPoses::Unplaced, steps.status[world]);
    team.sync();
  }
}

template <Variant Shapes, Variant Dynamics>
template <class Team>
KG_DEVICE void FusedKernel<Shapes, Dynamics>::operator()(const Team& team, int world,
                                                         std::byte* workspace) const {
  takeSteps<Shapes, Dynamics>(team, *this, true, world, workspace);
}

template <class Team>
KG_DEVICE void GeneralSteps::operator()(const Team& team, int world, std::byte* workspace) const {
  takeSteps<Variant::General, Variant::General>(team, *this, collides, world, workspace);
}

KG_DEFINE_KERNEL(FusedKernel<Variant::Lean, Variant::Lean>);
KG_DEFINE_KERNEL(FusedKernel<Variant::General, Variant::Lean>);
KG_DEFINE_KERNEL(GeneralSteps);

}  // namespace kinegraph

#include "sim/device/define_kernel.hpp"
#include "sim/rollout/step.hpp"

namespace kinegraph {

template <Variant Shapes, Variant Dynamics>
template <class Team>
KG_DEVICE void FusedKernel<Shapes, Dynamics>::operator()(const Team& team, int world,
                                                         std::byte* workspace) const {
  const bool findsContacts = Dynamics == Variant::Lean || collides;
  const int slotsInInterval = act.horizon.hold * slots.m.evaluations();
  int interval = act.interval, nextAct = slotsInInterval > 0 ? 0 : count;
  for (const int ahead : each(count)) {
    // The warps of a block keep step, so that they share what they fetch of this long kernel.
    __barrier_sync(0);
    if (ahead == nextAct) {
      act.apply(team, world, interval++, workspace);
      nextAct += slotsInInterval;
      team.sync();
    }
    if (findsContacts && Dynamics == Variant::General && leanShapes) {
      collideSlot<Variant::Lean>(team, slots[ahead], assets, world, workspace);
    } else if (findsContacts) {
      collideSlot<Shapes>(team, slots[ahead], assets, world, workspace);
    }
    team.sync();
    integrateSlot<Dynamics>(team, slots[ahead], world, workspace,
                            findsContacts ? LinkPoses::Placed : LinkPoses::Unplaced, status[world]);
    team.sync();
  }
}

KG_DEFINE_KERNEL(FusedKernel<Variant::Lean, Variant::Lean>);
KG_DEFINE_KERNEL(FusedKernel<Variant::General, Variant::Lean>);
KG_DEFINE_KERNEL(FusedKernel<Variant::General, Variant::General>);

}  // namespace kinegraph

#include "sim/device/define_kernel.hpp"
#include "sim/dynamics/forward.hpp"
#include "sim/rollout/kernels.hpp"

namespace kinegraph {

template <class T, Variant V>
template <class Team>
KG_HD void IntegrateKernel<T, V>::operator()(const Team& team, int world, std::byte* workspace) const {
  Arena arena(workspace);
  const ForwardPass<T, V> pass(arena, slot.m, slot.capacity(), slot.inputs(world));
  const auto outcome = pass.run(team, StepRows<T>(slot.m, slot.states, slot.index, world), slot.evaluation());
  if (team.lane != 0) return;
  WorldStatus sum = slot.index == 0 ? WorldStatus{0, kNone, 0} : status[world];
  sum.mostContacts = greater(sum.mostContacts, slot.contactsFound(world));
  if (!outcome.sane && sum.divergedAt == kNone) sum.divergedAt = slot.step();
  sum.unconvergedSteps += !outcome.converged;
  status[world] = sum;
}

KG_DEFINE_VARIANTS(IntegrateKernel);

}  // namespace kinegraph

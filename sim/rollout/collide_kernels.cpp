#include "sim/collide/contact_jacobians.hpp"
#include "sim/device/define_kernel.hpp"
#include "sim/rollout/step.hpp"

namespace kinegraph {

template <class T, Variant V>
template <class Team>
KG_HD void CollideKernel<T, V>::operator()(const Team& team, int world, std::byte* workspace) const {
  collideSlot<V>(team, slots[0], assets, world, workspace);
}

template <class T, Variant V>
template <class Team>
KG_HD void ContactJacobianKernel<T, V>::operator()(const Team& team, int world, std::byte* workspace) const {
  const Slot<T> slot = slots[0];
  const Inputs<T> in = slot.inputs(world);
  if (in.contactCount == 0) return;
  Arena arena(workspace);
  const WorldCollider<T, V> collider(arena, slot.m, assets);
  collider.place(team, in.qpos, in.mocap);
  differentiateContacts(team, collider, contactListOf(slot, world, in.contactCount),
                        contactJacobians + static_cast<size_t>(world) * slot.capacity());
}

KG_DEFINE_VARIANTS(CollideKernel);
KG_DEFINE_VARIANTS(ContactJacobianKernel);

}  // namespace kinegraph

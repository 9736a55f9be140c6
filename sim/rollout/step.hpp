// The two halves of one world's step, which run as kernels of their own or as one.
#pragma once

#include "sim/collide/collide_world.hpp"
#include "sim/dynamics/forward.hpp"
#include "sim/kinematics/steering.hpp"
#include "sim/rollout/kernels.hpp"

namespace kinegraph {

template <class T>
KG_HD ContactList<T> contactListOf(const Slot<T>& slot, int world, int count) {
  return {slot.tape.contacts(slot.index, world), slot.tape.witnesses(slot.index, world), slot.capacity(),
          count};
}

/// Leaves the placed links at the start of the workspace, where a ForwardPass keeps them too.
template <Variant V, class Team, class T>
KG_HD void collideSlot(const Team& team, const Slot<T>& slot, const ShapeAssets<T>& assets, int world,
                       std::byte* workspace) {
  Arena arena(workspace);
  const WorldCollider<T, V> collider(arena, slot.m, assets);
  collider.place(team, slot.states(slot.index, world), slot.mocap(slot.step(), world));
  ContactList<T> list = contactListOf(slot, world, 0);
  collider.findContacts(team, list);
  if (team.lane == 0) *slot.tape.counts(slot.index, world) = list.count;
}

/// `status` and `forces` are this world's.
template <Variant V, class Team, class T>
KG_HD void integrateSlot(const Team& team, const Slot<T>& slot, int world, std::byte* workspace,
                         LinkPoses links, WorldStatus& status, Vec3<T>* forces = nullptr) {
  Arena arena(workspace);
  const ForwardPass<T, V> pass(arena, slot.m, slot.capacity(), slot.inputs(world));
  const auto outcome = pass.run(team, StepRows<T>(slot.m, slot.states, slot.index, world), slot.evaluation(),
                                links, slot.softQacc(world));
  if constexpr (V == Variant::General) {
    if (forces != nullptr) {
      for (const int i : team.share(pass.e.in.contactCount)) forces[i] = pass.contactForce(i);
    }
    if (slot.m.steeringCount > 0) {
      team.sync();
      placeSteeredBodies(team, slot.m, slot.states(slot.index + 1, world));
    }
  }
  if (team.lane != 0) return;
  WorldStatus sum = slot.index == 0 ? WorldStatus{0, kNone, 0} : status;
  sum.mostContacts = greater(sum.mostContacts, slot.contactsFound(world));
  if (pass.e.hasIslands())
    sum.mostContacts = greater(sum.mostContacts, pass.e.islands.summary->capacityNeeded);
  if (!outcome.sane && sum.divergedAt == kNone) sum.divergedAt = slot.step();
  sum.unconvergedSteps += !outcome.converged;
  status = sum;
}

}  // namespace kinegraph

// How each contact of one world changes as its second geom moves.
#pragma once

#include "sim/collide/collide_world.hpp"
#include "sim/math/dual.hpp"

namespace kinegraph {

/// The point that the forward pass found as `contact`. One that rounding now puts past the margin stays put.
template <class S, int Capacity, class T>
KG_HD ContactPoint<S> matchingPoint(const Manifold<S, Capacity>& manifold, const Contact<T>& contact) {
  ContactPoint<S> nearest{contact.pos.template as<S>(), contact.normal.template as<S>(), contact.dist};
  T least = kInfinity<T>;
  for (int i = 0; i < Capacity; ++i) {
    if (i >= manifold.count) break;
    const Vec3<T> offset = valueOf(manifold.points[i].pos) - contact.pos;
    if (dot(offset, offset) < least) {
      least = dot(offset, offset);
      nearest = manifold.points[i];
    }
  }
  return nearest;
}

/// Sets the directions [first, first + N) of the derivatives of the contacts of one pair, which start at
/// `index`. A formula runs again on dual numbers; a search does not, since its witnesses are on the tape.
template <int N, class T, Variant V>
KG_HD void differentiatePair(const WorldCollider<T, V>& world, const ContactList<T>& list, int index,
                             int first, ContactJacobian<T>* jacobians) {
  using S = Dual<T, N>;
  const Structure<T>& m = world.m;
  const int pairIndex = list.contacts[index].pair;
  const GeomPair<T> pair = m.pairs[pairIndex];
  const Shape<T>&a = m.colliders[pair.first].shape, &b = m.colliders[pair.second].shape;
  const Pose<T>& second = world.poses[pair.second];
  const auto moving = [&](int direction) { return S::moving(0, 1, direction - first); };
  const Quat<S> turn{1, Vec3<S>{moving(0), moving(1), moving(2)} * S(T(0.5))};
  const Pose<S> poseA = world.poses[pair.first].template as<S>();
  const Pose<S> poseB{second.pos.template as<S>() + Vec3<S>{moving(3), moving(4), moving(5)},
                      turn * second.quat.template as<S>()};
  const T margin = m.pairLaws[pairIndex].detectionMargin;
  const bool searched = V == Variant::General && !hasFormula(a.type, b.type);
  PairManifold<S, V> manifold;
  if constexpr (V == Variant::Lean) {
    collideRound(a, poseA, b, poseB, margin, manifold);
  } else if (!searched) {
    collideByFormula(world.assets, a, poseA, b, poseB, margin, manifold);
  }

  for (; index < list.count && list.contacts[index].pair == pairIndex; ++index) {
    const Contact<T> contact = list.contacts[index];
    const ContactPoint<S> point =
        searched ? contactOf(list.witnesses[index], a, poseA, b, poseB) : matchingPoint(manifold, contact);
    const TangentHint<S> hint(m, pairIndex, poseB, point.normal);
    const Vec3<S> tangent = hint.tangent(point.normal);
    for (int d = 0; d < N; ++d) {
      const auto rate = [&](const Vec3<S>& x) {
        return Vec3<T>{x.x.derivative[d], x.y.derivative[d], x.z.derivative[d]};
      };
      const T twist = dot(cross(contact.normal, contact.tangent), rate(tangent));
      jacobians[index].along[first + d] = {rate(point.pos),
                                           cross(contact.normal, rate(point.normal)) + contact.normal * twist,
                                           point.dist.derivative[d]};
    }
    if (first != 0) continue;
    const Vec3<T> axis = valueOf(hint.direction);
    jacobians[index].pivot = second.pos;
    jacobians[index].twistLag =
        hint.fixedInWorld
            ? contact.tangent * (dot(contact.normal, axis) / dot(contact.tangent, axis)) - contact.normal
            : Vec3<T>{};
  }
}

/// One thread takes all six directions at once; lanes take one each.
template <class Team, class T, Variant V>
KG_HD void differentiateContacts(const Team& team, const WorldCollider<T, V>& world,
                                 const ContactList<T>& list, ContactJacobian<T>* jacobians) {
  constexpr int kAtOnce = Team::kSerial ? 6 : 1, kParts = 6 / kAtOnce;
  for (const int part : team.share(list.count * kParts)) {
    const int index = part / kParts;
    if (index > 0 && list.contacts[index - 1].pair == list.contacts[index].pair) continue;
    differentiatePair<kAtOnce>(world, list, index, part % kParts, jacobians);
  }
}

}  // namespace kinegraph

// All the contacts of one world, and their derivatives.
#pragma once

#include "sim/collide/narrow_phase.hpp"
#include "sim/collide/sweep.hpp"
#include "sim/kinematics/kinematics.hpp"
#include "sim/math/dual.hpp"
#include "sim/packed/contact.hpp"

namespace kinegraph {

/// Lean has planes, spheres and capsules only.
template <class S, Variant V>
using PairManifold = Manifold<S, V == Variant::Lean ? 2 : kMaxPairContacts>;

template <Variant V, class S, class T>
KG_HD void collidePair(const Structure<T>& m, const ShapeAssets<T>& assets, int pairIndex,
                       const Pose<S>& poseA, const Pose<S>& poseB, PairManifold<S, V>& out) {
  const Shape<T>& a = m.colliders[m.pairs[pairIndex].first].shape;
  const Shape<T>& b = m.colliders[m.pairs[pairIndex].second].shape;
  const T margin = m.pairLaws[pairIndex].detectionMargin;
  if constexpr (V == Variant::Lean) {
    collideRound(a, poseA, b, poseB, margin, out);
  } else {
    collideShapes(assets, a, poseA, b, poseB, margin, m.multiCcd, out);
  }
}

/// The direction from which a contact's first tangent is made, which orients the friction pyramid.
template <class S>
struct TangentHint {
  Vec3<S> direction;
  bool fixedInWorld;

  /// As in MuJoCo, it is the world's y or z. A capsule on a plane gives its axis, or on end the world's x or
  /// y.
  KG_HD TangentHint(const Structure<Real<S>>& m, int pairIndex, const Pose<S>& poseB, const Vec3<S>& normal) {
    const GeomPair<Real<S>>& pair = m.pairs[pairIndex];
    fixedInWorld = m.colliders[pair.first].shape.type != GeomType::Plane ||
                   m.colliders[pair.second].shape.type != GeomType::Capsule;
    if (fixedInWorld) {
      direction = Vec3<S>::unit(abs(normal.y) < Real<S>(0.5) ? 1 : 2);
      return;
    }
    direction = poseB.quat.zAxis();
    for (int axis = 0; axis < 2; ++axis) {
      const Vec3<Real<S>> across = cross(valueOf(direction), valueOf(normal));
      if (dot(across, across) >= square(1000 * kEpsilon<Real<S>>)) return;
      direction = Vec3<S>::unit(axis);
      fixedInWorld = true;
    }
  }

  /// Two cross products keep it square to the normal even where the hint nearly follows that.
  KG_HD Vec3<S> tangent(const Vec3<S>& normal) const {
    return normalized(cross(cross(normal, direction), normal));
  }
};

/// Deals out every pair in order, as a Sweep deals those that it keeps.
struct AllPairs {
  int count, next = 0;

  KG_HD bool isDone() const { return next >= count; }
  template <class Team>
  KG_HD int deal(const Team& team) {
    const int own = next + team.lane;
    next += team.size;
    return own < count ? own : kNone;
  }
};

template <class T, Variant V>
struct WorldCollider {
  static constexpr int kQueueLength = 64;  // twice the largest team

  const Structure<T>& m;
  const ShapeAssets<T>& assets;
  Kinematics<T> k;
  Pose<T>* poses;  // [colliderCount]
  int* queue;      // pairs that passed the broad phase
  typename Sweep<T>::Arrays sweep;

  KG_HD WorldCollider(Arena& arena, const Structure<T>& model, const ShapeAssets<T>& shapeAssets)
      : m(model),
        assets(shapeAssets),
        k(arena, m),
        poses(arena.take<Pose<T>>(m.colliderCount)),
        queue(arena.take<int>(kQueueLength)),
        sweep(arena, V == Variant::Lean ? 0 : m.clumpCount, V == Variant::Lean ? 0 : m.movingClumpCount) {}

  template <class Team>
  KG_HD void place(const Team& team, const T* qpos, const T* mocap) const {
    placeLinks(team, m, qpos, k, mocap);
    for (const int i : team.share(m.colliderCount)) poses[i] = k.poseOf(m.colliders[i].frame);
    team.sync();
  }

  KG_HD bool isNear(int pairIndex) const {
    const GeomPair<T> pair = m.pairs[pairIndex];
    const Vec3<T> offset = poses[pair.second].pos - poses[pair.first].pos;
    const Shape<T>& a = m.colliders[pair.first].shape;
    const bool near = a.type == GeomType::Plane ? dot(offset, poses[pair.first].quat.zAxis()) <= pair.reach
                                                : dot(offset, offset) <= square(pair.reach);
    if (V == Variant::Lean || !near) return near;
    const Shape<T>& b = m.colliders[pair.second].shape;
    if (isRound(a.type) && isRound(b.type)) return true;  // their narrow phase is as quick as a further test
    return mayTouch(assets, a, poses[pair.first], b, poses[pair.second],
                    m.pairLaws[pairIndex].detectionMargin);
  }

  /// Appends the contacts of each lane's pair (or kNone) in the order of the lanes. Gives the new count.
  template <class Team>
  KG_HD int collideBatch(const Team& team, int pairIndex, Contact<T>* contacts, int capacity,
                         int count) const {
    PairManifold<T, V> manifold;
    const GeomPair<T> pair = m.pairs[greater(pairIndex, 0)];
    if (pairIndex != kNone)
      collidePair<V>(m, assets, pairIndex, poses[pair.first], poses[pair.second], manifold);
    const Scan places = team.scan(manifold.count);
    for (int i = 0; i < manifold.kCapacity; ++i) {
      if (i >= manifold.count || count + places.before + i >= capacity) break;
      const ContactPoint<T>& point = manifold.points[i];
      const Vec3<T> tangent =
          TangentHint<T>(m, pairIndex, poses[pair.second], point.normal).tangent(point.normal);
      contacts[count + places.before + i] = {pairIndex, point.dist, point.pos, point.normal, tangent};
    }
    return count + places.total;
  }

  template <class Team>
  KG_HD auto candidates([[maybe_unused]] const Team& team) const {
    if constexpr (V == Variant::Lean) {
      return AllPairs{m.pairCount};
    } else {
      return Sweep<T>(team, m, assets, poses, sweep);
    }
  }

  /// Writes the contacts pair by pair, and gives their number, which may pass `capacity`.
  /// The broad phase fills a queue, so that the narrow phase has work for every lane.
  template <class Team>
  KG_HD int findContacts(const Team& team, Contact<T>* contacts, int capacity) const {
    int count = 0;
    auto dealer = candidates(team);
    for (int head = 0, tail = 0; !dealer.isDone() || head < tail;) {
      while (!dealer.isDone() && tail - head < team.size) {
        const int candidate = dealer.deal(team);
        const bool near = candidate != kNone && isNear(candidate);
        const Scan places = team.scan(near);
        if (near) queue[(tail + places.before) & (kQueueLength - 1)] = candidate;
        tail += places.total;
      }
      if (head == tail) break;
      team.sync();
      const int pairIndex = head + team.lane < tail ? queue[(head + team.lane) & (kQueueLength - 1)] : kNone;
      head = lesser(head + team.size, tail);
      team.sync();
      count = collideBatch(team, pairIndex, contacts, capacity, count);
    }
    return count;
  }

  /// Sets the directions [first, first + N) of the derivatives of the contacts of one pair, which start at
  /// `index`.
  template <int N>
  KG_HD void differentiatePair(const Contact<T>* contacts, int count, int index, int first,
                               ContactJacobian<T>* contactJacobians) const {
    using S = Dual<T, N>;
    const int pairIndex = contacts[index].pair;
    const Pose<T>& second = poses[m.pairs[pairIndex].second];
    const auto moving = [&](int direction) { return S::moving(0, 1, direction - first); };
    const Quat<S> turn{1, Vec3<S>{moving(0), moving(1), moving(2)} * S(T(0.5))};
    const Pose<S> poseB{second.pos.template as<S>() + Vec3<S>{moving(3), moving(4), moving(5)},
                        turn * second.quat.template as<S>()};
    PairManifold<S, V> manifold;
    collidePair<V>(m, assets, pairIndex, poses[m.pairs[pairIndex].first].template as<S>(), poseB, manifold);

    for (; index < count && contacts[index].pair == pairIndex; ++index) {
      const Contact<T>& contact = contacts[index];
      const ContactPoint<S> point = match(manifold, contact);
      const TangentHint<S> hint(m, pairIndex, poseB, point.normal);
      const Vec3<S> tangent = hint.tangent(point.normal);
      for (int d = 0; d < N; ++d) {
        const auto rate = [&](const Vec3<S>& x) {
          return Vec3<T>{x.x.derivative[d], x.y.derivative[d], x.z.derivative[d]};
        };
        const T twist = dot(cross(contact.normal, contact.tangent), rate(tangent));
        contactJacobians[index].along[first + d] = {
            rate(point.pos), cross(contact.normal, rate(point.normal)) + contact.normal * twist,
            point.dist.derivative[d]};
      }
      if (first != 0) continue;
      const Vec3<T> axis = valueOf(hint.direction);
      contactJacobians[index].pivot = second.pos;
      contactJacobians[index].twistLag =
          hint.fixedInWorld
              ? contact.tangent * (dot(contact.normal, axis) / dot(contact.tangent, axis)) - contact.normal
              : Vec3<T>{};
    }
  }

  /// The point that the forward pass found as `contact`. One that rounding now puts past the margin stays
  /// put.
  template <class S>
  KG_HD static ContactPoint<S> match(const PairManifold<S, V>& manifold, const Contact<T>& contact) {
    ContactPoint<S> nearest{contact.pos.template as<S>(), contact.normal.template as<S>(), contact.dist};
    T least = kInfinity<T>;
    for (int i = 0; i < manifold.kCapacity; ++i) {
      if (i >= manifold.count) break;
      const Vec3<T> offset = valueOf(manifold.points[i].pos) - contact.pos;
      // Two prisms of a height field can give one point with different normals.
      const Vec3<T> tilt = (valueOf(manifold.points[i].normal) - contact.normal) * T(0.01);
      const T distance = dot(offset, offset) + dot(tilt, tilt);
      if (distance < least) {
        least = distance;
        nearest = manifold.points[i];
      }
    }
    return nearest;
  }

  /// One thread takes all six directions at once; lanes take one each.
  template <class Team>
  KG_HD void differentiate(const Team& team, const Contact<T>* contacts, int count,
                           ContactJacobian<T>* contactJacobians) const {
    constexpr int kAtOnce = Team::kSerial ? 6 : 1, kParts = 6 / kAtOnce;
    for (const int part : team.share(count * kParts)) {
      const int index = part / kParts;
      if (index > 0 && contacts[index - 1].pair == contacts[index].pair) continue;
      differentiatePair<kAtOnce>(contacts, count, index, part % kParts, contactJacobians);
    }
  }
};

}  // namespace kinegraph

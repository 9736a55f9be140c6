// All the contacts of one world.
#pragma once

#include "sim/collide/narrow_phase.hpp"
#include "sim/collide/sweep.hpp"
#include "sim/kinematics/kinematics.hpp"
#include "sim/packed/contact.hpp"

namespace kinegraph {

/// Lean has planes, spheres and capsules only.
template <class S, Variant V>
using PairManifold = Manifold<S, V == Variant::Lean ? 2 : kMaxPairContacts>;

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

/// Pairs that wait for a whole team to take them.
struct PairQueue {
  static constexpr int kLength = 2 * kWarpSize;

  int* pairs;
  int head = 0, tail = 0;

  KG_HD int size() const { return tail - head; }

  /// Appends the pairs of the lanes that `keep` theirs.
  template <class Team>
  KG_HD void push(const Team& team, int pair, bool keep) {
    const Scan places = team.scan(keep);
    if (keep) pairs[(tail + places.before) & (kLength - 1)] = pair;
    tail += places.total;
  }
  /// A pair for each lane, or kNone.
  template <class Team>
  KG_HD int pop(const Team& team) {
    team.sync();
    const int pair = team.lane < size() ? pairs[(head + team.lane) & (kLength - 1)] : kNone;
    head = lesser(head + team.size, tail);
    team.sync();
    return pair;
  }
};

/// Where one world's contacts go.
template <class T>
struct ContactList {
  Contact<T>* contacts;
  Witness<T>* witnesses;
  int capacity;
  int count = 0;  // may pass the capacity
};

template <class T, Variant V>
struct WorldCollider {
  static constexpr bool kGeneral = V == Variant::General;

  const Structure<T>& m;
  const ShapeAssets<T>& assets;
  Kinematics<T> k;
  Pose<T>* poses;  // [colliderCount]
  int* queues;     // two PairQueues, or one if Lean
  typename Sweep<T>::Arrays sweep;

  KG_HD WorldCollider(Arena& arena, const Structure<T>& model, const ShapeAssets<T>& shapeAssets)
      : m(model),
        assets(shapeAssets),
        k(arena, m),
        poses(arena.take<Pose<T>>(m.colliderCount)),
        queues(arena.take<int>((kGeneral ? 2 : 1) * PairQueue::kLength)),
        sweep(arena, V == Variant::Lean ? 0 : m.clumpCount, V == Variant::Lean ? 0 : m.movingClumpCount) {}

  template <class Team>
  KG_HD void place(const Team& team, const T* qpos, const T* mocap) const {
    placeLinks(team, m, qpos, k, mocap);
    for (const int i : team.share(m.colliderCount)) poses[i] = k.poseOf(m.colliders[i].frame);
    team.sync();
  }

  KG_HD bool spheresMeet(int pairIndex) const {
    const GeomPair<T> pair = m.pairs[pairIndex];
    const Vec3<T> offset = poses[pair.second].pos - poses[pair.first].pos;
    return pair.onPlane ? dot(offset, poses[pair.first].quat.zAxis()) <= pair.reach
                        : dot(offset, offset) <= square(pair.reach);
  }

  KG_HD bool boundsMeet(int pairIndex) const {
    const GeomPair<T> pair = m.pairs[pairIndex];
    const Shape<T>&a = m.colliders[pair.first].shape, &b = m.colliders[pair.second].shape;
    if (isRound(a.type) && isRound(b.type)) return true;  // their narrow phase is as quick as a further test
    const T margin = m.pairLaws[pairIndex].detectionMargin;
    return mayTouch(assets, a, poses[pair.first], b, poses[pair.second], margin) &&
           !hullIsClear(assets, a, poses[pair.first], b, poses[pair.second], margin);
  }

  /// Appends the contacts of each lane's pair (or kNone) in the order of the lanes.
  template <class Team>
  KG_HD void collideBatch(const Team& team, int pairIndex, ContactList<T>& list) const {
    PairManifold<T, V> manifold;
    [[maybe_unused]] Touches<T> touches;
    const GeomPair<T> pair = m.pairs[greater(pairIndex, 0)];
    const Shape<T>&a = m.colliders[pair.first].shape, &b = m.colliders[pair.second].shape;
    if (pairIndex != kNone) {
      const T margin = m.pairLaws[pairIndex].detectionMargin;
      if constexpr (kGeneral) {
        collideShapes(assets, a, poses[pair.first], b, poses[pair.second], margin, m.multiCcd, manifold,
                      touches);
      } else {
        collideRound(a, poses[pair.first], b, poses[pair.second], margin, manifold);
      }
    }
    const Scan places = team.scan(manifold.count);
    for (int i = 0; i < manifold.kCapacity; ++i) {
      const int place = list.count + places.before + i;
      if (i >= manifold.count || place >= list.capacity) break;
      const ContactPoint<T>& point = manifold.points[i];
      const Vec3<T> tangent =
          TangentHint<T>(m, pairIndex, poses[pair.second], point.normal).tangent(point.normal);
      list.contacts[place] = {pairIndex, point.dist, point.pos, point.normal, tangent};
      if (kGeneral && !hasFormula(a.type, b.type)) list.witnesses[place] = touches.items[i].witness;
    }
    list.count += places.total;
  }

  template <class Team>
  KG_HD auto candidates([[maybe_unused]] const Team& team) const {
    if constexpr (V == Variant::Lean) {
      return AllPairs{m.pairCount};
    } else {
      return Sweep<T>(team, m, assets, poses, sweep);
    }
  }

  /// Writes the contacts pair by pair. Each test fills a queue, so that the next has work for every lane.
  template <class Team>
  KG_HD void findContacts(const Team& team, ContactList<T>& list) const {
    auto dealer = candidates(team);
    PairQueue near{queues}, nearer{queues + PairQueue::kLength};
    const auto fillNear = [&] {
      while (!dealer.isDone() && near.size() < team.size) {
        const int pair = dealer.deal(team);
        near.push(team, pair, pair != kNone && spheresMeet(pair));
      }
      return near.size() > 0;
    };
    if constexpr (kGeneral) {
      for (;;) {
        while (nearer.size() < team.size && fillNear()) {
          const int pair = near.pop(team);
          nearer.push(team, pair, pair != kNone && boundsMeet(pair));
        }
        if (nearer.size() == 0) return;
        collideBatch(team, nearer.pop(team), list);
      }
    } else {
      while (fillNear()) collideBatch(team, near.pop(team), list);
    }
  }
};

}  // namespace kinegraph

// Where the links are, how they move, and sums along the tree.
#pragma once

#include "sim/math/team.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

template <class T>
struct Kinematics {
  Pose<T>* links;    // [linkCount], in the world
  Spatial<T>* axes;  // [axisCount]: the motion from a unit rate of each dof, about its tree's origin

  Kinematics() = default;
  KG_HD Kinematics(Arena& arena, const Structure<T>& m)
      : links(arena.take<Pose<T>>(m.linkCount)), axes(arena.take<Spatial<T>>(m.axisCount())) {}

  KG_HD Pose<T> poseOf(const Attachment<T>& frame) const { return links[frame.link] * frame.pose; }

  /// Any point would do, so derivatives treat it as fixed; one that is near keeps f32 precise.
  KG_HD Vec3<T> origin(const Structure<T>& m, int link) const { return links[m.links[link].root].pos; }

  /// A column of the Jacobian of a point that `dof` moves: angular velocity, and the point's velocity.
  KG_HD Spatial<T> axisAt(const Structure<T>& m, int dof, const Vec3<T>& point) const {
    return axes[dof].motionAt(point - links[m.dofs[dof].root].pos);
  }
};

/// For each dof, the motion that it and its ancestors give; `[kNone]` is that of the world.
template <class T>
struct Motions {
  Spatial<T>* ofDof;

  Motions() = default;
  KG_HD Motions(Arena& arena, const Structure<T>& m) : ofDof(arena.take<Spatial<T>>(m.nv + 1)) {}

  KG_HD Spatial<T>& operator[](int dof) const { return ofDof[dof + 1]; }
  KG_HD const Spatial<T>& ofLink(const Structure<T>& m, int link) const {
    return (*this)[m.links[link].lastDof];
  }
};

/// A link's pose in its parent. Leaves each joint's axis and anchor, in the parent too, in `axes`.
template <class T>
KG_HD Pose<T> poseInParent(const Structure<T>& m, const Link<T>& link, const T* qpos, Spatial<T>* axes) {
  Pose<T> pose = link.pose;
  for (int j = link.joints.begin; j < link.joints.end; ++j) {
    const LinkJoint<T>& joint = m.joints[j];
    const T* q = qpos + joint.qposAddress;
    if (joint.type == JointType::Free) return {Vec3<T>::load(q), normalized(Quat<T>::load(q + 3))};

    const Vec3<T> axis = pose.quat * joint.axis;
    const Vec3<T> anchor = pose * joint.pos;
    axes[joint.dofAddress] = {axis, anchor};
    if (joint.type == JointType::Slide) {
      pose.pos += axis * (*q - joint.reference);
      continue;
    }
    if (joint.type == JointType::Ball) {
      pose.quat = pose.quat * normalized(Quat<T>::load(q));
      for (int k = 1; k < 3; ++k) axes[joint.dofAddress + k] = {axis, anchor};
    } else {
      pose.quat = pose.quat * Quat<T>::aboutAxis(joint.axis, *q - joint.reference);
    }
    pose.pos = anchor - pose.quat * joint.pos;
  }
  return pose;
}

/// Calls `join(node, above)` for each hop, with a sync before each round and after the last.
template <class Team, class Join>
KG_HD void joinInRounds(const Team& team, const PrefixRounds& rounds, const Join& join) {
  for (const int round : each(rounds.count)) {
    team.sync();
    for (const int place : team.share(rounds.width)) {
      const PrefixRounds::Hop hop = rounds.hops[round * rounds.width + place];
      if (hop.node != kNone) join(hop.node, hop.above);
    }
  }
  team.sync();
}

/// Fills `k.links` only. `mocap` is a position and a quaternion for each mocap body, or null for the model's
/// own.
template <class Team, class T>
KG_HD void placeLinks(const Team& team, const Structure<T>& m, const T* qpos, const Kinematics<T>& k,
                      const T* mocap = nullptr) {
  for (const int link : team.share(m.linkCount)) {
    k.links[link] = poseInParent(m, m.links[link], qpos, k.axes);
    if (mocap == nullptr || m.links[link].mocap == kNone) continue;
    const T* pose = mocap + kMocapNumbers * m.links[link].mocap;
    k.links[link] = {Vec3<T>::load(pose), normalized(Quat<T>::load(pose + 3))};
  }
  const auto join = [&](int link, int above) { k.links[link] = k.links[above] * k.links[link]; };
  if constexpr (Team::kSerial) {
    for (int link = 1; link < m.linkCount; ++link) {
      if (m.links[link].parent != 0) join(link, m.links[link].parent);
    }
  } else {
    joinInRounds(team, m.linkRounds, join);
  }
}

template <class T>
KG_HD Spatial<T> worldAxis(const Structure<T>& m, int i, const Kinematics<T>& k) {
  const Dof<T>& dof = m.dofs[i];
  if (dof.kind == DofKind::FreeSlide) return {{}, Vec3<T>::unit(dof.component)};
  const bool turn = dof.kind == DofKind::Turn;
  const bool free = turn && m.joints[m.links[dof.link].joints.begin].type == JointType::Free;
  const Pose<T>& parent = k.links[dof.parentLink];
  const Vec3<T> axis = (turn ? k.links[dof.link].quat : parent.quat) *
                       (turn ? Vec3<T>::unit(dof.component) : k.axes[i].angular);
  if (dof.kind == DofKind::Slide) return {{}, axis};
  if (free) return {axis, {}};
  return {axis, cross(axis, k.links[dof.root].pos - parent * k.axes[i].linear)};
}

/// Whether `placeLinks` has run on a state already, as it has after the search for its contacts.
enum class LinkPoses { Unplaced, Placed };

template <class Team, class T>
KG_HD void forwardKinematics(const Team& team, const Structure<T>& m, const T* qpos, const Kinematics<T>& k,
                             LinkPoses links = LinkPoses::Unplaced, const T* mocap = nullptr) {
  if (links == LinkPoses::Unplaced) placeLinks(team, m, qpos, k, mocap);
  for (const int i : team.share(m.nv)) k.axes[i] = worldAxis(m, i, k);
  team.sync();
}

/// sums[i] = `world`, if not null, + term(j) over dof i and its ancestors j.
template <class Team, class T, class Term>
KG_HD void sumFromRoot(const Team& team, const Structure<T>& m, const Spatial<Like<T>>* world,
                       const Motions<T>& sums, const Term& term) {
  if (team.lane == 0) sums[kNone] = world != nullptr ? *world : Spatial<T>{};
  if constexpr (Team::kSerial) {
    for (int i = 0; i < m.nv; ++i) sums[i] = sums[m.dofs[i].parent] + term(i);
    return;
  }
  for (const int i : team.share(m.nv))
    sums[i] = world != nullptr && m.dofs[i].parent == kNone ? *world + term(i) : term(i);
  joinInRounds(team, m.dofRounds, [&](int dof, int above) { sums[dof] += sums[above]; });
}

/// The motions from a vector of joint rates.
template <class Team, class T>
KG_HD void computeMotions(const Team& team, const Structure<T>& m, const Kinematics<T>& k, const T* rates,
                          const Motions<T>& motions) {
  sumFromRoot(team, m, nullptr, motions, [&](int j) { return k.axes[j] * rates[j]; });
}

/// Replaces the value of each link but the world by the sum over it and the links below. `Value` is made of
/// T.
template <class Team, class T, class Value>
KG_HD void sumSubtrees(const Team& team, const Structure<T>& m, Value* values) {
  constexpr int kWidth = sizeof(Value) / sizeof(T);
  T* numbers = reinterpret_cast<T*>(values);
  team.sync();
  for (const int fromEnd : each(m.chainCount)) {
    const Chain chain = m.chains[m.chainCount - 1 - fromEnd];
    if constexpr (Team::kSerial) {
      for (int link = chain.end - 1; link >= chain.begin + (chain.parent == 0 ? 1 : 0); --link) {
        const int parent = link == chain.begin ? chain.parent : link - 1;
        for (int k = 0; k < kWidth; ++k) numbers[parent * kWidth + k] += numbers[link * kWidth + k];
      }
      continue;
    }
    for (const int k : team.share(kWidth)) {
      T* own = numbers + (chain.end - 1) * kWidth + k;
      T sum = 0, next = *own;
      KG_ROLLED
      for (int link = chain.begin; link < chain.end; ++link, own -= kWidth) {
        sum += next;
        next = own[-kWidth];  // a step ahead, to hide the load
        *own = sum;
      }
      if (chain.parent != 0) numbers[chain.parent * kWidth + k] += sum;
    }
  }
  team.sync();
}

}  // namespace kinegraph

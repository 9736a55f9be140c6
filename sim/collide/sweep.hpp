// The broad phase of a large scene: sweep and prune, over the boxes of clumps.
//
// It keeps nothing from step to step, so the contacts and their order follow from the state alone.
#pragma once

#include "sim/collide/bounding_boxes.hpp"
#include "sim/math/team.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

/// A clump's box, along the world's axes.
template <class T>
struct ClumpBox {
  Vec3<T> low, high;

  KG_HD bool overlaps(const ClumpBox& other) const {
    const Vec3<T> gaps = higher(low, other.low) - lower(high, other.high);
    return greater(gaps.x, greater(gaps.y, gaps.z)) <= 0;
  }
  KG_HD static Vec3<T> lower(const Vec3<T>& a, const Vec3<T>& b) {
    return {lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)};
  }
  KG_HD static Vec3<T> higher(const Vec3<T>& a, const Vec3<T>& b) { return -lower(-a, -b); }
};

template <class T>
struct SweepKey {
  T low;  // along the sweep's axis
  int clump;
};

/// Batcher's bitonic network, in the form whose exchanges all point one way, which suits any count.
template <class Team, class T>
KG_HD void sortKeys(const Team& team, SweepKey<T>* keys, int count) {
  for (int run = 1; run < count; run *= 2) {
    for (int gap = run; gap > 0; gap /= 2) {
      team.sync();
      for (const int exchange : team.share((count + gap) / 2)) {
        const int i = 2 * exchange - (exchange & (gap - 1)), j = gap == run ? i ^ (2 * run - 1) : i + gap;
        if (j >= count) continue;
        const SweepKey<T> a = keys[i], b = keys[j];
        const bool swap = b.low < a.low;
        keys[swap ? j : i] = a;
        keys[swap ? i : j] = b;
      }
    }
  }
  team.sync();
}

/// Deals out the pairs of geoms of those clumps whose boxes overlap. Every lane holds the same cursor.
template <class T>
class Sweep {
 public:
  struct Arrays {
    ClumpBox<T>* boxes;
    SweepKey<T>* keys;  // of the moving clumps

    KG_HD Arrays(Arena& arena, int clumps, int moving)
        : boxes(arena.take<ClumpBox<T>>(clumps)), keys(arena.take<SweepKey<T>>(moving)) {}
  };

  /// A model without clumps gets all of its pairs, in order.
  template <class Team>
  KG_HD Sweep(const Team& team, const Structure<T>& m, const ShapeAssets<T>& assets, const Pose<T>* poses,
              const Arrays& arrays)
      : m_(m), arrays_(arrays), pairs_{0, m.clumpCount > 0 ? 0 : m.pairCount} {
    if (m.clumpCount == 0) return;
    for (const int i : team.share(m.clumpCount)) arrays.boxes[i] = boxOf(assets, poses, m.clumps[i]);
    axis_ = widestAxis(team);
    T width = 0;
    for (const int i : team.share(m.movingClumpCount)) arrays.keys[i] = {arrays.boxes[i].low[axis_], i};
    sortKeys(team, arrays.keys, m.movingClumpCount);
    for (const int i : each(m.movingClumpCount))
      width = greater(width, arrays.boxes[i].high[axis_] - arrays.boxes[i].low[axis_]);
    widest_ = width * T(1.001);
    advance();
  }

  KG_HD bool isDone() const { return pairs_.size() == 0; }

  /// This lane's next pair, or kNone.
  template <class Team>
  KG_HD int deal(const Team& team) {
    int own = kNone;
    for (int dealt = 0; dealt < team.size && !isDone();) {
      const int count = lesser(team.size - dealt, pairs_.size());
      if (IndexRange{dealt, dealt + count}.contains(team.lane)) own = pairs_.begin + team.lane - dealt;
      dealt += count;
      pairs_.begin += count;
      if (isDone()) advance();
    }
    return own;
  }

 private:
  KG_HD ClumpBox<T> boxOf(const ShapeAssets<T>& assets, const Pose<T>* poses, const Clump<T>& clump) const {
    const Vec3<T> far{kInfinity<T>, kInfinity<T>, kInfinity<T>};
    ClumpBox<T> box{far, -far};
    for (const int k : each(clump.colliders.begin, clump.colliders.end)) {
      const int i = m_.clumpColliders[k];
      if (m_.colliders[i].shape.type == GeomType::Plane) return {-far, far};
      const BoundingBox<T> own = boundingBoxOf(assets, m_.colliders[i].shape);
      const Mat3<T> turn = poses[i].quat.matrix(),
                    spread{absolute(turn.x), absolute(turn.y), absolute(turn.z)};
      const Vec3<T> centre = poses[i].pos + turn * own.centre;
      Vec3<T> half = spread * own.half + Vec3<T>{1, 1, 1} * (own.radius + clump.margin);
      half += (absolute(centre) + half) * (16 * kEpsilon<T>);
      box = {box.lower(box.low, centre - half), box.higher(box.high, centre + half)};
    }
    return box;
  }

  /// That along which the moving clumps spread the most.
  template <class Team>
  KG_HD int widestAxis(const Team& team) const {
    team.sync();
    Vec3<T> sum{}, squares{};
    for (const int i : team.share(m_.movingClumpCount)) {
      const Vec3<T> offset = arrays_.boxes[i].low - arrays_.boxes[0].low;
      sum += offset;
      squares += scaled(offset, offset);
    }
    const auto variance = [&](T ofSquares, T ofSum) {
      return team.sum(ofSquares) * T(m_.movingClumpCount) - square(team.sum(ofSum));
    };
    return largestAxis(
        Vec3<T>{variance(squares.x, sum.x), variance(squares.y, sum.y), variance(squares.z, sum.z)});
  }

  /// The first key that is not below `low`.
  KG_HD int firstKeyFrom(T low) const {
    int begin = 0;
    for (int end = m_.movingClumpCount; begin < end;) {
      const int middle = (begin + end) / 2;
      if (arrays_.keys[middle].low < low) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }

  /// Moves on to the next two clumps that overlap and have pairs. Each moving clump meets itself and those
  /// after it among the keys; then each fixed one meets the moving ones that can reach it.
  KG_HD void advance() {
    const int moving = m_.movingClumpCount;
    for (; turn_ < m_.clumpCount; ++turn_, other_ = kNone) {
      const int a = turn_ < moving ? arrays_.keys[turn_].clump : turn_;
      const ClumpBox<T> box = arrays_.boxes[a];
      if (other_ == kNone) other_ = turn_ < moving ? turn_ : firstKeyFrom(box.low[axis_] - widest_);
      for (const T high = box.high[axis_]; other_ < moving && arrays_.keys[other_].low <= high;) {
        const int b = arrays_.keys[other_++].clump;
        if (!box.overlaps(arrays_.boxes[b])) continue;
        const int* starts = m_.clumpPairs + lesser(a, b) * m_.clumpCount + greater(a, b);
        pairs_ = {starts[0], starts[1]};
        if (!isDone()) return;
      }
    }
  }

  const Structure<T>& m_;
  Arrays arrays_;
  IndexRange pairs_;  // that are left of the present two clumps
  int axis_ = 0, turn_ = 0, other_ = kNone;
  T widest_ = 0;  // of a moving clump along the axis
};

}  // namespace kinegraph

// A capsule against a box, in the frame of the box: two balls on the capsule's core, the nearest to the box
// and the last that still lies over it.
#pragma once

#include "sim/collide/ball_contacts.hpp"
#include "sim/collide/round_shapes.hpp"

namespace kinegraph {

/// A point of the core and the point of the box that it is nearest to.
template <class S>
struct CoreToBox {
  S along;
  Vec3<S> onBox;
  Vec3<S> anchor;  // where the second ball's way over the box is measured from
};

/// For the box's edge along `axis` through `corner`. As in MuJoCo, the anchor is the end of the edge whenever
/// the two lines pass each other beyond it, so that a capsule lying along the edge gets two points.
template <class S>
KG_HD CoreToBox<S> nearestToEdge(const Segment<S>& core, const Vec3<Real<S>>& size, int axis, int corner) {
  using T = Real<S>;
  const Vec3<T> unit = Vec3<T>::unit(axis), end = boxCorner(size, corner);
  const Vec3<S> direction = unit.template as<S>(), middle = (end - scaled(end, unit)).template as<S>();
  const Vec3<S> across = cross(direction, core.axis);
  const S sineSquared = dot(across, across);
  const T half = size[axis];
  S onEdge = -half;
  if (sineSquared > square(16 * kEpsilon<T>)) {
    onEdge = clamp(dot(cross(core.centre - middle, core.axis), across) / sineSquared, -half, half);
  }
  const Vec3<S> passing = middle + direction * onEdge;
  const S along = dot(passing - core.centre, core.axis);
  if (abs(along) <= core.halfLength) return {along, passing, passing};
  const S tip = along > 0 ? core.halfLength : -core.halfLength;
  const S underTip = clamp(dot(core.at(tip), direction), -half, half);
  const Vec3<S> onBox = middle + direction * underTip;
  return {tip, onBox, abs(onEdge) >= half && abs(underTip) < half ? passing : onBox};
}

/// The part of the box that is nearest the core: an edge, or else a face under one of its ends.
template <class T>
struct NearestBoxPart {
  int edgeAxis = kNone, corner = 0;
  T end = 0;
};

template <class T>
KG_HD_CALL NearestBoxPart<T> nearestBoxPart(const Segment<T>& core, const Vec3<T>& size) {
  NearestBoxPart<T> best;
  T least = kInfinity<T>;
  for (int side = -1; side <= 1; side += 2) {
    const Vec3<T> tip = core.at(side * core.halfLength), beyond = tip - clampToBox(tip, size);
    const bool overFace = int(beyond.x != 0) + int(beyond.y != 0) + int(beyond.z != 0) <= 1;
    if (overFace && dot(beyond, beyond) < least) {
      least = dot(beyond, beyond);
      best.end = side * core.halfLength;
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    for (int corner = 0; corner < 8; ++corner) {
      if (corner >> axis & 1) continue;
      const CoreToBox<T> nearest = nearestToEdge(core, size, axis, corner);
      const Vec3<T> apart = core.at(nearest.along) - nearest.onBox;
      if (dot(apart, apart) < least * (1 - 64 * kEpsilon<T>)) {
        least = dot(apart, apart);
        best = {axis, corner};
      }
    }
  }
  return best;
}

/// Which way the second ball lies along the core, and a bit for each axis on which the box's extent stops it.
struct Slide {
  int direction, axes;
};

/// From an edge or a corner, the second ball slides over the face or along the edge that the core runs
/// nearest to. There is none if the core points at the box.
template <class T>
KG_HD Slide slideFromRim(const Vec3<T>& coreAxis, const Vec3<T>& anchor, const Vec3<T>& size, int edgeAxis) {
  const bool atCorner = abs(anchor[edgeAxis]) == size[edgeAxis];
  Vec3<T> outward{};
  for (int i = 0; i < 3; ++i) {
    if (atCorner || i != edgeAxis) outward[i] = anchor[i] > 0 ? coreAxis[i] : -coreAxis[i];
  }
  const int main = largestAxis(absolute(outward)), inward = outward[main] > 0 ? -1 : 1;
  int with = 0;  // the other axes on which the core goes inward together with the main one
  for (int i = 0; i < 3; ++i) {
    if (i != main && outward[i] * inward < -16 * kEpsilon<T>) with |= 1 << i;
  }
  const int others = 7 & ~(1 << main);
  if (!atCorner) return {with == 0 ? inward : 0, 1 << main | 1 << edgeAxis};
  if (with == others) return {0, 0};
  if (with != 0) return {inward, 1 << main | with};
  return square(coreAxis[main]) > T(0.5) ? Slide{inward, 1 << main} : Slide{-inward, others};
}

/// Needs a core that is outside the box.
template <class S, class Out>
KG_HD void touchBoxWithBalls(const Segment<S>& core, const Vec3<Real<S>>& size, Real<S> margin, Out& out) {
  using T = Real<S>;
  const Segment<T> plain(valueOf(core.centre), valueOf(core.axis), core.halfLength, core.radius);
  const NearestBoxPart<T> part = nearestBoxPart(plain, size);
  CoreToBox<S> nearest{part.end, {}, clampToBox(core.at(part.end), size)};
  Slide slide{};
  if (part.edgeAxis == kNone) {
    const int face = largestAxis(absolute(plain.at(part.end)) - size);
    slide = {part.end > 0 ? -1 : 1, 7 & ~(1 << face)};
  } else {
    nearest = nearestToEdge(core, size, part.edgeAxis, part.corner);
    slide = slideFromRim(plain.axis, valueOf(nearest.anchor), size, part.edgeAxis);
  }
  S travel = core.halfLength - nearest.along * slide.direction;
  for (int i = 0; i < 3; ++i) {
    const S speed = core.axis[i] * slide.direction;
    const S room = size[i] - (speed > 0 ? nearest.anchor[i] : -nearest.anchor[i]);
    if ((slide.axes >> i & 1) && abs(speed) > 16 * kEpsilon<T> && room < travel * abs(speed)) {
      travel = room / abs(speed);
    }
  }
  for (int ball = 0; ball < (slide.direction == 0 ? 1 : 2); ++ball) {
    const Vec3<S> centre = core.at(nearest.along + travel * (ball * slide.direction));
    touchBall(centre, core.radius, boxClearance(size, centre), margin, out);
  }
}

/// Six directions can separate a segment from a box: the box's axes (0 to 2), and each of them crossed with
/// the segment (3 to 5).
template <class S>
KG_HD Clearance<S> clearanceAlong(const Segment<S>& core, const Vec3<Real<S>>& size, int direction) {
  const Vec3<S> axis = Vec3<S>::unit(direction % 3);
  const Vec3<S> unit = direction < 3 ? axis : normalized(cross(axis, core.axis));
  const S apart = dot(unit, core.centre);
  const S reach = dot(absolute(unit), size.template as<S>()) + abs(dot(unit, core.axis)) * core.halfLength;
  return {apart < 0 ? -unit : unit, abs(apart) - reach};
}

/// The direction of the shortest way out for a core that meets the box, or else kNone. A later one must win
/// by more than rounding, for that is all that sets its direction when the core lies along an axis.
template <class T>
KG_HD_CALL int shortestWayOut(const Segment<T>& core, const Vec3<T>& size) {
  const T noise = 16 * kEpsilon<T> * core.halfLength;
  int best = kNone;
  T widest = -kInfinity<T>;
  for (int direction = 0; direction < 6; ++direction) {
    const T gap = clearanceAlong(core, size, direction).distance;
    if (gap > kTiny<T>) return kNone;
    if (gap > widest + noise) {
      widest = gap;
      best = direction;
    }
  }
  return best;
}

/// A capsule whose core meets the box is drawn out until it just touches. Its contacts there are deepened by
/// that way, and go back by half of it.
template <class S, class Out>
KG_HD void collideCapsuleBox(Segment<S> core, const Vec3<Real<S>>& size, Real<S> margin, Out& out) {
  const int direction = shortestWayOut(
      Segment<Real<S>>(valueOf(core.centre), valueOf(core.axis), core.halfLength, core.radius), size);
  S depth = 0;
  Vec3<S> way{};
  if (direction != kNone) {
    const Clearance<S> clearance = clearanceAlong(core, size, direction);
    depth = core.radius - clearance.distance;
    way = clearance.outward * depth;
    core.centre += way;
  }
  touchBoxWithBalls(core, size, margin + valueOf(depth), out);
  for (int i = 0; i < out.count && direction != kNone; ++i) {
    out.points[i].pos -= way / 2;
    out.points[i].dist -= depth;
  }
}

}  // namespace kinegraph

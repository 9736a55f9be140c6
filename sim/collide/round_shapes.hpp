// Contacts among planes, spheres and capsules. Each function adds the points that are within `margin`.
#pragma once

#include "sim/packed/shape.hpp"

namespace kinegraph {

template <class S, class Out>
KG_HD void collidePlaneBall(const Vec3<S>& origin, const Vec3<S>& normal, const Vec3<S>& centre,
                            Real<S> radius, Real<S> margin, Out& out) {
  const S dist = dot(centre - origin, normal) - radius;
  if (dist > margin) return;
  out.add({centre - normal * (dist / 2 + radius), normal, dist});
}

/// Where the centres coincide, the normal is across the two geoms' z axes.
template <class S, class Out>
KG_HD void collideBalls(const Vec3<S>& centreA, Real<S> radiusA, const Vec3<S>& axisA, const Vec3<S>& centreB,
                        Real<S> radiusB, const Vec3<S>& axisB, Real<S> margin, Out& out) {
  const Vec3<S> offset = centreB - centreA;
  if (dot(offset, offset) > square(margin + radiusA + radiusB)) return;
  const S length = norm(offset);
  const Vec3<S> normal = length < kTiny<Real<S>> ? normalized(cross(axisA, axisB)) : offset / length;
  const S dist = length - (radiusA + radiusB);
  out.add({centreA + normal * (dist / 2 + radiusA), normal, dist});
}

/// A capsule's core; a sphere's has no length.
template <class S>
struct Segment {
  Vec3<S> centre, axis;
  Real<S> halfLength, radius;

  KG_HD Segment(const Vec3<S>& middle, const Vec3<S>& direction, Real<S> half, Real<S> rounding)
      : centre(middle), axis(direction), halfLength(half), radius(rounding) {}
  KG_HD Segment(const Shape<Real<S>>& shape, const Pose<S>& pose)
      : centre(pose.pos),
        axis(pose.quat.zAxis()),
        halfLength(shape.type == GeomType::Capsule ? shape.size.y : 0),
        radius(shape.size.x) {}

  KG_HD Vec3<S> at(const S& distance) const { return centre + axis * distance; }
  KG_HD Vec3<S> nearestTo(const Vec3<S>& point) const {
    return at(clamp(dot(point - centre, axis), -halfLength, halfLength));
  }
};

template <class S, class Out>
KG_HD void collidePlaneSegment(const Pose<S>& plane, const Segment<S>& b, Real<S> margin, Out& out) {
  const Vec3<S> normal = plane.quat.zAxis();
  collidePlaneBall(plane.pos, normal, b.at(b.halfLength), b.radius, margin, out);
  if (b.halfLength > 0) collidePlaneBall(plane.pos, normal, b.at(-b.halfLength), b.radius, margin, out);
}

/// Parallel capsules touch at the two ends of their overlap. End to end, that is one point twice, as in
/// MuJoCo.
template <class S, class Out>
KG_HD void collideParallelSegments(const Segment<S>& a, const Segment<S>& b, Real<S> margin, Out& out) {
  for (int side = -1; side <= 1; side += 2) {
    const Vec3<S> tip = a.at(side * a.halfLength), onB = b.nearestTo(tip);
    const bool overhangs = abs(dot(tip - b.centre, b.axis)) > b.halfLength;
    collideBalls(overhangs ? a.nearestTo(onB) : tip, a.radius, a.axis, onB, b.radius, b.axis, margin, out);
  }
}

template <class S, class Out>
KG_HD void collideSegments(const Segment<S>& a, const Segment<S>& b, Real<S> margin, Out& out) {
  constexpr auto kParallelSine = Real<S>(1e-4);
  S alongA = 0;
  if (a.halfLength > 0) {
    // The cross product keeps the small angle between near-parallel axes, where 1 - cos^2 would lose it.
    const Vec3<S> across = cross(a.axis, b.axis);
    const S sineSquared = dot(across, across);
    if (sineSquared <= square(kParallelSine)) return collideParallelSegments(a, b, margin, out);
    alongA =
        clamp(dot(cross(b.centre - a.centre, b.axis), across) / sineSquared, -a.halfLength, a.halfLength);
  }
  const Vec3<S> onB = b.nearestTo(a.at(alongA));
  collideBalls(a.nearestTo(onB), a.radius, a.axis, onB, b.radius, b.axis, margin, out);
}

/// Any two round shapes with a.type <= b.type, but two planes. Gives at most two points.
template <class S, class Out>
KG_HD void collideRound(const Shape<Real<S>>& a, const Pose<S>& poseA, const Shape<Real<S>>& b,
                        const Pose<S>& poseB, Real<S> margin, Out& out) {
  if (a.type == GeomType::Plane) {
    collidePlaneSegment(poseA, Segment<S>(b, poseB), margin, out);
  } else {
    collideSegments(Segment<S>(a, poseA), Segment<S>(b, poseB), margin, out);
  }
}

}  // namespace kinegraph

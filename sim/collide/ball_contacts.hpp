// A sphere against a box or a cylinder, in the frame of the latter.
#pragma once

#include "sim/packed/shape.hpp"

namespace kinegraph {

/// How a point lies to a solid's surface.
template <class S>
struct Clearance {
  Vec3<S> outward;
  S distance;  // negative inside
};

/// From inside, the way out is through the nearest face.
template <class S>
KG_HD Clearance<S> boxClearance(const Vec3<Real<S>>& size, const Vec3<S>& point) {
  const Vec3<S> beyond = point - clampToBox(point, size);
  const S distance = norm(beyond);
  if (distance > kTiny<Real<S>>) return {beyond / distance, distance};
  const Vec3<S> gaps{abs(point.x) - size.x, abs(point.y) - size.y, abs(point.z) - size.z};
  const int axis = largestAxis(valueOf(gaps));
  return {point[axis] > 0 ? Vec3<S>::unit(axis) : -Vec3<S>::unit(axis), gaps[axis]};
}

template <class S>
KG_HD Clearance<S> cylinderClearance(const Vec3<Real<S>>& size, const Vec3<S>& point) {
  const Vec3<S> radial = normalized(Vec3<S>{point.x, point.y, 0}), axial{0, 0, S(point.z > 0 ? 1 : -1)};
  const S beyondWall = dot(point, radial) - size.x, beyondCap = dot(point, axial) - size.y;
  if (beyondWall > 0 && beyondCap > 0) {
    const Vec3<S> beyond = radial * beyondWall + axial * beyondCap;
    return {normalized(beyond), norm(beyond)};
  }
  return beyondCap > beyondWall ? Clearance<S>{axial, beyondCap} : Clearance<S>{radial, beyondWall};
}

template <class S, class Out>
KG_HD void touchBall(const Vec3<S>& centre, Real<S> radius, const Clearance<S>& clearance, Real<S> margin,
                     Out& out) {
  const S dist = clearance.distance - radius;
  if (dist <= margin) out.add({centre - clearance.outward * (dist / 2 + radius), -clearance.outward, dist});
}

}  // namespace kinegraph

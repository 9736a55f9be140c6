// A plane against solid shapes, in the frame of the solid.
#pragma once

#include "sim/collide/convex.hpp"

namespace kinegraph {

/// The points x with dot(normal, x) + offset <= 0.
template <class S>
struct HalfSpace {
  Vec3<S> normal;
  S offset;

  KG_HD S distanceTo(const Vec3<S>& point) const { return dot(normal, point) + offset; }

  /// Makes a contact of a point on the other shape, if it is within `margin`.
  template <class Out>
  KG_HD void touch(const Vec3<S>& point, Real<S> margin, Out& out) const {
    const S dist = distanceTo(point);
    if (dist <= margin) out.add({point - normal * (dist / 2), normal, dist});
  }
};

/// The corners on the plane's side of the centre, four at most.
template <class S, class Out>
KG_HD void collidePlaneBox(const HalfSpace<S>& plane, const Vec3<Real<S>>& size, Real<S> margin, Out& out) {
  for (int corner = 0; corner < 8 && out.count < 4; ++corner) {
    const Vec3<Real<S>> point = boxCorner(size, corner);
    if (dot(point, valueOf(plane.normal)) <= 0) plane.touch(point.template as<S>(), margin, out);
  }
}

/// The lowest point of each rim, and two more that make an equilateral triangle on the lower rim.
template <class S, class Out>
KG_HD void collidePlaneCylinder(const HalfSpace<S>& plane, const Vec3<Real<S>>& size, Real<S> margin,
                                Out& out) {
  using T = Real<S>;
  // Upright to within rounding, the triangle is fixed in the cylinder, and does not spin with the noise.
  const Vec3<S> tilt{-plane.normal.x, -plane.normal.y, 0};
  const bool upright = dot(tilt, tilt) < square(greater(100 * kEpsilon<T>, T(1e-10)));
  const Vec3<S> down = (upright ? Vec3<S>::unit(0) : normalized(tilt)) * size.x;
  const Vec3<S> cap{0, 0, plane.normal.z > 0 ? -size.y : size.y};
  const Vec3<S> aside = Vec3<S>{down.y, -down.x, 0} * (cap.z > 0 ? sqrt(T(0.75)) : -sqrt(T(0.75)));
  plane.touch(cap + down, margin, out);
  plane.touch(down - cap, margin, out);
  plane.touch(cap - down / 2 + aside, margin, out);
  plane.touch(cap - down / 2 - aside, margin, out);
}

/// The lowest vertex. A face counts as flat, so one inside it gives way to the lowest corner of its rim.
template <class T>
KG_HD int lowestCorner(const ShapeAssets<T>& assets, const Hull<T>& hull, const Vec3<T>& up) {
  int lowest = assets.supportOf(hull).farthest(-up).id;
  const Slice rim = assets.vertices[lowest].rim;
  T least = kInfinity<T>;
  for (int i = rim.first; i < rim.first + rim.count; ++i) {
    const T height = dot(assets.vertices[assets.corners[i]].pos, up);
    if (height < least) {
      least = height;
      lowest = assets.corners[i];
    }
  }
  return lowest;
}

/// The lowest corner, and up to three more of the face at it that faces the plane most squarely. As with a
/// box, those must lie on the plane's side of the centre.
template <class S, class Out>
KG_HD void collidePlaneHull(const HalfSpace<S>& plane, const ShapeAssets<Real<S>>& assets,
                            const Hull<Real<S>>& hull, Real<S> margin, Out& out) {
  using T = Real<S>;
  const Vec3<T> up = valueOf(plane.normal);
  const HullVertex<T>& lowest = assets.vertices[lowestCorner(assets, hull, up)];
  plane.touch(lowest.pos.template as<S>(), margin, out);
  if (out.count == 0 || lowest.stances.count == 0) return;
  int best = lowest.stances.first;
  T least = kInfinity<T>;
  for (int i = lowest.stances.first; i < lowest.stances.first + lowest.stances.count; ++i) {
    const T facing = dot(assets.stances[i].normal, up);
    if (facing < least) {
      least = facing;
      best = i;
    }
  }
  for (const int other : assets.stances[best].others) {
    if (other == kNone) break;
    const Vec3<T>& corner = assets.vertices[other].pos;
    if (dot(corner, up) <= 0) plane.touch(corner.template as<S>(), margin, out);
  }
}

}  // namespace kinegraph

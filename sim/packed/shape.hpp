// What the narrow phase takes and gives.
#pragma once

#include "sim/math/rotation.hpp"
#include "sim/model/types.hpp"

namespace kinegraph {

template <class T>
struct Shape {
  GeomType type;
  int asset;     // a mesh's or height field's index in ShapeAssets
  Vec3<T> size;  // as Geom::size
};

KG_HD constexpr bool isRound(GeomType type) {
  return type == GeomType::Plane || type == GeomType::Sphere || type == GeomType::Capsule;
}

/// Needs a <= b.
KG_HD constexpr bool canCollide(GeomType /*a*/, GeomType b) { return b > GeomType::HeightField; }

/// Whether a pair's contacts are formulas in its poses; the others come from a search. Needs a <= b.
KG_HD constexpr bool hasFormula(GeomType a, GeomType b) {
  return a == GeomType::Plane || (isRound(a) && (isRound(b) || b == GeomType::Box)) ||
         (a == GeomType::Sphere && b == GeomType::Cylinder);
}

/// Bit i of `corner` is set on the positive side of axis i.
template <class T>
KG_HD Vec3<T> boxCorner(const Vec3<T>& half, int corner) {
  return {corner & 1 ? half.x : -half.x, corner & 2 ? half.y : -half.y, corner & 4 ? half.z : -half.z};
}

template <class S>
KG_HD Vec3<S> clampToBox(const Vec3<S>& p, const Vec3<Real<S>>& half) {
  return {clamp(p.x, -half.x, half.x), clamp(p.y, -half.y, half.y), clamp(p.z, -half.z, half.z)};
}

template <class T>
KG_HD Vec3<T> absolute(const Vec3<T>& v) {
  return {abs(v.x), abs(v.y), abs(v.z)};
}

/// The first of equals.
template <class T>
KG_HD int largestAxis(const Vec3<T>& v) {
  return v.x >= v.y && v.x >= v.z ? 0 : v.y >= v.z ? 1 : 2;
}

/// Some unit vector across `v`.
template <class T>
KG_HD Vec3<T> perpendicular(const Vec3<T>& v) {
  return normalized(cross(v, Vec3<T>::unit(largestAxis(-absolute(v)))));
}

/// The point of an ellipsoid that lies farthest along `direction`.
template <class S>
KG_HD Vec3<S> ellipsoidSupport(const Vec3<Real<S>>& size, const Vec3<S>& direction) {
  const Vec3<S> radii = size.template as<S>();
  return scaled(radii, normalized(scaled(radii, direction)));
}

/// `pose` in `frame`. Subtracting the positions first keeps floats exact far from the world's origin.
template <class S>
KG_HD Pose<S> relativePose(const Pose<S>& frame, const Pose<S>& pose) {
  return {frame.quat.inverse() * (pose.pos - frame.pos), frame.quat.inverse() * pose.quat};
}

constexpr int kMaxPairContacts = 8;

template <class S>
struct ContactPoint {
  Vec3<S> pos;     // midway between the surfaces
  Vec3<S> normal;  // from the first shape to the second
  S dist;          // negative where they overlap
};

/// The contacts of one pair of shapes.
template <class S, int Capacity>
struct Manifold {
  static constexpr int kCapacity = Capacity;
  int count = 0;
  ContactPoint<S> points[Capacity];

  KG_HD void add(const ContactPoint<S>& point) {
    if constexpr (Capacity <= 2) {  // constant indices keep the points in registers
      if (count == 0) points[0] = point;
      if (count == 1) points[Capacity - 1] = point;
    } else if (count < Capacity) {
      points[count] = point;
    }
    count = lesser(count + 1, Capacity);
  }
};

}  // namespace kinegraph

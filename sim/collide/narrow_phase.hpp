// The contact points of any two shapes. docs/contacts.md has the method for each kind of pair.
#pragma once

#include "sim/collide/ball_contacts.hpp"
#include "sim/collide/bounding_boxes.hpp"
#include "sim/collide/plane_contacts.hpp"
#include "sim/collide/round_shapes.hpp"

namespace kinegraph {

constexpr int kMaxPairContacts = 8;

/// Needs a <= b.
KG_HD constexpr bool canCollide(GeomType a, GeomType b) {
  if (b == GeomType::Plane || a == GeomType::HeightField) return false;
  if (isRound(a) && isRound(b)) return true;
  const bool boxOrCylinder = b == GeomType::Box || b == GeomType::Cylinder;
  return (a == GeomType::Plane && (boxOrCylinder || b == GeomType::Ellipsoid)) ||
         (a == GeomType::Sphere && boxOrCylinder);
}

/// Fills `out`, which must be empty, with the points that are within `margin`. Needs a.type <= b.type.
template <class S>
KG_HD_CALL void collideShapes(const ShapeAssets<Real<S>>& /*assets*/, const Shape<Real<S>>& a,
                              const Pose<S>& poseA, const Shape<Real<S>>& b, const Pose<S>& poseB,
                              Real<S> margin, bool /*multiCcd*/, Manifold<S, kMaxPairContacts>& out) {
  if (isRound(a.type) && isRound(b.type)) return collideRound(a, poseA, b, poseB, margin, out);
  const Pose<S> aInB = poseB.inverse() * poseA;
  if (a.type == GeomType::Plane) {
    const Vec3<S> normal = aInB.quat.zAxis();
    const HalfSpace<S> plane{normal, -dot(normal, aInB.pos)};
    if (b.type == GeomType::Box) collidePlaneBox(plane, b.size, margin, out);
    if (b.type == GeomType::Cylinder) collidePlaneCylinder(plane, b.size, margin, out);
    if (b.type == GeomType::Ellipsoid) plane.touch(ellipsoidSupport(b.size, -normal), margin, out);
  } else {
    touchBall(aInB.pos, a.size.x,
              b.type == GeomType::Box ? boxClearance(b.size, aInB.pos) : cylinderClearance(b.size, aInB.pos),
              margin, out);
  }
  for (int i = 0; i < out.count; ++i) {
    out.points[i].pos = poseB * out.points[i].pos;
    out.points[i].normal = poseB.quat * out.points[i].normal;
  }
}

}  // namespace kinegraph

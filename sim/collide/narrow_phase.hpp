// The contact points of any two shapes. docs/contacts.md has the method for each kind of pair.
#pragma once

#include "sim/collide/bounding_boxes.hpp"
#include "sim/collide/box_pair.hpp"
#include "sim/collide/capsule_box.hpp"
#include "sim/collide/height_field.hpp"
#include "sim/collide/plane_contacts.hpp"

namespace kinegraph {

/// The most contacts that a pair can have. Needs a <= b.
KG_HD constexpr int mostContacts(GeomType a, GeomType b) {
  if (a == GeomType::HeightField || (a == GeomType::Box && b == GeomType::Box)) return kMaxPairContacts;
  if (!hasFlatParts(a) || !hasFlatParts(b)) return 1;
  if (a == GeomType::Capsule || b == GeomType::Capsule) return 2;
  return a == GeomType::Plane && b == GeomType::Mesh ? kStanceCorners : kMaxPatchPoints;
}

/// In the frame of b.
template <class S, class Out>
KG_HD void collideInSolid(const ShapeAssets<Real<S>>& assets, const Shape<Real<S>>& a, const Pose<S>& aInB,
                          const Shape<Real<S>>& b, Real<S> margin, Out& out) {
  if (a.type == GeomType::Plane) {
    const Vec3<S> normal = aInB.quat.zAxis();
    const HalfSpace<S> plane{normal, -dot(normal, aInB.pos)};
    if (b.type == GeomType::Box) collidePlaneBox(plane, b.size, margin, out);
    if (b.type == GeomType::Cylinder) collidePlaneCylinder(plane, b.size, margin, out);
    if (b.type == GeomType::Ellipsoid) plane.touch(ellipsoidSupport(b.size, -normal), margin, out);
    if (b.type == GeomType::Mesh) collidePlaneHull(plane, assets, assets.hulls[b.asset], margin, out);
  } else if (a.type == GeomType::Capsule) {
    collideCapsuleBox(Segment<S>(a, aInB), b.size, margin, out);
  } else {
    touchBall(aInB.pos, a.size.x,
              b.type == GeomType::Box ? boxClearance(b.size, aInB.pos) : cylinderClearance(b.size, aInB.pos),
              margin, out);
  }
}

/// The features that touch. Plain numbers and dual numbers share this code, so they find the same ones.
template <class T>
KG_HD_CALL void searchFeatures(const ShapeAssets<T>& assets, const Shape<T>& a, const Pose<T>& poseA,
                               const Shape<T>& b, const Pose<T>& poseB, T margin, bool multiCcd,
                               Touches<T>& out) {
  ConvexPair<T> pair{{assets, a}, {assets, b}, RelativeFrame<T>::between(poseA, poseB)};
  out.count = 0;
  if (a.type == GeomType::HeightField) {
    HeightFieldWalk<T>(pair, assets.grids[a.asset], margin).collect(multiCcd, out);
  } else if (a.type != GeomType::Box || b.type != GeomType::Box || !collideBoxes(pair, margin, out)) {
    collideConvex(pair, margin, multiCcd, out);
  }
}

template <class S>
KG_HD ContactPoint<S> toWorld(const Pose<S>& frame, const ContactPoint<S>& point) {
  return {frame * point.pos, frame.quat * point.normal, point.dist};
}

/// The contact that a witness of the two shapes makes at these poses.
template <class S>
KG_HD ContactPoint<S> contactOf(const Witness<Real<S>>& witness, const Shape<Real<S>>& a,
                                const Pose<S>& poseA, const Shape<Real<S>>& b, const Pose<S>& poseB) {
  using T = Real<S>;
  return toWorld(
      poseA, resolve(witness, Skin<T>::of(a), Skin<T>::of(b), RelativeFrame<S>::between(poseA, poseB)).point);
}

/// As collideShapes, for a pair that hasFormula.
template <class S>
KG_HD_CALL void collideByFormula(const ShapeAssets<Real<S>>& assets, const Shape<Real<S>>& a,
                                 const Pose<S>& poseA, const Shape<Real<S>>& b, const Pose<S>& poseB,
                                 Real<S> margin, Manifold<S, kMaxPairContacts>& out) {
  if (isRound(a.type) && isRound(b.type)) return collideRound(a, poseA, b, poseB, margin, out);
  collideInSolid(assets, a, relativePose(poseB, poseA), b, margin, out);
  for (int i = 0; i < out.count; ++i) out.points[i] = toWorld(poseB, out.points[i]);
}

/// Fills `out`, which must be empty, with the points that are within `margin`. Needs a.type <= b.type.
/// If the pair has no formula, `touches` gets their witnesses.
template <class S>
KG_HD void collideShapes(const ShapeAssets<Real<S>>& assets, const Shape<Real<S>>& a, const Pose<S>& poseA,
                         const Shape<Real<S>>& b, const Pose<S>& poseB, Real<S> margin, bool multiCcd,
                         Manifold<S, kMaxPairContacts>& out, Touches<Real<S>>& touches) {
  if (hasFormula(a.type, b.type)) return collideByFormula(assets, a, poseA, b, poseB, margin, out);
  searchFeatures(assets, a, valueOf(poseA), b, valueOf(poseB), margin, multiCcd, touches);
  for (const int i : each(touches.count)) out.add(contactOf(touches.items[i].witness, a, poseA, b, poseB));
}

template <class S>
KG_HD_CALL void collideShapes(const ShapeAssets<Real<S>>& assets, const Shape<Real<S>>& a,
                              const Pose<S>& poseA, const Shape<Real<S>>& b, const Pose<S>& poseB,
                              Real<S> margin, bool multiCcd, Manifold<S, kMaxPairContacts>& out) {
  Touches<Real<S>> touches;
  collideShapes(assets, a, poseA, b, poseB, margin, multiCcd, out, touches);
}

}  // namespace kinegraph

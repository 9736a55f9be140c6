// The distance between two shapes, whether or not they collide.
#pragma once

#include "sim/collide/narrow_phase.hpp"

namespace kinegraph {

/// As collideShapes, for two solids with flat parts, whose patch of contacts may leave out their nearest
/// point.
template <class S, class T = Real<S>>
KG_HD_CALL void addNearestPoint(const ShapeAssets<T>& assets, const Shape<T>& a, const Pose<S>& poseA,
                                const Shape<T>& b, const Pose<S>& poseB, T margin,
                                Manifold<S, kMaxPairContacts>& out) {
  const ConvexPair<T> pair{
      {assets, a}, {assets, b}, RelativeFrame<T>::between(valueOf(poseA), valueOf(poseB))};
  const T reach = margin + pair.rounding();
  const Separation<T> rough = separationOf(pair, normalized(pair.place.shift), reach);
  if (rough.gap > reach) return;
  out.add(contactOf(deepestPoint(pair, rough).witness, a, poseA, b, poseB));
}

/// Replaces `nearest` if the shapes come nearer than it, within `margin`, and says whether it did. The normal
/// points from the first shape to the second.
template <class S, class T = Real<S>>
KG_HD bool keepNearer(const ShapeAssets<T>& assets, const Shape<T>& first, const Pose<S>& firstPose,
                      const Shape<T>& second, const Pose<S>& secondPose, T margin, ContactPoint<S>& nearest) {
  const bool swapped = first.type > second.type;
  const Shape<T>&a = swapped ? second : first, &b = swapped ? first : second;
  const Pose<S>&poseA = swapped ? secondPose : firstPose, &poseB = swapped ? firstPose : secondPose;
  if (!canCollide(a.type, b.type)) return false;
  Manifold<S, kMaxPairContacts> manifold;
  if (a.type != GeomType::HeightField && !hasFormula(a.type, b.type) && mostContacts(a.type, b.type) > 1) {
    addNearestPoint(assets, a, poseA, b, poseB, margin, manifold);
  } else {
    collideShapes(assets, a, poseA, b, poseB, margin, false, manifold);
  }
  const T before = valueOf(nearest.dist);
  for (int k = 0; k < manifold.count; ++k) {
    const ContactPoint<S>& point = manifold.points[k];
    if (point.dist < nearest.dist) nearest = {point.pos, swapped ? -point.normal : point.normal, point.dist};
  }
  return valueOf(nearest.dist) < before;
}

}  // namespace kinegraph

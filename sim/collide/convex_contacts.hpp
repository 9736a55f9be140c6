// The contacts of two convex solids that have no closed form.
#pragma once

#include "sim/collide/deepest_point.hpp"
#include "sim/collide/patch.hpp"

namespace kinegraph {

/// The points of flat parts that face each other along `normal`, if there are such. True if they would be
/// those of a line that lies level on a face. Two faces follow MuJoCo's rules if `manifold`.
template <class T>
KG_HD_CALL bool addPatch(const ConvexPair<T>& pair, const Vec3<T>& normal, T margin, bool manifold,
                         Touches<T>& out) {
  const Vec3<T> towardsA = -pair.place.turn.transposeTimes(normal);
  const Outline<T> ofA = pair.a.facing(normal), ofB = pair.b.facing(towardsA);
  const bool flatA = dot(ofA.normal, normal) > kParallelCosine<T>;
  const bool flatB = dot(ofB.normal, towardsA) > kParallelCosine<T>;
  if (!flatA && !flatB) return false;
  const bool faces = ofA.isFace() && ofB.isFace();
  if (manifold && faces && -dot(ofA.normal, pair.place.turn * ofB.normal) < kParallelCosine<T>) {
    addEdgePatch(pair, dot(ofA.normal, normal) > dot(ofB.normal, towardsA), ofA, ofB, margin, out);
    return false;
  }
  // In a manifold the second of two faces gives the normal. Else the larger does, so that it stays the same
  // as the smaller one rocks.
  const bool faceOfA = !(manifold && faces) && flatA && (!flatB || ofA.area() > T(1.01) * ofB.area());
  addFacePatch(pair, faceOfA, ofA, ofB, margin, kMaxPatchPoints, out);
  // A line is a capsule's or a cylinder's, and so runs along its z.
  const T rise = faceOfA ? dot(ofA.normal, pair.place.turn.z) : (pair.place.turn * ofB.normal).z;
  return !faces && square(rise) < 1 - square(kParallelCosine<T>);
}

KG_HD constexpr bool hasFlatParts(GeomType type) {
  return type != GeomType::Sphere && type != GeomType::Ellipsoid;
}

/// Of the touches from `first` on.
template <class T>
KG_HD void keepLowest(int first, Touches<T>& out) {
  for (int i = first + 1; i < out.count; ++i) {
    if (out.items[i].dist < out.items[first].dist) out.items[first] = out.items[i];
  }
  out.count = lesser(out.count, first + 1);
}

/// Adds up to kMaxPatchPoints contacts, or one unless `several`.
template <class T>
KG_HD_CALL void addConvexContacts(const ConvexPair<T>& pair, const Touch<T>& deepest, T margin, bool several,
                                  Touches<T>& out) {
  if (!(deepest.dist <= margin)) return;
  const int first = out.count;
  const bool manifold = several && pair.a.type != GeomType::HeightField;
  const bool level = hasFlatParts(pair.a.type) && hasFlatParts(pair.b.type) &&
                     addPatch(pair, deepest.witness.normal, margin, manifold, out);
  if (out.count == first) return out.add(deepest);
  // As in MuJoCo, such a line bears only where it is over the face, even if it reaches deeper beside that.
  if (level && manifold) return;

  int nearest = first, lowest = first;
  for (int i = first + 1; i < out.count; ++i) {
    if (norm(out.items[i].pos - deepest.pos) < norm(out.items[nearest].pos - deepest.pos)) nearest = i;
    if (out.items[i].dist < out.items[lowest].dist) lowest = i;
  }
  // A patch has only some corners of an outline. The deepest point joins it only when it is clearly deeper,
  // for between nearly parallel parts it races about.
  const bool exact = deepest.witness.normalOf == NormalOf::Features;
  const T clearly = T(0.02) * (margin - deepest.dist) + 4 * (exact ? pair.noise() : pair.searchTolerance());
  if (deepest.dist < out.items[lowest].dist - clearly) out.items[nearest] = deepest;
  if (!several) keepLowest(first, out);
}

template <class T>
KG_HD void collideConvex(const ConvexPair<T>& pair, T margin, bool several, Touches<T>& out) {
  const T reach = margin + pair.rounding();
  const Separation<T> rough = separationOf(pair, normalized(pair.place.shift), reach);
  if (rough.gap <= reach) addConvexContacts(pair, deepestPoint(pair, rough), margin, several, out);
}

}  // namespace kinegraph

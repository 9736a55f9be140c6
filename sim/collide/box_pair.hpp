// Two boxes, by the fifteen axes that can separate them.
#pragma once

#include "sim/collide/patch.hpp"

namespace kinegraph {

template <class T>
struct BoxAxis {
  Vec3<T> normal;
  T gap;
  int axisOfA, axisOfB;  // one for a face, both for two edges; else kNone
};

template <class T>
KG_HD BoxAxis<T> boxAxis(const ConvexPair<T>& pair, const Vec3<T>& unit, int axisOfA, int axisOfB) {
  const T apart = dot(unit, pair.place.shift);
  const T reach =
      dot(absolute(unit), pair.a.half) + dot(absolute(pair.place.turn.transposeTimes(unit)), pair.b.half);
  return {apart < 0 ? -unit : unit, abs(apart) - reach, axisOfA, axisOfB};
}

/// Of two parallel faces the larger wins, as it does as soon as the smaller one tilts.
template <class T>
KG_HD BoxAxis<T> widestFaceAxis(const ConvexPair<T>& pair) {
  BoxAxis<T> ofA{{}, -kInfinity<T>, 0, kNone}, ofB{{}, -kInfinity<T>, kNone, 0};
  for (int axis = 0; axis < 3; ++axis) {
    const BoxAxis<T> a = boxAxis(pair, Vec3<T>::unit(axis), axis, kNone);
    const BoxAxis<T> b = boxAxis(pair, pair.place.turn.column(axis), kNone, axis);
    if (a.gap > ofA.gap) ofA = a;
    if (b.gap > ofB.gap) ofB = b;
  }
  if (abs(ofA.gap - ofB.gap) > pair.noise()) return ofA.gap > ofB.gap ? ofA : ofB;
  const auto area = [](const Vec3<T>& half, int axis) { return half[(axis + 1) % 3] * half[(axis + 2) % 3]; };
  return area(pair.b.half, ofB.axisOfB) > area(pair.a.half, ofA.axisOfA) ? ofB : ofA;
}

template <class T>
KG_HD BoxAxis<T> widestEdgeAxis(const ConvexPair<T>& pair) {
  BoxAxis<T> best{{}, -kInfinity<T>};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const Vec3<T> across = cross(Vec3<T>::unit(i), pair.place.turn.column(j));
      if (dot(across, across) < 8 * kEpsilon<T>) continue;
      const BoxAxis<T> axis = boxAxis(pair, normalized(across), i, j);
      if (axis.gap > best.gap) best = axis;
    }
  }
  return best;
}

/// False if the edges' lines cross beyond their ends, which happens only between boxes that are apart.
template <class T>
KG_HD bool addCrossedEdges(const ConvexPair<T>& pair, const BoxAxis<T>& axis, Touches<T>& out) {
  const int cornerA = pair.a.farthest(axis.normal).id & ~(1 << axis.axisOfA);
  const int cornerB = pair.b.farthest(-pair.place.turn.transposeTimes(axis.normal)).id & ~(1 << axis.axisOfB);
  Witness<T> witness{
      pair.a.vertex(cornerA), pair.b.vertex(cornerB), {}, axis.normal, NormalOf::Features, 1, 1};
  witness.spans[0] = pair.a.vertex(cornerA | 1 << axis.axisOfA) - witness.onA;
  witness.spans[1] = pair.b.vertex(cornerB | 1 << axis.axisOfB) - witness.onB;
  const Resolution<T> solved = converge(pair, witness);
  if (abs(solved.along[0] - T(0.5)) > T(0.5) || abs(solved.along[1] - T(0.5)) > T(0.5)) return false;
  out.add({witness, solved.point.pos, solved.point.dist});
  return true;
}

/// Up to eight points on a face, or one between two edges. False if the boxes are nearest at a corner, and
/// need the general search.
template <class T>
KG_HD_CALL bool collideBoxes(const ConvexPair<T>& pair, T margin, Touches<T>& out) {
  const BoxAxis<T> face = widestFaceAxis(pair);
  if (!(face.gap <= margin)) return true;
  const BoxAxis<T> edges = widestEdgeAxis(pair);
  if (edges.gap > margin) return true;
  // As in MuJoCo, edges whose normal is within eight degrees of the face's must win by a twentieth.
  const T lead = abs(face.gap) * (dot(edges.normal, face.normal) > T(0.99) ? T(0.05) : T(1e-6));
  if (edges.gap > face.gap + lead + pair.noise()) return addCrossedEdges(pair, edges, out);
  const Outline<T> ofA = pair.a.facing(face.normal);
  const Outline<T> ofB = pair.b.facing(-pair.place.turn.transposeTimes(face.normal));
  addFacePatch(pair, face.axisOfA != kNone, ofA, ofB, margin, kMaxPairContacts, out);
  return true;
}

}  // namespace kinegraph

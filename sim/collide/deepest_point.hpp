// From the rough result of GJK or EPA to the exact features of the deepest contact.
#pragma once

#include "sim/collide/separation.hpp"
#include "sim/collide/witness.hpp"

namespace kinegraph {

/// The vertices of one polytope that make its feature.
struct FeatureVertices {
  int count = 0;
  int ids[3] = {};

  KG_HD void add(int id) {
    for (int i = 0; i < count; ++i) {
      if (ids[i] == id) return;
    }
    ids[count++] = id;
  }
  KG_HD void remove(int index) { ids[index] = ids[--count]; }

  struct Lightest {
    int index;
    bool outside;  // the contact lies beyond the other vertices
  };

  /// The vertex with the least weight in a point at `along` its spans.
  template <class T>
  KG_HD Lightest lightest(const T* along) const {
    if (count == 1) return {0, false};
    const T third = count == 3 ? along[1] : 0;
    const Vec3<T> weights{1 - along[0] - third, along[0], count == 3 ? third : kInfinity<T>};
    const int index = largestAxis(-weights);
    return {index, weights[index] < 0};
  }
};

/// An active-set method: it solves for the normal of two features, then takes in a vertex that reaches
/// farther along it, or drops one that the contact has left.
template <class T>
class DeepestPoint {
 public:
  KG_HD DeepestPoint(const ConvexPair<T>& pair, const Separation<T>& rough)
      : pair_(pair), rough_(rough), tolerance_(4 * pair.noise()) {
    for (int i = 0; i < rough.simplex.count; ++i) {
      ofA_.add(rough.simplex.points[i].vertexA);
      ofB_.add(rough.simplex.points[i].vertexB);
    }
    separateParallelFeatures();
  }

  KG_HD Touch<T> find() {
    constexpr int kMaxRounds = 8;
    Touch<T> best;
    if (onCap(true, best) || onCap(false, best)) return best;
    Vec3<T> bestNormal = rough_.normal;
    T bestGap = rough_.gap;
    for (int round = 0; round < kMaxRounds; ++round) {
      Witness<T> witness = currentWitness();
      const Resolution<T> solved = converge(pair_, witness);
      const SupportPoint<T> farthest = pair_.support(witness.normal);
      const T gap = dot(farthest.difference, witness.normal);
      const bool supports = abs(solved.point.dist + pair_.rounding() - gap) <= tolerance_;
      const bool sound = supports && converged(solved) && gap >= bestGap - tolerance_;
      const auto lightA = ofA_.lightest(solved.along), lightB = ofB_.lightest(solved.along + ofA_.count - 1);
      const bool leftA = lightA.outside, leftB = lightB.outside;
      if (sound && !leftA && !leftB) return {witness, solved.point.pos, solved.point.dist};
      if (gap > bestGap) {
        bestGap = gap;
        bestNormal = witness.normal;
      }
      if (sound && parallel_) break;
      if (leftA) {
        ofA_.remove(lightA.index);
      } else if (leftB) {
        ofB_.remove(lightB.index);
      } else if (supports) {
        break;
      } else if (reachesFarther(witness, farthest)) {
        takeIn(ofA_, lightA.index, farthest.vertexA);
      } else {
        takeIn(ofB_, lightB.index, farthest.vertexB);
      }
    }
    return frozen(bestNormal, bestGap);
  }

 private:
  KG_HD int spanCount() const { return ofA_.count + ofB_.count - 2; }

  /// Parallel features have too many spans to fix a point, so the smaller starts as one of its vertices.
  KG_HD void separateParallelFeatures() {
    bool smallerA = ofA_.count < ofB_.count;
    parallel_ = spanCount() > 2;
    if (ofA_.count == 2 && ofB_.count == 2) {
      const Vec3<T> edgeA = pair_.a.vertex(ofA_.ids[1]) - pair_.a.vertex(ofA_.ids[0]);
      const Vec3<T> edgeB = pair_.place.turn * (pair_.b.vertex(ofB_.ids[1]) - pair_.b.vertex(ofB_.ids[0]));
      smallerA = dot(edgeA, edgeA) < dot(edgeB, edgeB);
      parallel_ = norm(cross(normalized(edgeA), normalized(edgeB))) < T(1e-3);
    }
    if (parallel_) (smallerA ? ofA_ : ofB_).count = 1;
  }

  KG_HD void takeIn(FeatureVertices& feature, int lightest, int id) {
    if (spanCount() == 2) feature.remove(lightest);
    feature.add(id);
  }

  /// Whether a's farthest vertex is farther beyond its feature than b's is.
  KG_HD bool reachesFarther(const Witness<T>& witness, const SupportPoint<T>& farthest) const {
    const Vec3<T> beyondB = pair_.place.turn * (witness.onB - pair_.b.vertex(farthest.vertexB));
    return dot(pair_.a.vertex(farthest.vertexA) - witness.onA - beyondB, witness.normal) > 0;
  }

  KG_HD Witness<T> vertexWitness(int vertexA, int vertexB, const Vec3<T>& normal) const {
    Witness<T> witness{pair_.a.vertex(vertexA), pair_.b.vertex(vertexB), {}, normal};
    witness.sweptA = pair_.a.skin.curved();
    witness.sweptB = pair_.b.skin.curved();
    return witness;
  }

  KG_HD Witness<T> currentWitness() const {
    Witness<T> witness = vertexWitness(ofA_.ids[0], ofB_.ids[0], rough_.normal);
    for (int i = 1; i < ofA_.count; ++i) {
      witness.spans[witness.spansOfA++] = pair_.a.vertex(ofA_.ids[i]) - witness.onA;
    }
    for (int i = 1; i < ofB_.count; ++i, ++witness.spansOfB) {
      witness.spans[witness.spanCount()] = pair_.b.vertex(ofB_.ids[i]) - witness.onB;
    }
    return witness;
  }

  /// A cylinder's cap is the one flat part that no vertices span: the disc has no farthest point there.
  KG_HD_CALL bool onCap(bool ofA, Touch<T>& touch) const {
    const Convex<T>& cylinder = ofA ? pair_.a : pair_.b;
    const Vec3<T> axis = ofA ? Vec3<T>::unit(2) : pair_.place.turn.z;
    const T cosine = dot(axis, rough_.normal);
    if (cylinder.type != GeomType::Cylinder || abs(cosine) < T(0.99)) return false;
    const Vec3<T> normal = cosine > 0 ? axis : -axis;
    const SupportPoint<T> farthest = pair_.support(normal);
    if (dot(farthest.difference, normal) < rough_.gap - tolerance_) return false;
    Witness<T> witness = vertexWitness(farthest.vertexA, farthest.vertexB, normal);
    witness.spans[0] = Vec3<T>::unit(0);
    witness.spans[1] = Vec3<T>::unit(1);
    (ofA ? witness.spansOfA : witness.spansOfB) = 2;
    (ofA ? witness.sweptA : witness.sweptB) = false;
    const Resolution<T> solved = converge(pair_, witness);
    if (square(solved.along[0]) + square(solved.along[1]) > square(cylinder.skin.radii.x)) return false;
    touch = {witness, solved.point.pos, solved.point.dist};
    return true;
  }

  /// The rough contact, fixed to the solids. It stands where features are so nearly parallel that the
  /// contact has no definite place; its distance still has the right slope.
  KG_HD Touch<T> frozen(const Vec3<T>& normal, T gap) const {
    const Vec3<T> onA = rough_.simplex.nearestOnA();
    const Vec3<T> onB = pair_.place.turn.transposeTimes(onA + normal * gap - pair_.place.shift);
    const T dist = gap - pair_.rounding();
    return {
        {onA, onB, {}, normal, NormalOf::FaceOfA}, onA + normal * (dist / 2 + pair_.a.skin.rounding), dist};
  }

  const ConvexPair<T>& pair_;
  const Separation<T>& rough_;
  T tolerance_;
  bool parallel_ = false;
  FeatureVertices ofA_, ofB_;
};

template <class T>
KG_HD_CALL Touch<T> deepestPoint(const ConvexPair<T>& pair, const Separation<T>& rough) {
  return DeepestPoint<T>(pair, rough).find();
}

}  // namespace kinegraph

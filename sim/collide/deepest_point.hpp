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
    // Parallel features: the one with more vertices gives the normal.
    const bool parallelEdges =
        rough.simplex.count == 2 && spanCount() == 2 && !pair.a.skin.curved() && !pair.b.skin.curved();
    if (spanCount() > 2 || parallelEdges) (ofA_.count < ofB_.count ? ofA_ : ofB_).count = 1;
  }

  KG_HD Touch<T> find() {
    constexpr int kMaxRounds = 6;
    Touch<T> best = frozen();
    if (onCap(true, best) || onCap(false, best)) return best;
    for (int round = 0; round < kMaxRounds; ++round) {
      Witness<T> witness = currentWitness();
      const Resolution<T> solved = converge(pair_, witness);
      const SupportPoint<T> farthest = pair_.support(witness.normal);
      const T gap = dot(farthest.difference, witness.normal);
      const bool supports = abs(solved.point.dist + pair_.rounding() - gap) <= tolerance_;
      const bool sound = supports && converged(solved) && gap >= rough_.gap - tolerance_;
      const auto lightA = ofA_.lightest(solved.along), lightB = ofB_.lightest(solved.along + ofA_.count - 1);
      // Three vertices are only a part of their face, so a contact may well lie outside them.
      const bool leftA = lightA.outside && (ofA_.count == 2 || !sound);
      const bool leftB = lightB.outside && (ofB_.count == 2 || !sound);
      if (sound && !leftA && !leftB) return {witness, solved.point.pos, solved.point.dist};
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
    return best;
  }

 private:
  KG_HD int spanCount() const { return ofA_.count + ofB_.count - 2; }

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
    witness.sweptA = pair_.a.skin.curved(), witness.sweptB = pair_.b.skin.curved();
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
    witness.spans[0] = Vec3<T>::unit(0), witness.spans[1] = Vec3<T>::unit(1);
    (ofA ? witness.spansOfA : witness.spansOfB) = 2;
    (ofA ? witness.sweptA : witness.sweptB) = false;
    const Resolution<T> solved = converge(pair_, witness);
    if (square(solved.along[0]) + square(solved.along[1]) > square(cylinder.skin.radii.x)) return false;
    touch = {witness, solved.point.pos, solved.point.dist};
    return true;
  }

  /// The rough contact, fixed to the solids. It stands where features are so nearly parallel that the
  /// contact has no definite place; its distance still has the right slope.
  KG_HD Touch<T> frozen() const {
    const Vec3<T> onA = rough_.simplex.nearestOnA(), onB = onA + rough_.normal * rough_.gap;
    const T dist = rough_.gap - pair_.rounding();
    return {
        {onA, pair_.place.turn.transposeTimes(onB - pair_.place.shift), {}, rough_.normal, NormalOf::FaceOfA},
        onA + rough_.normal * (dist / 2 + pair_.a.skin.rounding),
        dist};
  }

  const ConvexPair<T>& pair_;
  const Separation<T>& rough_;
  T tolerance_;
  FeatureVertices ofA_, ofB_;
};

template <class T>
KG_HD_CALL Touch<T> deepestPoint(const ConvexPair<T>& pair, const Separation<T>& rough) {
  return DeepestPoint<T>(pair, rough).find();
}

}  // namespace kinegraph

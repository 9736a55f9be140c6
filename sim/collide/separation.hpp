// The direction along which two convex solids are farthest apart, or overlap least: the algorithm of Gilbert,
// Johnson and Keerthi (GJK) while they are apart, and the expanding polytope (EPA) where they overlap.
#pragma once

#include <cstdint>

#include "sim/collide/convex.hpp"

namespace kinegraph {

/// The weights of a triangle's corners at the foot of the origin, times the square of twice its area.
template <class T>
KG_HD Vec3<T> footWeights(const Vec3<T>& p, const Vec3<T>& q, const Vec3<T>& r, const Vec3<T>& normal) {
  return {dot(cross(q, r - q), normal), dot(cross(r, p - r), normal), dot(cross(p, q - p), normal)};
}

/// Twice a triangle's area, along its normal. The two shorter sides keep the direction of a sliver.
template <class T>
KG_HD Vec3<T> areaVector(const Vec3<T>& p, const Vec3<T>& q, const Vec3<T>& r) {
  const Vec3<T> u = q - p, v = r - q, w = p - r;
  const int longest = largestAxis(Vec3<T>{dot(u, u), dot(v, v), dot(w, w)});
  return longest == 0 ? cross(v, w) : longest == 1 ? cross(w, u) : cross(u, v);
}

template <class T>
struct Simplex {
  int count;
  SupportPoint<T> points[4];

  /// A point of the simplex, and a bit for each corner that it needs.
  struct Nearest {
    Vec3<T> point;
    int corners;

    KG_HD void improve(const Nearest& other) {
      if (dot(other.point, other.point) < dot(point, point)) *this = other;
    }
  };

  KG_HD const Vec3<T>& operator[](int i) const { return points[i].difference; }

  /// The point nearest the origin; it needs all four corners if the origin is inside.
  KG_HD Nearest nearest() const {
    if (count < 3) return count == 1 ? Nearest{(*this)[0], 1} : onSegment(0, 1);
    if (count == 3) return onTriangle(0, 1, 2);
    Nearest best{{kInfinity<T>, 0, 0}, kAllCorners};
    for (int i = 0; i < 3; ++i) {  // the face without the newest corner was nearest before
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      const Vec3<T> normal = areaVector((*this)[i], (*this)[j], (*this)[3]);
      const T inward = dot(normal, (*this)[k] - (*this)[3]), origin = -dot(normal, (*this)[3]);
      if (inward == 0 || (inward > 0) != (origin > 0)) best.improve(onTriangle(i, j, 3));
    }
    return best;
  }

  KG_HD void keep(int corners) {
    int kept = 0;
    for (int i = 0; i < count; ++i) {
      if (corners >> i & 1) points[kept++] = points[i];
    }
    count = kept;
  }

  /// The first solid's point under the point nearest the origin, for up to three corners.
  KG_HD Vec3<T> nearestOnA() const {
    const Vec3<T>&p = (*this)[0], &q = (*this)[lesser(1, count - 1)], &r = (*this)[count - 1];
    Vec3<T> weights{dot(q, q - p), dot(p, p - q), 0};
    if (count == 3) weights = footWeights(p, q, r, areaVector(p, q, r));
    Vec3<T> sum{};
    T total = 0;
    for (int i = 0; i < count; ++i) {
      if (weights[i] > 0) {
        sum += points[i].onA * weights[i];
        total += weights[i];
      }
    }
    return total > square(kTiny<T>) ? sum / total : points[0].onA;
  }

  static constexpr int kAllCorners = 15;

 private:
  // Cross products keep the direction of a point that is near the origin when the corners are far from it.
  KG_HD Nearest onSegment(int i, int j) const {
    const Vec3<T>&p = (*this)[i], &q = (*this)[j], side = q - p;
    if (dot(p, side) >= 0) return {p, 1 << i};
    if (dot(q, side) <= 0) return {q, 1 << j};
    return {cross(cross(side, p), side) / dot(side, side), 1 << i | 1 << j};
  }

  KG_HD_CALL Nearest onTriangle(int i, int j, int k) const {
    const Vec3<T>&p = (*this)[i], &q = (*this)[j], &r = (*this)[k], normal = areaVector(p, q, r);
    const Vec3<T> weights = footWeights(p, q, r, normal);
    if (weights.x > 0 && weights.y > 0 && weights.z > 0) {
      const Vec3<T> unit = normalized(normal);
      return {unit * dot(unit, r), 1 << i | 1 << j | 1 << k};
    }
    Nearest best = onSegment(i, k);
    best.improve(onSegment(j, k));
    best.improve(onSegment(i, j));
    return best;
  }
};

template <class T>
struct Separation {
  Vec3<T> normal;
  T gap;               // along the normal, without the balls; negative where the solids overlap
  Simplex<T> simplex;  // the part of their difference that is nearest the origin
};

/// A polytope inside the difference of two solids, which grows where its surface is nearest the origin.
template <class T>
class ExpandingPolytope {
 public:
  /// The origin need not lie inside `start`: the faces that it lies beyond are the first to be pushed out.
  KG_HD ExpandingPolytope(const ConvexPair<T>& pair, const Simplex<T>& start) : pair_(pair) {
    for (; pointCount_ < start.count; ++pointCount_) points_[pointCount_] = start.points[pointCount_];
    for (; pointCount_ < 4; ++pointCount_) points_[pointCount_] = offSpan();
    const int second = dot(areaVector(at(0), at(1), at(2)), at(3) - at(0)) > 0 ? 2 : 1, third = 3 - second;
    addFace(0, second, third);
    addFace(second, 0, 3);
    addFace(third, second, 3);
    addFace(0, third, 3);
  }

  /// Improves `best`, and stops early only when it is out of room or of precision.
  KG_HD void search(Separation<T>& best) {
    for (bool first = true;; first = false) {
      const Face face = nearestFace();
      const Vec3<T> normal = -normalized(area(face));
      const SupportPoint<T> point = pair_.support(normal);
      const T gap = dot(point.difference, normal);
      const bool found = -gap - face.distance <= pair_.searchTolerance();
      if (first || found || gap > best.gap) {
        const Face foot = found ? underOrigin(face) : face;
        best = {
            normal, gap, {3, {points_[foot.corners[0]], points_[foot.corners[1]], points_[foot.corners[2]]}}};
      }
      if (found || pointCount_ == kMaxPoints || !grow(point)) return;
    }
  }

 private:
  static constexpr int kMaxPoints = 40, kMaxFaces = 2 * kMaxPoints - 4, kMaxHorizon = 48;

  struct Face {
    std::uint8_t corners[3];  // counter-clockwise seen from outside
    T distance;               // of its plane; negative if the origin is beyond it
  };

  /// The edges of a set of faces that no two of them share.
  struct Horizon {
    int count = 0;
    std::uint8_t from[kMaxHorizon], to[kMaxHorizon];

    KG_HD void toggle(std::uint8_t start, std::uint8_t end) {
      int i = 0;
      while (i < count && (from[i] != end || to[i] != start)) ++i;
      if (i < count) {
        --count;
        from[i] = from[count];
        to[i] = to[count];
      } else if (count < kMaxHorizon) {
        from[count] = start;
        to[count] = end;
        ++count;
      }
    }
  };

  KG_HD const Vec3<T>& at(int point) const { return points_[point].difference; }
  KG_HD Vec3<T> area(const Face& face) const {
    return cross(at(face.corners[1]) - at(face.corners[0]), at(face.corners[2]) - at(face.corners[0]));
  }

  /// A support point well away from the point, line or plane of those so far.
  KG_HD SupportPoint<T> offSpan() const {
    Vec3<T> normal = Vec3<T>::unit(0);
    if (pointCount_ == 2) normal = perpendicular(at(1) - at(0));
    if (pointCount_ == 3) normal = normalized(areaVector(at(0), at(1), at(2)));
    const SupportPoint<T> below = pair_.support(normal), above = pair_.support(-normal);
    return dot(at(0) - below.difference, normal) > dot(above.difference - at(0), normal) ? below : above;
  }

  /// The first corner is the one opposite the longest side, where area() is most exact.
  KG_HD_CALL void addFace(int i, int j, int k) {
    const Vec3<T> u = at(k) - at(j), v = at(i) - at(k), w = at(j) - at(i);
    const int first = largestAxis(Vec3<T>{dot(u, u), dot(v, v), dot(w, w)});
    const Vec3<int> corners{i, j, k};
    Face& face = faces_[faceCount_++];
    for (int c = 0; c < 3; ++c) face.corners[c] = static_cast<std::uint8_t>(corners[(first + c) % 3]);
    const Vec3<T> normal = area(face);
    const T length = norm(normal);
    face.distance = length > kTiny<T> ? dot(normal, at(face.corners[0])) / length : kInfinity<T>;
  }

  KG_HD Face nearestFace() const {
    int best = 0;
    for (int f = 1; f < faceCount_; ++f) {
      if (faces_[f].distance < faces_[best].distance) best = f;
    }
    return faces_[best];
  }

  /// Of the faces in the plane of `face`, the one that holds the origin's foot.
  KG_HD Face underOrigin(const Face& face) const {
    const Vec3<T> normal = normalized(area(face));
    Face best = face;
    T mostInside = -kInfinity<T>;
    for (int f = 0; f < faceCount_; ++f) {
      const Face& other = faces_[f];
      if (other.distance > face.distance + pair_.noise()) continue;
      if (dot(normalized(area(other)), normal) < T(0.9999)) continue;
      const Vec3<T> weights =
          footWeights(at(other.corners[0]), at(other.corners[1]), at(other.corners[2]), normal);
      const T inside = weights[largestAxis(-weights)];
      if (inside > mostInside) {
        mostInside = inside;
        best = other;
      }
    }
    return best;
  }

  /// Replaces the faces that `point` sees. False if rounding made them anything but a disc.
  KG_HD bool grow(const SupportPoint<T>& point) {
    const T clearance = square(pair_.noise() / 4);
    Horizon horizon;
    int kept = 0;
    for (int f = 0; f < faceCount_; ++f) {
      const Face face = faces_[f];
      const Vec3<T> normal = area(face);
      const T height = dot(normal, point.difference - at(face.corners[0]));
      if (height > 0 && square(height) > clearance * dot(normal, normal)) {
        for (int c = 0; c < 3; ++c) horizon.toggle(face.corners[c], face.corners[(c + 1) % 3]);
      } else {
        faces_[kept++] = face;
      }
    }
    if (horizon.count < 3 || kept + horizon.count > faceCount_ + 2) return false;
    faceCount_ = kept;
    points_[pointCount_] = point;
    for (int e = 0; e < horizon.count; ++e) addFace(horizon.from[e], horizon.to[e], pointCount_);
    ++pointCount_;
    return true;
  }

  const ConvexPair<T>& pair_;
  int pointCount_ = 0, faceCount_ = 0;
  SupportPoint<T> points_[kMaxPoints];
  Face faces_[kMaxFaces];
};

template <class T>
KG_HD_CALL void leastOverlap(const ConvexPair<T>& pair, Separation<T>& separation) {
  ExpandingPolytope<T>(pair, separation.simplex).search(separation);
}

/// Starts along the unit vector `guess`, and returns as soon as it finds a gap above `reach`.
template <class T>
KG_HD_CALL Separation<T> separationOf(const ConvexPair<T>& pair, const Vec3<T>& guess, T reach) {
  constexpr int kMaxIterations = 48;
  Separation<T> best{guess, -kInfinity<T>};
  Simplex<T>& simplex = best.simplex;
  Vec3<T> normal = guess;
  T distance = kInfinity<T>;  // of the simplex from the origin: no gap is wider
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const SupportPoint<T> point = pair.support(normal);
    const T gap = dot(point.difference, normal);
    if (gap > best.gap) {
      best.gap = gap;
      best.normal = normal;
    }
    if (gap > reach || distance - gap <= pair.searchTolerance()) return best;
    simplex.points[simplex.count++] = point;
    const auto nearest = simplex.nearest();
    const T nearer = norm(nearest.point);
    if (nearest.corners == Simplex<T>::kAllCorners && best.gap <= 0) break;
    if (!(nearer < distance)) {
      --simplex.count;
      break;
    }
    simplex.keep(nearest.corners);
    distance = nearer;
    if (distance <= pair.noise()) break;
    normal = nearest.point / distance;
  }
  if (simplex.count == 0) best.gap = kInfinity<T>;  // a pose that is not finite
  if (best.gap <= 0) leastOverlap(pair, best);
  return best;
}

}  // namespace kinegraph

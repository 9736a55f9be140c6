// The several points at which flat parts touch: a face and whatever lies on it.
#pragma once

#include "sim/collide/witness.hpp"

namespace kinegraph {

/// Faces and lines count as parallel up to this cosine, about five degrees, as in MuJoCo.
template <class T>
constexpr T kParallelCosine = T(0.996);

/// The corners of the overlap of a face and another solid's outline, as seen along the face's normal.
/// It works in the frame of the face's solid.
template <class T>
class FacePatch {
 public:
  KG_HD FacePatch(const ConvexPair<T>& pair, bool faceOfA, const Outline<T>& face, const Outline<T>& other,
                  T margin)
      : pair_(pair), faceOfA_(faceOfA), face_(face), other_(other), reach_(margin + pair.rounding()) {
    const RelativeFrame<T>& place = pair.place;
    const Mat3<T> turn = faceOfA ? place.turn : place.turn.transposed();
    const Vec3<T> shift = faceOfA ? place.shift : -(turn * place.shift);
    const Convex<T>& solid = faceOfA ? pair.b : pair.a;
    swept_ = solid.skin.curved() && !other.isFace();
    const Vec3<T> bulge = swept_ ? solid.bulge(-turn.transposeTimes(face.normal)) : Vec3<T>{};
    placed_.count = other.count;
    placed_.normal = turn * other.normal;
    for (int i = 0; i < other.count; ++i) placed_.corners[i] = shift + turn * (other.corners[i] + bulge);
    tolerance_ = pair.noise() + T(1e-6) * pair.smallerExtent();
  }

  /// Adds the corners that are within the margin, or the `limit` that span the most.
  KG_HD void collect(int limit, Touches<T>& out) {
    addOthersCorners();
    addCrossings();
    addFacesCorners();
    const unsigned chosen = count_ <= limit ? ~0U : widestFour();
    for (int i = 0; i < count_; ++i) {
      if (chosen >> i & 1) out.add(touchAt(corners_[i]));
    }
  }

 private:
  static constexpr int kMaxCorners = 2 * kMaxFaceCorners;

  /// Where two sides cross, or with kNone for one of them, the start of the other.
  struct Corner {
    Vec3<T> pos;  // on the other outline
    short faceSide, otherSide;
  };

  KG_HD T heightOf(const Vec3<T>& point) const { return dot(point - face_.corners[0], face_.normal); }

  /// Across a side of an outline, seen along the face's normal; inward if the outline turns about it.
  KG_HD Vec3<T> across(const Outline<T>& outline, int side) const {
    return normalized(cross(face_.normal, outline.side(side)));
  }

  KG_HD_CALL void add(const Vec3<T>& pos, int faceSide, int otherSide) {
    if (!(heightOf(pos) <= reach_) || count_ == kMaxCorners) return;
    for (int i = 0; i < count_; ++i) {
      const Vec3<T> apart = corners_[i].pos - pos;
      if (dot(apart, apart) < square(4 * tolerance_)) return;
    }
    corners_[count_++] = {pos, static_cast<short>(faceSide), static_cast<short>(otherSide)};
  }

  /// A bit for each corner of `points` that lies clearly on either hand of a side.
  struct Hands {
    unsigned outside = 0, inside = 0;
  };
  KG_HD Hands sort(const Outline<T>& points, const Vec3<T> start, const Vec3<T> inward) const {
    Hands hands;
    const T tolerance = tolerance_;
    for (const int i : each(points.count)) {
      const T depth = dot(points.corners[i] - start, inward);
      hands.outside |= unsigned{depth < -tolerance} << i;
      hands.inside |= unsigned{depth > tolerance} << i;
    }
    return hands;
  }

  /// Also notes which of the other's sides cross the line of each of the face's. Sides that coincide within
  /// the tolerance do not cross, so the aligned boxes of a stack get four points.
  KG_HD void addOthersCorners() {
    const int last = placed_.count - 1;
    const auto ofNext = [&](unsigned bits) { return bits >> 1 | (bits & 1) << last; };
    for (const int side : each(face_.count)) {
      const Hands hands = sort(placed_, face_.corners[side], across(face_, side));
      othersOutside_ |= hands.outside;
      const unsigned crossing =
          (hands.outside & ofNext(hands.inside)) | (hands.inside & ofNext(hands.outside));
      crossings_[side] = placed_.isFace() ? crossing : crossing & 1;
    }
    for (int i = 0; i < placed_.count; ++i) {
      if (!(othersOutside_ >> i & 1)) add(placed_.corners[i], kNone, i);
    }
  }

  KG_HD void addCrossings() {
    for (const int side : each(face_.count)) {
      if (crossings_[side] == 0) continue;
      const Vec3<T> start = face_.corners[side], inward = across(face_, side);
      const Vec3<T> forward = cross(inward, face_.normal);
      for (unsigned i = 0, left = crossings_[side]; left != 0; ++i, left >>= 1) {
        if ((left & 1) == 0) continue;
        const T from = dot(placed_.corners[i] - start, inward);
        const T to = dot(placed_.corners[placed_.next(i)] - start, inward);
        const Vec3<T> pos = placed_.corners[i] + placed_.side(i) * (from / (from - to));
        const T along = dot(pos - start, forward);
        if (along >= -tolerance_ && along <= dot(face_.side(side), forward) + tolerance_) add(pos, side, i);
      }
    }
  }

  KG_HD void addFacesCorners() {
    constexpr T kEdgeOn = T(0.02);
    const T facing = dot(placed_.normal, face_.normal);
    if (othersOutside_ == 0 || facing > -kEdgeOn) return;
    const unsigned all = (1U << face_.count) - 1;
    unsigned facesOutside = 0;
    for (int side = 0; side < placed_.count && facesOutside != all; ++side)
      facesOutside |= sort(face_, placed_.corners[side], -across(placed_, side)).outside;
    for (int i = 0; i < face_.count; ++i) {
      if (facesOutside >> i & 1) continue;
      const T height = dot(placed_.corners[0] - face_.corners[i], placed_.normal) / facing;
      add(face_.corners[i] + face_.normal * height, i, kNone);
    }
  }

  /// The corner with the highest positive score, or `otherwise`. Of near equals it takes the first, so that
  /// rounding does not change the choice on a regular polygon.
  template <class Score>
  KG_HD int highest(int otherwise, const Score& score) const {
    T most = 0;
    for (int i = 0; i < count_; ++i) {
      const T value = score(corners_[i].pos);
      if (value > most * T(1.01)) {
        most = value;
        otherwise = i;
      }
    }
    return otherwise;
  }

  /// The ends of a long chord, and then twice the corner that adds the most area. Depth plays no part, which
  /// keeps the choice steady under a body at rest.
  KG_HD unsigned widestFour() const {
    const auto farthestFrom = [&](int corner) {
      const Vec3<T> from = corners_[corner].pos;
      return highest(corner, [&](const Vec3<T>& pos) { return dot(pos - from, pos - from); });
    };
    const int first = farthestFrom(0), second = farthestFrom(first);
    // Twice the area that a corner makes with the line between two others; positive on its left.
    const auto area = [&](int from, int to, const Vec3<T>& pos) {
      return dot(cross(corners_[to].pos - corners_[from].pos, pos - corners_[from].pos), face_.normal);
    };
    const int third = highest(first, [&](const Vec3<T>& pos) { return abs(area(first, second, pos)); });
    const T out = area(first, second, corners_[third].pos) > 0 ? -1 : 1;
    const int fourth = highest(first, [&](const Vec3<T>& pos) {
      return greater(out * area(first, second, pos),
                     greater(out * area(second, third, pos), out * area(third, first, pos)));
    });
    return 1U << first | 1U << second | 1U << third | 1U << fourth;
  }

  KG_HD Touch<T> touchAt(const Corner& corner) const {
    const int faceSpans = corner.faceSide == kNone ? 2 : corner.otherSide == kNone ? 0 : 1;
    Vec3<T> onFace = face_.corners[greater<int>(corner.faceSide, 0)];
    Vec3<T> onOther = other_.corners[greater<int>(corner.otherSide, 0)];
    Witness<T> witness{faceOfA_ ? onFace : onOther, faceOfA_ ? onOther : onFace};
    if (faceSpans == 1) {
      witness.spans[faceOfA_ ? 0 : 1] = face_.side(corner.faceSide);
      witness.spans[faceOfA_ ? 1 : 0] = other_.side(corner.otherSide);
    } else {
      const Vec3<T>& normal = faceSpans == 2 ? face_.normal : other_.normal;
      witness.spans[0] = perpendicular(normal);
      witness.spans[1] = cross(normal, witness.spans[0]);
    }
    witness.normal = faceOfA_ ? face_.normal : -face_.normal;
    witness.normalOf = faceOfA_ ? NormalOf::FaceOfA : NormalOf::FaceOfB;
    witness.spansOfA = faceOfA_ ? faceSpans : 2 - faceSpans;
    witness.spansOfB = 2 - witness.spansOfA;
    (faceOfA_ ? witness.sweptB : witness.sweptA) = swept_;
    const T height = heightOf(corner.pos), dist = height - pair_.rounding();
    const Vec3<T> pos = corner.pos - face_.normal * ((faceOfA_ ? pair_.b : pair_.a).skin.rounding + dist / 2);
    return {witness, faceOfA_ ? pos : pair_.place * pos, dist};
  }

  const ConvexPair<T>& pair_;
  bool faceOfA_, swept_;
  const Outline<T>&face_, &other_;  // each in its own solid's frame
  Outline<T> placed_;               // the other, in the face's frame
  T reach_, tolerance_;
  unsigned othersOutside_ = 0;
  unsigned crossings_[kMaxFaceCorners];  // by side of the face, a bit for each side of the other
  int count_ = 0;
  Corner corners_[kMaxCorners];
};

template <class T>
KG_HD_CALL void addFacePatch(const ConvexPair<T>& pair, bool faceOfA, const Outline<T>& ofA,
                             const Outline<T>& ofB, T margin, int limit, Touches<T>& out) {
  FacePatch<T>(pair, faceOfA, faceOfA ? ofA : ofB, faceOfA ? ofB : ofA, margin).collect(limit, out);
}

/// As in MuJoCo, a face that is tilted against another bears on that with one side alone, if one at its
/// lowest corner lies level. The rim of a cylinder has no sides.
template <class T>
KG_HD_CALL void addEdgePatch(const ConvexPair<T>& pair, bool faceOfA, const Outline<T>& ofA,
                             const Outline<T>& ofB, T margin, Touches<T>& out) {
  if ((faceOfA ? pair.b : pair.a).type == GeomType::Cylinder) return;
  const Outline<T>&face = faceOfA ? ofA : ofB, &other = faceOfA ? ofB : ofA;
  const Mat3<T>& turn = pair.place.turn;
  const Vec3<T> down = -(faceOfA ? turn.transposeTimes(face.normal) : turn * face.normal);
  int lowest = 0;
  for (int i = 1; i < other.count; ++i) {
    if (dot(other.corners[i] - other.corners[lowest], down) > 0) lowest = i;
  }
  const auto slope = [&](int side) { return square(dot(normalized(other.side(side)), down)); };
  const int before = (lowest == 0 ? other.count : lowest) - 1,
            side = slope(before) < slope(lowest) ? before : lowest;
  if (slope(side) > 1 - square(kParallelCosine<T>)) return;
  const Outline<T> edge{2, {}, {other.corners[side], other.corners[other.next(side)]}};
  addFacePatch(pair, faceOfA, faceOfA ? ofA : edge, faceOfA ? edge : ofB, margin, kMaxPatchPoints, out);
}

}  // namespace kinegraph

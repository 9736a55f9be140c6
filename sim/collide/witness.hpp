// A contact as the two features that make it. The search finds them in plain numbers; resolve() then makes
// the contact a smooth function of the poses, so that dual numbers give its exact derivatives.
#pragma once

#include "sim/collide/convex.hpp"
#include "sim/packed/contact.hpp"

namespace kinegraph {

template <class S>
struct Resolution {
  ContactPoint<S> point;  // in the frame of a
  Real<S> along[2];       // where it lies on each span, from 0 to 1
  Real<S> turned;         // by the Newton step, in radians
};

/// u' H v, where H is the derivative of ellipsoidSupport by its direction.
template <class T>
KG_HD T ellipsoidBend(const Vec3<T>& radii, const Vec3<T>& direction, const Vec3<T>& u, const Vec3<T>& v) {
  const Vec3<T> stretched = scaled(radii, direction), unit = normalized(stretched);
  return dot(cross(scaled(radii, u), unit), cross(scaled(radii, v), unit)) /
         greater(norm(stretched), kTiny<T>);
}

/// A witness's features in the frame of a.
template <class S>
class FeaturePair {
 public:
  using T = Real<S>;

  KG_HD FeaturePair(const Witness<T>& witness, const Skin<T>& skinA, const Skin<T>& skinB,
                    const RelativeFrame<S>& place)
      : witness_(witness), skinA_(skinA), skinB_(skinB), place_(place) {
    for (int i = 0; i < 2; ++i) {
      spans_[i] = witness.spans[i].template as<S>();
      if (i >= witness.spansOfA) spans_[i] = place.turn * spans_[i];
    }
  }

  KG_HD Resolution<S> resolve() const {
    Resolution<S> result{};
    const Vec3<S> normal = findNormal(result.turned);
    Vec3<S> onA = pointOfA(normal);
    const Vec3<S> between = pointOfB(normal) - onA;
    // between + x[0] spans[0] + x[1] spans[1] = gap normal
    S gap = dot(between, normal), x[2] = {0, 0};
    if (witness_.spanCount() == 1) x[0] = -dot(between, spans_[0]) / dot(spans_[0], spans_[0]);
    if (witness_.spanCount() == 2) {
      const Vec3<S> across = cross(spans_[0], spans_[1]), aside = cross(between, normal);
      const S volume = dot(across, normal);
      if (abs(volume) > kTiny<T>) {
        const S inverse = 1 / volume;
        gap = dot(between, across) * inverse;
        x[0] = dot(aside, spans_[1]) * inverse;
        x[1] = -dot(aside, spans_[0]) * inverse;
      }
    }
    for (int i = 0; i < 2; ++i) {
      if (i < witness_.spansOfA) {
        x[i] = -x[i];
        onA += spans_[i] * x[i];
      }
      result.along[i] = valueOf(x[i]);
    }
    const S dist = gap - (skinA_.rounding + skinB_.rounding);
    result.point = {onA + normal * (dist * T(0.5) + skinA_.rounding), normal, dist};
    return result;
  }

 private:
  KG_HD Vec3<S> pointOfA(const Vec3<S>& normal) const {
    const Vec3<S> point = witness_.onA.template as<S>();
    return witness_.sweptA ? point + ellipsoidSupport(skinA_.radii, normal) : point;
  }

  KG_HD Vec3<S> pointOfB(const Vec3<S>& normal) const {
    Vec3<S> point = witness_.onB.template as<S>();
    if (witness_.sweptB) point -= ellipsoidSupport(skinB_.radii, place_.turn.transposeTimes(normal));
    return place_ * point;
  }

  KG_HD Vec3<S> findNormal(T& turned) const {
    const Vec3<S> given = witness_.normal.template as<S>();
    if (witness_.normalOf == NormalOf::FaceOfA) return given;
    if (witness_.normalOf == NormalOf::FaceOfB) return place_.turn * given;
    if (witness_.spanCount() < 2) return newtonStep(given, turned);
    const Vec3<S> across = normalized(cross(spans_[0], spans_[1]));
    return dot(valueOf(across), witness_.normal) > 0 ? across : -across;
  }

  /// One step towards the normal with the widest gap, among those across the span. At the solution the step
  /// is zero and its slope is the normal's, by the implicit function theorem, so the matrix needs no
  /// derivatives.
  KG_HD Vec3<S> newtonStep(const Vec3<S>& start, T& turned) const {
    const bool onSpan = witness_.spanCount() == 1;
    const Vec3<S> v = onSpan ? normalized(spans_[0]) : perpendicular(witness_.normal).template as<S>();
    const Vec3<S> u = normalized(cross(v, start)), normal = cross(u, v);
    const Vec3<S> between = pointOfB(normal) - pointOfA(normal);
    const Vec3<T> n = valueOf(normal), plainU = valueOf(u), plainV = valueOf(v);
    const T gap = dot(valueOf(between), n), uu = gap + bend(n, plainU, plainU);
    const T uv = onSpan ? 0 : bend(n, plainU, plainV), vv = onSpan ? uu : gap + bend(n, plainV, plainV);
    const T determinant = uu * vv - uv * uv;
    if (!(abs(determinant) > kTiny<T>)) return normal;
    const S pullU = dot(between, u), pullV = onSpan ? S(0) : dot(between, v);
    const Vec3<S> step = u * (pullU * (vv / determinant) - pullV * (uv / determinant)) +
                         v * (pullV * (uu / determinant) - pullU * (uv / determinant));
    turned = norm(valueOf(step));
    const T longest = longestStep(n);
    return normalized(normal + step * S(turned > longest ? longest / turned : 1));
  }

  /// Short of a cylinder's axis, where its rim's farthest point swings about.
  KG_HD T longestStep(const Vec3<T>& normal) const {
    T room = 1;
    if (witness_.sweptA && skinA_.radii.z == 0) room = norm(cross(normal, Vec3<T>::unit(2)));
    if (witness_.sweptB && skinB_.radii.z == 0)
      room = lesser(room, norm(cross(normal, valueOf(place_.turn.z))));
    return room / 2;
  }

  KG_HD T bend(const Vec3<T>& normal, const Vec3<T>& u, const Vec3<T>& v) const {
    const T ofA = witness_.sweptA ? ellipsoidBend(skinA_.radii, normal, u, v) : 0;
    if (!witness_.sweptB) return ofA;
    const Mat3<T> turn{valueOf(place_.turn.x), valueOf(place_.turn.y), valueOf(place_.turn.z)};
    return ofA + ellipsoidBend(skinB_.radii, turn.transposeTimes(normal), turn.transposeTimes(u),
                               turn.transposeTimes(v));
  }

  const Witness<T>& witness_;
  const Skin<T>&skinA_, &skinB_;
  const RelativeFrame<S>& place_;
  Vec3<S> spans_[2];
};

template <class S>
KG_HD_CALL Resolution<S> resolve(const Witness<Real<S>>& witness, const Skin<Real<S>>& skinA,
                                 const Skin<Real<S>>& skinB, const RelativeFrame<S>& place) {
  return FeaturePair<S>(witness, skinA, skinB, place).resolve();
}

/// Takes the witness's normal to the solution. `turned` stays large if Newton's method fails.
template <class T>
KG_HD_CALL Resolution<T> converge(const ConvexPair<T>& pair, Witness<T>& witness) {
  constexpr int kMaxSteps = 16;
  Resolution<T> result{};
  for (int step = 0; step < kMaxSteps; ++step) {
    result = resolve(witness, pair.a.skin, pair.b.skin, pair.place);
    witness.normal = result.point.normal;
    if (square(result.turned) < kEpsilon<T>) break;
  }
  return result;
}

template <class T>
KG_HD bool converged(const Resolution<T>& resolution) {
  return resolution.turned < T(1e-3);
}

/// A witness with its contact's place and distance, by which contacts are chosen.
template <class T>
struct Touch {
  Witness<T> witness;
  Vec3<T> pos;
  T dist;
};

/// The most points of two flat parts, unless both are of boxes.
constexpr int kMaxPatchPoints = 4;

template <class T>
struct Touches {
  int count;
  Touch<T> items[kMaxPairContacts + kMaxPatchPoints];  // a height field adds a patch, then thins them out

  KG_HD void add(const Touch<T>& touch) { items[count++] = touch; }
};

}  // namespace kinegraph

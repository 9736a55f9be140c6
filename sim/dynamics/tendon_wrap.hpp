// The shortest way between two points round a sphere or an endless cylinder.
#pragma once

#include "sim/math/dual.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

/// Where a tendon meets and leaves an obstacle, in the obstacle's frame.
template <class S>
struct Detour {
  bool taken = false;
  Vec3<S> entry, exit;
  S length;  // between the two
};

// The functions on circles work in the plane z = 0.

template <class T>
KG_HD Vec3<T> nearestToCentre(const Vec3<T>& from, const Vec3<T>& to) {
  const Vec3<T> span = to - from;
  return from + span * clamp(-dot(span, from) / dot(span, span), 0, 1);
}

/// Where a line from `point` grazes the circle: counter-clockwise of the point if `sense` is 1, clockwise if
/// -1.
template <class S>
KG_HD Vec3<S> grazingPoint(const Vec3<S>& point, Real<S> radius, Real<S> sense) {
  const S squared = dot(point, point), across = sqrt(squared - radius * radius) * sense;
  return (point * S(radius) + Vec3<S>{-point.y, point.x, 0} * across) * (radius / squared);
}

/// From `a` to `b`, counter-clockwise about the centre.
template <class S>
KG_HD S angleBetween(const Vec3<S>& a, const Vec3<S>& b) {
  return atan2(cross(a, b).z, dot(a, b));
}

/// The tendon winds about the centre as far as the straight way does, or the way through `side` if that is
/// not null. Its two legs cover acos(radius / distance) of that angle each, and what is left is its arc.
template <class S, class T>
KG_HD Detour<S> wrapCircle(const Vec3<S>& from, const Vec3<S>& to, T radius, const Vec3<T>* side) {
  const Vec3<T> a = valueOf(from), b = valueOf(to);
  if (lesser(dot(a, a), dot(b, b)) < radius * radius) return {};
  S winding = angleBetween(from, to);
  if (side != nullptr) {
    const T bySide = angleBetween(a, *side) + angleBetween(*side, b);
    winding += 2 * kPi<T> * std::round((bySide - valueOf(winding)) / (2 * kPi<T>));
  }
  const auto leg = [&](const Vec3<S>& end) {
    return atan2(sqrt(dot(end, end) - radius * radius), S(radius));
  };
  const T sense = winding < 0 ? -1 : 1;
  const S arc = winding * sense - leg(from) - leg(to);
  if (arc <= 0) return {};
  return {true, grazingPoint(from, radius, sense), grazingPoint(to, radius, -sense), arc * radius};
}

/// A side site inside the geom makes it a ring, which the tendon touches at one point.
template <class S, class T>
KG_HD Detour<S> threadCircle(const Vec3<S>& from, const Vec3<S>& to, T radius) {
  const S lengthA = norm(from), lengthB = norm(to);
  if (lesser(lengthA, lengthB) <= radius || norm(nearestToCentre(valueOf(from), valueOf(to))) <= radius)
    return {};
  const S turn = cross(from, to).z, opening = atan2(abs(turn), dot(from, to));

  // Both legs meet the circle at the same angle, which leaves them to span `opening` between them.
  const auto spanOf = [&](const auto& incidence, const auto& length) {
    return incidence - asin(sin(incidence) * radius / length);
  };
  const auto span = [&](T incidence) {
    const Dual<T> x = Dual<T>::moving(incidence, 1);
    return spanOf(x, Dual<T>(valueOf(lengthA))) + spanOf(x, Dual<T>(valueOf(lengthB)));
  };
  // The span is convex in the angle, so Newton's method descends to the root from a right angle.
  T root = kPi<T> / 2;
  for (int i = 0; i < 30; ++i) {
    const Dual<T> at = span(root);
    const T step = (at.value - valueOf(opening)) / at.derivative[0];
    root -= step;
    if (step < 4 * kEpsilon<T>) break;
  }
  const S incidence =
      root - (spanOf(S(root), lengthA) + spanOf(S(root), lengthB) - opening) / span(root).derivative[0];
  const S angle = spanOf(incidence, lengthA) * T(turn > 0 ? 1 : -1);
  const Vec3<S> point = (from * cos(angle) + Vec3<S>{-from.y, from.x, 0} * sin(angle)) * (radius / lengthA);
  return {true, point, point, 0};
}

/// The ends, and `side` if it is not null, are in the obstacle's frame.
template <class S, class T>
KG_HD_CALL Detour<S> wrapObstacle(WrapType type, T radius, const Vec3<S>& from, const Vec3<S>& to,
                                  const Vec3<T>* side) {
  Mat3<S> plane{Vec3<S>::unit(0), Vec3<S>::unit(1), {}};
  if (type == WrapType::Sphere) {
    plane.x = normalized(from);
    Vec3<S> normal = cross(from, to);
    if (norm(valueOf(normal)) < kTiny<T>) {
      normal = cross(plane.x, Vec3<S>{1, 1, 1} - Vec3<S>::unit(largestAxis(absolute(valueOf(plane.x)))));
    }
    plane.y = normalized(cross(normalized(normal), plane.x));
  }
  const Vec3<S> a = plane.transposeTimes(from), b = plane.transposeTimes(to);
  if (dot(b - a, b - a) < kTiny<T>) return {};
  Vec3<T> flatSide{};
  if (side != nullptr) flatSide = valueOf(plane.transposeTimes(side->template as<S>()));
  Detour<S> detour = side != nullptr && norm(*side) < radius
                         ? threadCircle(a, b, radius)
                         : wrapCircle(a, b, radius, side != nullptr ? &flatSide : nullptr);
  if (!detour.taken) return detour;
  const S before = norm(detour.entry - a), after = norm(detour.exit - b);
  detour.entry = plane * detour.entry;
  detour.exit = plane * detour.exit;
  if (type == WrapType::Cylinder) {
    // Unrolled, the path is straight, so it climbs evenly.
    const S climb = (to.z - from.z) / (before + detour.length + after);
    detour.entry.z = from.z + climb * before;
    detour.exit.z = to.z - climb * after;
    detour.length *= sqrt(1 + climb * climb);
  }
  return detour;
}

}  // namespace kinegraph

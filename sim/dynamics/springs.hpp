// The spring and damper along a coordinate. With stretch x and rate v, their forces are
//     S = x (a + b n + c n^2),     D = v (a + b |v| + c v^2),
// where n is x, or for the three turns or slides of a ball or free joint, the length of their three x.
#pragma once

#include "sim/dynamics/actuator.hpp"

namespace kinegraph {

template <Variant V, class T>
KG_HD bool hasSpring(const Coordinate<T>& law, const CoordinateParameters<T>& own) {
  return own.stiffness != 0 || (V == Variant::General && law.higherStiffness.any());
}

template <class S, class T>
KG_HD S stretchOf(const Coordinate<T>& law, const S& position) {
  return law.slack.holdsStrictly(valueOf(position)) ? S(0) : position - law.slack.clamp(valueOf(position));
}

/// The coordinates whose stretches make up the n of this one.
template <class T>
KG_HD IndexRange springGroup(const Structure<T>& m, int coordinate) {
  if (coordinate >= m.nv || m.dofs[coordinate].kind <= DofKind::Slide) return {coordinate, coordinate + 1};
  const int first = coordinate - m.dofs[coordinate].component;
  return {first, first + 3};
}

/// n, from `positionOf(coordinate)`.
template <class T, class PositionOf>
KG_HD auto springSize(const Structure<T>& m, int coordinate, const PositionOf& positionOf) {
  const auto stretch = [&](int c) { return stretchOf(m.coordinates[c], positionOf(c)); };
  const IndexRange group = springGroup(m, coordinate);
  const auto first = stretch(group.begin);
  if (group.size() == 1) return first;
  return sqrt(square(first) + square(stretch(group.begin + 1)) + square(stretch(group.begin + 2)));
}

/// S / x.
template <class S, class T>
KG_HD S secantStiffness(const Coordinate<T>& law, const CoordinateParameters<T>& own, const S& size) {
  return own.stiffness + size * (law.higherStiffness.quadratic + size * law.higherStiffness.cubic);
}

/// This coordinate's share of its spring's energy.
template <class S, class T>
KG_HD S springEnergy(const Coordinate<T>& law, const S& stiffness, const S& stretch, const S& size) {
  const auto [quadratic, cubic] = law.higherStiffness;
  return square(stretch) * (stiffness * T(0.5) + size * (quadratic / 3 + size * (cubic / 4)));
}

/// D, and its derivative.
template <class S, class T>
KG_HD ByVelocity<S> damperForce(const Coordinate<T>& law, const CoordinateParameters<T>& own, const S& rate) {
  const auto [quadratic, cubic] = law.higherDamping;
  const S speed = abs(rate);
  return {rate * (own.damping + speed * (quadratic + speed * cubic)),
          own.damping + speed * (2 * quadratic + speed * (3 * cubic))};
}

/// -(S + D), and its derivative by the rate. A cable's tension is instead S (1 + D / hypot(S, D)) as it
/// shortens, and S (1 + 2 D / hypot(2 S, D)) as it lengthens.
template <class S, class T>
KG_HD_CALL ByVelocity<S> passiveForce(const Coordinate<T>& law, CoordinateParameters<T> own,
                                      const S& position, const S& size, const S& rate) {
  const S stretch = stretchOf(law, position), spring = stretch * secantStiffness(law, own, size);
  const ByVelocity<S> damper = damperForce(law, own, rate);
  if (!law.cable) return {-(spring + damper.value), -damper.derivative};
  if (stretch <= 0 || spring <= 0) return {0, 0};
  const S ratio = damper.value / (damper.value > 0 ? 2 * spring : spring);
  const S cosine = 1 / sqrt(1 + ratio * ratio);
  return {-(spring + damper.value * cosine), cosine * cosine * cosine * -damper.derivative};
}

}  // namespace kinegraph

// How firm a soft constraint is at a given violation.
#pragma once

#include "sim/packed/structure.hpp"

namespace kinegraph {

template <class T>
struct Impedance {
  T value;
  T derivative;  // by the size of the violation

  /// D: the force is -D z.
  KG_HD T weight(T invWeight) const { return value / greater((1 - value) * invWeight, kTiny<T> * value); }

  /// The adjoint of the violation's size. `byZ` is that of z, which holds stiffness * value * violation, and
  /// `power` is the force times its adjoint; the force is proportional to D.
  KG_HD T pullBack(const Compliance<T>& c, T violation, T byZ, T power) const {
    return derivative * (byZ * c.stiffness * violation + power / (value * (1 - value)));
  }
};

template <class T>
KG_HD_CALL T rarePower(T base, T exponent) {
  return pow(base, exponent);
}

template <class T>
KG_HD Impedance<T> impedanceAt(const Compliance<T>& c, T size) {
  const T x = size * c.inverseWidth;
  if (x >= T(1) || x <= T(0)) return {x <= 0 ? c.low : c.high, 0};
  const bool early = x <= c.midpoint;
  const T fromEnd = early ? x : 1 - x, fraction = fromEnd / (early ? c.midpoint : 1 - c.midpoint);
  const T bend = c.power == 2 ? fraction : rarePower(fraction, c.power - 1), span = c.high - c.low;
  return {c.low + span * (early ? fromEnd * bend : 1 - fromEnd * bend),
          span * c.power * bend * c.inverseWidth};
}

}  // namespace kinegraph

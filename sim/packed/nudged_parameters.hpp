#pragma once

#include "sim/math/dual.hpp"
#include "sim/packed/parameters.hpp"

namespace kinegraph {

/// The numbers of a row of parameters count as columns from here on, well past those of any gradient row.
constexpr int kFirstParameterColumn = 1 << 24;

/// A row whose `lift` gives dual numbers, with the derivative by the one number that is `nudged`.
template <class T>
struct NudgedParameters : Parameters<T> {
  using Lifted = Dual<T>;

  const T* nudged;  // or null

  KG_HD static NudgedParameters along(const Parameters<T>& p, int column) {
    return {p, column < kFirstParameterColumn ? nullptr : p.numbers + (column - kFirstParameterColumn)};
  }
  KG_HD Lifted lift(const T& number) const { return Lifted::moving(number, T(&number == nudged)); }
};

/// Of a number in a row.
template <class T>
KG_HD int placeOf(const Parameters<T>& p, const T& number) {
  return static_cast<int>(&number - p.numbers);
}

}  // namespace kinegraph

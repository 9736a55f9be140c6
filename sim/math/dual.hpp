// Forward-mode differentiation, for small functions whose derivative is not worth writing by hand.
#pragma once

#include "sim/math/scalar.hpp"

namespace kinegraph {

/// A value with its derivatives along N directions. `S` may itself be dual. Comparisons see the value only.
template <class S, int N = 1>
struct Dual {
  S value;
  S derivative[N];

  Dual() = default;
  template <class U>
    requires std::is_convertible_v<U, S>
  KG_HD Dual(U constant) : value(static_cast<S>(constant)), derivative{} {}

  /// A number that changes at `rate` along one direction.
  KG_HD static Dual moving(const S& at, const S& rate, int direction = 0) {
    Dual x(at);
    for (int i = 0; i < N; ++i) x.derivative[i] = i == direction ? rate : S(0);
    return x;
  }

  /// f(this), given f and f' at the value.
  KG_HD Dual chain(const S& f, const S& rate) const {
    Dual y(f);
    for (int i = 0; i < N; ++i) y.derivative[i] = rate * derivative[i];
    return y;
  }

  /// f(a, b), given f and its two partial derivatives.
  KG_HD static Dual chain(const S& f, const Dual& a, const S& byA, const Dual& b, const S& byB) {
    Dual y(f);
    for (int i = 0; i < N; ++i) y.derivative[i] = byA * a.derivative[i] + byB * b.derivative[i];
    return y;
  }

  KG_HD friend Dual operator+(Dual a, const Dual& b) {
    a.value += b.value;
    for (int i = 0; i < N; ++i) a.derivative[i] += b.derivative[i];
    return a;
  }
  KG_HD friend Dual operator-(Dual a, const Dual& b) {
    a.value -= b.value;
    for (int i = 0; i < N; ++i) a.derivative[i] -= b.derivative[i];
    return a;
  }
  KG_HD friend Dual operator-(const Dual& a) { return a.chain(-a.value, S(-1)); }
  KG_HD friend Dual operator*(const Dual& a, const Dual& b) {
    return chain(a.value * b.value, a, b.value, b, a.value);
  }
  template <Number U>
  KG_HD friend Dual operator*(const Dual& a, U b) {
    return a.chain(a.value * Real<S>(b), S(Real<S>(b)));
  }
  template <Number U>
  KG_HD friend Dual operator*(U a, const Dual& b) {
    return b * a;
  }
  KG_HD friend Dual operator/(const Dual& a, const Dual& b) {
    const S inverse = S(1) / b.value;
    const S quotient = a.value / b.value;
    return chain(quotient, a, inverse, b, -quotient * inverse);
  }
  KG_HD Dual& operator+=(const Dual& b) { return *this = *this + b; }
  KG_HD Dual& operator-=(const Dual& b) { return *this = *this - b; }
  KG_HD Dual& operator*=(const Dual& b) { return *this = *this * b; }
  KG_HD Dual& operator/=(const Dual& b) { return *this = *this / b; }

  KG_HD friend bool operator==(const Dual& a, const Dual& b) { return a.value == b.value; }
  KG_HD friend bool operator<(const Dual& a, const Dual& b) { return a.value < b.value; }
  KG_HD friend bool operator>(const Dual& a, const Dual& b) { return a.value > b.value; }
  KG_HD friend bool operator<=(const Dual& a, const Dual& b) { return a.value <= b.value; }
  KG_HD friend bool operator>=(const Dual& a, const Dual& b) { return a.value >= b.value; }

  KG_HD friend Real<S> valueOf(const Dual& x) { return valueOf(x.value); }
  KG_HD friend Dual abs(const Dual& x) { return x.value < 0 ? -x : x; }
  KG_HD friend Dual sin(const Dual& x) { return x.chain(sin(x.value), cos(x.value)); }
  KG_HD friend Dual cos(const Dual& x) { return x.chain(cos(x.value), -sin(x.value)); }
  KG_HD friend Dual log(const Dual& x) { return x.chain(log(x.value), S(1) / x.value); }
  KG_HD friend Dual exp(const Dual& x) {
    const S y = exp(x.value);
    return x.chain(y, y);
  }
  /// The derivative at zero is taken as zero, which keeps norms differentiable at their kink.
  KG_HD friend Dual sqrt(const Dual& x) {
    const S y = sqrt(x.value);
    return x.chain(y, y > 0 ? S(0.5) / y : S(0));
  }
  KG_HD friend Dual inverseSqrt(const Dual& x) {
    const S y = inverseSqrt(x.value);
    return x.chain(y, S(-0.5) * y / x.value);
  }
  KG_HD friend Dual pow(const Dual& x, Real<S> power) {
    return x.chain(pow(x.value, power), power * pow(x.value, power - 1));
  }
  KG_HD friend Dual atan2(const Dual& y, const Dual& x) {
    const S squared = square(x.value) + square(y.value);
    const S inverse = squared > 0 ? S(1) / squared : S(0);
    return chain(atan2(y.value, x.value), y, x.value * inverse, x, -y.value * inverse);
  }
  KG_HD friend Dual asin(const Dual& x) { return atan2(x, sqrt(greater(1 - x * x, 0))); }
  KG_HD friend Dual acos(const Dual& x) { return atan2(sqrt(greater(1 - x * x, 0)), x); }
};

template <class S, int N>
struct RealOf<Dual<S, N>> {
  using Type = Real<S>;
};

}  // namespace kinegraph

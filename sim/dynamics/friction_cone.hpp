// The force of one soft contact as a function of z, its acceleration less the reference acceleration.
// The force is the negative gradient of a convex cost; `stiffen` applies that cost's Hessian.
#pragma once

#include "sim/math/spatial.hpp"

namespace kinegraph {

/// Components in a contact's frame: along the normal and two tangents, then (if N is 6) about them.
template <class T, int N>
struct Local {
  T at[N];

  KG_HD T& operator[](int k) { return at[k]; }
  KG_HD T operator[](int k) const { return at[k]; }
  /// this + step * rate.
  KG_HD Local moved(const Local& rate, T step) const {
    Local sum;
    for (int k = 0; k < N; ++k) sum[k] = at[k] + step * rate[k];
    return sum;
  }
  KG_HD friend T dot(const Local& a, const Local& b) {
    T sum = 0;
    for (int k = 0; k < N; ++k) sum += a[k] * b[k];
    return sum;
  }
};

/// Where a cost is not quadratic, so that a Newton step is not exact.
constexpr int kCurvedZone = -1;

/// The cost is weight / 2 times the sum over the edges of min(0, z[0] +- friction z[k])^2.
template <class T, int N>
struct Pyramid {
  T weight;
  const T* friction;  // [N - 1]
  int directions;     // of friction, at least 1

  KG_HD Local<T, N> force(const Local<T, N>& z) const {
    Local<T, N> f{};
    for (int k = 1; k < N; ++k) {
      if (k > directions) break;
      const T side = friction[k - 1] * z[k], plus = lesser(z[0] + side, 0), minus = lesser(z[0] - side, 0);
      f[0] -= weight * (plus + minus);
      f[k] = weight * friction[k - 1] * (minus - plus);
    }
    return f;
  }

  KG_HD Local<T, N> stiffen(const Local<T, N>& z, const Local<T, N>& x) const {
    Local<T, N> y{};
    for (int k = 1; k < N; ++k) {
      if (k > directions) break;
      const T side = friction[k - 1] * z[k], shift = friction[k - 1] * x[k];
      const T plus = z[0] + side < 0 ? x[0] + shift : 0, minus = z[0] - side < 0 ? x[0] - shift : 0;
      y[0] += weight * (plus + minus);
      y[k] = weight * friction[k - 1] * (plus - minus);
    }
    return y;
  }

  /// A bit for each edge that pushes.
  KG_HD int zone(const Local<T, N>& z) const {
    int bits = 0;
    for (int k = 1; k < N; ++k) {
      const T side = friction[k - 1] * z[k];
      if (k <= directions) bits = 4 * bits + (z[0] + side < 0 ? 1 : 0) + (z[0] - side < 0 ? 2 : 0);
    }
    return weight > 0 ? bits : 0;
  }
};

/// With u = (mu z[0], friction z[k]...), the cost is weight / (2 mu^2) times the squared distance from u to
/// the cone u[0] >= mu |u[1...]|. Unused directions have no friction.
template <class T, int N>
struct EllipticCone {
  enum Zone { kApart = 0, kSticking = 1, kSlipping = kCurvedZone };

  T weight;
  const T* friction;  // [N - 1]
  T mu;               // friction[0] / sqrt(impratio)

  KG_HD Local<T, N> scale(const Local<T, N>& z) const {
    Local<T, N> u{{z[0] * mu}};
    for (int k = 1; k < N; ++k) u[k] = z[k] * friction[k - 1];
    return u;
  }
  KG_HD static T sideways(const Local<T, N>& a, const Local<T, N>& b) {
    T sum = 0;
    for (int k = 1; k < N; ++k) sum += a[k] * b[k];
    return sum;
  }
  KG_HD Zone zoneOf(T normal, T slip) const {
    return weight == 0 || normal >= mu * slip ? kApart : mu * normal + slip <= 0 ? kSticking : kSlipping;
  }
  KG_HD int zone(const Local<T, N>& z) const {
    const Local<T, N> u = scale(z);
    return zoneOf(u[0], sqrt(sideways(u, u)));
  }

  KG_HD Local<T, N> force(const Local<T, N>& z) const {
    Local<T, N> u = scale(z);
    const T slip = sqrt(sideways(u, u));
    const Zone zone = zoneOf(u[0], slip);
    if (zone == kApart) return {};
    if (zone == kSlipping) {
      u[0] = (u[0] - mu * slip) / (1 + mu * mu);
      for (int k = 1; k < N; ++k) u[k] *= -mu * u[0] / slip;
    }
    return Local<T, N>{}.moved(scale(u), -weight / (mu * mu));
  }

  KG_HD Local<T, N> stiffen(const Local<T, N>& z, const Local<T, N>& x) const {
    const Local<T, N> u = scale(z);
    const T slip = sqrt(sideways(u, u));
    const Zone zone = zoneOf(u[0], slip);
    if (zone == kApart) return {};
    Local<T, N> y = scale(x);
    if (zone == kSlipping) {
      const T slipRate = sideways(u, y) / slip, depth = (u[0] - mu * slip) / (1 + mu * mu);
      y[0] = (y[0] - mu * slipRate) / (1 + mu * mu);
      for (int k = 1; k < N; ++k) y[k] = -mu / slip * (y[0] * u[k] + depth * (y[k] - slipRate * u[k] / slip));
    }
    return Local<T, N>{}.moved(scale(y), weight / (mu * mu));
  }
};

}  // namespace kinegraph

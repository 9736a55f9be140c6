// The force of one soft contact as a function of z, its acceleration less the reference acceleration.
// The force is the negative gradient of a convex cost; `stiffen` applies that cost's Hessian.
#pragma once

#include "sim/packed/contact_law.hpp"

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

/// A Pyramid by the forces of its edges, with some give.
///
/// MuJoCo's weight grows as 1 / friction^2, so with little friction it swamps the mass matrix in the Hessian.
/// A compliance in series bounds the stiffness along the normal, and leaves that of friction as it is. With
/// x[e] = z[0] +- friction z[k] on the edges that push, n the sum of their shares and the mean weighted by
/// those, their forces are
///     -weight share[e] (x[e] - mean x + mean x / (1 + n give.normal)).
template <class T>
struct PyramidEdges {
  using Vector = Local<T, 6>;

  Pyramid<T, 6> pyramid;
  PyramidGive<T> give;

  KG_HD_CALL Vector force(const Vector& z) const {
    return gather(respond(zone(z), spread(z, true)), true, -1);
  }
  KG_HD_CALL Vector stiffen(const Vector& z, const Vector& x) const {
    return gather(respond(zone(z), spread(x, true)), true, 1);
  }

  /// A bit for each edge that pushes. One that would pull, were the others to push, never does.
  KG_HD_CALL int zone(const Vector& z) const {
    const Edges x = spread(z, true);
    int bits = pyramid.weight > 0 ? (1 << 2 * pyramid.directions) - 1 : 0;
    for (int before = 0; bits != before && bits != 0;) {
      before = bits;
      const Edges response = respond(bits, x);
      for (int e = 0; e < kEdges; ++e) {
        if (!(response.common + response.own[e] < 0)) bits &= ~(1 << e);
      }
    }
    return bits;
  }

  /// The normal force, and the most friction that each pair of opposite edges gives while their sum is held.
  KG_HD_CALL Vector limits(const Vector& z) const {
    return gather(respond(zone(z), spread(z, true)), false, -1);
  }
  KG_HD_CALL Vector pullBackLimits(const Vector& z, const Vector& byLimits) const {
    return gather(respond(zone(z), spread(byLimits, false)), true, -1);
  }

 private:
  static constexpr int kEdges = 10;

  /// A number for each edge in `bits`, in two parts, since one may be lost in the other's rounding.
  struct Edges {
    T common, own[kEdges];
    int bits;
  };

  /// x[0] + friction x[k], with the second part negated on odd edges if they are `opposed`.
  KG_HD Edges spread(const Vector& x, bool opposed) const {
    Edges edges{x[0]};
    for (int e = 0; e < kEdges; ++e)
      edges.own[e] = (opposed && e % 2 == 1 ? -1 : 1) * pyramid.friction[e / 2] * x[1 + e / 2];
    return edges;
  }

  /// The transpose of `spread`, times the shares and `sign`.
  KG_HD Vector gather(const Edges& edges, bool opposed, T sign) const {
    Vector sum{};
    for (int e = 0; e < kEdges; ++e) {
      if ((edges.bits >> e & 1) == 0) continue;
      const T share = sign * give.shares[e / 2];
      sum[0] += share * edges.common;  // the own parts of a response add up to zero
      sum[1 + e / 2] +=
          (opposed && e % 2 == 1 ? -share : share) * pyramid.friction[e / 2] * (edges.common + edges.own[e]);
    }
    return sum;
  }

  /// The negated forces over their shares, were the edges in `bits` to push.
  KG_HD Edges respond(int bits, const Edges& x) const {
    T count = 0, mean = 0;
    int pivot = 0;
    for (int e = 0; e < kEdges; ++e) {
      if ((bits >> e & 1) == 0) continue;
      if (count == 0 || give.shares[e / 2] > give.shares[pivot / 2]) pivot = e;
      count += give.shares[e / 2];
    }
    if (count == 0) return {};
    // Measured from one of the edges, so that an edge that pushes alone has exactly no own part.
    for (int e = 0; e < kEdges; ++e) mean += (bits >> e & 1) * give.shares[e / 2] * (x.own[e] - x.own[pivot]);
    mean /= count;
    Edges y{pyramid.weight / (1 + count * give.normal) * (x.common + x.own[pivot] + mean), {}, bits};
    for (int e = 0; e < kEdges; ++e) y.own[e] = pyramid.weight * (x.own[e] - x.own[pivot] - mean);
    return y;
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

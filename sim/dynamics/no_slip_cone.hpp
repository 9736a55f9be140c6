// A contact in the second solve of noslip (no_slip.hpp): its normal force is held, and its friction is nearly
// rigid up to the limits that the first solve left it.
#pragma once

#include "sim/dynamics/friction_cone.hpp"

namespace kinegraph {

/// The friction is the point of the allowed set that is nearest u = -weight z, in the metric 1 / weight.
/// That set is the box |f[k]| <= limit[k], or the ellipsoid with those half axes, on which
///     f[k] = -s[k] z[k],   s[k] = weight[k] / (1 + lambda weight[k] / limit[k]^2).
template <class T>
struct NoSlipCone {
  using Vector = Local<T, 6>;

  Vector weight;  // [0] is not used
  Vector limit;   // [0] is the normal force; 0 along a direction with no friction
  bool round;

  KG_HD_CALL Vector force(const Vector& z) const {
    const Vector s = secants(multiplier(z));
    Vector f{{limit[0]}};
    for (int k = 1; k < 6; ++k) f[k] = round ? -s[k] * z[k] : clamp(-weight[k] * z[k], -limit[k], limit[k]);
    return f;
  }

  /// On the ellipsoid, with its outward normal n: S x - S n (n' S x) / (n' S n).
  KG_HD_CALL Vector stiffen(const Vector& z, const Vector& x) const {
    const T lambda = multiplier(z);
    const Vector s = secants(lambda);
    Vector y{};
    for (int k = 1; k < 6; ++k) y[k] = round || side(z, k) == 0 ? s[k] * x[k] : 0;
    if (lambda == 0) return y;
    const Rim rim(*this, z, s);
    return y.moved(rim.stiffened, -dot(rim.stiffened, x) / rim.stiffness);
  }

  KG_HD_CALL int zone(const Vector& z) const {
    if (limit[0] == 0) return 0;
    if (round) return multiplier(z) > 0 ? kCurvedZone : 1;
    int digits = 1;
    for (int k = 1; k < 6; ++k) digits = 3 * digits + 1 + side(z, k);
    return digits;
  }

  /// The adjoint of `limit` from that of the force. An ellipsoid only ever grows as a whole, so its first
  /// axis stands for all.
  KG_HD_CALL Vector pullBackLimits(const Vector& z, const Vector& byForce) const {
    Vector by{{byForce[0]}};
    for (int k = 1; k < 6 && !round; ++k) by[k] = side(z, k) * byForce[k];
    if (const T lambda = multiplier(z); lambda > 0) {
      const Rim rim(*this, z, secants(lambda));
      by[1] = dot(rim.stiffened, byForce) / rim.stiffness * rim.scale / limit[1];
    }
    return by;
  }

 private:
  /// S n and n' S n, with n[k] = scale f[k] / limit[k]^2. The scale keeps them in f32's range.
  struct Rim {
    Vector stiffened{};
    T stiffness = 0, scale;

    KG_HD Rim(const NoSlipCone& cone, const Vector& z, const Vector& s) : scale(cone.limit[1]) {
      for (int k = 1; k < 6; ++k) {
        if (s[k] == 0) continue;
        const T normal = -s[k] * z[k] / cone.limit[k] * (scale / cone.limit[k]);
        stiffened[k] = s[k] * normal;
        stiffness += stiffened[k] * normal;
      }
    }
  };

  /// Of the box: 1 or -1 at that limit, and 0 between them.
  KG_HD int side(const Vector& z, int k) const {
    if (limit[k] == 0 || abs(weight[k] * z[k]) < limit[k]) return 0;
    return z[k] < 0 ? 1 : -1;
  }

  KG_HD Vector secants(T lambda) const {
    Vector s{};
    for (int k = 1; k < 6; ++k) {
      if (limit[k] > 0) s[k] = weight[k] / (1 + lambda / limit[k] * weight[k] / limit[k]);
    }
    return s;
  }

  /// lambda; 0 inside the ellipsoid, and for a box. With r = |f / limit|, 1 / r is concave and nearly
  /// straight in lambda, so Newton's method on it rises to the root.
  KG_HD T multiplier(const Vector& z) const {
    constexpr int kMostSteps = 20;
    T lambda = 0;
    // Each direction alone bounds the root from below.
    for (int k = 1; k < 6 && round; ++k)
      lambda = greater(lambda, limit[k] * (abs(z[k]) - limit[k] / weight[k]));
    for (int step = 0; step < kMostSteps && round; ++step) {
      const Vector s = secants(lambda);
      T squared = 0, fall = 0;
      for (int k = 1; k < 6; ++k) {
        if (s[k] == 0) continue;
        const T share = square(s[k] * z[k] / limit[k]);
        squared += share;
        fall += share * (s[k] / limit[k] / limit[k]);
      }
      if (!(squared > 1 + 8 * kEpsilon<Real<T>>)) break;
      lambda += (sqrt(squared) - 1) * squared / fall;
    }
    return lambda;
  }
};

}  // namespace kinegraph

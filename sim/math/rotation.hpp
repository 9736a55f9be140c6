// Unit quaternions, stored (w, x, y, z) as in MuJoCo, and rigid poses.
#pragma once

#include "sim/math/vector.hpp"

namespace kinegraph {

template <class S>
struct Quat {
  S w;
  Vec3<S> v;

  KG_HD static Quat identity() { return {S(1), {}}; }
  KG_HD static Quat load(const S* from) { return {from[0], Vec3<S>::load(from + 1)}; }
  KG_HD void store(S* to) const { to[0] = w, v.store(to + 1); }
  KG_HD static Quat aboutAxis(const Vec3<S>& unitAxis, const S& angle) {
#ifdef __CUDA_ARCH__
    // In half turns, the reduction of the angle is exact and needs no slow path.
    if constexpr (std::is_same_v<S, float>) {
      float sine = 0, cosine = 0;
      sincospif(angle * float(0.5 / kPi<double>), &sine, &cosine);
      return {cosine, unitAxis * sine};
    }
#endif
    const S half = angle * Real<S>(0.5);
    return {cos(half), unitAxis * sin(half)};
  }

  template <class U>
  KG_HD Quat<U> as() const {
    return {U(w), v.template as<U>()};
  }
  KG_HD Quat inverse() const { return {w, -v}; }

  KG_HD friend Quat operator*(const Quat& a, const Quat& b) {
    return {a.w * b.w - dot(a.v, b.v), b.v * a.w + a.v * b.w + cross(a.v, b.v)};
  }
  KG_HD friend Vec3<S> operator*(const Quat& q, const Vec3<S>& p) {
    const Vec3<S> twice = cross(q.v + q.v, p);
    return p + twice * q.w + cross(q.v, twice);
  }

  KG_HD Vec3<S> xAxis() const {
    return {1 - 2 * (v.y * v.y + v.z * v.z), 2 * (v.x * v.y + w * v.z), 2 * (v.x * v.z - w * v.y)};
  }
  KG_HD Vec3<S> yAxis() const {
    return {2 * (v.x * v.y - w * v.z), 1 - 2 * (v.x * v.x + v.z * v.z), 2 * (v.y * v.z + w * v.x)};
  }
  KG_HD Vec3<S> zAxis() const {
    return {2 * (v.x * v.z + w * v.y), 2 * (v.y * v.z - w * v.x), 1 - 2 * (v.x * v.x + v.y * v.y)};
  }
  KG_HD Mat3<S> matrix() const { return {xAxis(), yAxis(), zAxis()}; }
};

/// A quaternion too short to have a direction becomes the identity, as in MuJoCo.
template <class S>
KG_HD Quat<S> normalized(const Quat<S>& q) {
  const S squared = q.w * q.w + dot(q.v, q.v);
  if (squared < square(kTiny<Real<S>>)) return Quat<S>::identity();
  const S scale = inverseSqrt(squared);
  return {q.w * scale, q.v * scale};
}

/// The turn by |rotation| radians about `rotation`. A series near zero keeps it differentiable there.
template <class S>
KG_HD Quat<S> quatFromRotationVector(const Vec3<S>& rotation) {
  using T = Real<S>;
  const S squared = dot(rotation, rotation);
  if (squared < T(1e-8)) return {1 - squared * T(0.125), rotation * (T(0.5) - squared * T(1.0 / 48))};
  const S angle = sqrt(squared);
  return Quat<S>::aboutAxis(rotation / angle, angle);
}

/// The inverse of `quatFromRotationVector`, by the shorter way round.
template <class S>
KG_HD Vec3<S> rotationVector(const Quat<S>& turn) {
  using T = Real<S>;
  const Quat<S> q = turn.w < 0 ? Quat<S>{-turn.w, -turn.v} : turn;
  const S squared = dot(q.v, q.v);
  if (squared < T(1e-8)) return q.v * (2 / q.w * (1 - squared / (3 * q.w * q.w)));
  const S sine = sqrt(squared);
  return q.v * (2 * atan2(sine, q.w) / sine);
}

/// A frame in its parent: `pose * point` takes a point from the frame to the parent.
template <class S>
struct Pose {
  Vec3<S> pos;
  Quat<S> quat;

  KG_HD static Pose identity() { return {{}, Quat<S>::identity()}; }

  template <class U>
  KG_HD Pose<U> as() const {
    return {pos.template as<U>(), quat.template as<U>()};
  }
  KG_HD Pose inverse() const { return {-(quat.inverse() * pos), quat.inverse()}; }

  KG_HD friend Vec3<S> operator*(const Pose& a, const Vec3<S>& point) { return a.pos + a.quat * point; }
  KG_HD friend Pose operator*(const Pose& a, const Pose& b) { return {a * b.pos, a.quat * b.quat}; }
};

template <class S>
KG_HD Pose<Real<S>> valueOf(const Pose<S>& pose) {
  return {valueOf(pose.pos), {valueOf(pose.quat.w), valueOf(pose.quat.v)}};
}

using Quatd = Quat<double>;
using Posed = Pose<double>;

}  // namespace kinegraph

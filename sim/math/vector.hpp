#pragma once

#include "sim/math/scalar.hpp"

namespace kinegraph {

template <class S>
struct Vec3 {
  S x, y, z;

  KG_HD const S& operator[](int i) const { return i == 0 ? x : i == 1 ? y : z; }
  KG_HD S& operator[](int i) { return i == 0 ? x : i == 1 ? y : z; }

  template <class U>
  KG_HD Vec3<U> as() const {
    return {U(x), U(y), U(z)};
  }
  KG_HD static Vec3 unit(int axis) { return {S(axis == 0), S(axis == 1), S(axis == 2)}; }
  KG_HD static Vec3 load(const S* from) { return {from[0], from[1], from[2]}; }
  KG_HD void store(S* to) const { to[0] = x, to[1] = y, to[2] = z; }

  KG_HD friend Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  KG_HD friend Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  KG_HD friend Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
  KG_HD friend Vec3 operator*(const Vec3& a, const S& s) { return {a.x * s, a.y * s, a.z * s}; }
  KG_HD friend Vec3 operator*(const S& s, const Vec3& a) { return a * s; }
  KG_HD friend Vec3 operator/(const Vec3& a, const S& s) { return a * (S(1) / s); }
  KG_HD Vec3& operator+=(const Vec3& b) { return *this = *this + b; }
  KG_HD Vec3& operator-=(const Vec3& b) { return *this = *this - b; }
};

template <class S>
KG_HD Vec3<Real<S>> valueOf(const Vec3<S>& a) {
  return {valueOf(a.x), valueOf(a.y), valueOf(a.z)};
}

template <class S>
KG_HD S dot(const Vec3<S>& a, const Vec3<S>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class S>
KG_HD Vec3<S> cross(const Vec3<S>& a, const Vec3<S>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The product component by component.
template <class S>
KG_HD Vec3<S> scaled(const Vec3<S>& a, const Vec3<S>& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

template <class S>
KG_HD S norm(const Vec3<S>& a) {
  return sqrt(dot(a, a));
}

/// A vector too short to have a direction becomes +x, as in MuJoCo.
template <class S>
KG_HD Vec3<S> normalized(const Vec3<S>& a) {
  const S squared = dot(a, a);
  return squared < square(kTiny<Real<S>>) ? Vec3<S>::unit(0) : a * inverseSqrt(squared);
}

/// A matrix by columns. For a rotation these are the axes of the turned frame.
template <class S>
struct Mat3 {
  Vec3<S> x, y, z;

  KG_HD const Vec3<S>& column(int i) const { return i == 0 ? x : i == 1 ? y : z; }
  KG_HD Mat3 transposed() const { return {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}; }
  KG_HD Vec3<S> transposeTimes(const Vec3<S>& v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }

  KG_HD friend Vec3<S> operator*(const Mat3& m, const Vec3<S>& v) {
    return m.x * v.x + m.y * v.y + m.z * v.z;
  }
  KG_HD friend Mat3 operator*(const Mat3& a, const Mat3& b) { return {a * b.x, a * b.y, a * b.z}; }
};

using Vec3d = Vec3<double>;
using Mat3d = Mat3<double>;

}  // namespace kinegraph

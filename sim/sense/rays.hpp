// Rays and points against shapes, in the shape's own frame.
#pragma once

#include "sim/math/dual.hpp"
#include "sim/sense/sensor_view.hpp"

namespace kinegraph {

/// The nearest crossing so far of the ray origin + distance direction, whose direction has length 1.
template <class T>
struct Ray {
  Vec3<T> origin, direction;
  T distance = kInfinity<T>;
  Vec3<T> flatNormal{};  // zero where it met a curved surface

  KG_HD Vec3<T> at(T t) const { return origin + direction * t; }
  KG_HD void offer(T t, const Vec3<T>& normal = {}) {
    if (!(t >= 0 && t < distance)) return;
    distance = t;
    flatNormal = normal;
  }

  /// The surface |weights (p - centre)| = 1, where `keeps` the point.
  template <class Keeps>
  KG_HD void meetQuadric(const Vec3<T>& centre, const Vec3<T>& weights, const Keeps& keeps) {
    const Vec3<T> o = scaled(origin - centre, weights), d = scaled(direction, weights);
    const T squared = dot(d, d), middle = -dot(o, d) / squared;
    const Vec3<T> nearest = o + d * middle;
    const T slack = 1 - dot(nearest, nearest);
    if (squared < kTiny<T> || slack < 0) return;
    for (int sign = -1; sign <= 1; sign += 2) {
      const T t = middle + T(sign) * sqrt(slack / squared);
      if (keeps(at(t))) offer(t);
    }
  }

  /// The plane across an axis at `place`, whose outside is towards `sign`.
  template <class Keeps>
  KG_HD void meetFace(int axis, T place, T sign, const Keeps& keeps) {
    if (abs(direction[axis]) < kTiny<T>) return;
    const T t = (place - origin[axis]) / direction[axis];
    if (keeps(at(t))) offer(t, Vec3<T>::unit(axis) * sign);
  }

  /// Edges count for both of their triangles, so that rounding opens no crack between them.
  KG_HD void meet(const RayTriangle<T>& triangle) {
    const Vec3<T> ab = triangle.b - triangle.a, ac = triangle.c - triangle.a, normal = cross(ab, ac);
    const Vec3<T> offset = triangle.a - origin, across = cross(offset, direction);
    const T facing = dot(normal, direction), slack = 100 * kEpsilon<T>;
    if (facing == 0) return;
    const T u = dot(across, ac) / facing, v = -dot(across, ab) / facing;
    if (u >= -slack && v >= -slack && u + v <= 1 + slack)
      offer(dot(normal, offset) / facing, normal / norm(normal));
  }

  KG_HD bool mayMeet(const RayNode<T>& node) const {
    T enters = 0, leaves = distance;
    for (int k = 0; k < 3; ++k) {
      const T slack = 100 * kEpsilon<T> * (abs(origin[k]) + abs(node.low[k]) + abs(node.high[k]));
      const T low = node.low[k] - slack - origin[k], high = node.high[k] + slack - origin[k];
      if (abs(direction[k]) < kTiny<T>) {
        if (low > 0 || high < 0) return false;
        continue;
      }
      enters = greater(enters, lesser(low / direction[k], high / direction[k]));
      leaves = lesser(leaves, greater(low / direction[k], high / direction[k]));
    }
    return enters <= leaves;
  }
};

template <class T>
KG_HD_CALL void castRay(const SensorView<T>& view, const SensedShape<T>& target, Ray<T>& ray) {
  const Vec3<T> size = target.shape.size;
  const GeomType type = target.shape.type;
  const T inverse = 1 / size.x;
  const auto anywhere = [](const Vec3<T>& /*p*/) { return true; };
  if (type == GeomType::Plane && ray.direction.z < 0) {
    ray.meetFace(2, 0, 1, [&](const Vec3<T>& p) {
      return (size.x <= 0 || abs(p.x) <= size.x) && (size.y <= 0 || abs(p.y) <= size.y);
    });
  }
  if (type == GeomType::Sphere) ray.meetQuadric({}, {inverse, inverse, inverse}, anywhere);
  if (type == GeomType::Ellipsoid) ray.meetQuadric({}, {inverse, 1 / size.y, 1 / size.z}, anywhere);
  if (type == GeomType::Capsule || type == GeomType::Cylinder)
    ray.meetQuadric({}, {inverse, inverse, 0}, [&](const Vec3<T>& p) { return abs(p.z) <= size.y; });
  for (T sign : {T(-1), T(1)}) {
    if (type == GeomType::Capsule)
      ray.meetQuadric({0, 0, sign * size.y}, {inverse, inverse, inverse},
                      [&](const Vec3<T>& p) { return sign * p.z >= size.y; });
    if (type == GeomType::Cylinder)
      ray.meetFace(2, sign * size.y, sign,
                   [&](const Vec3<T>& p) { return p.x * p.x + p.y * p.y <= size.x * size.x; });
    for (int k = 0; k < 3 && type == GeomType::Box; ++k) {
      const int i = (k + 1) % 3, j = (k + 2) % 3;
      ray.meetFace(k, sign * size[k], sign,
                   [&](const Vec3<T>& p) { return abs(p[i]) <= size[i] && abs(p[j]) <= size[j]; });
    }
  }
  for (int index = target.nodes.begin; index < target.nodes.end;) {
    const RayNode<T>& node = view.nodes[index];
    const bool near = ray.mayMeet(node);
    for (int i = node.triangles.begin; near && i < node.triangles.end; ++i) ray.meet(view.triangles[i]);
    index = near ? index + 1 : node.end;
  }
}

/// Outwards, at a point of the curved part of a shape.
template <class S>
KG_HD Vec3<S> curvedNormal(const Shape<Real<S>>& shape, Vec3<S> p) {
  const Vec3<Real<S>>& size = shape.size;
  if (shape.type == GeomType::Ellipsoid)
    p = {p.x / square(size.x), p.y / square(size.y), p.z / square(size.z)};
  if (shape.type == GeomType::Capsule) p.z -= clamp(p.z, -size.y, size.y);
  if (shape.type == GeomType::Cylinder) p.z = 0;
  return normalized(p);
}

/// For the shapes that a site can have, but a mesh.
template <class T>
KG_HD bool contains(const Shape<T>& shape, const Vec3<T>& p) {
  const Vec3<T>& size = shape.size;
  if (shape.type == GeomType::Box) return abs(p.x) < size.x && abs(p.y) < size.y && abs(p.z) < size.z;
  if (shape.type == GeomType::Ellipsoid) return norm(Vec3<T>{p.x / size.x, p.y / size.y, p.z / size.z}) < 1;
  const T beyond = greater(abs(p.z) - (shape.type == GeomType::Sphere ? 0 : size.y), T(0));
  return (shape.type != GeomType::Cylinder || beyond == 0) && norm(Vec3<T>{p.x, p.y, beyond}) < size.x;
}

}  // namespace kinegraph

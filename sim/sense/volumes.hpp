// Points and solids against the volume of a site. That of a mesh site is its hull.
#pragma once

#include "sim/sense/range_sensors.hpp"

namespace kinegraph {

/// A point's signed distance from a solid, with the outward normal. The point is in the solid's frame.
template <class T, class S = Dual<T>>
KG_HD_CALL ContactPoint<S> distanceFrom(const SensorView<T>& view, const Shape<T>& solid,
                                        const Vec3<S>& point) {
  // The narrow phase scales its tolerances by the smaller solid, so the point stands in as a ball.
  const T radius = solid.size[largestAxis(solid.size)];
  const Shape<T> ball{GeomType::Sphere, kNone, {radius, 0, 0}};
  Manifold<S, kMaxPairContacts> manifold;
  collideShapes(view.assets, ball, Pose<S>{point, Quat<S>::identity()}, solid, Pose<S>::identity(),
                norm(valueOf(point)) + radius, false, manifold);
  if (manifold.count == 0) return {.dist = kInfinity<T>};
  return {point, -manifold.points[0].normal, manifold.points[0].dist + radius};
}

/// The point is in the world.
template <class T>
KG_HD_CALL bool siteContains(const RobotState<T>& robot, const SensorView<T>& view,
                             const SensedShape<T>& site, const Vec3<T>& point) {
  const Vec3<T> local = robot.k.poseOf(site.frame).inverse() * point;
  if (site.shape.type != GeomType::Mesh) return contains(site.shape, local);
  return distanceFrom<T>(view, site.shape, local.template as<Dual<T>>()).dist < 0;
}

/// Finds the point of a solid, without its rounding, whose signed distance from a site is greatest. That
/// distance is convex, so the point is a corner, or else the solid's farthest along the distance's gradient.
template <class T>
class FarthestPoint {
 public:
  /// `place` is the solid's pose in the site.
  KG_HD FarthestPoint(const SensorView<T>& view, const SensedShape<T>& site, const SensedShape<T>& solid,
                      const Pose<T>& place)
      : view_(view), site_(site), solid_(solid), place_(place) {}

  /// In the solid's frame.
  KG_HD_CALL Vec3<T> find() {
    constexpr int kScoutingSteps = 8, kMostSteps = 300;
    const Shape<T>& shape = solid_.shape;
    if (shape.type == GeomType::Cylinder || shape.type == GeomType::Ellipsoid) {
      // There can be a summit towards each face, edge and corner of the site.
      for (int i = 0; i < 27; ++i) {
        if (i != 13) climb(Vec3<int>{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}.as<T>(), kScoutingSteps);
      }
      for (int i = site_.normals.begin; i < site_.normals.end; ++i) climb(view_.vectors[i], 1);
      climb(bestNormal_, kMostSteps);
      return last_;
    }
    if (shape.type == GeomType::Sphere) return {};
    if (shape.type == GeomType::Capsule) {
      visit({0, 0, shape.size.y});
      visit({0, 0, -shape.size.y});
    }
    for (int i = 0; i < 8 && shape.type == GeomType::Box; ++i) visit(boxCorner(shape.size, i));
    for (int i = solid_.corners.begin; i < solid_.corners.end; ++i) visit(view_.vectors[i]);
    return best_;
  }

 private:
  /// Gives the gradient there.
  KG_HD_CALL Vec3<T> visit(const Vec3<T>& point) {
    const auto from = distanceFrom<T>(view_, site_.shape, (place_ * point).template as<Dual<T>>());
    last_ = point;
    if (from.dist.value > greatest_) {
      greatest_ = from.dist.value;
      best_ = point;
      bestNormal_ = valueOf(from.normal);
    }
    return valueOf(from.normal);
  }

  /// No step lessens the distance. `direction` is in the site's axes.
  KG_HD_CALL void climb(Vec3<T> direction, int steps) {
    const Vec3<T>& size = solid_.shape.size;
    for (int step = 0; step < steps; ++step) {
      const Vec3<T> u = place_.quat.inverse() * direction;
      const T across = sqrt(square(u.x) + square(u.y)), scale = across > 0 ? size.x / across : 0;
      const Vec3<T> next = visit(solid_.shape.type == GeomType::Ellipsoid
                                     ? ellipsoidSupport(size, u)
                                     : Vec3<T>{u.x * scale, u.y * scale, u.z > 0 ? size.y : -size.y});
      if (norm(next - direction) < 100 * kEpsilon<T>) return;
      direction = next;
    }
  }

  const SensorView<T>& view_;
  const SensedShape<T>&site_, &solid_;
  Pose<T> place_;
  T greatest_ = -kInfinity<T>;
  Vec3<T> best_{}, bestNormal_{}, last_{};
};

/// How far the sensor's solids jut out of its site; negative if they are enclosed.
template <class T, class S = Dual<T>>
KG_HD_CALL S protrusion(const RobotView<S>& robot, const SensorView<T>& view, const PackedSensor<T>& sensor) {
  const SensedShape<T>& site = view.shapes[sensor.reference.shapes.begin];
  S most = -kInfinity<T>;
  for (int i = sensor.object.shapes.begin; i < sensor.object.shapes.end; ++i) {
    const SensedShape<T>& solid = view.shapes[i];
    const Pose<S> place = relativePose(framePose(robot, site.frame), framePose(robot, solid.frame));
    const Vec3<T> point = FarthestPoint<T>(view, site, solid, valueOf(place)).find();
    const T rounding = isRound(solid.shape.type) ? solid.shape.size.x : 0;
    most = greater(most, distanceFrom<T>(view, site.shape, place * point.template as<S>()).dist + rounding);
  }
  return most;
}

}  // namespace kinegraph

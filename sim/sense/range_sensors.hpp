// Sensors that measure distances between shapes, whatever collides.
#pragma once

#include "sim/collide/narrow_phase.hpp"
#include "sim/sense/measurements.hpp"
#include "sim/sense/rays.hpp"
#include "sim/sense/sensor_writer.hpp"

namespace kinegraph {

/// Plain numbers find the surface. The distance's derivative is then that to its tangent plane.
template <class T, class S = Dual<T>>
KG_HD_CALL void writeRange(const RobotView<S>& robot, const SensorView<T>& view,
                           const PackedSensor<T>& sensor, SensorWriter<T>& out) {
  const Pose<S> site = framePose(robot, sensor.object.frame);
  Ray<T> nearest{};
  int hit = kNone;
  for (int i = 0; i < robot.m.geomCount; ++i) {
    const SensedShape<T>& geom = view.shapes[i];
    if (!geom.stopsRays || geom.frame.body == sensor.object.frame.body) continue;
    const Pose<T> local = relativePose(robot.k.poseOf(geom.frame), valueOf(site));
    Ray<T> ray{local.pos, local.quat.zAxis(), nearest.distance};
    castRay(view, geom, ray);
    if (ray.distance == nearest.distance) continue;
    nearest = ray;
    hit = i;
  }
  S distance = -1;
  Vec3<S> direction{}, point{}, normal{};
  if (hit != kNone) {
    const SensedShape<T>& geom = view.shapes[hit];
    const Pose<S> frame = framePose(robot, geom.frame), local = relativePose(frame, site);
    const Vec3<T> met = nearest.at(nearest.distance);
    const bool curved = norm(nearest.flatNormal) == 0;
    const Vec3<S> across = (curved ? curvedNormal(geom.shape, met) : nearest.flatNormal).template as<S>();
    const S toPlane = dot(across, met.template as<S>() - local.pos) / dot(across, local.quat.zAxis());
    distance = S::moving(nearest.distance, isFinite(toPlane.derivative[0]) ? toPlane.derivative[0] : 0);
    direction = site.quat.zAxis();
    point = site.pos + direction * distance;
    normal =
        frame.quat * (curved ? curvedNormal(geom.shape, local.pos + local.quat.zAxis() * distance) : across);
  }
  if (sensor.data & kRangeDist) out(distance);
  if (sensor.data & kRangeDir) out(direction);
  if (sensor.data & kRangeOrigin) out(site.pos);
  if (sensor.data & kRangePoint) out(point);
  if (sensor.data & kRangeNormal) out(normal);
  if (sensor.data & kRangeDepth) out(distance);
}

/// As collideShapes, for two solids with flat parts, whose patch of contacts may leave out their nearest
/// point.
template <class T, class S = Dual<T>>
KG_HD_CALL void addNearestPoint(const ShapeAssets<T>& assets, const Shape<T>& a, const Pose<S>& poseA,
                                const Shape<T>& b, const Pose<S>& poseB, T margin,
                                Manifold<S, kMaxPairContacts>& out) {
  const ConvexPair<T> pair{
      {assets, a}, {assets, b}, RelativeFrame<T>::between(valueOf(poseA), valueOf(poseB))};
  const T reach = margin + pair.rounding();
  const Separation<T> rough = separationOf(pair, normalized(pair.place.shift), reach);
  if (rough.gap > reach) return;
  out.add(contactOf(deepestPoint(pair, rough).witness, a, poseA, b, poseB));
}

/// The nearest points of the sensor's two sets of shapes; with a zero normal if they are beyond its cutoff.
template <class T, class S = Dual<T>>
KG_HD_CALL ContactPoint<S> nearestPoints(const RobotView<S>& robot, const SensorView<T>& view,
                                         const PackedSensor<T>& sensor) {
  ContactPoint<S> nearest{.dist = sensor.cutoff};
  for (int i = sensor.object.shapes.begin; i < sensor.object.shapes.end; ++i) {
    for (int j = sensor.reference.shapes.begin; j < sensor.reference.shapes.end; ++j) {
      const bool swapped = view.shapes[i].shape.type > view.shapes[j].shape.type;
      const SensedShape<T>&a = view.shapes[swapped ? j : i], &b = view.shapes[swapped ? i : j];
      if (!canCollide(a.shape.type, b.shape.type)) continue;
      Manifold<S, kMaxPairContacts> manifold;
      const Pose<S> poseA = framePose(robot, a.frame), poseB = framePose(robot, b.frame);
      if (a.shape.type != GeomType::HeightField && !hasFormula(a.shape.type, b.shape.type) &&
          mostContacts(a.shape.type, b.shape.type) > 1) {
        addNearestPoint<T, S>(view.assets, a.shape, poseA, b.shape, poseB, sensor.cutoff, manifold);
      } else {
        collideShapes(view.assets, a.shape, poseA, b.shape, poseB, sensor.cutoff, false, manifold);
      }
      for (int k = 0; k < manifold.count; ++k) {
        const ContactPoint<S>& point = manifold.points[k];
        if (point.dist < nearest.dist)
          nearest = {point.pos, swapped ? -point.normal : point.normal, point.dist};
      }
    }
  }
  return nearest;
}

}  // namespace kinegraph

// Sensors that measure distances between shapes, whatever collides.
#pragma once

#include "sim/collide/nearest_points.hpp"
#include "sim/sense/measurements.hpp"
#include "sim/sense/rays.hpp"
#include "sim/sense/sensor_writer.hpp"

namespace kinegraph {

/// Plain numbers find the surface. The distance's derivative is then that to its tangent plane.
template <class T, class S = Dual<T>>
KG_HD_CALL void writeRange(const RobotView<S>& robot, const SensorView<T>& view,
                           const PackedSensor<T>& sensor, SensorWriter<T>& out) {
  constexpr T kPlumbHeight = T(0.5);  // metres, so that a foot which has sunk in still finds its ground
  const bool plumb = (sensor.data & kRangePlumb) != 0;
  Pose<S> site = framePose(robot, sensor.object.frame);
  if (plumb) {
    site.pos.z += kPlumbHeight;
    site.quat = Quat<T>{0, {1, 0, 0}}.template as<S>();
  }
  Ray<T> nearest{};
  int hit = kNone;
  for (int i = 0; i < robot.m.geomCount; ++i) {
    const SensedShape<T>& geom = view.shapes[i];
    const bool passed = plumb ? geom.frame.link != 0 : geom.frame.body == sensor.object.frame.body;
    if (!geom.stopsRays || passed) continue;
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

/// The nearest points of the sensor's two sets of shapes; with a zero normal if they are beyond its cutoff.
template <class T, class S = Dual<T>>
KG_HD_CALL ContactPoint<S> nearestPoints(const RobotView<S>& robot, const SensorView<T>& view,
                                         const PackedSensor<T>& sensor) {
  ContactPoint<S> nearest{.dist = sensor.cutoff};
  for (int i = sensor.object.shapes.begin; i < sensor.object.shapes.end; ++i) {
    for (int j = sensor.reference.shapes.begin; j < sensor.reference.shapes.end; ++j) {
      const SensedShape<T>&a = view.shapes[i], &b = view.shapes[j];
      keepNearer(view.assets, a.shape, framePose(robot, a.frame), b.shape, framePose(robot, b.frame),
                 sensor.cutoff, nearest);
    }
  }
  return nearest;
}

}  // namespace kinegraph

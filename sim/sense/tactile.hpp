// How deep the vertices of a mesh, the taxels, lie in the geoms that their link touches, and how fast they
// slide there.
#pragma once

#include "sim/sense/measurements.hpp"
#include "sim/sense/sensor_view.hpp"
#include "sim/sense/sensor_writer.hpp"

namespace kinegraph {

/// Of a point in the shape's frame; positive inside. It is MuJoCo's, which is not the distance to the surface
/// in an ellipsoid or a box, and which meshes and height fields do not have.
template <class S>
KG_HD_CALL S taxelDepth(const Shape<Real<S>>& shape, const Vec3<S>& p) {
  const Vec3<Real<S>>& size = shape.size;
  switch (shape.type) {
    case GeomType::Plane:
      return -p.z;
    case GeomType::Sphere:
      return size.x - norm(p);
    case GeomType::Capsule:
      return size.x - norm(Vec3<S>{p.x, p.y, p.z - clamp(p.z, -size.y, size.y)});
    case GeomType::Cylinder:
      return lesser(size.x - norm(Vec3<S>{p.x, p.y, 0}), size.y - abs(p.z));
    case GeomType::Ellipsoid: {
      const Vec3<S> inverse{1 / size.x, 1 / size.y, 1 / size.z}, unit = scaled(p, inverse);
      const S slope = norm(scaled(unit, inverse));
      return slope > 0 ? norm(unit) * (1 - norm(unit)) / slope : S(size[largestAxis(-size)]);
    }
    case GeomType::Box: {
      // The way out along a direction that has half[k] / gap[k] on axis k.
      const Vec3<S> gap = size.template as<S>() - absolute(p);
      if (lesser(gap.x, lesser(gap.y, gap.z)) <= 0) return 0;
      const Vec3<S> way{size.x / gap.x, size.y / gap.y, size.z / gap.z};
      return lesser(gap.x / way.x, lesser(gap.y / way.y, gap.z / way.z)) * norm(way);
    }
    default:
      return 0;
  }
}

/// Each contact has two sides. Gives the geom on this one if the other is on `link`, or else kNone.
template <class T>
KG_HD int touchedGeom(const RobotState<T>& robot, int link, int side) {
  const GeomPair<T>& pair = robot.m.pairs[robot.in.contacts[side / 2].pair];
  const int own = side % 2 == 0 ? pair.first : pair.second, other = side % 2 == 0 ? pair.second : pair.first;
  return robot.m.colliders[other].frame.link == link ? robot.m.colliders[own].geom : kNone;
}

/// Three blocks: each taxel's greatest depth, then the sums of its speeds along each of its two tangents.
template <class T, class S = Dual<T>>
KG_HD_CALL void writeTactile(const RobotView<S>& robot, const SensorView<T>& view,
                             const PackedSensor<T>& sensor, SensorWriter<T>& out) {
  const int link = sensor.object.frame.link, count = sensor.columns.size() / 3;
  const Pose<S> pad = framePose(robot, sensor.object.frame);
  for (int index = 0; index < count; ++index) {
    const Vec3<T>* taxel = view.vectors + sensor.firstTaxel + 3 * index;
    const Vec3<S> point = pad * taxel[0].template as<S>();
    const auto velocityOf = [&](int of) {
      return robot.velocity(of).velocityAt(point - robot.origin(of).template as<S>());
    };
    S reading[3]{};
    for (int i = 0; i < 2 * robot.in.contactCount; ++i) {
      const int geom = touchedGeom<T>(robot, link, i);
      bool counts = geom != kNone && geom != sensor.object.shapes.begin;
      for (int j = i - 1; j >= 0 && counts; --j) counts = touchedGeom<T>(robot, link, j) != geom;
      if (!counts) continue;
      const SensedShape<T>& other = view.shapes[geom];
      const Pose<S> frame = framePose(robot, other.frame);
      const S depth = taxelDepth(other.shape, frame.quat.inverse() * (point - frame.pos));
      if (depth <= 0) continue;
      const Vec3<S> slide = pad.quat.inverse() * (velocityOf(link) - velocityOf(other.frame.link));
      reading[0] = greater(reading[0], depth);
      for (int k = 1; k < 3; ++k) reading[k] += abs(dot(slide, taxel[k].template as<S>()));
    }
    for (int k = 0; k < 3; ++k) {
      out.next = k * count + index;
      out(reading[k]);
    }
  }
}

}  // namespace kinegraph

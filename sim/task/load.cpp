#include "sim/task/load.hpp"

#include <algorithm>

#include "sim/task/anatomy.hpp"
#include "sim/task/geom_sets.hpp"

namespace kinegraph {

Load::Load(const HostRobot& robot, int id)
    : body{FrameKind::Body, id},
      pose(robot.pose(body)),
      upward(largestAxis(absolute(pose.quat.inverse() * Vec3d{0, 0, 1}))),
      target(pose.pos) {
  const Model& model = robot.model();
  for (int part = id; part < std::ssize(model.bodies) && isBelow(model, part, id); ++part)
    std::ranges::copy(geomsOf(model, {FrameKind::Body, part}), std::back_inserter(geoms));
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3d along = pose.quat * Vec3d::unit(axis);
    const auto [low, high] = extent(robot, along);
    centre[axis] = (high + low) / 2 - dot(pose.pos, along);
    half[axis] = (high - low) / 2;
  }
}

Bounds<double> Load::extent(const HostRobot& robot, const Vec3d& direction) const {
  Bounds<double> bounds{kInfinity<double>, -kInfinity<double>};
  for (const int geom : geoms) {
    bounds.low = std::min(bounds.low, -robot.extent(geom, -direction));
    bounds.high = std::max(bounds.high, robot.extent(geom, direction));
  }
  return bounds;
}

double LooseBody::distance(std::span<const double> a, std::span<const double> b) const {
  const double *from = &a[qposAddress], *to = &b[qposAddress];
  const Vec3d turn = rotationVector(Quatd::load(from + 3).inverse() * Quatd::load(to + 3));
  return std::hypot(norm(Vec3d::load(to) - Vec3d::load(from)) / radius, norm(turn));
}

std::vector<LooseBody> looseBodiesOf(const Model& model) {
  HostRobot robot(model);
  robot.place(model.qpos0);
  std::vector<LooseBody> bodies;
  for (const Joint& joint : model.joints) {
    if (!isLoose(model, joint.body)) continue;
    const Load load(robot, joint.body);
    if (!load.geoms.empty()) bodies.push_back({joint.qposAddress, joint.dofAddress, norm(load.half)});
  }
  return bodies;
}

}  // namespace kinegraph

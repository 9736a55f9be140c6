#include "sim/urdf/posture.hpp"

#include <cmath>

namespace kinegraph::urdf {
namespace {

double restValue(const Robot& robot, const Joint& joint) {
  if (!joint.mimic) return joint.rest;
  return joint.mimic->multiplier * robot.links[joint.mimic->leader].joint.rest + joint.mimic->offset;
}

void coupleMimics(Robot& robot) {
  for (Link& link : robot.links) link.joint.rest = restValue(robot, link.joint);
}

/// Gives the base a floating joint, unless the file has one. Returns the links that have one.
std::vector<int> freeBases(Robot& robot) {
  std::vector<int> bases;
  for (int i = 0; i < robot.linkCount(); ++i) {
    if (robot.links[i].joint.kind == JointKind::Floating) bases.push_back(i);
  }
  if (!bases.empty()) return bases;
  const int base = robot.isWorld(0) ? 1 : 0;
  if (base == 1 && (robot.linkCount() == 1 || robot.links[1].end != robot.linkCount() ||
                    robot.links[1].joint.kind != JointKind::Fixed)) {
    robot.links[0].place.fail("no base can be set free: link 'world' must hold one link, by a fixed joint");
  }
  robot.links[base].joint.kind = JointKind::Floating;
  return {base};
}

/// A point that is fixed in a link.
struct LimbPoint {
  int link;
  Vec3d local;
};

/// Of the frames, masses and colliders at or below a link, the one furthest from it.
LimbPoint limbEnd(const Robot& robot, const std::vector<Posed>& poses, int from) {
  LimbPoint end{from, {}};
  const auto distance = [&](const LimbPoint& point) {
    return norm(poses[point.link] * point.local - poses[from].pos);
  };
  const auto consider = [&](const LimbPoint& point) {
    if (distance(point) > distance(end)) end = point;
  };
  for (int i = from; i < robot.links[from].end; ++i) {
    consider({i, {}});
    consider({i, robot.links[i].inertial.pose.pos});
    for (const Shape& shape : robot.links[i].collisions) consider({i, shape.pose.pos});
  }
  return end;
}

Vec3d placePoint(const Robot& robot, const LimbPoint& point) {
  Vec3d place = point.local;
  for (int i = point.link; i != kNone; i = robot.links[i].parent)
    place = restPose(robot.links[i].joint) * place;
  return place;
}

bool isDrivenHinge(const Joint& joint) { return joint.kind == JointKind::Revolute && !joint.mimic; }
bool canBeStraight(const Joint& joint) { return joint.lower <= 0 && joint.upper >= 0; }

/// Bends a knee to the middle of its range. The nearest parallel hinge above it, the hip, then brings the
/// foot back to where a straight leg would have it, as seen from above.
void bendKnee(Robot& robot, int knee) {
  Joint& bent = robot.links[knee].joint;
  bent.rest = 0;
  const std::vector<Posed> poses = placeLinks(robot);
  const LimbPoint foot = limbEnd(robot, poses, knee);
  const Vec3d straight = placePoint(robot, foot), axis = poses[knee].quat * bent.axis;
  bent.rest = (bent.lower + bent.upper) / 2;
  for (int i = robot.links[knee].parent; i != kNone; i = robot.links[i].parent) {
    Joint& hip = robot.links[i].joint;
    const Vec3d hipAxis = poses[i].quat * hip.axis;
    if (!isDrivenHinge(hip) || !canBeStraight(hip) || std::abs(dot(hipAxis, axis)) < 0.9) continue;
    const auto across = [&](const Vec3d& point) { return cross(hipAxis, point - poses[i].pos); };
    const Vec3d from = across(placePoint(robot, foot)), to = across(straight);
    hip.rest =
        std::clamp(hip.rest + std::atan2(dot(cross(from, to), hipAxis), dot(from, to)), hip.lower, hip.upper);
    return;
  }
}

/// The height of the shape's lowest point.
double bottomOf(const Robot& robot, const Shape& shape, const Posed& link) {
  const Posed pose = link * shape.pose;
  const Vec3d down = pose.quat.inverse() * Vec3d{0, 0, -1}, &size = shape.size;
  double reach = size.x;
  if (shape.type == GeomType::Box) {
    reach = std::abs(size.x * down.x) + std::abs(size.y * down.y) + std::abs(size.z * down.z);
  } else if (shape.type == GeomType::Mesh) {
    reach = -kInfinity<double>;
    for (const Vec3<float>& vertex : robot.meshes[shape.mesh].mesh.vertices)
      reach = std::max(reach, dot(vertex.as<double>(), down));
  } else if (shape.type != GeomType::Sphere) {
    const double rim = shape.type == GeomType::Cylinder ? std::hypot(down.x, down.y) : 1;
    reach = size.x * rim + size.y * std::abs(down.z);
  }
  return pose.pos.z - reach;
}

void lowerOntoFloor(Robot& robot, int base, Warnings& warnings) {
  const std::vector<Posed> poses = placeLinks(robot);
  Link& link = robot.links[base];
  double bottom = kInfinity<double>;
  for (int i = base; i < link.end; ++i) {
    for (const Shape& shape : robot.links[i].collisions)
      bottom = std::min(bottom, bottomOf(robot, shape, poses[i]));
  }
  if (std::isinf(bottom))
    return warnings.add(link.place, "the robot has no <collision>, so it falls through the floor");
  const Quatd parent = link.parent == kNone ? Quatd::identity() : poses[link.parent].quat;
  link.joint.origin.pos += parent.inverse() * Vec3d{0, 0, -bottom};
}

}  // namespace

Posed restPose(const Joint& joint) {
  if (joint.kind == JointKind::Prismatic)
    return joint.origin * Posed{joint.axis * joint.rest, Quatd::identity()};
  return joint.origin * Posed{{}, Quatd::aboutAxis(joint.axis, joint.rest)};
}

std::vector<Posed> placeLinks(const Robot& robot) {
  std::vector<Posed> poses;
  poses.reserve(robot.links.size());
  for (const Link& link : robot.links)
    poses.push_back((link.parent == kNone ? Posed::identity() : poses[link.parent]) * restPose(link.joint));
  return poses;
}

void restNearZero(Robot& robot) {
  for (Link& link : robot.links) {
    Joint& joint = link.joint;
    if (joint.driven() && joint.bounded()) joint.rest = std::clamp(0.0, joint.lower, joint.upper);
  }
  coupleMimics(robot);
}

void standOnFloor(Robot& robot, Warnings& warnings) {
  robot.hasFloor = true;
  const std::vector<int> bases = freeBases(robot);
  for (int i = 0; i < robot.linkCount(); ++i) {
    if (isDrivenHinge(robot.links[i].joint) && !canBeStraight(robot.links[i].joint)) bendKnee(robot, i);
  }
  coupleMimics(robot);
  for (const int base : bases) lowerOntoFloor(robot, base, warnings);
}

}  // namespace kinegraph::urdf

#include "sim/mjcf/body_draft.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

Range readJointRange(const Node& node, JointType type, Warnings& warnings) {
  if (type == JointType::Free) {
    const auto [low, high] = node.get("range", std::array<double, 2>{});
    return {false, low, high};
  }
  Range range = readRange(node, "", warnings);
  if (!range.limited || type == JointType::Slide) return range;
  if (type == JointType::Ball && range.low != 0)
    node.failAt("range", "the range of a ball joint must start at 0");
  return {true, node.compiler->radians(range.low), node.compiler->radians(range.high)};
}

}  // namespace

JointDraft readJoint(const Node& node, const Posed& frame, Warnings& warnings) {
  JointDraft joint;
  joint.node = &node;
  identify(node, joint);
  joint.type = jointTypeOf(node);
  readPassive(node, joint, warnings);
  joint.range = readJointRange(node, joint.type, warnings);
  node.read("group", joint.group);
  node.read("actuatorgravcomp", joint.actuatorGravityCompensation);
  node.read("springdamper", joint.springDamper);
  const auto [period, ratio] = joint.springDamper;
  if ((period != 0 || ratio != 0) && (period <= 0 || ratio <= 0)) {
    node.failAt("springdamper", "both numbers of springdamper must be positive");
  }

  if (joint.type != JointType::Free) joint.pos = frame * node.get("pos", Vec3d{});
  if (dofCount(joint.type) > 1) {
    joint.actuatorForceRange.limited = false;
    return joint;
  }
  joint.axis = frame.quat * readDirection(node, "axis", joint.axis);
  const double unit = joint.type == JointType::Hinge ? node.compiler->radians(1) : 1;
  joint.reference = node.get("ref", 0.0) * unit;
  joint.springReference = node.get("springref", 0.0) * unit;
  return joint;
}

}  // namespace kinegraph::mjcf

#include "sim/urdf/servos.hpp"

#include <cmath>

#include "sim/urdf/masses.hpp"
#include "sim/urdf/posture.hpp"

namespace kinegraph::urdf {
namespace {

constexpr double kLeastFrequency = 20;     // rad/s, with all that the joint carries
constexpr double kFullEffortAngle = 0.4;   // rad of error
constexpr double kFullEffortTravel = 0.1;  // of a slide's range
constexpr double kWeightPerKilogram = 9.81;

/// The mass that a slide carries, or the inertia about a hinge were the limb stretched out across its axis.
double carriedInertia(const Robot& robot, const std::vector<Posed>& poses, int link) {
  const Joint& joint = robot.links[link].joint;
  double sum = joint.armature;
  for (int i = link; i < robot.links[link].end; ++i) {
    const MassPart& part = robot.links[i].inertial;
    const Vec3d arm = poses[i] * part.pose.pos - poses[link].pos;
    sum += joint.kind == JointKind::Prismatic ? part.mass : part.mass * dot(arm, arm) + part.inertia.x;
  }
  return sum;
}

/// The stiffness at which a modest error calls for the joint's whole effort. Efforts are often missing or
/// absurd, so the robot's own `weight`, at a lever of its `size`, bounds them.
double effortStiffness(const Joint& joint, double weight, double size) {
  const bool slides = joint.kind == JointKind::Prismatic;
  const double ample = slides ? 2 * weight : weight * size;
  const double effort = joint.effort > 0 ? std::min(joint.effort, ample) : ample;
  return effort / (slides ? kFullEffortTravel * std::min(joint.upper - joint.lower, size) : kFullEffortAngle);
}

}  // namespace

void tuneServos(Robot& robot, const Model& model) {
  const std::vector<Posed> poses = placeLinks(robot);
  const double weight = kWeightPerKilogram * totalMass(robot);
  double size = 0.05;
  for (int i = 0; i < robot.linkCount(); ++i)
    size = std::max(size, norm(poses[i] * robot.links[i].inertial.pose.pos - poses[0].pos));
  for (int i = 0; i < robot.linkCount(); ++i) {
    Joint& joint = robot.links[i].joint;
    if (!joint.driven() || !joint.bounded()) continue;
    const int dof = std::ranges::find(model.joints, joint.name, &Element::name)->dofAddress;
    const double carried = carriedInertia(robot, poses, i);
    // What the joint feels while all others give way. Gains that are too high for that and the time step
    // would make a saturated servo chatter.
    const double felt = std::min(carried, 1 / model.dofInvWeight[dof]);
    const double mostKp = felt / square(2 * kTimestep), mostKv = felt / (1.5 * kTimestep);
    // Stiffness for the sake of speed alone stops where the damping would be half of critical.
    const double brisk = std::min(carried * square(kLeastFrequency), square(mostKv) / carried);
    joint.kp = std::min(std::max(effortStiffness(joint, weight, size), brisk), mostKp);
    joint.kv = std::min(2 * std::sqrt(joint.kp * carried), mostKv);
  }
}

}  // namespace kinegraph::urdf

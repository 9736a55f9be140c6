// Where a robot is at first.
#pragma once

#include "sim/urdf/robot.hpp"

namespace kinegraph::urdf {

/// Of the joint's child in its parent, with the joint at rest.
Posed restPose(const Joint& joint);
/// Of every link in the world, at rest.
std::vector<Posed> placeLinks(const Robot& robot);

/// Sets each joint's `rest` to zero, or to its nearest limit.
void restNearZero(Robot& robot);

/// Frees the base, bends the limbs that cannot be straight, and lifts the robot onto a floor at z = 0. Its
/// meshes must be loaded. Throws InputError if it has no single base.
void standOnFloor(Robot& robot, Warnings& warnings);

}  // namespace kinegraph::urdf

#pragma once

#include <array>
#include <span>

#include "sim/math/rotation.hpp"

namespace kinegraph {

/// A rigid piece: its centre of mass and principal axes, and its moments about them.
struct MassPart {
  double mass = 0;
  Posed pose = Posed::identity();
  Vec3d inertia{};
};

/// A symmetric tensor in MJCF's order: xx, yy, zz, xy, xz, yz.
using InertiaTensor = std::array<double, 6>;

/// Adds `weight` v v^T.
void addOuterProduct(InertiaTensor& tensor, const Vec3d& v, double weight);

/// Sets the part's axes and moments, the largest moment first. What is below the share `noise` of the tensor
/// does not decide the axes.
void setPrincipalAxes(const InertiaTensor& tensor, MassPart& part, double noise = 0);

/// The parts as one piece. They must have mass.
MassPart combine(std::span<const MassPart> parts);

}  // namespace kinegraph

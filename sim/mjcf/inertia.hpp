// Mass properties of shapes and of their sums.
#pragma once

#include <span>

#include "sim/model/model.hpp"

namespace kinegraph::mjcf {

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

/// A primitive of unit density about its centre; the density is by area if it is a `shell`.
MassPart primitiveMass(GeomType type, const Vec3d& size, bool shell);

/// Sets the part's axes and moments, the largest moment first.
void setPrincipalAxes(const InertiaTensor& tensor, MassPart& part);

/// The parts as one piece. They must have mass.
MassPart combine(std::span<const MassPart> parts);

/// The added mass and inertia of the ellipsoid that stands in for a geom in a fluid.
void setVirtualInertia(GeomType type, const Vec3d& size, FluidShape& fluid);

}  // namespace kinegraph::mjcf

// Mass properties of shapes.
#pragma once

#include "sim/model/mass_part.hpp"
#include "sim/model/model.hpp"

namespace kinegraph::mjcf {

/// A primitive of unit density about its centre; the density is by area if it is a `shell`.
MassPart primitiveMass(GeomType type, const Vec3d& size, bool shell);

/// The added mass and inertia of the ellipsoid that stands in for a geom in a fluid.
void setVirtualInertia(GeomType type, const Vec3d& size, FluidShape& fluid);

}  // namespace kinegraph::mjcf

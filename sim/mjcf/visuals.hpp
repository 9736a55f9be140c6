// What discardvisual and fusestatic may take out of a model.
#pragma once

#include <set>

#include "sim/mjcf/node.hpp"

namespace kinegraph::mjcf {

/// The objects that something refers to by name, which must stay.
struct ReferredNames {
  explicit ReferredNames(const Node& root);

  std::set<std::string> bodies, geoms, meshes;
  std::set<std::string> loadCells;  // the sites of force and torque sensors
};

/// Whether nothing but its mass and its looks depends on the geom.
bool isVisual(const Node& geom, const ReferredNames& referred);

/// Removes the visual geoms that give no body its mass, and the meshes that this leaves unused. Their files
/// are then not read, and need not be there.
void discardWeightlessVisuals(Node& root);

}  // namespace kinegraph::mjcf

#pragma once

#include "sim/mjcf/document.hpp"
#include "sim/mjcf/inertia.hpp"

namespace kinegraph::mjcf {

/// What geoms need to know of a mesh, beyond what the Model keeps.
struct MeshShape {
  MassPart mass;    // at unit density; its pose is the mesh's own frame in that of the file
  Vec3d low, high;  // bounds, in the mesh's own frame
  int material = kNone;
};

struct CompiledMesh {
  Mesh mesh;
  MeshShape shape;
  int objectCount = 1;  // in an OBJ file
};

/// Parses, scales, weighs and centres a `<mesh>`. Safe to call from several threads.
CompiledMesh compileMesh(const Node& node, const AssetFile& file, bool needsHull);

}  // namespace kinegraph::mjcf

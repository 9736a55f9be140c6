// Triangles to draw, for each kind of geom.
#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <vector>

#include "sim/model/assets.hpp"

namespace kinegraph {

struct Vertex {
  glm::vec3 position, normal;
  glm::vec2 texcoord;  // v runs down the image
};

struct Geometry {
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> indices;  // three a triangle, counter-clockwise seen from outside

  int triangleCount() const { return static_cast<int>(indices.size() / 3); }
};

/// A primitive with half sizes of 1 and `sides` facets around z. A capsule's vertices lie on its axis, to be
/// moved out along their normals by its radius.
Geometry unitGeometry(GeomType type, int sides);

/// Without normals from the file, edges are smooth unless they are sharp.
Geometry meshGeometry(const Mesh& mesh);
Mesh meshOf(const ConvexHull& hull);
/// With fewer triangles, which stray by up to `error` of its size, and with no normals or texture
/// coordinates.
Mesh simplified(const Mesh& mesh, float error);
Geometry terrainGeometry(const HeightField& field);

}  // namespace kinegraph

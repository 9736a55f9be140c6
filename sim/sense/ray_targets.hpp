// Meshes and height fields as trees of triangles, for rays.
#pragma once

#include <map>

#include "sim/model/model.hpp"
#include "sim/sense/sensor_view.hpp"

namespace kinegraph {

template <class T>
class RayTargets {
 public:
  /// The tree of a shape's asset, which is built once; empty for other shapes.
  IndexRange treeOf(const Model& model, const Shape<T>& shape);

  std::vector<RayNode<T>> nodes;
  std::vector<RayTriangle<T>> triangles;

 private:
  void addNode(int begin, int end);

  std::map<std::pair<GeomType, int>, IndexRange> trees_;
};

}  // namespace kinegraph

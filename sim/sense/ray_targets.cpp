#include "sim/sense/ray_targets.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

/// The ground, four walls down to the base, and the base.
template <class T>
void addHeightField(const HeightField& field, std::vector<RayTriangle<T>>& triangles) {
  const auto [halfX, halfY, top, base] = field.size;
  const int lastRow = field.rows - 1, lastColumn = field.columns - 1;
  const auto at = [&](int row, int column) {
    return Vec3d{halfX * (2.0 * column / lastColumn - 1), halfY * (2.0 * row / lastRow - 1),
                 top * field.heights[row * field.columns + column]}
        .as<T>();
  };
  const auto below = [&](Vec3<T> p) { return Vec3<T>{p.x, p.y, T(-base)}; };
  const auto quad = [&](const Vec3<T>& a, const Vec3<T>& b, const Vec3<T>& c, const Vec3<T>& d) {
    triangles.insert(triangles.end(), {{a, b, c}, {a, c, d}});
  };
  const auto wall = [&](const Vec3<T>& from, const Vec3<T>& to) { quad(below(from), below(to), to, from); };
  for (int row = 0; row < lastRow; ++row) {
    for (int column = 0; column < lastColumn; ++column)
      quad(at(row, column), at(row, column + 1), at(row + 1, column + 1), at(row + 1, column));
    wall(at(row, lastColumn), at(row + 1, lastColumn));
    wall(at(row + 1, 0), at(row, 0));
  }
  for (int column = 0; column < lastColumn; ++column) {
    wall(at(0, column), at(0, column + 1));
    wall(at(lastRow, column + 1), at(lastRow, column));
  }
  quad(below(at(0, 0)), below(at(lastRow, 0)), below(at(lastRow, lastColumn)), below(at(0, lastColumn)));
}

}  // namespace

template <class T>
IndexRange RayTargets<T>::treeOf(const Model& model, const Shape<T>& shape) {
  if (shape.type != GeomType::Mesh && shape.type != GeomType::HeightField) return {};
  const auto [tree, isNew] = trees_.try_emplace({shape.type, shape.asset});
  if (!isNew) return tree->second;
  const int firstTriangle = static_cast<int>(triangles.size()), firstNode = static_cast<int>(nodes.size());
  if (shape.type == GeomType::HeightField) {
    addHeightField(model.heightFields[shape.asset], triangles);
  } else {
    const Mesh& mesh = model.meshes[shape.asset];
    for (const auto& [a, b, c] : mesh.triangles)
      triangles.push_back({mesh.vertices[a].as<T>(), mesh.vertices[b].as<T>(), mesh.vertices[c].as<T>()});
  }
  addNode(firstTriangle, static_cast<int>(triangles.size()));
  return tree->second = {firstNode, static_cast<int>(nodes.size())};
}

/// It splits the triangles in halves along the box's longest side.
template <class T>
void RayTargets<T>::addNode(int begin, int end) {
  constexpr int kLeafTriangles = 4;
  RayNode<T> node{.low = Vec3<T>{1, 1, 1} * kInfinity<T>, .high = Vec3<T>{1, 1, 1} * -kInfinity<T>};
  for (const RayTriangle<T>& t : std::span(triangles).subspan(begin, end - begin)) {
    for (int k = 0; k < 3; ++k) {
      node.low[k] = std::min({node.low[k], t.a[k], t.b[k], t.c[k]});
      node.high[k] = std::max({node.high[k], t.a[k], t.b[k], t.c[k]});
    }
  }
  const size_t index = nodes.size();
  nodes.push_back(node);
  if (end - begin <= kLeafTriangles) {
    nodes[index].triangles = {begin, end};
  } else {
    const int axis = largestAxis(node.high - node.low), middle = (begin + end) / 2;
    std::ranges::nth_element(triangles.begin() + begin, triangles.begin() + middle, triangles.begin() + end,
                             {}, [&](const RayTriangle<T>& t) { return (t.a + t.b + t.c)[axis]; });
    addNode(begin, middle);
    addNode(middle, end);
  }
  nodes[index].end = static_cast<int>(nodes.size());
}

template class RayTargets<float>;
template class RayTargets<double>;

}  // namespace kinegraph

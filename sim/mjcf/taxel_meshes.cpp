#include "sim/mjcf/taxel_meshes.hpp"

#include <fmt/format.h>

#include "sim/mjcf/limits.hpp"

namespace kinegraph::mjcf {
namespace {

/// The middle of one of `count` cells of [-1, 1], which `gamma` crowds towards 0.
double cellCentre(int cell, int count, double gamma) {
  const auto edge = [&](int i) {
    const double x = 2.0 * i / count - 1;
    return gamma * x * square(square(x)) + (1 - gamma) * x;
  };
  return (edge(cell) + edge(cell + 1)) / 2;
}

void addTaxel(Mesh& mesh, const Vec3d& pos, const std::array<Vec3d, 3>& frame) {
  mesh.vertices.push_back(pos.as<float>());
  for (const Vec3d& axis : frame) mesh.normals.push_back(axis.as<float>());
}

Mesh makePlate(int columns, int rows) {
  Mesh mesh;
  for (int i = 0; i < columns; ++i) {
    for (int j = 0; j < rows; ++j) {
      addTaxel(mesh, {cellCentre(i, columns, 0), cellCentre(j, rows, 0), -1},
               {Vec3d::unit(0), Vec3d::unit(1), Vec3d::unit(2)});
      if (i + 1 == columns || j + 1 == rows) continue;
      const int own = i * rows + j, beside = own + rows;
      mesh.triangles.insert(mesh.triangles.end(), {{own, beside, own + 1}, {beside + 1, own + 1, beside}});
    }
  }
  return mesh;
}

/// A part of the unit sphere, about -z. The angles reach to either side, in radians.
Mesh makeWedge(int columns, int rows, double mostAzimuth, double mostElevation, double gamma) {
  Mesh mesh;
  for (int i = 0; i < columns; ++i) {
    for (int j = 0; j < rows; ++j) {
      const double azimuth = mostAzimuth * cellCentre(i, columns, gamma);
      const double elevation = mostElevation * cellCentre(j, rows, gamma);
      const Vec3d level{sin(azimuth), 0, -cos(azimuth)}, east{cos(azimuth), 0, sin(azimuth)};
      const Vec3d out = level * cos(elevation) + Vec3d::unit(1) * sin(elevation);
      addTaxel(mesh, out, {out, east, cross(east, out)});
    }
  }
  return mesh;
}

}  // namespace

Mesh makeTaxelMesh(const Node& node) {
  if (node.has("file") || node.has("vertex")) node.fail("a built-in mesh takes no file and no vertices");
  const bool plate = node.text("builtin") == "plate";
  const std::vector<double>& params = node.numbers("params");
  if (params.size() != (plate ? 2 : 5)) {
    node.failAt("params", plate ? "a plate's params are two counts"
                                : "a wedge's params are two counts, two angles and gamma");
  }
  if (params[0] < 2 || params[1] < 2 || 2 * params[0] * params[1] > kMostMeshTriangles) {
    node.failAt("params", fmt::format("each count in params must be at least 2, and their product at most {}",
                                      kMostMeshTriangles / 2));
  }
  const int columns = static_cast<int>(params[0]), rows = static_cast<int>(params[1]);
  if (plate) return makePlate(columns, rows);
  if (params[2] <= 0 || params[2] > 180 || params[3] <= 0 || params[3] > 90 || params[4] < 0 || params[4] > 1)
    node.failAt("params", "a wedge's angles must be in (0, 180] and (0, 90], and its gamma in [0, 1]");
  constexpr double kDegree = kPi<double> / 180;
  return makeWedge(columns, rows, params[2] * kDegree, params[3] * kDegree, params[4]);
}

}  // namespace kinegraph::mjcf

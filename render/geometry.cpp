#include "render/geometry.hpp"

#include <meshoptimizer.h>

#include <algorithm>
#include <span>

#include "render/camera.hpp"

namespace kinegraph {
namespace {

constexpr float kTurn = 2 * kPi<float>;

/// A sheet of vertex(row, column). It faces the side from which columns run right and rows up.
template <class MakeVertex>
void addSheet(Geometry& geometry, int rows, int columns, const MakeVertex& vertex) {
  const auto first = static_cast<std::uint32_t>(geometry.vertices.size());
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      geometry.vertices.push_back(vertex(row, column));
      if (row == 0 || column == 0) continue;
      const std::uint32_t here = first + row * columns + column, below = here - columns;
      geometry.indices.insert(geometry.indices.end(), {below - 1, below, here, below - 1, here, here - 1});
    }
  }
}

/// A point of an outline that is turned about z; x is the radius and y the height.
struct OutlinePoint {
  glm::vec2 position, normal;
  float v;
};

Geometry revolve(const std::vector<OutlinePoint>& outline, int sides) {
  Geometry geometry;
  addSheet(geometry, static_cast<int>(outline.size()), sides + 1, [&](int row, int column) {
    const OutlinePoint& point = outline[row];
    const float u = static_cast<float>(column) / sides;
    const glm::vec2 outward{std::cos(kTurn * u), std::sin(kTurn * u)};
    return Vertex{{outward * point.position.x, point.position.y},
                  {outward * point.normal.x, point.normal.y},
                  {u, point.v}};
  });
  return geometry;
}

std::vector<OutlinePoint> roundOutline(int sides, bool capsule) {
  const int steps = sides / 4;
  std::vector<OutlinePoint> outline;
  for (const int half : {-1, 1}) {
    for (int step = half > 0 && !capsule ? 1 : 0; step <= steps; ++step) {
      const float latitude = (static_cast<float>(step) / steps + (half < 0 ? -1.0F : 0.0F)) * kTurn / 4;
      const glm::vec2 normal{std::cos(latitude), std::sin(latitude)};
      const float v = 0.5F - 2 * latitude / kTurn;
      outline.push_back(capsule ? OutlinePoint{{0, half}, normal, (v + (half < 0 ? 1.0F : 0.0F)) / 2}
                                : OutlinePoint{normal, normal, v});
    }
  }
  return outline;
}

std::vector<OutlinePoint> cylinderOutline() {
  return {{{0, -1}, {0, -1}, 1.5F}, {{1, -1}, {0, -1}, 1}, {{1, -1}, {1, 0}, 1},
          {{1, 1}, {1, 0}, 0},      {{1, 1}, {0, 1}, 0},   {{0, 1}, {0, 1}, -0.5F}};
}

void addSquare(Geometry& geometry, const glm::vec3& centre, const glm::vec3& right, const glm::vec3& up) {
  addSheet(geometry, 2, 2, [&](int row, int column) {
    return Vertex{centre + right * (2.0F * column - 1) + up * (2.0F * row - 1),
                  glm::cross(right, up),
                  {column, 1 - row}};
  });
}

Geometry boxGeometry() {
  Geometry box;
  const glm::vec3 x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};
  for (const glm::vec3& normal : {x, y, -x, -y}) addSquare(box, normal, glm::cross(z, normal), z);
  addSquare(box, z, x, y);
  addSquare(box, -z, x, -y);
  return box;
}

/// For each corner of each triangle, the mean normal of the faces at its vertex that lie nearly flat with it.
std::vector<glm::vec3> creasedNormals(const Mesh& mesh) {
  constexpr float kSmoothCosine = 0.8F;
  constexpr size_t kMostFaces = 64;  // at one vertex; the tip of a wider fan would take quadratic time
  std::vector<Vec3<float>> areas, normals;
  std::vector<std::vector<int>> facesAt(mesh.vertices.size());
  for (const Triangle& t : mesh.triangles) {
    for (const int vertex : t) {
      if (facesAt[vertex].size() < kMostFaces) facesAt[vertex].push_back(static_cast<int>(areas.size()));
    }
    const Vec3<float>& origin = mesh.vertices[t[0]];
    areas.push_back(cross(mesh.vertices[t[1]] - origin, mesh.vertices[t[2]] - origin));
    normals.push_back(normalized(areas.back()));
  }
  std::vector<glm::vec3> corners;
  for (size_t face = 0; face < mesh.triangles.size(); ++face) {
    for (const int vertex : mesh.triangles[face]) {
      Vec3<float> sum{};
      for (const int other : facesAt[vertex]) {
        if (dot(normals[face], normals[other]) > kSmoothCosine) sum += areas[other];
      }
      corners.push_back(toGlm(dot(sum, sum) > 0 ? normalized(sum) : normals[face]));
    }
  }
  return corners;
}

/// Shares a vertex among the corners that agree in position, normal and texture coordinate.
class Welder {
 public:
  explicit Welder(size_t positions) : latest_(positions, kNone) {}

  void addCorner(Geometry& geometry, int position, const Vertex& vertex) {
    constexpr int kMostTries = 16;
    int twin = latest_[position];
    for (int tries = 0; twin != kNone && tries < kMostTries; twin = earlier_[twin], ++tries) {
      const Vertex& other = geometry.vertices[twin];
      if (other.normal == vertex.normal && other.texcoord == vertex.texcoord) {
        return geometry.indices.push_back(twin);
      }
    }
    earlier_.push_back(latest_[position]);
    latest_[position] = static_cast<int>(geometry.vertices.size());
    geometry.indices.push_back(latest_[position]);
    geometry.vertices.push_back(vertex);
  }

 private:
  std::vector<int> latest_, earlier_;  // a list of the vertices at each position
};

}  // namespace

Geometry unitGeometry(GeomType type, int sides) {
  if (type == GeomType::Box) return boxGeometry();
  if (type == GeomType::Cylinder) return revolve(cylinderOutline(), sides);
  if (type != GeomType::Plane) return revolve(roundOutline(sides, type == GeomType::Capsule), sides);
  Geometry plane;
  addSquare(plane, {}, {1, 0, 0}, {0, 1, 0});
  return plane;
}

Geometry meshGeometry(const Mesh& mesh) {
  const std::vector<glm::vec3> derived =
      mesh.normals.empty() ? creasedNormals(mesh) : std::vector<glm::vec3>{};
  glm::vec2 half{1e-9F};
  for (const Vec3<float>& v : mesh.vertices) half = glm::max(half, glm::abs(glm::vec2(v.x, v.y)));

  Geometry geometry;
  Welder welder(mesh.vertices.size());
  for (size_t face = 0; face < mesh.triangles.size(); ++face) {
    for (int k = 0; k < 3; ++k) {
      const int position = mesh.triangles[face][k];
      Vertex vertex{toGlm(mesh.vertices[position])};
      vertex.normal =
          derived.empty() ? toGlm(mesh.normals[mesh.normalTriangles[face][k]]) : derived[3 * face + k];
      if (mesh.texcoords.empty()) {  // the image is projected along z
        vertex.texcoord = glm::vec2(vertex.position.x, -vertex.position.y) / (2.0F * half) + 0.5F;
      } else {
        const auto [u, v] = mesh.texcoords[mesh.texcoordTriangles[face][k]];
        vertex.texcoord = {u, v};
      }
      welder.addCorner(geometry, position, vertex);
    }
  }
  return geometry;
}

Mesh meshOf(const ConvexHull& hull) {
  Mesh mesh{.triangles = hull.triangles};
  for (const Vec3d& vertex : hull.vertices) mesh.vertices.push_back(vertex.as<float>());
  return mesh;
}

Mesh simplified(const Mesh& mesh, float error) {
  if (mesh.triangles.empty()) return mesh;
  constexpr size_t kStride = sizeof(Vec3<float>);
  const float* positions = &mesh.vertices[0].x;
  std::vector<unsigned> corners;
  for (const Triangle& triangle : mesh.triangles)
    corners.insert(corners.end(), triangle.begin(), triangle.end());
  // A file may repeat a vertex along a seam, which could then not move.
  meshopt_generateShadowIndexBuffer(corners.data(), corners.data(), corners.size(), positions,
                                    mesh.vertices.size(), kStride, kStride);
  corners.resize(meshopt_simplify(corners.data(), corners.data(), corners.size(), positions,
                                  mesh.vertices.size(), kStride, 0, error, meshopt_SimplifyPrune));
  Mesh simple{.vertices = mesh.vertices, .triangles = std::vector<Triangle>(corners.size() / 3)};
  for (size_t i = 0; i < corners.size(); ++i) simple.triangles[i / 3][i % 3] = static_cast<int>(corners[i]);
  return corners.empty() ? mesh : simple;
}

Geometry terrainGeometry(const HeightField& field) {
  const int lastRow = field.rows - 1, lastColumn = field.columns - 1;
  const auto uvAt = [&](int row, int column) {
    return glm::vec2(column, row) / glm::vec2(std::max(lastColumn, 1), std::max(lastRow, 1));
  };
  const auto top = [&](int row, int column) {
    row = std::clamp(row, 0, lastRow);
    column = std::clamp(column, 0, lastColumn);
    return glm::vec3((2.0F * uvAt(row, column) - 1.0F) * glm::vec2(field.size[0], field.size[1]),
                     field.heights[row * field.columns + column] * field.size[2]);
  };
  const auto surface = [&](int row, int column) {
    const glm::vec3 normal =
        glm::cross(top(row, column + 1) - top(row, column - 1), top(row + 1, column) - top(row - 1, column));
    const glm::vec2 uv = uvAt(row, column);
    return Vertex{top(row, column), toGlm(normalized(fromGlm(normal))), {uv.x, 1 - uv.y}};
  };

  Geometry geometry;
  addSheet(geometry, field.rows, field.columns, surface);
  const auto addWall = [&](glm::ivec2 start, glm::ivec2 step, int count) {
    addSheet(geometry, 2, count, [&](int level, int i) {
      Vertex vertex = surface(start.y + i * step.y, start.x + i * step.x);
      if (level == 0) vertex.position.z = static_cast<float>(-field.size[3]);
      vertex.normal = {step.y, -step.x, 0};
      return vertex;
    });
  };
  addWall({0, 0}, {1, 0}, field.columns);
  addWall({lastColumn, 0}, {0, 1}, field.rows);
  addWall({lastColumn, lastRow}, {-1, 0}, field.columns);
  addWall({0, lastRow}, {0, -1}, field.rows);
  return geometry;
}

}  // namespace kinegraph

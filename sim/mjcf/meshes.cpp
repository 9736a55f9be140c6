#include "sim/mjcf/meshes.hpp"

#include <fmt/format.h>
#include <libqhull_r/libqhull_r.h>

#include <cstdio>

#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/mesh_formats.hpp"
#include "sim/mjcf/taxel_meshes.hpp"
#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

enum class MeshInertia { Convex, Exact, Legacy, Shell };

template <class T, size_t Width>
std::vector<std::array<T, Width>> readRows(const Node& node, std::string_view name) {
  const std::vector<double>& numbers = node.numbers(name);
  if (numbers.size() % Width != 0) {
    node.failAt(name, fmt::format("{} has {} numbers, not a multiple of {}", name, numbers.size(), Width));
  }
  std::vector<std::array<T, Width>> rows(numbers.size() / Width);
  for (size_t i = 0; i < numbers.size(); ++i) rows[i / Width][i % Width] = static_cast<T>(numbers[i]);
  return rows;
}

Mesh readInlineMesh(const Node& node) {
  if (!node.has("vertex")) node.fail("a mesh needs a file or vertices");
  Mesh mesh{.triangles = readRows<int, 3>(node, "face")};
  for (const auto& [x, y, z] : readRows<float, 3>(node, "vertex")) mesh.vertices.push_back({x, y, z});
  for (const auto& [x, y, z] : readRows<float, 3>(node, "normal")) mesh.normals.push_back({x, y, z});
  if (mesh.triangles.empty()) return mesh;
  mesh.texcoords = readRows<float, 2>(node, "texcoord");
  if (!mesh.normals.empty()) mesh.normalTriangles = mesh.triangles;
  if (!mesh.texcoords.empty()) {
    mesh.texcoordTriangles =
        node.has("facetexcoord") ? readRows<int, 3>(node, "facetexcoord") : mesh.triangles;
  }
  return mesh;
}

Mesh readMeshFile(const Node& node, const AssetFile& file, int& objectCount) {
  if (node.has("vertex") || node.has("face")) node.fail("both a file and the element itself give the mesh");
  const std::string format = fileFormat(node, file.path);
  if (format == "stl") return parseStl(file.bytes, file.path);
  if (format == "obj") return parseObj(file.bytes, file.path, objectCount);
  if (format == "msh") return parseMsh(file.bytes, file.path);
  node.failAt("file", "the format " + inQuotes(format) + " is not supported; convert the mesh to STL or OBJ");
}

/// One run of Qhull, whose messages are kept off the terminal.
class Qhull {
 public:
  Qhull() : log_(fmemopen(nullptr, 1, "w")) { qh_zero(state_.get(), log_); }
  ~Qhull() {
    int blocksLeft = 0, bytesLeft = 0;
    qh_freeqhull(state_.get(), !qh_ALL);
    qh_memfreeshort(state_.get(), &blocksLeft, &bytesLeft);
    if (log_ != nullptr) std::fclose(log_);
  }
  Qhull(const Qhull&) = delete;
  Qhull& operator=(const Qhull&) = delete;

  /// Empty if the points have no volume.
  std::vector<Triangle> triangulate(std::vector<Vec3d> points, std::string options) {
    qhT* qh = state_.get();
    const int count = static_cast<int>(points.size());
    if (qh_new_qhull(qh, 3, count, &points[0].x, False, options.data(), nullptr, log_) != 0) return {};
    std::vector<Triangle> triangles;
    for (const facetT* facet = qh->facet_list; facet != nullptr && facet->next != nullptr;
         facet = facet->next) {
      Triangle& triangle = triangles.emplace_back();
      for (int i = 0; i < 3; ++i) triangle[i] = qh_pointid(qh, SETelemt_(facet->vertices, i, vertexT)->point);
      if (facet->toporient) std::swap(triangle[0], triangle[1]);
    }
    return triangles;
  }

 private:
  std::unique_ptr<qhT> state_ = std::make_unique<qhT>();
  std::FILE* log_;
};

std::vector<Triangle> hullTriangles(const Node& node, const std::vector<Vec3d>& points) {
  const int most = node.get("maxhullvert", -1);
  if (most != -1 && most < 4)
    node.failAt("maxhullvert", "maxhullvert must be at least 4, or -1 for no limit");
  // Q9 adds the farthest point first, and TA stops after so many beyond the first tetrahedron.
  const std::string options = most == -1 ? "qhull Qt" : fmt::format("qhull Qt Q9 TA{}", most - 4);
  std::vector<Triangle> triangles = Qhull().triangulate(points, options);
  if (triangles.empty()) node.fail("the mesh is flat, so it has no convex hull; give it a thickness");
  return triangles;
}

void turnInsideOut(std::vector<Triangle>& triangles) {
  for (Triangle& triangle : triangles) std::swap(triangle[1], triangle[2]);
}

/// The triangles of a shell, or the tetrahedra between them and an apex.
class Simplices {
 public:
  Simplices(const std::vector<Vec3d>& points, const std::vector<Triangle>& triangles, MeshInertia mode)
      : points_(points), triangles_(triangles), mode_(mode) {}

  /// The volume, or a shell's area, and its centre.
  std::pair<double, Vec3d> centre(const Vec3d& apex) const {
    double total = 0;
    Vec3d moment{};
    for (const Triangle& triangle : triangles_) {
      const auto [a, b, c] = cornersFrom(apex, triangle);
      const double size = measure(a, b, c);
      total += size;
      moment += (a + b + c) * (size / cornerCount());
    }
    return {total, apex + moment / total};
  }

  /// The legacy mode counts every tetrahedron as solid, so its volume depends on the apex, and is taken anew.
  MassPart massAbout(const Vec3d& centre) const {
    MassPart part{.pose = {centre, Quatd::identity()}};
    InertiaTensor spread{};
    for (const Triangle& triangle : triangles_) {
      const auto [a, b, c] = cornersFrom(centre, triangle);
      const double size = measure(a, b, c), weight = size / (cornerCount() * (cornerCount() + 1));
      part.mass += size;
      for (const Vec3d& v : {a, b, c, a + b + c}) addOuterProduct(spread, v, weight);
    }
    const auto [xx, yy, zz, xy, xz, yz] = spread;
    constexpr double kVertexRounding = 1e-7;
    setPrincipalAxes({yy + zz, xx + zz, xx + yy, -xy, -xz, -yz}, part, kVertexRounding);
    return part;
  }

 private:
  int cornerCount() const { return mode_ == MeshInertia::Shell ? 3 : 4; }

  std::array<Vec3d, 3> cornersFrom(const Vec3d& apex, const Triangle& triangle) const {
    return {points_[triangle[0]] - apex, points_[triangle[1]] - apex, points_[triangle[2]] - apex};
  }

  double measure(const Vec3d& a, const Vec3d& b, const Vec3d& c) const {
    const Vec3d twiceArea = cross(b - a, c - a);
    if (mode_ == MeshInertia::Shell) return norm(twiceArea) / 2;
    const double volume = dot(twiceArea, a) / 6;
    return mode_ == MeshInertia::Legacy ? abs(volume) : volume;
  }

  const std::vector<Vec3d>& points_;
  const std::vector<Triangle>& triangles_;
  MeshInertia mode_;
};

/// Two faces that run along an edge in the same direction cannot both face outwards.
void checkOrientation(const Node& node, const std::vector<Triangle>& triangles) {
  std::vector<std::pair<int, int>> edges;
  for (const auto& [a, b, c] : triangles) {
    if (a != b && b != c && c != a) edges.insert(edges.end(), {{a, b}, {b, c}, {c, a}});
  }
  std::ranges::sort(edges);
  if (const auto twice = std::ranges::adjacent_find(edges); twice != edges.end()) {
    node.fail(
        fmt::format("inertia='exact' needs faces that all point outwards, and those at vertices {} and {} "
                    "disagree; mend the mesh or use inertia='convex'",
                    twice->first + 1, twice->second + 1));
  }
}

MassPart weighMesh(const Node& node, const std::vector<Vec3d>& points, const std::vector<Triangle>& triangles,
                   const std::vector<Triangle>& hull) {
  const MeshInertia mode =
      node.text("builtin") == "plate" ? MeshInertia::Shell : node.get("inertia", MeshInertia::Legacy);
  if (mode == MeshInertia::Exact) checkOrientation(node, triangles);
  const auto [area, surfaceCentre] = Simplices(points, triangles, MeshInertia::Shell).centre({});
  if (area < kTiny<double>) node.fail("the mesh has no area");
  const Simplices simplices(points, mode == MeshInertia::Convex ? hull : triangles, mode);
  const auto [volume, centre] = simplices.centre(surfaceCentre);
  if (volume < -kTiny<double>) node.fail("the mesh is inside out: its faces must point outwards");
  if (volume < kTiny<double>) node.fail("the mesh has no volume; for a surface, write inertia='shell'");
  const MassPart part = simplices.massAbout(centre);
  const auto [largest, middle, least] = part.inertia;
  if (!(least > 0) || middle + least < largest * (1 - 1e-6) - 1e-9) {
    node.fail("the mesh encloses no solid, so it has no inertia; try inertia='convex'");
  }
  return part;
}

ConvexHull compactHull(const std::vector<Vec3<float>>& vertices, std::vector<Triangle> triangles) {
  ConvexHull hull;
  std::vector<int> renumbered(vertices.size(), kNone);
  for (const Triangle& triangle : triangles) {
    for (const int corner : triangle) renumbered[corner] = 0;
  }
  for (size_t i = 0; i < vertices.size(); ++i) {
    if (renumbered[i] == kNone) continue;
    renumbered[i] = static_cast<int>(hull.vertices.size());
    hull.vertices.push_back(vertices[i].as<double>());
  }
  for (Triangle& triangle : triangles) {
    for (int& corner : triangle) corner = renumbered[corner];
  }
  hull.triangles = std::move(triangles);
  return hull;
}

/// Applies refpos, refquat and scale, in that order.
void placeMesh(const Node& node, std::vector<Vec3d>& points, Mesh& mesh, std::vector<Triangle>& hull) {
  const Posed reference = Posed{node.get("refpos", Vec3d{}), readQuaternion(node, "refquat")}.inverse();
  const Vec3d scale = node.get("scale", Vec3d{1, 1, 1});
  const double growth = scale.x * scale.y * scale.z;
  if (growth == 0) node.failAt("scale", "scale cannot be zero");
  for (Vec3d& point : points) {
    point = scaled(reference * point, scale);
    if (norm(point) > kLargestCoordinate) node.fail("scale or refpos takes the mesh out of range");
  }
  const Vec3d normalScale{1 / scale.x, 1 / scale.y, 1 / scale.z};
  for (Vec3<float>& normal : mesh.normals) {
    normal = normalized(scaled(reference.quat * normal.as<double>(), normalScale)).as<float>();
  }
  if (growth > 0) return;
  for (auto* list : {&mesh.triangles, &mesh.normalTriangles, &mesh.texcoordTriangles, &hull})
    turnInsideOut(*list);
}

/// Stores the points in the frame of `shape.mass`, and bounds them.
void centreMesh(const std::vector<Vec3d>& points, Mesh& mesh, MeshShape& shape) {
  const Posed toOwn = shape.mass.pose.inverse();
  shape.low = shape.high = toOwn * points[0];
  for (size_t i = 0; i < points.size(); ++i) {
    const Vec3d point = toOwn * points[i];
    mesh.vertices[i] = point.as<float>();
    for (int axis = 0; axis < 3; ++axis) {
      shape.low[axis] = std::min(shape.low[axis], point[axis]);
      shape.high[axis] = std::max(shape.high[axis], point[axis]);
    }
  }
  for (Vec3<float>& normal : mesh.normals) normal = toOwn.quat.as<float>() * normal;
}

/// Three normals a vertex are its frame. Normals that no face uses are dropped.
void takeTangents(Mesh& mesh) {
  for (size_t i = 0; mesh.normals.size() == 3 * mesh.vertices.size() && i < mesh.normals.size(); ++i) {
    if (i % 3 != 0) mesh.tangents.push_back(mesh.normals[i]);
  }
  if (mesh.normalTriangles.empty()) mesh.normals.clear();
}

}  // namespace

CompiledMesh compileMesh(const Node& node, const AssetFile& file, bool needsHull) {
  CompiledMesh compiled;
  Mesh& mesh = compiled.mesh;
  const bool builtIn = node.get("builtin", 0) != 0;
  mesh = builtIn             ? makeTaxelMesh(node)
         : file.path.empty() ? readInlineMesh(node)
                             : readMeshFile(node, file, compiled.objectCount);
  mesh.name = node.text("name");
  if (const std::string fault = findMeshFault(mesh); !fault.empty()) {
    node.fail(file.path.empty() ? fault : file.path + ": " + fault);
  }
  std::vector<Vec3d> points;
  points.reserve(mesh.vertices.size());
  for (const Vec3<float>& vertex : mesh.vertices) points.push_back(vertex.as<double>());

  // As in MuJoCo the hull comes before the scale, which matters to the vertices that maxhullvert keeps.
  std::vector<Triangle> hull;
  if (needsHull || mesh.triangles.empty() || node.text("inertia") == "convex")
    hull = hullTriangles(node, points);
  if (mesh.triangles.empty()) mesh.triangles = hull;
  placeMesh(node, points, mesh, hull);
  compiled.shape.mass = weighMesh(node, points, mesh.triangles, hull);
  centreMesh(points, mesh, compiled.shape);
  takeTangents(mesh);
  if (needsHull) mesh.hull = compactHull(mesh.vertices, std::move(hull));
  return compiled;
}

}  // namespace kinegraph::mjcf

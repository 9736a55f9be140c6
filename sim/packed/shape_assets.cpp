#include "sim/packed/shape_assets.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "sim/model/model.hpp"

namespace kinegraph {
namespace {

/// Triangles make one face if their corners lie this near its plane, relative to the hull's size. Mesh files
/// hold floats, whose rounding is a tenth of this.
constexpr double kFlatness = 1e-6;

/// So do those that turn by less than this from the face's largest, in radians. MuJoCo joins triangles whose
/// normals share a cell 0.01 wide in the frame of the mesh's file; on robots' hulls this comes nearest to
/// that.
constexpr double kFaceBend = 0.004;

using Edge = std::pair<int, int>;  // from, to

struct Polygon {
  Vec3d normal;
  std::vector<int> corners;
};

Vec3d areaVector(const ConvexHull& hull, const Triangle& triangle) {
  const Vec3d& origin = hull.vertices[triangle[0]];
  return cross(hull.vertices[triangle[1]] - origin, hull.vertices[triangle[2]] - origin);
}

/// Drops the corners that add the least area, until no more than kMaxFaceCorners are left and none lies on a
/// straight side.
void simplify(const ConvexHull& hull, Polygon& polygon, double tolerance) {
  std::vector<int>& corners = polygon.corners;
  while (corners.size() > 3) {
    const int count = static_cast<int>(corners.size());
    int weakest = 0;
    double leastArea = kInfinity<double>;
    for (int i = 0; i < count; ++i) {
      const Triangle ear{corners[(i + count - 1) % count], corners[i], corners[(i + 1) % count]};
      const double straight = tolerance * norm(hull.vertices[ear[2]] - hull.vertices[ear[0]]);
      const double area = dot(areaVector(hull, ear), polygon.normal) - straight;
      if (area < leastArea) {
        leastArea = area;
        weakest = i;
      }
    }
    if (count <= kMaxFaceCorners && leastArea > 0) return;
    corners.erase(corners.begin() + weakest);
  }
}

/// Joins a hull's triangles into polygons. Each grows from the largest triangle left, whose plane is the
/// best known, and stays a disc so that its outline is one loop.
class FaceMerger {
 public:
  explicit FaceMerger(const ConvexHull& hull) : hull_(hull), polygonOf_(hull.triangles.size(), kNone) {
    for (const Vec3d& vertex : hull.vertices) tolerance_ = std::max(tolerance_, kFlatness * norm(vertex));
    std::vector<std::pair<double, int>> bySize;
    for (int t = 0; t < std::ssize(hull.triangles); ++t) {
      for (int i = 0; i < 3; ++i) leftOf_[{hull.triangles[t][i], hull.triangles[t][(i + 1) % 3]}] = t;
      bySize.emplace_back(-norm(areaVector(hull, hull.triangles[t])), t);
    }
    std::ranges::sort(bySize);
    for (const auto& [size, seed] : bySize) {
      if (polygonOf_[seed] == kNone) polygons_.push_back(grow(seed));
    }
  }

  const std::vector<Polygon>& polygons() const { return polygons_; }
  double tolerance() const { return tolerance_; }

  /// The polygon on the left of an edge as seen from outside.
  int polygonLeftOf(int from, int to) const {
    const auto left = leftOf_.find({from, to});
    return polygonOf_[left != leftOf_.end() ? left->second : leftOf_.at({to, from})];
  }

 private:
  Polygon grow(int seed) {
    const Triangle& triangle = hull_.triangles[seed];
    Polygon polygon{normalized(areaVector(hull_, triangle)), {triangle.begin(), triangle.end()}};
    polygonOf_[seed] = static_cast<int>(polygons_.size());
    for (bool grew = true; grew;) {
      grew = false;
      for (int side = 0; side < std::ssize(polygon.corners); ++side) {
        while (side < std::ssize(polygon.corners) && absorb(polygon, side, hull_.vertices[triangle[0]])) {
          grew = true;
        }
      }
    }
    return polygon;
  }

  /// Takes in the triangle beyond one side, if it follows the plane through `origin`.
  bool absorb(Polygon& polygon, int side, const Vec3d& origin) {
    std::vector<int>& corners = polygon.corners;
    const int count = static_cast<int>(corners.size()), next = (side + 1) % count;
    const auto beyond = leftOf_.find({corners[next], corners[side]});
    if (beyond == leftOf_.end() || polygonOf_[beyond->second] != kNone) return false;
    const Triangle& triangle = hull_.triangles[beyond->second];
    const int apex = triangle[0] + triangle[1] + triangle[2] - corners[side] - corners[next];
    const Vec3d area = areaVector(hull_, triangle);
    const bool inPlane = abs(dot(hull_.vertices[apex] - origin, polygon.normal)) <= tolerance_;
    if (!inPlane && norm(cross(area, polygon.normal)) >= kFaceBend * norm(area)) return false;
    if (dot(area, polygon.normal) < -square(tolerance_)) return false;
    if (count > 3 && apex == corners[(next + 1) % count]) {
      corners.erase(corners.begin() + next);
    } else if (std::ranges::find(corners, apex) == corners.end()) {
      corners.insert(corners.begin() + side + 1, apex);
    } else {
      return false;
    }
    polygonOf_[beyond->second] = static_cast<int>(polygons_.size());
    return true;
  }

  const ConvexHull& hull_;
  std::vector<Polygon> polygons_;
  std::vector<int> polygonOf_;  // of each triangle
  std::map<Edge, int> leftOf_;
  double tolerance_ = 0;
};

/// The mean of its triangles' normals, by area.
Vec3d meanNormal(const ConvexHull& hull, const std::vector<int>& corners) {
  Vec3d sum{};
  for (int i = 2; i < std::ssize(corners); ++i)
    sum += areaVector(hull, {corners[0], corners[i - 1], corners[i]});
  return normalized(sum);
}

/// The corner at `first` and three that span a large quadrilateral with it. To find MuJoCo's, they start as
/// the next three, and each moves on round the outline, the last one leading, while the area grows.
std::array<int, kStanceCorners> wideQuadrilateral(const ConvexHull& hull, const std::vector<int>& corners,
                                                  int first) {
  using Places = std::array<int, kStanceCorners>;
  const auto vertexAt = [&](int place) { return corners[(first + place) % corners.size()]; };
  if (corners.size() == 3) return {vertexAt(0), vertexAt(1), vertexAt(2), kNone};
  const auto area = [&](const Places& at) {
    const auto diagonal = [&](int i) {
      return hull.vertices[vertexAt(at[i])] - hull.vertices[vertexAt(at[i + 2])];
    };
    return norm(cross(diagonal(0), diagonal(1)));
  };
  Places places{0, 1, 2, 3};
  const auto moveOn = [&](int which) {
    Places moved = places;
    const int limit = which == 3 ? static_cast<int>(corners.size()) : places[which + 1];
    if (++moved[which] == limit || area(moved) <= area(places)) return false;
    places = moved;
    return true;
  };
  while (moveOn(3)) {
    for (const int follower : {2, 1}) {
      while (moveOn(follower)) continue;
    }
  }
  return {vertexAt(places[0]), vertexAt(places[1]), vertexAt(places[2]), vertexAt(places[3])};
}

/// The vertices that each shares a triangle with, in the order of the triangles.
std::vector<std::vector<int>> neighbours(const ConvexHull& hull) {
  std::vector<std::vector<int>> result(hull.vertices.size());
  for (const Triangle& triangle : hull.triangles) {
    for (const int from : triangle) {
      for (const int to : triangle) {
        if (to != from && std::ranges::find(result[from], to) == result[from].end())
          result[from].push_back(to);
      }
    }
  }
  return result;
}

/// The corner of a triangle that lies farthest along `direction`.
int farthestCorner(const ConvexHull& hull, const Vec3d& direction) {
  int best = hull.triangles[0][0];
  for (const Triangle& triangle : hull.triangles) {
    for (const int corner : triangle) {
      if (dot(hull.vertices[corner], direction) > dot(hull.vertices[best], direction)) best = corner;
    }
  }
  return best;
}

template <class T>
Hull<T> boundsOf(const ConvexHull& hull) {
  Hull<T> result{};
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3d unit = Vec3d::unit(axis);
    const double high = hull.vertices[farthestCorner(hull, unit)][axis];
    const double low = hull.vertices[farthestCorner(hull, -unit)][axis];
    result.centre[axis] = T((high + low) / 2);
    result.half[axis] = T((high - low) / 2);
  }
  return result;
}

template <class T>
struct PackedHulls {
  std::vector<Hull<T>> hulls;
  std::vector<SupportCell<T>> cells;
  std::vector<HullVertex<T>> vertices;
  std::vector<HullLink<T>> links;
  std::vector<HullFace<T>> faces;
  std::vector<HullStance<T>> stances;
  std::vector<int> corners;

  void add(const ConvexHull& hull) {
    if (hull.triangles.empty()) return hulls.push_back({});
    const FaceMerger merger(hull);
    const int firstVertex = size(vertices), firstFace = size(faces);
    const std::vector<std::vector<int>> around = neighbours(hull);
    for (int from = 0; from < size(around); ++from) {
      vertices.push_back({hull.vertices[from].as<T>(), {size(links), size(around[from])}, {}, {}});
      for (const int to : around[from]) {
        links.push_back(
            {hull.vertices[to].as<T>(),
             {firstFace + merger.polygonLeftOf(from, to), firstFace + merger.polygonLeftOf(to, from)}});
      }
    }
    for (Polygon polygon : merger.polygons()) {
      polygon.normal = meanNormal(hull, polygon.corners);
      simplify(hull, polygon, merger.tolerance());
      faces.push_back({polygon.normal.as<T>(), {size(corners), size(polygon.corners)}});
      for (const int corner : polygon.corners) corners.push_back(firstVertex + corner);
    }
    addStances(hull, merger, around, firstVertex);
    hulls.push_back(boundsOf<T>(hull));
    hulls.back().firstCell = size(cells);
    hulls.back().side = appendSupportCells(hull, around, firstVertex, cells);
  }

 private:
  static int size(const auto& list) { return static_cast<int>(list.size()); }

  void addStances(const ConvexHull& hull, const FaceMerger& merger,
                  const std::vector<std::vector<int>>& around, int firstVertex) {
    std::vector<std::vector<HullStance<T>>> stancesOf(hull.vertices.size());
    std::vector<Slice> rims;
    for (const Polygon& face : merger.polygons()) {
      rims.push_back({size(corners), size(face.corners)});
      const Vec3<T> normal = meanNormal(hull, face.corners).as<T>();
      for (int first = 0; first < size(face.corners); ++first) {
        corners.push_back(firstVertex + face.corners[first]);
        const auto [lowest, second, third, fourth] = wideQuadrilateral(hull, face.corners, first);
        stancesOf[lowest].push_back(
            {normal,
             {firstVertex + second, firstVertex + third, fourth == kNone ? kNone : firstVertex + fourth}});
      }
    }
    for (int i = 0; i < size(stancesOf); ++i) {
      HullVertex<T>& vertex = vertices[firstVertex + i];
      vertex.stances = {size(stances), size(stancesOf[i])};
      stances.insert(stances.end(), stancesOf[i].begin(), stancesOf[i].end());
      if (stancesOf[i].empty() && !around[i].empty())
        vertex.rim = rims[merger.polygonLeftOf(i, around[i][0])];
    }
  }
};

}  // namespace

template <class T>
DeviceShapeAssets<T>::DeviceShapeAssets(Device& device, const Model& model) {
  PackedHulls<T> packed;
  for (const Mesh& mesh : model.meshes) packed.add(mesh.hull);
  hulls_ = {device, packed.hulls};
  cells_ = {device, packed.cells};
  vertices_ = {device, packed.vertices};
  links_ = {device, packed.links};
  faces_ = {device, packed.faces};
  stances_ = {device, packed.stances};
  corners_ = {device, packed.corners};

  std::vector<HeightGrid<T>> grids;
  std::vector<T> heights;
  for (const HeightField& field : model.heightFields) {
    const auto [halfX, halfY, top, base] = field.size;
    grids.push_back(
        {static_cast<int>(heights.size()), field.rows, field.columns, T(halfX), T(halfY), T(top), T(base)});
    for (const float height : field.heights) heights.push_back(T(height * top));
  }
  grids_ = {device, grids};
  heights_ = {device, heights};
}

template class DeviceShapeAssets<float>;
template class DeviceShapeAssets<double>;

}  // namespace kinegraph

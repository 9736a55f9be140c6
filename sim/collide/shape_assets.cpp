#include "sim/collide/shape_assets.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "sim/model/model.hpp"

namespace kinegraph {
namespace {

/// Triangles make one face if their corners lie this near its plane, relative to the hull's size. Mesh files
/// hold floats, whose rounding is a tenth of this.
constexpr double kFlatness = 1e-6;

using Edge = std::pair<int, int>;  // from, to

struct Polygon {
  Vec3d normal;
  std::vector<int> corners;
};

Vec3d areaVector(const ConvexHull& hull, const Triangle& triangle) {
  const Vec3d& origin = hull.vertices[triangle[0]];
  return cross(hull.vertices[triangle[1]] - origin, hull.vertices[triangle[2]] - origin);
}

/// Joins a hull's triangles into polygons. Each grows from the largest triangle left, whose plane is the
/// best known, and stays a disc so that its outline is one loop.
class FaceMerger {
 public:
  explicit FaceMerger(const ConvexHull& hull) : hull_(hull), taken_(hull.triangles.size()) {
    for (const Vec3d& vertex : hull.vertices) tolerance_ = std::max(tolerance_, kFlatness * norm(vertex));
    for (int t = 0; t < std::ssize(hull.triangles); ++t) {
      for (int i = 0; i < 3; ++i) leftOf_[{hull.triangles[t][i], hull.triangles[t][(i + 1) % 3]}] = t;
    }
  }

  std::vector<Polygon> polygons() {
    std::vector<int> order(hull_.triangles.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](int t) { return norm(areaVector(hull_, hull_.triangles[t])); });
    std::vector<Polygon> result;
    for (const int seed : order) {
      if (!taken_[seed]) result.push_back(grow(seed));
    }
    return result;
  }

 private:
  Polygon grow(int seed) {
    const Triangle& triangle = hull_.triangles[seed];
    Polygon polygon{normalized(areaVector(hull_, triangle)), {triangle.begin(), triangle.end()}};
    taken_[seed] = true;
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

  /// Takes in the triangle beyond one side, if it lies in the plane through `origin`.
  bool absorb(Polygon& polygon, int side, const Vec3d& origin) {
    std::vector<int>& corners = polygon.corners;
    const int count = static_cast<int>(corners.size()), next = (side + 1) % count;
    const auto beyond = leftOf_.find({corners[next], corners[side]});
    if (beyond == leftOf_.end() || taken_[beyond->second]) return false;
    const Triangle& triangle = hull_.triangles[beyond->second];
    const int apex = triangle[0] + triangle[1] + triangle[2] - corners[side] - corners[next];
    if (abs(dot(hull_.vertices[apex] - origin, polygon.normal)) > tolerance_) return false;
    if (dot(areaVector(hull_, triangle), polygon.normal) < -square(tolerance_)) return false;
    if (count > 3 && apex == corners[(next + 1) % count]) {
      corners.erase(corners.begin() + next);
    } else if (std::ranges::find(corners, apex) == corners.end()) {
      corners.insert(corners.begin() + side + 1, apex);
    } else {
      return false;
    }
    taken_[beyond->second] = true;
    return true;
  }

  const ConvexHull& hull_;
  std::vector<bool> taken_;
  std::map<Edge, int> leftOf_;
  double tolerance_ = 0;
};

template <class T>
struct PackedHulls {
  std::vector<Hull<T>> hulls;
  std::vector<HullVertex<T>> vertices;
  std::vector<HullLink> links;
  std::vector<HullFace<T>> faces;
  std::vector<int> corners;

  /// Vertices inside a face are dropped: they have no edges to climb along.
  void add(const ConvexHull& hull) {
    const std::vector<Polygon> polygons = FaceMerger(hull).polygons();
    std::vector<std::vector<HullLink>> leaving(hull.vertices.size());
    for (int p = 0; p < std::ssize(polygons); ++p) {
      const std::vector<int>& loop = polygons[p].corners;
      for (std::size_t i = 0; i < loop.size(); ++i) {
        leaving[loop[i]].push_back({loop[(i + 1) % loop.size()], size(faces) + p});
      }
    }
    const int first = size(vertices);
    std::vector<int> packedIndex(hull.vertices.size());
    for (int v = 0, next = first; v < size(packedIndex); ++v)
      packedIndex[v] = leaving[v].empty() ? kNone : next++;
    for (int v = 0; v < size(packedIndex); ++v) {
      if (packedIndex[v] == kNone) continue;
      vertices.push_back({hull.vertices[v].as<T>(), {size(links), size(leaving[v])}});
      for (const HullLink& link : leaving[v]) links.push_back({packedIndex[link.vertex], link.face});
    }
    for (const Polygon& polygon : polygons) {
      faces.push_back({polygon.normal.as<T>(), {size(corners), size(polygon.corners)}});
      for (const int corner : polygon.corners) corners.push_back(packedIndex[corner]);
    }
    hulls.push_back(first == size(vertices) ? Hull<T>{} : summary({first, size(vertices) - first}));
  }

 private:
  static int size(const auto& list) { return static_cast<int>(list.size()); }

  int farthest(Span span, const Vec3<T>& direction) const {
    const auto begin = vertices.begin() + span.first;
    const auto reach = [&](const HullVertex<T>& vertex) { return dot(vertex.pos, direction); };
    return static_cast<int>(std::ranges::max_element(begin, begin + span.count, {}, reach) -
                            vertices.begin());
  }

  Hull<T> summary(Span span) const {
    Hull<T> hull{span};
    for (int octant = 0; octant < 8; ++octant) {
      const Vec3<T> direction{T(octant & 1 ? 1 : -1), T(octant & 2 ? 1 : -1), T(octant & 4 ? 1 : -1)};
      hull.extremes[octant] = farthest(span, direction);
    }
    for (int axis = 0; axis < 3; ++axis) {
      const T high = vertices[farthest(span, Vec3<T>::unit(axis))].pos[axis];
      const T low = vertices[farthest(span, -Vec3<T>::unit(axis))].pos[axis];
      hull.centre[axis] = (high + low) / 2;
      hull.half[axis] = (high - low) / 2;
    }
    return hull;
  }
};

}  // namespace

template <class T>
DeviceShapeAssets<T>::DeviceShapeAssets(Device& device, const Model& model) {
  PackedHulls<T> packed;
  for (const Mesh& mesh : model.meshes) packed.add(mesh.hull);
  hulls_ = {device, packed.hulls};
  vertices_ = {device, packed.vertices};
  links_ = {device, packed.links};
  faces_ = {device, packed.faces};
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

#include "sim/packed/support_map.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "sim/model/assets.hpp"

namespace kinegraph {
namespace {

/// Finds the vertices of one cell after another.
class CellLister {
 public:
  CellLister(const ConvexHull& hull, const std::vector<std::vector<int>>& around)
      : points_(hull.vertices), around_(around), seenIn_(points_.size(), kNone), top_(hull.triangles[0][0]) {}

  /// For the directions between four `corners`. The vertices that can be farthest are joined by edges, so
  /// the list spreads from the middle's own until it meets those that a neighbour always beats.
  const std::vector<int>& list(const std::array<Vec3d, 4>& corners) {
    climb(corners[0] + corners[1] + corners[2] + corners[3]);
    list_ = {top_};
    seenIn_[top_] = ++cell_;
    for (size_t i = 0; i < list_.size(); ++i) {
      for (const int vertex : around_[list_[i]]) {
        if (std::exchange(seenIn_[vertex], cell_) == cell_) continue;
        const auto beats = [&](int other) {
          const Vec3d rise = points_[other] - points_[vertex];
          return std::ranges::all_of(corners, [&](const Vec3d& corner) { return dot(rise, corner) > 0; });
        };
        if (!beats(top_) && std::ranges::none_of(around_[vertex], beats)) list_.push_back(vertex);
      }
    }
    return list_;
  }

 private:
  void climb(const Vec3d& direction) {
    for (int from = kNone; from != top_;) {
      from = top_;
      for (const int other : around_[from]) {
        if (dot(points_[other], direction) > dot(points_[top_], direction)) top_ = other;
      }
    }
  }

  const std::vector<Vec3d>& points_;
  const std::vector<std::vector<int>>& around_;
  std::vector<int> seenIn_, list_;
  int top_, cell_ = 0;
};

std::array<Vec3d, 4> cornersOfCell(int cell, int side) {
  constexpr double kOverlap = 1e-3;  // of a cell, for the rounding of `cellOf`
  const int face = cell / (side * side), axis = face / 2;
  const auto edge = [&](int place, int far) {
    return 2 * (place + (far ? 1 + kOverlap : -kOverlap)) / side - 1;
  };
  std::array<Vec3d, 4> corners{};
  for (int k = 0; k < 4; ++k) {
    corners[k][axis] = face % 2 == 1 ? 1 : -1;
    corners[k][(axis + 1) % 3] = edge(cell / side % side, k / 2);
    corners[k][(axis + 2) % 3] = edge(cell % side, k % 2);
  }
  return corners;
}

}  // namespace

template <class T>
int appendSupportCells(const ConvexHull& hull, const std::vector<std::vector<int>>& around, int firstId,
                       std::vector<SupportCell<T>>& cells) {
  // Two cells a vertex leave most lists within four.
  const int side = std::clamp(static_cast<int>(sqrt(static_cast<double>(hull.vertices.size()) / 3)), 2, 64);
  const int first = static_cast<int>(cells.size());
  cells.resize(first + 6 * side * side);
  CellLister lister(hull, around);
  for (int cell = 0; cell < 6 * side * side; ++cell) {
    const std::vector<int>& list = lister.list(cornersOfCell(cell, side));
    const int count = static_cast<int>(list.size());
    const auto fourFrom = [&](int begin) {
      SupportCell<T> four{.more = static_cast<int>(cells.size()) - first - cell,
                          .moreCount = (count - 1) / 4};
      for (int k = 0; k < 4; ++k) {
        const int vertex = list[std::min(begin + k, count - 1)];
        four.x[k] = T(hull.vertices[vertex].x);
        four.y[k] = T(hull.vertices[vertex].y);
        four.z[k] = T(hull.vertices[vertex].z);
        four.ids[k] = firstId + vertex;
      }
      return four;
    };
    cells[first + cell] = fourFrom(0);
    for (int begin = 4; begin < count; begin += 4) cells.push_back(fourFrom(begin));
  }
  return side;
}

template int appendSupportCells(const ConvexHull&, const std::vector<std::vector<int>>&, int,
                                std::vector<SupportCell<float>>&);
template int appendSupportCells(const ConvexHull&, const std::vector<std::vector<int>>&, int,
                                std::vector<SupportCell<double>>&);

}  // namespace kinegraph

// A hull's farthest vertex along any direction, looked up rather than searched for. Directions are sorted
// into the cells on the faces of a cube, and each cell lists the few vertices that can be farthest within it.
#pragma once

#include <vector>

#include "sim/math/quad.hpp"
#include "sim/packed/shape.hpp"

namespace kinegraph {

struct ConvexHull;

/// A vertex with its place, in the geom's frame.
template <class T>
struct Extreme {
  Vec3<T> pos;
  int id;
};

/// Four vertices; a shorter list repeats its last.
template <class T>
struct SupportCell {
  Quad<T> x, y, z;
  Quad<int> ids;
  int more, moreCount;  // further SupportCells of the same list, counted from this one
};

template <class T>
struct SupportMap {
  const SupportCell<T>* cells;  // [3 axes][2 signs][side][side]
  int side;

  KG_HD const SupportCell<T>& cellOf(const Vec3<T>& direction) const {
    const int axis = largestAxis(absolute(direction));
    const Vec3<T>& d = direction;
    const Vec3<T> turned = axis == 0 ? d : axis == 1 ? Vec3<T>{d.y, d.z, d.x} : Vec3<T>{d.z, d.x, d.y};
    const T half = T(side) / 2, scale = half / abs(turned.x);
    const auto place = [&](T across) {
      const T x = across * scale + half;
      return x > 0 ? static_cast<int>(lesser(x, T(side - 1))) : 0;  // 0 for a NaN too
    };
    return cells[((2 * axis + int{turned.x > 0}) * side + place(turned.y)) * side + place(turned.z)];
  }

  /// The first of equals.
  KG_HD Extreme<T> farthest(const Vec3<T>& direction) const {
    const SupportCell<T>* first = &cellOf(direction);
    SupportCell<T> cell = *first;
    const SupportCell<T>*next = first + cell.more, *end = next + cell.moreCount;
    Extreme<T> best{{cell.x.x, cell.y.x, cell.z.x}, cell.ids.x};
    T height = -kInfinity<T>;
    for (;; cell = *next++) {
      for (int k = 0; k < 4; ++k) {
        const Vec3<T> pos{cell.x[k], cell.y[k], cell.z[k]};
        const T reach = dot(pos, direction);
        if (reach > height) best = {pos, cell.ids[k]};
        height = greater(height, reach);
      }
      if (next == end) return best;
    }
  }
};

/// Appends a hull's cells, and gives their number along each edge of the cube. `around` has each vertex's
/// neighbours, and the ids count from `firstId`.
template <class T>
int appendSupportCells(const ConvexHull& hull, const std::vector<std::vector<int>>& around, int firstId,
                       std::vector<SupportCell<T>>& cells);

}  // namespace kinegraph

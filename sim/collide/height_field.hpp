// A height field against a solid: one convex prism under each triangle of the grid, as in MuJoCo.
#pragma once

#include "sim/collide/convex_contacts.hpp"

namespace kinegraph {

/// Of the two touches that are nearest each other, drops the one nearer `centre`, unless it is clearly the
/// deeper. Those that remain are spread out, and do not change under a body at rest.
template <class T>
KG_HD void thinOut(const Vec3<T>& centre, T extent, T margin, Touches<T>& out) {
  const auto squaredDistance = [](const Vec3<T>& p, const Vec3<T>& q) { return dot(p - q, p - q); };
  int inner = 0, outer = 1;
  T least = kInfinity<T>;
  for (int i = 0; i < out.count; ++i) {
    for (int j = 0; j < i; ++j) {
      const T apart = squaredDistance(out.items[i].pos, out.items[j].pos) + square(T(1e-3) * extent);
      if (apart < least * T(0.99)) {
        least = apart;
        inner = i;
        outer = j;
      }
    }
  }
  if (squaredDistance(out.items[inner].pos, centre) >
      T(1.01) * squaredDistance(out.items[outer].pos, centre)) {
    const int farther = inner;
    inner = outer;
    outer = farther;
  }
  const bool deeper = margin - out.items[inner].dist > T(1.1) * (margin - out.items[outer].dist);
  --out.count;
  for (int i = deeper ? outer : inner; i < out.count; ++i) out.items[i] = out.items[i + 1];
}

template <class T>
class HeightFieldWalk {
 public:
  KG_HD HeightFieldWalk(ConvexPair<T>& pair, const HeightGrid<T>& grid, T margin)
      : pair_(pair),
        grid_(grid),
        centre_(pair.place.shift),
        cell_{2 * grid.halfX / (grid.columns - 1), 2 * grid.halfY / (grid.rows - 1), 0},
        margin_(margin) {
    for (int axis = 0; axis < 3; ++axis) {
      high_[axis] = centre_[axis] + reachOfSolid(Vec3<T>::unit(axis)) + margin;
      low_[axis] = centre_[axis] - reachOfSolid(-Vec3<T>::unit(axis)) - margin;
    }
    pair.a.half.z = grid.base;
  }

  KG_HD void collect(bool several, Touches<T>& out) {
    const Slice rows = cellsUnder(low_.y + grid_.halfY, high_.y + grid_.halfY, cell_.y, grid_.rows);
    const Slice columns = cellsUnder(low_.x + grid_.halfX, high_.x + grid_.halfX, cell_.x, grid_.columns);
    for (int row = rows.first; row < rows.first + rows.count; ++row) {
      for (int triangle = 0; triangle < 2 * columns.count; ++triangle) {
        touchPrism(row, columns.first + triangle / 2, triangle % 2 == 0, several, out);
        while (out.count > kMaxPairContacts) thinOut(centre_, pair_.b.extent, margin_, out);
      }
    }
  }

 private:
  static constexpr T kSameSlope = T(1e-3);  // radians

  struct Triangle {
    int row, column;
    bool upper;
  };

  KG_HD_CALL T reachOfSolid(const Vec3<T>& direction) const {
    const Convex<T>& solid = pair_.b;
    const Vec3<T> own = pair_.place.turn.transposeTimes(direction);
    return dot(solid.farthest(own).pos + solid.bulge(own), own) + solid.skin.rounding;
  }

  KG_HD static Slice cellsUnder(T low, T high, T width, int points) {
    if (!(high >= 0 && low <= width * (points - 1))) return {0, 0};
    const int first = static_cast<int>(clamp(low / width, 0, T(points - 2)));
    return {first, static_cast<int>(lesser(high / width, T(points - 2))) + 1 - first};
  }

  /// A cell is cut along its rising diagonal. The search runs in a frame at the cell's corner, where floats
  /// are finest.
  KG_HD void touchPrism(int row, int column, bool upper, bool several, Touches<T>& out) {
    const Triangle triangle{row, column, upper};
    Convex<T>& prism = pair_.a;
    prism.roof[0] = vertexAt(triangle, 0, 0);
    prism.roof[1] = vertexAt(triangle, 1, upper);
    prism.roof[2] = vertexAt(triangle, !upper, 1);
    const T top = greater(prism.roof[0].z, greater(prism.roof[1].z, prism.roof[2].z));
    if (top < low_.z) return;
    prism.extent = norm(cell_) + greater(top, grid_.base);
    const Vec3<T> origin{column * cell_.x - grid_.halfX, row * cell_.y - grid_.halfY, 0};
    pair_.place.shift = centre_ - origin;

    const T reach = margin_ + pair_.rounding();
    const Separation<T> rough = separationOf(pair_, prism.roofNormal(), reach);
    if (!(rough.gap <= reach)) return;
    const int first = out.count;
    if (onInnerWall(rough.normal, row, column)) {
      liftIfBuried(upper, out);
    } else {
      touchRoof(rough, triangle, several, out);
    }
    for (int i = out.count - 1; i >= first; --i) {
      out.items[i].witness.onA += origin;
      out.items[i].pos += origin;
      dropIfRepeated(i, first, out);
    }
  }

  /// A solid that has sunk a little into one triangle also meets the edge of the next, at a slant. That edge
  /// is no ridge, so only what lies over the roof itself touches.
  KG_HD void touchRoof(const Separation<T>& rough, const Triangle& triangle, bool several,
                       Touches<T>& out) const {
    const Touch<T> deepest = deepestPoint(pair_, rough);
    if (!(deepest.dist <= margin_)) return;
    if (!isShielded(deepest, triangle)) return addConvexContacts(pair_, deepest, margin_, several, out);
    if (!hasFlatParts(pair_.b.type)) return;
    const int first = out.count;
    const Vec3<T> up = pair_.a.roofNormal();
    addFacePatch(pair_, true, pair_.a.facing(up), pair_.b.facing(-pair_.place.turn.transposeTimes(up)),
                 margin_, kMaxPatchPoints, out);
    if (!several) keepLowest(first, out);
  }

  /// Whether the field beside a touch on an edge or corner of the roof rises above the touch's plane.
  KG_HD_CALL bool isShielded(const Touch<T>& touch, const Triangle& triangle) const {
    constexpr T kOnEdge = T(1e-3);  // of a cell
    const Vec3<T> normal = touch.witness.normal, point = touch.pos - normal * (touch.dist / 2);
    const T x = point.x / cell_.x, y = point.y / cell_.y;
    // The weights of the roof's corners. Corner k is at (rights[k], ups[k]) in the cell.
    const Vec3<T> weights = triangle.upper ? Vec3<T>{1 - y, x, y - x} : Vec3<T>{1 - x, x - y, y};
    const Vec3<int> rights{0, 1, !triangle.upper}, ups{0, triangle.upper, 1};
    for (int up = greater(-1, -triangle.row); up <= 2 && triangle.row + up < grid_.rows; ++up) {
      for (int right = greater(-1, -triangle.column); right <= 2 && triangle.column + right < grid_.columns;
           ++right) {
        bool beside = true;  // joined by an edge to every corner that bears the touch, and none of the roof's
        for (int k = 0; k < 3; ++k) {
          const int dx = right - rights[k], dy = up - ups[k];
          const bool joined = abs(dx) <= 1 && abs(dy) <= 1 && dx * dy >= 0;
          beside &= (dx != 0 || dy != 0) && (joined || weights[k] < kOnEdge);
        }
        if (!beside) continue;
        const Vec3<T> offset = vertexAt(triangle, right, up) - point;
        if (dot(offset, normal) > kSameSlope * norm(offset)) return true;
      }
    }
    return false;
  }

  /// The prisms that meet at an edge or a corner each find a touch there. The deepest stands for them all.
  KG_HD void dropIfRepeated(int index, int earlier, Touches<T>& out) const {
    const Touch<T>& touch = out.items[index];
    for (int i = 0; i < earlier; ++i) {
      Touch<T>& other = out.items[i];
      if (norm(other.pos - touch.pos) > 2 * kSameSlope * pair_.b.extent ||
          norm(normalOf(other) - normalOf(touch)) > 2 * kSameSlope) {
        continue;
      }
      if (touch.dist < other.dist - pair_.noise()) other = touch;
      --out.count;
      for (int later = index; later < out.count; ++later) out.items[later] = out.items[later + 1];
      return;
    }
  }

  KG_HD Vec3<T> normalOf(const Touch<T>& touch) const {
    const Witness<T>& witness = touch.witness;
    return witness.normalOf == NormalOf::FaceOfB ? pair_.place.turn * witness.normal : witness.normal;
  }

  /// Of the grid, from the corner of a triangle's cell.
  KG_HD Vec3<T> vertexAt(const Triangle& triangle, int right, int up) const {
    const int index = (triangle.row + up) * grid_.columns + triangle.column + right;
    return {right * cell_.x, up * cell_.y, pair_.a.assets->heights[grid_.firstHeight + index]};
  }

  /// The walls between prisms are no part of the surface, and would trip a body that slides over them.
  KG_HD bool onInnerWall(const Vec3<T>& normal, int row, int column) const {
    constexpr T kHalf = T(0.5);
    if (normal.z < -kHalf || normal.z > kHalf * pair_.a.roofNormal().z) return false;
    const bool outerX =
        (column == 0 && normal.x < -kHalf) || (column == grid_.columns - 2 && normal.x > kHalf);
    const bool outerY = (row == 0 && normal.y < -kHalf) || (row == grid_.rows - 2 && normal.y > kHalf);
    return !outerX && !outerY;
  }

  /// A solid that has sunk deeper than a prism is wide meets only walls. The roof over its lowest point
  /// then pushes it out.
  KG_HD_CALL void liftIfBuried(bool upper, Touches<T>& out) const {
    const SupportPoint<T> lowest = pair_.support(Vec3<T>::unit(2));
    const Vec3<T> point = lowest.onA + lowest.difference;
    const T x = point.x / cell_.x, y = point.y / cell_.y;
    if (lesser(x, y) < 0 || greater(x, y) >= 1 || (y > x) != upper) return;
    const Convex<T>& prism = pair_.a;
    Witness<T> witness{
        prism.roof[0], pair_.b.vertex(lowest.vertexB), {}, prism.roofNormal(), NormalOf::FaceOfA, 2};
    witness.spans[0] = prism.roof[1] - prism.roof[0];
    witness.spans[1] = prism.roof[2] - prism.roof[0];
    witness.sweptB = pair_.b.skin.curved();
    const ContactPoint<T> contact = converge(pair_, witness).point;
    if (contact.dist <= margin_) out.add({witness, contact.pos, contact.dist});
  }

  ConvexPair<T>& pair_;
  const HeightGrid<T>& grid_;
  Vec3<T> centre_, cell_;  // the solid's origin, and a cell's size
  Vec3<T> low_, high_;     // the solid's bounds, with the margin
  T margin_;
};

}  // namespace kinegraph

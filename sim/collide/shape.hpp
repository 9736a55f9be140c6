// What the narrow phase takes and gives.
#pragma once

#include "sim/math/rotation.hpp"
#include "sim/model/types.hpp"

namespace kinegraph {

template <class T>
struct Shape {
  GeomType type;
  int asset;     // a mesh's or height field's index in ShapeAssets
  Vec3<T> size;  // as Geom::size
};

template <class S>
struct ContactPoint {
  Vec3<S> pos;     // midway between the surfaces
  Vec3<S> normal;  // from the first shape to the second
  S dist;          // negative where they overlap
};

/// The contacts of one pair of shapes.
template <class S, int Capacity>
struct Manifold {
  static constexpr int kCapacity = Capacity;
  int count = 0;
  ContactPoint<S> points[Capacity];

  KG_HD void add(const ContactPoint<S>& point) {
    if constexpr (Capacity <= 2) {  // constant indices keep the points in registers
      if (count == 0) points[0] = point;
      if (count == 1) points[Capacity - 1] = point;
    } else if (count < Capacity) {
      points[count] = point;
    }
    count = lesser(count + 1, Capacity);
  }
};

}  // namespace kinegraph

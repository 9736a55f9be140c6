// Cheap tests that spare most separated pairs the narrow phase.
#pragma once

#include "sim/collide/convex.hpp"

namespace kinegraph {

/// A box along a geom's axes, grown by `radius` all round, that holds the geom.
template <class T>
struct BoundingBox {
  Vec3<T> centre, half;
  T radius;
};

template <class T>
KG_HD BoundingBox<T> boundingBoxOf(const ShapeAssets<T>& assets, const Shape<T>& shape) {
  switch (shape.type) {
    case GeomType::Sphere:
      return {{}, {}, shape.size.x};
    case GeomType::Capsule:
      return {{}, {0, 0, shape.size.y}, shape.size.x};
    case GeomType::Cylinder:
      return {{}, {shape.size.x, shape.size.x, shape.size.y}, 0};
    case GeomType::Mesh:
      return {assets.hulls[shape.asset].centre, assets.hulls[shape.asset].half, 0};
    case GeomType::HeightField: {
      const HeightGrid<T>& grid = assets.grids[shape.asset];
      return {{0, 0, (grid.top - grid.base) / 2}, {grid.halfX, grid.halfY, (grid.top + grid.base) / 2}, 0};
    }
    default:
      return {{}, shape.size, 0};
  }
}

/// False only if the shapes are more than `margin` apart. It tries the face normals of their bounding boxes.
/// Needs a.type <= b.type.
template <class T>
KG_HD bool mayTouch(const ShapeAssets<T>& assets, const Shape<T>& a, const Pose<T>& poseA, const Shape<T>& b,
                    const Pose<T>& poseB, T margin) {
  const BoundingBox<T> boxA = boundingBoxOf(assets, a), boxB = boundingBoxOf(assets, b);
  const Pose<T> bInA = relativePose(poseA, poseB);
  const Mat3<T> turn = bInA.quat.matrix(), spread{absolute(turn.x), absolute(turn.y), absolute(turn.z)};
  const Vec3<T> offset = bInA.pos + turn * boxB.centre - boxA.centre, reachB = spread * boxB.half;
  const T allowed = margin + boxA.radius + boxB.radius + 16 * kEpsilon<T> * norm(boxB.half);
  if (a.type == GeomType::Plane) return offset.z - reachB.z <= allowed;
  const Vec3<T> gapsA = absolute(offset) - boxA.half - reachB;
  const Vec3<T> gapsB = absolute(turn.transposeTimes(offset)) - boxB.half - spread.transposeTimes(boxA.half);
  return gapsA[largestAxis(gapsA)] <= allowed && gapsB[largestAxis(gapsB)] <= allowed;
}

/// True only if b is a mesh and more than `margin` from a. It tries a plane's normal, or the line between the
/// centres, which parts most of the hulls whose boxes overlap.
template <class T>
KG_HD bool hullIsClear(const ShapeAssets<T>& assets, const Shape<T>& a, const Pose<T>& poseA,
                       const Shape<T>& b, const Pose<T>& poseB, T margin) {
  if (b.type != GeomType::Mesh || a.type == GeomType::HeightField) return false;
  const Pose<T> bInA = relativePose(poseA, poseB);
  const Vec3<T> normal = a.type == GeomType::Plane ? Vec3<T>::unit(2) : normalized(bInA.pos);
  const Hull<T>& hull = assets.hulls[b.asset];
  const Vec3<T> nearest = bInA * assets.supportOf(hull).farthest(bInA.quat.inverse() * -normal).pos;
  T reach = margin + 16 * kEpsilon<T> * (hull.extent() + norm(bInA.pos));
  if (a.type != GeomType::Plane) {
    const Convex<T> solid(assets, a);
    reach += dot(solid.farthest(normal).pos + solid.bulge(normal), normal) + solid.skin.rounding;
  }
  return dot(nearest, normal) > reach;
}

}  // namespace kinegraph

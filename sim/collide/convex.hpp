// Every solid as a polytope swept by an ellipsoid and then by a ball. A capsule is a segment and a ball, a
// cylinder a segment and a disc, an ellipsoid a point and itself.
#pragma once

#include "sim/packed/shape_assets.hpp"

namespace kinegraph {

/// What sweeps a polytope.
template <class T>
struct Skin {
  Vec3<T> radii;  // of the ellipsoid, along the geom's axes
  T rounding;     // the ball's radius

  KG_HD static Skin of(const Shape<T>& shape) {
    const Vec3<T>& size = shape.size;
    if (shape.type == GeomType::Cylinder) return {{size.x, size.x, 0}, 0};
    if (shape.type == GeomType::Ellipsoid) return {size, 0};
    return {{}, shape.type == GeomType::Sphere || shape.type == GeomType::Capsule ? size.x : 0};
  }
  KG_HD bool curved() const { return radii.x > 0; }
};

/// A flat part of a solid's surface: a face, a line (2 corners) or a point.
template <class T>
struct Outline {
  int count;
  Vec3<T> normal;                    // of a face, outward
  Vec3<T> corners[kMaxFaceCorners];  // counter-clockwise seen from outside

  KG_HD bool isFace() const { return count > 2; }
  KG_HD int next(int corner) const { return corner + 1 == count ? 0 : corner + 1; }
  KG_HD Vec3<T> side(int corner) const { return corners[next(corner)] - corners[corner]; }
  KG_HD T area() const {
    T twice = 0;
    for (int i = 1; i + 1 < count; ++i) twice += dot(cross(corners[i] - corners[0], side(i)), normal);
    return twice / 2;
  }
};

/// A solid in its own frame. A height field stands for one prism under one of its triangles.
template <class T>
struct Convex {
  GeomType type;
  Vec3<T> half;  // of a box, or of a segment along z; a prism's floor is at -half.z
  Skin<T> skin;
  T extent;  // the radius of a ball about the origin that holds it
  const ShapeAssets<T>* assets;
  SupportMap<T> hull;
  Vec3<T> roof[3];  // of a prism, counter-clockwise seen from above

  Convex() = default;
  KG_HD Convex(const ShapeAssets<T>& all, const Shape<T>& shape)
      : type(shape.type), half{}, skin(Skin<T>::of(shape)), assets(&all), hull{} {
    const Vec3<T>& size = shape.size;
    if (type == GeomType::Capsule || type == GeomType::Cylinder) half.z = size.y;
    if (type == GeomType::Box) half = size;
    extent = norm(half + skin.radii) + skin.rounding;
    if (type == GeomType::Mesh) {
      hull = all.supportOf(all.hulls[shape.asset]);
      extent = all.hulls[shape.asset].extent();
    }
  }

  KG_HD Vec3<T> vertex(int id) const {
    if (type == GeomType::Mesh) return assets->vertices[id].pos;
    if (type != GeomType::HeightField) return boxCorner(half, id);
    return id < 3 ? roof[id] : Vec3<T>{roof[id - 3].x, roof[id - 3].y, -half.z};
  }

  /// The polytope's vertex that lies farthest along `direction`.
  KG_HD Extreme<T> farthest(const Vec3<T>& direction) const {
    if (type == GeomType::Mesh) return hull.farthest(direction);
    if (type != GeomType::HeightField) {
      const Vec3<T> reach = scaled(half, direction);
      const int id = int(reach.x > 0) + 2 * int(reach.y > 0) + 4 * int(reach.z > 0);
      return {boxCorner(half, id), id};
    }
    const int first = direction.z < 0 ? 3 : 0;
    const auto reach = [&](int i) { return dot(vertex(first + i), direction); };
    const int id = first + largestAxis(Vec3<T>{reach(0), reach(1), reach(2)});
    return {vertex(id), id};
  }

  /// What the ellipsoid adds to the farthest vertex.
  KG_HD Vec3<T> bulge(const Vec3<T>& direction) const {
    return skin.curved() ? ellipsoidSupport(skin.radii, direction) : Vec3<T>{};
  }

  KG_HD Vec3<T> roofNormal() const { return normalized(cross(roof[1] - roof[0], roof[2] - roof[0])); }

  /// The flat part that would come to lie on a wall with the unit normal -`direction`.
  KG_HD_CALL Outline<T> facing(const Vec3<T>& direction) const {
    constexpr T kCapCosine = T(0.99);
    if (type == GeomType::Mesh) return hullFace(direction);
    if (type == GeomType::Box) return boxFace(direction);
    if (type == GeomType::HeightField) return {3, roofNormal(), {roof[0], roof[1], roof[2]}};
    if (type == GeomType::Cylinder && abs(direction.z) > kCapCosine) return cap(direction.z > 0 ? 1 : -1);
    return {half.z > 0 ? 2 : 1, {}, {-half, half}};
  }

 private:
  KG_HD Outline<T> boxFace(const Vec3<T>& direction) const {
    const int axis = largestAxis(absolute(direction));
    const T sign = direction[axis] > 0 ? 1 : -1;
    const Vec3<T> normal = Vec3<T>::unit(axis) * sign, centre = scaled(half, normal);
    const Vec3<T> u = scaled(half, Vec3<T>::unit((axis + 1) % 3));
    const Vec3<T> v = scaled(half, Vec3<T>::unit((axis + 2) % 3)) * sign;
    return {4, normal, {centre + u + v, centre - u + v, centre - u - v, centre + u - v}};
  }

  /// A polygon fixed in the cylinder: one that followed the lowest point would spin on an upright cylinder.
  KG_HD Outline<T> cap(T sign) const {
    static_assert(kMaxFaceCorners == 12);
    const T cosine = sqrt(T(0.75)), sine = sign / 2;
    Outline<T> face{kMaxFaceCorners, {0, 0, sign}, {{skin.radii.x, 0, sign * half.z}}};
    for (int i = 1; i < kMaxFaceCorners; ++i) {
      const Vec3<T> p = face.corners[i - 1];
      face.corners[i] = {cosine * p.x - sine * p.y, sine * p.x + cosine * p.y, p.z};
    }
    return face;
  }

  /// The flatter face beside the flattest edge of the farthest vertex.
  KG_HD Outline<T> hullFace(const Vec3<T>& direction) const {
    const HullVertex<T>& tip = assets->vertices[hull.farthest(direction).id];
    int flattest = tip.links.first;
    T leastFall = kInfinity<T>;
    for (int i = tip.links.first; i < tip.links.first + tip.links.count; ++i) {
      const T fall = dot(normalized(tip.pos - assets->links[i].pos), direction);
      if (fall < leastFall) {
        leastFall = fall;
        flattest = i;
      }
    }
    const HullFace<T>& left = assets->faces[assets->links[flattest].faces[0]];
    const HullFace<T>& right = assets->faces[assets->links[flattest].faces[1]];
    const HullFace<T>& best = dot(left.normal - right.normal, direction) > 0 ? left : right;
    Outline<T> face{best.corners.count, best.normal};
    for (int i = 0; i < face.count; ++i) face.corners[i] = vertex(assets->corners[best.corners.first + i]);
    return face;
  }
};

/// The second solid's frame in the first's.
template <class S>
struct RelativeFrame {
  Mat3<S> turn;
  Vec3<S> shift;

  KG_HD static RelativeFrame between(const Pose<S>& first, const Pose<S>& second) {
    const Pose<S> pose = relativePose(first, second);
    return {pose.quat.matrix(), pose.pos};
  }
  KG_HD Vec3<S> operator*(const Vec3<S>& point) const { return shift + turn * point; }
};

/// A point of the difference b - a of two solids without their balls.
template <class T>
struct SupportPoint {
  Vec3<T> difference, onA;
  int vertexA, vertexB;
};

/// Two solids in the frame of the first. Normals point from `a` to `b`.
template <class T>
struct ConvexPair {
  Convex<T> a, b;
  RelativeFrame<T> place;

  KG_HD T rounding() const { return a.skin.rounding + b.skin.rounding; }
  KG_HD T smallerExtent() const { return lesser(a.extent, b.extent); }
  /// Lengths that differ by less are taken as equal.
  KG_HD T noise() const { return 4 * kEpsilon<T> * (a.extent + b.extent) + T(1e-8) * smallerExtent(); }
  /// How near a search comes to the distance. Newton's method does the rest on curved surfaces.
  KG_HD T searchTolerance() const {
    return noise() + (a.skin.curved() || b.skin.curved() ? T(1e-4) * smallerExtent() : 0);
  }

  /// The point whose dot product with `normal` is the gap between the solids along it.
  KG_HD_CALL SupportPoint<T> support(const Vec3<T>& normal) const {
    const Vec3<T> towardsA = -place.turn.transposeTimes(normal);
    const Extreme<T> ofA = a.farthest(normal), ofB = b.farthest(towardsA);
    const Vec3<T> onA = ofA.pos + a.bulge(normal);
    return {place * (ofB.pos + b.bulge(towardsA)) - onA, onA, ofA.id, ofB.id};
  }
};

}  // namespace kinegraph

// The hulls and height fields of a model, packed for the narrow phase.
#pragma once

#include <vector>

#include "sim/device/buffer.hpp"
#include "sim/packed/support_map.hpp"

namespace kinegraph {

struct Model;

/// A run of entries in one of the arrays of ShapeAssets.
struct Slice {
  int first, count;
};

template <class T>
struct HullVertex {
  Vec3<T> pos;  // in the geom's frame
  Slice links;
  Slice stances;  // one for each face that it is a corner of
  Slice rim;      // all corners of the face that it lies inside, if it is the corner of none
};

/// An edge of the hull's triangles that leaves a vertex.
template <class T>
struct HullLink {
  Vec3<T> pos;   // of the vertex that it leads to, which spares a load
  int faces[2];  // on either side; the same one twice inside a face
};

constexpr int kMaxFaceCorners = 12;

/// Nearly coplanar triangles make one face. It keeps the corners that span the most.
template <class T>
struct HullFace {
  Vec3<T> normal;  // outward
  Slice corners;   // counter-clockwise seen from outside
};

constexpr int kStanceCorners = 4;

/// How a face stands on a plane when a given corner is the lowest.
template <class T>
struct HullStance {
  Vec3<T> normal;                  // outward
  int others[kStanceCorners - 1];  // vertices; a triangle's last is kNone
};

template <class T>
struct Hull {
  Vec3<T> centre, half;  // of the tightest box along the geom's axes
  int firstCell, side;   // of its SupportMap

  KG_HD T extent() const { return norm(absolute(centre) + half); }
};

template <class T>
struct HeightGrid {
  int firstHeight, rows, columns;
  T halfX, halfY, top, base;
};

/// Pointers into a device's memory. All indices count from the start of these arrays.
template <class T>
struct ShapeAssets {
  const Hull<T>* hulls;  // one a mesh
  const SupportCell<T>* cells;
  const HullVertex<T>* vertices;
  const HullLink<T>* links;
  const HullFace<T>* faces;
  const HullStance<T>* stances;
  const int* corners;
  const HeightGrid<T>* grids;  // one a height field
  const T* heights;            // [rows][columns] for each, in metres

  KG_HD SupportMap<T> supportOf(const Hull<T>& hull) const { return {cells + hull.firstCell, hull.side}; }
};

template <class T>
class DeviceShapeAssets {
 public:
  DeviceShapeAssets(Device& device, const Model& model);

  ShapeAssets<T> view() const {
    return {hulls_.data(),   cells_.data(),   vertices_.data(), links_.data(),  faces_.data(),
            stances_.data(), corners_.data(), grids_.data(),    heights_.data()};
  }

 private:
  Buffer<Hull<T>> hulls_;
  Buffer<SupportCell<T>> cells_;
  Buffer<HullVertex<T>> vertices_;
  Buffer<HullLink<T>> links_;
  Buffer<HullFace<T>> faces_;
  Buffer<HullStance<T>> stances_;
  Buffer<int> corners_;
  Buffer<HeightGrid<T>> grids_;
  Buffer<T> heights_;
};

}  // namespace kinegraph

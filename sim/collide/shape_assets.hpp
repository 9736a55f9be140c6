// The hulls and height fields of a model, packed for the narrow phase.
#pragma once

#include <vector>

#include "sim/collide/shape.hpp"
#include "sim/device/buffer.hpp"

namespace kinegraph {

struct Model;

/// A run of entries in one of the arrays of ShapeAssets.
struct Span {
  int first, count;
};

template <class T>
struct HullVertex {
  Vec3<T> pos;  // in the geom's frame
  Span links;
};

/// An edge that leaves a vertex, with the face on its left as seen from outside.
struct HullLink {
  int vertex, face;
};

/// Coplanar triangles make one face.
template <class T>
struct HullFace {
  Vec3<T> normal;  // outward
  Span corners;    // counter-clockwise seen from outside
};

template <class T>
struct Hull {
  Span vertices;
  int extremes[8];       // the farthest vertex towards each octant, where a climb starts
  Vec3<T> centre, half;  // of the tightest box along the geom's axes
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
  const HullVertex<T>* vertices;
  const HullLink* links;
  const HullFace<T>* faces;
  const int* corners;
  const HeightGrid<T>* grids;  // one a height field
  const T* heights;            // [rows][columns] for each, in metres
};

template <class T>
class DeviceShapeAssets {
 public:
  DeviceShapeAssets(Device& device, const Model& model);

  ShapeAssets<T> view() const {
    return {hulls_.data(),   vertices_.data(), links_.data(),  faces_.data(),
            corners_.data(), grids_.data(),    heights_.data()};
  }

 private:
  Buffer<Hull<T>> hulls_;
  Buffer<HullVertex<T>> vertices_;
  Buffer<HullLink> links_;
  Buffer<HullFace<T>> faces_;
  Buffer<int> corners_;
  Buffer<HeightGrid<T>> grids_;
  Buffer<T> heights_;
};

}  // namespace kinegraph

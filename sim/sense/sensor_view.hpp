// Some of a model's sensors, as kernels read them.
#pragma once

#include "sim/model/sensor_kinds.hpp"
#include "sim/packed/shape_assets.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

/// A SensorObject, with what each kind of sensor may ask of it.
template <class T>
struct SensedObject {
  ObjectKind kind;
  Attachment<T> frame;  // of a Body, that of the XBody: its centre of mass is a parameter
  IndexRange bodies;    // its body and those below
  IndexRange shapes;    // into SensorView::shapes
  int index;  // of a joint, its first dof; of a tendon or a limit, the coordinate; else the packed actuator
};

template <class T>
struct PackedSensor {
  SensorKind kind;
  SensorNeed need;
  IndexRange columns;  // among the numbers of these sensors
  SensedObject<T> object, reference;
  T cutoff;
  unsigned data;
  int slots;
  ContactReduction reduction;
  int firstTaxel;  // in SensorView::vectors, where each has its position and two tangents
};

template <class T>
struct SensedShape {
  Attachment<T> frame;
  Shape<T> shape;
  bool stopsRays;               // it is a geom, and not transparent
  IndexRange nodes;             // of a mesh or a height field, if there are rays
  IndexRange corners, normals;  // of a mesh, in SensorView::vectors, if there is a Protrusion
};

/// A box around some triangles. The nodes below it follow it.
template <class T>
struct RayNode {
  Vec3<T> low, high;
  int end;               // of those nodes
  IndexRange triangles;  // empty but in a leaf
};

template <class T>
struct RayTriangle {
  Vec3<T> a, b, c;  // counter-clockwise seen from outside
};

template <class T>
struct SensorView {
  int count, width;
  SensorNeed need;  // the greatest
  Vec3<T> magnetic;
  const PackedSensor<T>* sensors;
  const SensedShape<T>* shapes;  // the geoms, then the sites
  const RayNode<T>* nodes;
  const RayTriangle<T>* triangles;
  const Vec3<T>* vectors;
  ShapeAssets<T> assets;
};

}  // namespace kinegraph

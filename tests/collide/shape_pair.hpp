// Two geoms that both MuJoCo and the narrow phase collide, and random poses at which they touch.
#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "sim/packed/shape_assets.hpp"

namespace kinegraph::test {

using MujocoModel = std::unique_ptr<mjModel, void (*)(mjModel*)>;
using MujocoData = std::unique_ptr<mjData, void (*)(mjData*)>;

MujocoModel compileInMujoco(const std::string& xml);

using Contacts = std::vector<ContactPoint<double>>;

struct Poses {
  Posed a, b;
};

/// How the second geom is turned to the first.
enum class Alignment { Any, Near, Exact };

/// The attributes of a geom. Those named after MJCF's types are about 0.1 m in size, as are the meshes
/// "cube", "drum" (a prism of 40 sides), "wedge", "pebble" (600 vertices) and "sole" (flat below only to some
/// micrometres). The grounds are "floor" (a box), "slab" (a mesh) and "plain" (a flat height field).
std::string geomNamed(const std::string& name);

/// An <asset> element with those of geomNamed()'s meshes and height fields that `geoms` mentions.
std::string assetsFor(const std::string& geoms);

class ShapePair {
 public:
  /// Takes the attributes of two geoms, the one with the lower type first.
  ShapePair(const std::string& a, const std::string& b, double margin = 0, bool multiCcd = true);

  Contacts mujoco(const Poses& poses) const;
  template <class T>
  Contacts ours(const Poses& poses) const;
  /// For each contact, its derivatives as the second geom is moved() along each direction.
  template <class T>
  std::vector<std::array<ContactPoint<double>, 6>> contactJacobians(const Poses& poses) const;
  bool mayTouch(const Poses& poses) const;
  int mostContacts() const;

  /// The second geom is pushed by up to `depth` beyond where MuJoCo first finds a contact.
  Poses touching(std::mt19937& random, Alignment alignment, double depth) const;

  /// How far geom 0 or 1 reaches along a direction of the world, by trying every vertex.
  double reach(int geom, const Poses& poses, const Vec3d& direction) const;

 private:
  template <class S>
  std::vector<ContactPoint<S>> collide(const Pose<S>& a, const Pose<S>& b) const;
  template <class T>
  Shape<T> shape(int geom) const;
  template <class T>
  ShapeAssets<T> assets() const;

  MujocoModel model_;
  MujocoData data_;
  std::unique_ptr<Device> device_;
  DeviceShapeAssets<float> floatAssets_;
  DeviceShapeAssets<double> doubleAssets_;
  double margin_;
  bool multiCcd_;
};

/// Turned about its origin (directions 0 to 2) or shifted (3 to 5).
template <class S>
Pose<S> moved(const Pose<S>& pose, int direction, const S& amount) {
  const Vec3<S> step = Vec3<S>::unit(direction % 3) * amount;
  if (direction < 3) return {pose.pos, quatFromRotationVector(step) * pose.quat};
  return {pose.pos + step, pose.quat};
}

}  // namespace kinegraph::test

// A robot as URDF describes it. Each stage of the import fills in its own fields.
#pragma once

#include <optional>

#include "sim/mjcf/node.hpp"
#include "sim/model/assets.hpp"
#include "sim/model/mass_part.hpp"

namespace kinegraph::urdf {

using mjcf::inQuotes;
using mjcf::Node;
using mjcf::Place;
using mjcf::Warnings;

constexpr double kTimestep = 0.002;  // seconds

/// A `<visual>` or a `<collision>`.
struct Shape {
  Place place;
  GeomType type = GeomType::Box;
  Posed pose = Posed::identity();  // in the link
  Vec3d size{};                    // half sizes, as in MJCF; a mesh's scale
  std::string filename;            // of a mesh, as it is written
  int mesh = kNone;                // into Robot::meshes
  std::optional<Color> color;
};

/// In metres, with its scale applied.
struct MeshAsset {
  Place place;
  std::string name;  // unique, and fit for a file
  Mesh mesh;
  bool collides = false;
};

enum class JointKind { Fixed, Revolute, Continuous, Prismatic, Planar, Floating };

struct Mimic {
  Place place;
  std::string name;    // of the joint that is followed
  int leader = kNone;  // the link of the driven joint at the end of the chain, to which the numbers refer
  double multiplier = 1, offset = 0;
};

struct Joint {
  Place place;
  std::string name;
  JointKind kind = JointKind::Fixed;
  Posed origin = Posed::identity();  // of the child in the parent, at a value of zero
  Vec3d axis{1, 0, 0};
  double lower = 0, upper = 0;
  double effort = 0;  // 0 for no limit
  double damping = 0, friction = 0, armature = 0;
  std::optional<Mimic> mimic;
  double rest = 0;        // its value in qpos0
  double kp = 0, kv = 0;  // of its servo

  bool bounded() const { return kind == JointKind::Revolute || kind == JointKind::Prismatic; }
  bool hasValue() const { return bounded() || kind == JointKind::Continuous; }
  bool driven() const { return hasValue() && !mimic; }
};

struct Link {
  Place place;
  std::string name;
  int parent = kNone;
  int end = 0;  // the links below it are those that follow, up to this one
  Joint joint;  // to the parent, or for the root to the world
  Place inertialPlace;
  MassPart inertial;
  std::vector<Shape> visuals, collisions;
};

struct Robot {
  Place place;
  std::string name;
  std::vector<Link> links;  // depth first from the root
  std::vector<MeshAsset> meshes;
  bool lacksVisuals = false;  // some could not be read
  bool hasFloor = false;
  std::vector<std::pair<int, int>> excluded;  // links that never touch each other

  int linkCount() const { return static_cast<int>(links.size()); }
  bool isWorld(int link) const { return link == 0 && links[0].name == "world"; }
  /// The first link at or above `link` that a joint moves; kNone if it is fixed in the world.
  int carrier(int link) const {
    while (link != kNone && links[link].joint.kind == JointKind::Fixed) link = links[link].parent;
    return link;
  }
};

}  // namespace kinegraph::urdf

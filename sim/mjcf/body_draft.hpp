// The kinematic tree while it is still a tree: bodies can be moved and fused before anything has a number.
#pragma once

#include "sim/mjcf/compilation.hpp"

namespace kinegraph::mjcf {

/// An object, and the element that it was read from.
template <class Object>
struct Draft : Object {
  const Node* node = nullptr;
};

struct GeomDraft : Draft<Geom> {
  MassPart mass;  // in the body
};

struct JointDraft : Draft<Joint> {
  double reference = 0, springReference = 0;  // of a hinge or slide
};

struct BodyDraft : Draft<Body> {
  std::vector<JointDraft> joints;
  std::vector<GeomDraft> geoms;
  std::vector<Site> sites;
  std::vector<Draft<Camera>> cameras;
  std::vector<Draft<Light>> lights;
  std::vector<BodyDraft> children;
  bool weighedByGeoms = false;
  bool massAdjusted = false;  // by boundmass, boundinertia or balanceinertia

  MassPart massPart() const { return {mass, inertialPose, inertia}; }
  void setMassPart(const MassPart& part) {
    mass = part.mass;
    inertialPose = part.pose;
    inertia = part.inertia;
  }
  /// Writes all that the body holds in another frame, in which the present one is at `frame`.
  void moveContents(const Posed& frame);
};

// `frame` is the pose in the body of the <frame>s around the element.
GeomDraft readGeom(const Node& node, const Posed& frame, Compilation& compilation);
Site readSite(const Node& node, const Posed& frame, Compilation& compilation);
JointDraft readJoint(const Node& node, const Posed& frame, Warnings& warnings);

/// The world, with everything in it.
BodyDraft readWorld(Compilation& compilation);

}  // namespace kinegraph::mjcf

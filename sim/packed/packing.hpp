// Turns a Model into the arrays of a Structure, on the host.
#pragma once

#include <vector>

#include "sim/model/model.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

/// The arrays have the names and meanings of Structure's. `view` has its numbers set, and no pointers.
template <class T>
struct PackedModel {
  Structure<T> view{};
  std::vector<Link<T>> links;
  std::vector<int> levelLinks, levelEnds, ancestors, tendonCoordinates;
  std::vector<LinkJoint<T>> joints;
  std::vector<Dof<T>> dofs;
  std::vector<Chain> chains;
  std::vector<Coordinate<T>> coordinates;
  std::vector<Row<T>> rows;
  std::vector<T> linearJacobian;
  std::vector<PathPoint<T>> pathPoints;
  std::vector<ScalarConstraint<T>> constraints;
  std::vector<PackedActuator<T>> actuators;
  std::vector<Collider<T>> colliders;
  std::vector<GeomPair<T>> pairs;
  std::vector<PairLaw<T>> pairLaws;
  std::vector<Counterweight<T>> counterweights;
  std::vector<FluidBody<T>> fluidBodies;
  std::vector<Attachment<T>> bodies, geoms, sites;

  /// The frame at `pose` in a body. Needs packTree.
  Attachment<T> attach(int body, const Posed& pose) const {
    return {bodies[body].link, bodies[body].pose * pose.as<T>()};
  }
  bool moves(int body) const { return links[bodies[body].link].lastDof != kNone; }
};

/// Links, dofs, frames, and the forces that act on bodies. It comes first.
template <class T>
void packTree(const Model& model, PackedModel<T>& packed);

/// Coordinates with their springs, constraints and actuators.
template <class T>
void packCoordinates(const Model& model, PackedModel<T>& packed);

/// The pairs of geoms that may touch, and their contact laws.
template <class T>
void packPairs(const Model& model, PackedModel<T>& packed);

template <class T>
Compliance<T> packCompliance(const Options& options, const Softness& softness, double invWeight);

}  // namespace kinegraph

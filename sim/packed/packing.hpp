// Turns a Model into the arrays of a Structure, on the host.
#pragma once

#include <vector>

#include "sim/model/model.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

/// Off spares the search for pairs of geoms, where only the tree is wanted.
enum class Contacts { Off, On };

/// The arrays have the names and meanings of Structure's.
template <class T>
struct PackedModel {
  Structure<T> view{};
  Variation varied;
  std::vector<CoordinateParameters<T>> row;  // the model's own parameters; the type only aligns them
  std::vector<LinkBody<T>> linkBodies;
  std::vector<DofSource<T>> dofSources;
  std::vector<CoordinateParameters<T>> rowParameters;  // of the coordinates that are not dofs
  std::vector<Link<T>> links;
  std::vector<PrefixRounds::Hop> linkHops, dofHops;
  std::vector<MassEntry> massEntries;
  std::vector<int> tendonCoordinates;
  std::vector<LinkJoint<T>> joints;
  std::vector<Dof<T>> dofs;
  std::vector<Chain> chains;
  std::vector<Coordinate<T>> coordinates;
  std::vector<Row<T>> rows;
  std::vector<T> qpos0, linearJacobian;
  std::vector<PathPoint<T>> pathPoints;
  std::vector<ScalarConstraint<T>> constraints;
  std::vector<PackedActuator<T>> actuators;
  std::vector<PackedControl<T>> controls;
  std::vector<Collider<T>> colliders;
  std::vector<GeomPair<T>> pairs;
  std::vector<PairLaw<T>> pairLaws;
  std::vector<Counterweight<T>> counterweights;
  std::vector<FluidBody<T>> fluidBodies;
  std::vector<Attachment<T>> bodies, geoms, sites;
  std::vector<Tree> trees;
  std::vector<Panel> massBand;
  std::vector<RowReach> rowReaches;
  std::vector<Clump<T>> clumps;
  std::vector<int> treeRows, rowTrees, clumpColliders, clumpPairs;

  /// The frame at `pose` in a body. Needs packTree.
  Attachment<T> attach(int body, const Posed& pose) const {
    return {bodies[body].link, bodies[body].pose * pose.as<T>(), body};
  }
  Parameters<T> parameters() const { return {view.layout, reinterpret_cast<const T*>(row.data())}; }
  bool moves(int body) const { return links[bodies[body].link].lastDof != kNone; }
};

/// Gives the places that `more` took.
template <class Item, class Items>
IndexRange appendAll(std::vector<Item>& all, const Items& more) {
  const int begin = static_cast<int>(all.size());
  all.insert(all.end(), more.begin(), more.end());
  return {begin, static_cast<int>(all.size())};
}

/// Points `view` at `place(each array)`, which gives where its items are kept, and sets their counts.
template <class T, class Place>
void bindArrays(const PackedModel<T>& packed, const Place& place, Structure<T>& view) {
  const auto bind = [&]<class Item>(const std::vector<Item>& items, const Item*& array) {
    array = place(items);
    return static_cast<int>(items.size());
  };
  view.linkCount = bind(packed.links, view.links);
  view.massEntryCount = bind(packed.massEntries, view.massEntries);
  view.chainCount = bind(packed.chains, view.chains);
  view.rowCount = bind(packed.rows, view.rows);
  view.constraintCount = bind(packed.constraints, view.constraints);
  view.colliderCount = bind(packed.colliders, view.colliders);
  view.pairCount = bind(packed.pairs, view.pairs);
  view.counterweightCount = bind(packed.counterweights, view.counterweights);
  view.fluidBodyCount = bind(packed.fluidBodies, view.fluidBodies);
  view.treeCount = bind(packed.trees, view.trees);
  view.clumpCount = bind(packed.clumps, view.clumps);
  bind(packed.massBand, view.massBand);
  bind(packed.rowReaches, view.rowReaches);
  bind(packed.treeRows, view.treeRows);
  bind(packed.rowTrees, view.rowTrees);
  bind(packed.clumpColliders, view.clumpColliders);
  bind(packed.clumpPairs, view.clumpPairs);
  bind(packed.linkHops, view.linkRounds.hops);
  bind(packed.dofHops, view.dofRounds.hops);
  bind(packed.joints, view.joints);
  bind(packed.dofs, view.dofs);
  bind(packed.coordinates, view.coordinates);
  bind(packed.linearJacobian, view.linearJacobian);
  bind(packed.tendonCoordinates, view.tendonCoordinates);
  bind(packed.pathPoints, view.pathPoints);
  view.actuatorCount = bind(packed.actuators, view.actuators);
  bind(packed.controls, view.controls);
  bind(packed.pairLaws, view.pairLaws);
  bind(packed.bodies, view.bodies);
  bind(packed.geoms, view.geoms);
  bind(packed.sites, view.sites);
  bind(packed.linkBodies, view.linkBodies);
  bind(packed.dofSources, view.dofSources);
  bind(packed.qpos0, view.qpos0);
}

/// All of the steps below. Its view points into its own arrays.
template <class T>
PackedModel<T> packModel(const Model& model, Contacts contacts, Variation varied = {});

/// About the geom's origin; 0 for a plane.
double boundingRadius(const Model& model, const Geom& geom);

/// A field as the model has it.
std::vector<double> fieldOf(const Model& model, Field field);

/// The element that one number of a field belongs to.
struct FieldOwner {
  const char* kind;  // "body", "joint", "geom" or "actuator"
  const Element* element;
  int id;
  IndexRange numbers;  // all of its own in the field
};
FieldOwner ownerOf(const Model& model, Field field, int index);

/// The places of all that the model's counts fix. It comes first.
ParameterLayout layOutParameters(const Model& model);

/// Links, dofs, frames, and the forces that act on bodies.
template <class T>
void packTree(const Model& model, PackedModel<T>& packed);

/// Appends the steering coordinates to the dofs, and so comes after all that goes through those.
template <class T>
void packSteering(const Model& model, PackedModel<T>& packed);

/// Coordinates with their springs, constraints and actuators.
template <class T>
void packCoordinates(const Model& model, PackedModel<T>& packed);

/// Trees, and the rows that act on them.
template <class T>
void packIslands(const Model& model, PackedModel<T>& packed);

/// The pairs of geoms that may touch, and their contact laws.
template <class T>
void packPairs(const Model& model, PackedModel<T>& packed);

/// Clumps, if the pairs are many enough for them to pay.
template <class T>
void packClumps(PackedModel<T>& packed);

/// The rest of the layout, and the row. It comes last.
template <class T>
void packParameters(const Model& model, PackedModel<T>& packed);

template <class T>
Compliance<T> packCompliance(const Options& options, const Softness& softness);

}  // namespace kinegraph

// The trees of a model, and the rows that act on each: what the search for islands starts from.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/base/limits.hpp"
#include "sim/math/dense_matrix.hpp"
#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

/// Up to here a team has a lane for each dof, and one dense solve is the quickest.
constexpr int kMostDofsSolvedWhole = 32;

template <class T>
void packTrees(PackedModel<T>& packed) {
  const bool apart = packed.view.nv > kMostDofsSolvedWhole;
  for (int i = 0; i < packed.view.nv; ++i) {
    if (i == 0 || (apart && packed.dofs[i].parent == kNone)) packed.trees.push_back({.dofs = {i, i}});
    ++packed.trees.back().dofs.end;
    packed.dofs[i].tree = static_cast<int>(packed.trees.size()) - 1;
  }
  for (Link<T>& link : packed.links)
    link.tree = link.lastDof == kNone ? kNone : packed.dofs[link.lastDof].tree;
  for (Tree& tree : packed.trees) {
    tree.firstNumber = packed.view.squareNumbers;
    packed.view.squareNumbers += DenseMatrix<T>::numberCount(tree.dofs.size());
  }
}

/// In a set of trees, it stands for the mocap bodies.
constexpr int kMocapTree = kNone - 1;

/// Adds the trees on which a coordinate's Jacobian can be other than zero, and maybe kNone or kMocapTree.
template <class T>
void addTreesOf(const PackedModel<T>& packed, int coordinate, std::set<int>& trees) {
  const int nv = packed.view.nv;
  if (coordinate == kNone) return;
  if (coordinate < nv) return static_cast<void>(trees.insert(packed.dofs[coordinate].tree));
  const Row<T>& row = packed.rows[coordinate - nv];
  const auto addFrame = [&](const Attachment<T>& frame) {
    const int tree = packed.links[frame.link].tree;
    trees.insert(tree == kNone && frame.link != 0 ? kMocapTree : tree);
  };
  switch (row.kind) {
    case RowKind::Linear:
      for (int i = 0; i < nv; ++i) {
        if (packed.linearJacobian[(coordinate - nv) * packed.view.paddedDofs() + i] != 0)
          trees.insert(packed.dofs[i].tree);
      }
      return;
    case RowKind::Tendon:
    case RowKind::TendonInertia:
      for (int i = row.first; i < row.second; ++i) addFrame(packed.pathPoints[i].frame);
      return;
    case RowKind::Coupling:
      addTreesOf(packed, row.second, trees);
      [[fallthrough]];
    case RowKind::BallAngle:
    case RowKind::JointGear:
      return addTreesOf(packed, row.first, trees);
    case RowKind::Adhesion:
    case RowKind::Lift:
      for (int tree = 0; tree < std::ssize(packed.trees); ++tree) trees.insert(tree);
      return;
    case RowKind::SiteGear:
    case RowKind::SiteOffset:
    case RowKind::SliderCrank:
    case RowKind::Connect:
    case RowKind::Weld:
      addFrame(row.a);
      addFrame(row.b);
      return;
  }
}

template <class T>
void packRowReaches(PackedModel<T>& packed) {
  std::vector<std::vector<int>> rowsOfTree(packed.trees.size());
  for (int row = 0; row < std::ssize(packed.rows); ++row) {
    std::set<int> trees;
    addTreesOf(packed, packed.view.nv + row, trees);
    trees.erase(trees.begin(), trees.lower_bound(0));
    for (const int tree : trees) rowsOfTree[tree].push_back(row);
    packed.rowReaches.push_back({appendAll(packed.rowTrees, trees)});
    if (trees.empty()) continue;
    packed.rowReaches.back().dofs = {packed.trees[*trees.begin()].dofs.begin & ~3,
                                     roundUp(packed.trees[*trees.rbegin()].dofs.end, 4)};
  }
  for (size_t tree = 0; tree < packed.trees.size(); ++tree)
    packed.trees[tree].rows = appendAll(packed.treeRows, rowsOfTree[tree]);
}

/// Those that stand on a mocap body, or that a row ties to one.
template <class T>
void addTreesOnMocap(const PackedModel<T>& packed, std::set<int>& trees) {
  for (const Link<T>& link : packed.links) {
    if (link.tree != kNone && link.parent != 0 && packed.links[link.parent].tree == kNone)
      trees.insert(link.tree);
  }
  for (int row = 0; row < std::ssize(packed.rows); ++row) {
    std::set<int> reached;
    addTreesOf(packed, packed.view.nv + row, reached);
    if (reached.contains(kMocapTree)) trees.merge(reached);
  }
}

template <class T>
void markActuatedTrees(const Model& model, PackedModel<T>& packed) {
  std::set<int> trees;
  for (const PackedActuator<T>& actuator : packed.actuators) {
    if (actuator.gear != 0) addTreesOf(packed, actuator.coordinate, trees);
  }
  if (std::ranges::count(model.actuators, Transmission::Mocap, &Actuator::transmission) > 0)
    addTreesOnMocap(packed, trees);
  trees.erase(trees.begin(), trees.lower_bound(0));
  for (const int tree : trees) {
    packed.trees[tree].actuated = true;
    packed.view.actuatedDofs += packed.trees[tree].dofs.size();
  }
}

template <class T>
void packMassBand(PackedModel<T>& packed) {
  packed.massBand.resize(packed.view.paddedDofs() / 4);
  for (int i = 0; i < packed.view.nv; ++i)
    packed.massBand[i / 4].rowsEnd = roundUp(packed.trees[packed.dofs[i].tree].dofs.end, 4);
  packed.view.massQuads = layOutBand(packed.massBand.data(), static_cast<int>(packed.massBand.size()));
}

/// The dofs of each set of trees that constraints join, at one of its trees.
template <class T>
std::vector<int> sizesOfJoinedTrees(const PackedModel<T>& packed) {
  std::vector<int> leaders(packed.trees.size()), sizes(packed.trees.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leaderOf = [&](int tree) {
    while (leaders[tree] != tree) tree = leaders[tree] = leaders[leaders[tree]];
    return tree;
  };
  for (size_t row = 0; row < packed.rows.size(); ++row) {
    if (packed.coordinates[packed.view.nv + row].constraints.size() == 0) continue;
    const IndexRange joined = packed.rowReaches[row].trees;
    for (int k = joined.begin + 1; k < joined.end; ++k)
      leaders[leaderOf(packed.rowTrees[k])] = leaderOf(packed.rowTrees[joined.begin]);
  }
  for (int tree = 0; tree < std::ssize(sizes); ++tree)
    sizes[leaderOf(tree)] += packed.trees[tree].dofs.size();
  return sizes;
}

}  // namespace

template <class T>
void packIslands(const Model& model, PackedModel<T>& packed) {
  packTrees(packed);
  packed.view.massQuads = denseQuadCount(packed.view.paddedDofs());
  if (packed.trees.size() < 2) return;
  packRowReaches(packed);
  markActuatedTrees(model, packed);
  packMassBand(packed);
  const std::vector<int> sizes = sizesOfJoinedTrees(packed);
  for (size_t tree = 0; tree < sizes.size(); ++tree) {
    if (sizes[tree] > kMostJoinedDofs) {
      throw InputError(
          model.joints[packed.dofSources[packed.trees[tree].dofs.begin].joint].source,
          fmt::format("equalities and tendons join this joint to {} degrees of freedom; the limit is {}",
                      sizes[tree], kMostJoinedDofs));
    }
    // A set may start anywhere in a panel.
    if (sizes[tree] > 0) packed.view.apartQuads += denseQuadCount(roundUp(sizes[tree] + 3, 4));
  }
  packed.view.generalDynamics = true;
}

template void packIslands(const Model&, PackedModel<float>&);
template void packIslands(const Model&, PackedModel<double>&);

}  // namespace kinegraph

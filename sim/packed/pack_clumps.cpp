// Sorts a large scene's colliders into clumps and its pairs by them, for collide/sweep.hpp.
#include <algorithm>
#include <numeric>

#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

/// Up to here it is quicker to try every pair.
constexpr size_t kMostPairsTriedInTurn = 256;

/// The clump of each collider: that of its tree, or after those one of its own.
template <class T>
std::vector<int> assignClumps(PackedModel<T>& packed) {
  std::vector<int> clumpOf(packed.colliders.size()), ofRootDof(packed.dofs.size(), kNone);
  int count = 0;
  for (const bool moving : {true, false}) {
    for (size_t i = 0; i < clumpOf.size(); ++i) {
      const int dof = packed.links[packed.colliders[i].frame.link].lastDof;
      if ((dof != kNone) != moving) continue;
      int own = kNone;
      int& clump = moving ? ofRootDof[packed.massEntries[packed.dofs[dof].ancestors.end - 1].column] : own;
      if (clump == kNone) clump = count++;
      clumpOf[i] = clump;
    }
    if (moving) packed.view.movingClumpCount = count;
  }
  return clumpOf;
}

}  // namespace

template <class T>
void packClumps(PackedModel<T>& packed) {
  const std::vector<int> clumpOf = assignClumps(packed);
  const int count = clumpOf.empty() ? 0 : std::ranges::max(clumpOf) + 1,
            moving = packed.view.movingClumpCount;
  // A robot's pairs with itself and with a plane are tried in any case.
  const auto canBePruned = [&](const GeomPair<T>& pair) {
    return clumpOf[pair.first] != clumpOf[pair.second] &&
           packed.colliders[pair.first].shape.type != GeomType::Plane;
  };
  const auto prunable = static_cast<size_t>(std::ranges::count_if(packed.pairs, canBePruned));
  if (prunable <= std::max(kMostPairsTriedInTurn, packed.pairs.size() / 2)) {
    packed.view.movingClumpCount = 0;
    return;
  }

  std::vector<std::vector<int>> members(count);
  for (int i = 0; i < std::ssize(clumpOf); ++i) members[clumpOf[i]].push_back(i);
  for (const std::vector<int>& colliders : members)
    packed.clumps.push_back({appendAll(packed.clumpColliders, colliders)});

  const auto placeOf = [&](const GeomPair<T>& pair) {
    const auto [low, high] = std::minmax(clumpOf[pair.first], clumpOf[pair.second]);
    return low * count + high;
  };
  std::vector<int>& starts = packed.clumpPairs;
  starts.assign(static_cast<size_t>(moving) * count + 1, 0);
  for (const GeomPair<T>& pair : packed.pairs) ++starts[placeOf(pair) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  std::vector<GeomPair<T>> pairs(packed.pairs.size());
  std::vector<PairLaw<T>> laws(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    const int place = next[placeOf(packed.pairs[i])]++;
    pairs[place] = packed.pairs[i];
    laws[place] = packed.pairLaws[i];
    // One of the two always moves, and has the lower number.
    T& margin = packed.clumps[placeOf(pairs[place]) / count].margin;
    margin = std::max(margin, laws[place].detectionMargin);
  }
  packed.pairs = std::move(pairs);
  packed.pairLaws = std::move(laws);
  packed.view.generalShapes = true;
}

template void packClumps(PackedModel<float>&);
template void packClumps(PackedModel<double>&);

}  // namespace kinegraph

// Networks that treat a robot's left and right alike. Hidden units come in pairs that the mirror swaps, and
// each weight is tied to its image; so every sample teaches its mirror image too, at no cost. The image of
// a gait is the same gait half a period later.
#pragma once

#include "sim/policy/training.hpp"

namespace kinegraph {

/// For each number, the place of its twin; with all bits flipped if their signs differ. All are empty for a
/// task with no `policy.mirror`.
struct Mirror {
  std::vector<int> features;       // the actor's, then the critic's own
  std::vector<int> actor, critic;  // by weight
};

/// Throws InputError for a robot or an observation that has no image.
Mirror mirrorOf(const Task& task);

/// The nearest weights that are tied.
std::vector<double> tied(const std::vector<double>& weights, const std::vector<int>& twins);

}  // namespace kinegraph

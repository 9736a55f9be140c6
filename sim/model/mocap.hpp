// Where a model's mocap bodies are, in the order of the bodies.
#pragma once

#include <memory>
#include <span>

#include "sim/model/model.hpp"

namespace kinegraph {

std::vector<Posed> mocapPoses(const Model& model);
/// Whether they are at `poses`, but for rounding.
bool hasMocapAt(const Model& model, std::span<const Posed> poses);
/// As setting mjData's mocap_pos and mocap_quat does, so nothing that was derived from the model changes. It
/// is the same model if they are there already.
std::shared_ptr<const Model> withMocapAt(std::shared_ptr<const Model> model, std::span<const Posed> poses);

std::vector<int> mocapBodies(const Model& model);
/// The mocap body that a body is, or is fixed to; else kNone.
int mocapCarrying(const Model& model, int body);
/// The model with the poses of all of them in its state rows.
Model withMovingMocap(Model model);

/// An active weld or connect between a mocap body and a body that joints move.
struct MocapWeld {
  int mocap, body;
  bool holdsOrientation;
};
std::vector<MocapWeld> mocapWelds(const Model& model);

/// Each position with its quaternion.
std::vector<double> numbersOf(std::span<const Posed> poses);
/// As mocap_pos and mocap_quat.
std::vector<double> positionsOf(std::span<const Posed> poses);
std::vector<double> quatsOf(std::span<const Posed> poses);
std::vector<Posed> posesFrom(std::span<const double> positions, std::span<const double> quats);

}  // namespace kinegraph

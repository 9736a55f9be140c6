// Where a robot starts if no one says: in a state that it can hold.
#pragma once

#include <optional>

#include "sim/model/model.hpp"

namespace kinegraph {

/// `qpos` if it is within the joints' limits; else the first keyframe that is, or `qpos` bent to them.
std::vector<double> holdablePose(const Model& model, const std::vector<double>& qpos);

/// At qpos0, unless that breaks a limit, or has the feet in the floor or far above it. Then it is the first
/// keyframe without those faults, or else qpos0 bent to its limits and set on the floor. A robot that flies
/// takes a keyframe that has controls. Only a keyframe gives `ctrl`.
Keyframe restingStart(const Model& model);

/// The least thrusts that carry a free robot in a pose, if it has no feet and they are within their ranges.
std::optional<std::vector<double>> hoveringControls(const Model& model, const std::vector<double>& qpos);

/// The first keyframe in which a robot with a free root stands upright on the floor, if any.
std::optional<Keyframe> standingKeyframe(const Model& model);

}  // namespace kinegraph

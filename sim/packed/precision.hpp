// Which models f32 can simulate.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "sim/model/model.hpp"

namespace kinegraph {

/// "FILE:LINE: what" if f32's rounding would show in any motion of the model: in its mass matrix, or in
/// constraints that are far stiffer than the masses that they hold.
std::optional<std::string> whyTooStiffForF32(const Model& model);

/// The same if it would show at `qpos`, where a body is too far from the origin for its size.
std::optional<std::string> whyTooFarForF32(const Model& model, std::span<const double> qpos);

inline std::string runsInF64(const std::string& reason) {
  return reason + ", which f32 cannot resolve, so this runs in f64";
}

}  // namespace kinegraph

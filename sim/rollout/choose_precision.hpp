#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/device/device.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

struct PrecisionChoice {
  Precision precision;
  std::optional<std::string> warning;  // for a model that needs f64, unless that was asked for
};

/// The precision asked for; or else f32, unless its rounding would show in motions from these first qpos.
PrecisionChoice choosePrecision(std::optional<Precision> asked, const Model& model,
                                const std::vector<std::span<const double>>& starts);

}  // namespace kinegraph

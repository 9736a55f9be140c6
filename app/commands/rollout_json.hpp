// The input and output of the `rollout` command.
#pragma once

#include <filesystem>
#include <string>

#include "sim/rollout/world_runner.hpp"

namespace kinegraph {

struct RolloutFile {
  std::vector<WorldInput> inputs;
  std::vector<bool> weighted;  // by world: whether it asks for a gradient
  int steps = 0;
};

/// Throws InputError with the file, the line and the cause.
RolloutFile readRolloutFile(const std::filesystem::path& file, const Model& model);

std::string resultJson(const Model& model, const WorldResult& result, int steps, bool withGradient);

}  // namespace kinegraph

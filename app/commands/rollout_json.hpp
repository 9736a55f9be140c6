// The input and output of the `rollout` command.
#pragma once

#include <filesystem>
#include <string>

#include "sim/rollout/world_runner.hpp"

namespace kinegraph {

struct RolloutFile {
  std::vector<WorldInput> inputs;
  std::vector<bool> weighted;             // by world: whether it asks for a gradient
  std::vector<PerField<int>> fieldLines;  // by world: where each of its `params` stands
  int steps = 0;
};

/// Throws InputError with the file, the line and the cause.
RolloutFile readRolloutFile(const std::filesystem::path& file, const Model& model);

std::string resultJson(const Model& model, const RolloutFile& file, size_t world, const WorldResult& result);

}  // namespace kinegraph

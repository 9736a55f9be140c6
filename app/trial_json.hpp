// The input and output of the `rollout` command.
#pragma once

#include <filesystem>
#include <string>

#include "sim/rollout/batch.hpp"

namespace kinegraph {

struct TrialFile {
  std::vector<Trial> trials;
  std::vector<bool> weighted;  // by trial: whether it asks for a gradient
  int steps = 0;
};

/// Throws InputError with the file, the line and the cause.
TrialFile readTrials(const std::filesystem::path& file, const Model& model);

std::string resultJson(const Model& model, const TrialResult& result, int steps, bool withGradient);

}  // namespace kinegraph

// Motions that another program made, to be looked at: docs/formats.md.
#pragma once

#include "sim/run/iteration.hpp"

namespace kinegraph {

struct StoredMotions {
  Task bare;                            // only the model and its files
  std::vector<SharedIteration> worlds;  // but for those with no steps
};

bool isMotionsFile(const std::string& file);
/// Throws InputError.
StoredMotions readMotions(const std::string& file);

}  // namespace kinegraph

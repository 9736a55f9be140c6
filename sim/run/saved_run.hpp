// The saved run of docs/formats.md.
#pragma once

#include "sim/run/optimization.hpp"
#include "sim/run/progress.hpp"

namespace kinegraph {

constexpr int kRunFormatVersion = 1;

/// `problem` must have its progress.
void writeRun(const std::filesystem::path& file, const Problem& problem, const Plan& motion,
              const Execution& execution);

/// Throws InputError for a file that is not a run, is damaged, or is of a newer version.
Problem readRun(const std::filesystem::path& file);

}  // namespace kinegraph

// The saved run of docs/formats.md.
#pragma once

#include "sim/run/optimization.hpp"
#include "sim/run/progress.hpp"
#include "sim/run/trials.hpp"

namespace kinegraph {

/// Only a policy with servos needs the second, which an earlier script would play wrongly.
constexpr int kRunFormatVersion = 2;

/// `problem` must have its progress.
void writeRun(const std::filesystem::path& file, const Problem& problem, const Plan& motion,
              const Replay& replay, const Execution& execution);

/// Throws InputError for a file that is not a run, is damaged, or is of a newer version.
Problem readRun(const std::filesystem::path& file);

/// The controls and feedback of a run whose task and motion these are.
Replay readReplay(const std::filesystem::path& file, const Task& task, const Plan& motion);

}  // namespace kinegraph

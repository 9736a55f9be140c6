// A saved run, tried on fresh variants of its model.
#pragma once

#include "sim/run/optimization.hpp"
#include "sim/run/trials.hpp"

namespace kinegraph {

constexpr int kVerificationTrials = 100;

/// Of worlds apart from those that a run's feedback was chosen and reported by.
RandomKey verificationKey(std::uint64_t seed);

struct Verification {
  Task task;  // the run's, after the assignments
  Trials trials;

  /// For each term that is judged, the share of trials that meet all that is asked of it.
  std::vector<std::pair<std::string, double>> sharesByTerm() const;
};

/// `run` is what `file` holds. Throws InputError for a run that has no motion or nothing to meet.
Verification verifyRun(const std::string& file, const Problem& run,
                       const std::vector<std::string>& assignments, Device& device, Precision precision,
                       int count, std::uint64_t seed);

}  // namespace kinegraph

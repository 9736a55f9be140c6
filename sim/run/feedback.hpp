// The feedback that a saved run brings with its motion.
#pragma once

#include "sim/run/trials.hpp"

namespace kinegraph {

/// The motion's controls with no feedback but that of its servos.
Replay openLoop(const Task& task, const Plan& motion);

/// A motion that is not finished is worth only one regulator.
enum class Care { Quick, Thorough };

struct Design {
  Replay replay;
  double share = 1;  // of the trials that chose it, in which it holds
};

/// Of regulators from tight to gentle, and of none, that which holds in the most trials and then drifts
/// least. If some trial still fails, they are designed again about the ways that the trials went.
Design designFeedback(const Task& task, const Plan& motion, Device& device, Precision precision,
                      RandomKey key, Care care);

}  // namespace kinegraph

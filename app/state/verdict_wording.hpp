// Verdicts in the few words that the window has room for.
#pragma once

#include "sim/run/trials.hpp"

namespace kinegraph {

/// As `unitOf`, but joints that all turn, or all slide, have one unit.
std::string plainUnit(const Task& task, const Term& term);
/// With its unit, and in millimetres if it is a short length.
std::string amountOf(const Task& task, const Term& term, double value);
/// "1.54 of 1.8 m/s".
std::string speedsOf(const Speeds& speeds);

/// What the first outcome reached, whether the robot stays upright, all that is missed, and how the trials
/// went: "1.54 of 1.8 m/s, upright, holds in 19 of 20 trials". The verdicts are on `task`; `trials` may be
/// null.
std::string headline(const Task& task, const std::vector<Verdict>& verdicts, const Trials* trials);

}  // namespace kinegraph

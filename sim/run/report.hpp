// A motion told in physical terms.
#pragma once

#include <optional>
#include <string>

#include "sim/run/verdict.hpp"

namespace kinegraph {

struct Report {
  std::string text;  // whole lines
  std::vector<Verdict> verdicts;
};

/// How the root travelled, each term's error in its own unit, and whether the task's outcomes hold.
Report describeMotion(const Task& task, const Plan& motion);

/// A warning if `Optimization::motion` left the end of the motion out.
std::optional<std::string> whyCutShort(const Task& task, const Plan& motion);

/// A header, then time, qpos, qvel, act and ctrl for each state. The last row repeats the last control.
std::string formatCsv(const Task& task, const Plan& motion);

}  // namespace kinegraph

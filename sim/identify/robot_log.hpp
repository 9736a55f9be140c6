// What a real robot was told, and what it measured: docs/identify.md.
#pragma once

#include <filesystem>

#include "sim/motion/plan.hpp"

namespace kinegraph {

struct RobotLog {
  std::string file;
  std::vector<double> times;       // in seconds, and rising
  Rows ctrl;                       // each holds until the next
  Rows measured;                   // qpos | qvel | sensordata; NaN where there is no measurement
  std::vector<std::string> notes;  // on columns that are not used
};

/// Successive angles and quaternions are made continuous. Throws InputError.
RobotLog readRobotLog(const std::filesystem::path& file, const Model& model);

/// Of each number in `RobotLog::measured`, as `optimize --csv` writes it.
std::vector<std::string> measuredHeadings(const Model& model);

}  // namespace kinegraph

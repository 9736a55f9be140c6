// From parsed TOML to a task. toml++ is slow to compile, so all that includes this is built as one unit.
#pragma once

#include "sim/task/task.hpp"
#include "sim/task/toml_section.hpp"

namespace kinegraph {

/// As parseTask.
Task readTask(const toml::table& table, const std::filesystem::path& file, const Task& base);

/// The task's `[[mocap]]` tables.
std::vector<MocapMotion> readMocapMotions(const Section& top, const Task& task);

}  // namespace kinegraph

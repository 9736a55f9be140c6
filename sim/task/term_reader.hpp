// The [[term]] and [[constraint]] tables of a task file, and the keys that other tables have too.
#pragma once

#include <filesystem>

#include "sim/task/task.hpp"
#include "sim/task/toml_section.hpp"

namespace kinegraph {

/// A path as the task file at `folder` means it; Windows' backslashes work too.
std::string pathFrom(const std::filesystem::path& folder, std::string path);

std::vector<int> findAll(const Section& section, const std::string& key,
                         const std::vector<std::string>& names, const std::string& kind);
Span readSpan(const Section& section);
std::vector<double> readTimes(const Section& section);
/// A mistake in it names its line and column.
SharedExpression readExpression(const Section& section, const std::string& key, const Task& task,
                                ExpressionKind kind);

/// Each [[term]], then each [[constraint]].
std::vector<Section> termSections(const Section& top);
/// For a task that has its model, start, actions and stages.
void readTerms(const Section& top, const std::filesystem::path& folder, Task& task);

}  // namespace kinegraph

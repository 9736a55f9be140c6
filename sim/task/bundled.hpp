// The tasks and robots of assets/, which are built into the program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kinegraph {

/// A path such as "bundled:/robots/runner.xml" names a file of assets/.
constexpr std::string_view kBundledRoot = "bundled:/";

/// What opens when nothing else is asked for.
constexpr const char* kDefaultTask = "runner";

std::vector<std::string> bundledTaskNames();
std::string bundledTaskPath(const std::string& name);

/// The text of a bundled file, or of one on disk. Throws InputError.
std::string readBundledOrFile(const std::string& path);

}  // namespace kinegraph

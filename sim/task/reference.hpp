// Reference motions: tables of time and values, from CSV or npz.
#pragma once

#include <filesystem>
#include <string>

#include "sim/task/task.hpp"

namespace kinegraph {

/// Time in the first column. Commas, semicolons, tabs or spaces separate cells; rows of text before the
/// numbers are titles. Throws InputError with the line of a mistake.
Track readCsvTrack(const std::filesystem::path& file);

/// The arrays `time` and `name`.
Track readNpzTrack(const std::filesystem::path& file, const std::string& name);

}  // namespace kinegraph

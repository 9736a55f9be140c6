// Reference motions: a term's target from a table or an .npz file, as docs/tables.md describes.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "sim/task/task.hpp"

namespace kinegraph {

/// `array` is the one of an .npz file, or empty for the usual; "ctrl" picks the controls of a table too.
/// `atStart` is the target that the task's first
/// state meets. Throws InputError for a file that is ambiguous, or that cannot be right for this task.
Track readReference(const std::filesystem::path& file, const std::string& array, const Task& task,
                    const Term& term, std::span<const double> atStart);

/// The last time in such a file of joint positions.
double referenceSeconds(const std::filesystem::path& file);
/// Whether it is an .npz file with that array.
bool hasReferenceArray(const std::filesystem::path& file, const std::string& array);

}  // namespace kinegraph

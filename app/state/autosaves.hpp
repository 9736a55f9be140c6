// The folder of work that is saved without being asked for.
#pragma once

#include "sim/io/write_file.hpp"
#include "sim/run/optimization.hpp"

namespace kinegraph {

/// A few of each kind are kept, so that brief trials never push out long work.
enum class Autosave { Run, BriefRun, Task };

/// Of optimising, for a BriefRun.
constexpr double kBriefSeconds = 10;

/// A name that is not in use.
std::filesystem::path newAutosaveFile(const std::string& title, Autosave kind);
/// Once `saved` has been written, deletes the oldest of its kind. Files that we did not name stay.
void pruneAutosaves(Autosave kind, const std::filesystem::path& saved);
/// One of each kind, the latest first.
Paths latestAutosaves();

/// Saves a run that has had `seconds` of optimising. `file`, which may be empty, is its autosave so far; it
/// changes once the run is no longer brief. Returns the warning of `Optimization::save`.
std::optional<std::string> autosaveRun(Optimization& optimization, double seconds,
                                       std::filesystem::path& file);

/// Writes the task, with a copy of its model if need be. The copy outlives it, as other tasks may name it.
void autosaveTask(const Task& task, const std::filesystem::path& file);

/// A title made fit for a file's name: "Cart-pole swing up" becomes "cart-pole-swing-up".
std::string fileStem(const std::string& title);

}  // namespace kinegraph

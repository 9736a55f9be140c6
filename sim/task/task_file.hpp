// Tasks as TOML text.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sim/task/task.hpp"

namespace kinegraph {

constexpr int kTaskFormatVersion = 1;

/// In the order of Norm and of Integrator.
constexpr std::array kNormNames{"quadratic", "smooth_l1", "l2", "above", "below"};
constexpr std::array kIntegratorNames{"euler", "rk4", "implicit", "implicitfast"};

/// In the order of Learner.
constexpr std::array kLearnerNames{"shac", "ppo"};

/// In the order of MocapMode, from Position on.
constexpr std::array kMocapActionNames{"position", "pose"};

/// Reads a task and the model that it names. Throws InputError with the file and line of a mistake.
Task loadTask(const std::filesystem::path& file);

/// The same for text that stands in for `file`, but it may hold idle spans (`whyIdle`).
/// The model of `base`, if it has one, takes the place of
/// the one named.
Task parseTask(std::string_view text, const std::filesystem::path& file, const Task& base = {});

/// Besides those that every term has, the keys that a residual takes.
std::vector<std::string> keysOf(Residual residual);

/// Text that reads back as the same task. It names the model `modelPath`, or else as a saved run does.
/// `floating` says that `modelPath` is a URDF whose base is to be free.
std::string formatTask(const Task& task, const std::string& modelPath = {}, bool floating = false);
/// The task must have its `modelFiles`. Unless the disk holds the same model, a copy goes into `modelFolder`,
/// by default NAME-model beside the file, and the sentence that is returned says so.
std::optional<std::string> saveTask(const Task& task, const std::filesystem::path& file,
                                    const std::filesystem::path& modelFolder = {});

/// The task after assignments such as "optimizer.window=1" or "term.speed.weight=2".
Task withAssignments(const Task& task, const std::vector<std::string>& assignments);

}  // namespace kinegraph

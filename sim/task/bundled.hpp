// The tasks and robots of assets/, which are built into the program.
#pragma once

#include <string>
#include <vector>

#include "sim/task/task.hpp"

namespace kinegraph {

/// What opens when nothing else is asked for.
constexpr const char* kDefaultTask = "runner";

std::vector<std::string> bundledTaskNames();
std::string bundledTaskPath(const std::string& name);

/// A path such as "bundled:/robots/runner.xml" names a file of assets/.
bool isBundled(const std::string& path);

/// What a saved run calls the task's model: the main file's name, or a bundled path.
std::string storedModelPath(const Task& task);

/// The text of a bundled file, or of one on disk. Throws InputError.
std::string readBundledOrFile(const std::string& path);

/// Sets a task's `model` and `modelFiles`, from a bundled file or one on disk. `floating` is for URDF.
void loadTaskModel(const std::string& path, Task& task, bool floating = false);

/// Gives the task a copy of its model with that integrator, unless it has it.
void setIntegrator(Task& task, Integrator integrator);

/// Compiles the task's model again, with other text in its main file. The rest of the task stays as it is.
void setModelText(Task& task, const std::string& text);

}  // namespace kinegraph

#pragma once

#include "sim/io/write_file.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

/// What no output may replace: the files of a task's model, its references, and the one that was `opened`.
inline Paths inputsOf(const Task& task, const std::filesystem::path& opened = {}) {
  Paths inputs(task.referenceFiles.begin(), task.referenceFiles.end());
  inputs.push_back(opened);
  if (!task.modelFiles) return inputs;
  for (const auto& [file, hash] : task.modelFiles->sources) inputs.push_back(file);
  return inputs;
}

}  // namespace kinegraph

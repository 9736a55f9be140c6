// Writes a task file, and beside it the model if only a saved run still has that.
#include "sim/base/text_file.hpp"
#include "sim/base/write_file.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

fs::path commonFolder(const ModelFiles::Contents& files) {
  fs::path common = fs::path(fullPath(files.begin()->first)).parent_path();
  for (const auto& [path, bytes] : files) {
    while (common.has_relative_path() && !fullPath(path).starts_with(common.string() + '/'))
      common = common.parent_path();
  }
  return common;
}

/// Lays the model's files out in `folder` as they were, and returns the task with its model there.
Task withModelIn(const fs::path& folder, Task task) {
  const fs::path common = commonFolder(*task.modelFiles);
  const auto placeOf = [&](const std::string& path) {
    const fs::path within = fs::path(fullPath(path)).lexically_relative(common);
    if (within.empty() || *within.begin() == "..")
      throw InputError({path}, "has no place in " + folder.string());
    return folder / within;
  };
  for (const auto& [path, bytes] : *task.modelFiles) {
    const fs::path place = placeOf(path);
    if (fs::exists(place) && readBinaryFile(place, mjcf::kMostFileBytes) != bytes)
      throw InputError({place}, "differs from the run's copy; save the task under another name");
    fs::create_directories(place.parent_path());
    writeFile(place, bytes);
  }
  auto moved = std::make_shared<Model>(*task.model);
  moved->path = placeOf(moved->path);
  task.model = std::move(moved);
  return task;
}

}  // namespace

std::optional<std::string> saveTask(const Task& task, const fs::path& file) {
  const fs::path folder = fs::absolute(file).parent_path();
  const std::string& model = task.model->path;
  if (std::error_code ignored; !task.modelFiles || isBundled(model) || fs::exists(model, ignored)) {
    writeFile(file, formatTask(task, folder));
    return std::nullopt;
  }
  const Task unpacked = withModelIn(folder / (file.stem().string() + "-model"), task);
  writeFile(file, formatTask(unpacked, folder));
  return "There is no " + model + ", so the task names a copy: " + unpacked.model->path;
}

}  // namespace kinegraph

#include "sim/task/bundled.hpp"

#include "sim/base/embedded_file.hpp"
#include "sim/io/text_file.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/task/names.hpp"
#include "sim/urdf/import.hpp"

namespace kinegraph {

std::span<const EmbeddedFile> assetFiles();

namespace {

constexpr std::string_view kRoot = "bundled:/";

}  // namespace

std::vector<std::string> bundledTaskNames() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : assetFiles()) {
    if (file.name.starts_with("tasks/")) names.push_back(std::filesystem::path(file.name).stem());
  }
  return names;
}

std::string bundledTaskPath(const std::string& name) { return fmt::format("{}tasks/{}.toml", kRoot, name); }

bool isBundled(const std::string& path) { return path.starts_with(kRoot); }

std::string storedModelPath(const Task& task) {
  if (!task.modelFiles || isBundled(task.model->path)) return task.model->path;
  return task.modelFiles->mainFile;
}

std::string readBundledOrFile(const std::string& path) {
  if (!isBundled(path)) return readTextFile(path);
  std::vector<std::string> paths;
  for (const EmbeddedFile& file : assetFiles()) paths.push_back(fmt::format("{}{}", kRoot, file.name));
  return std::string(assetFiles()[findName(paths, path, "file", {})].contents);
}

void loadTaskModel(const std::string& path, Task& task, bool floating) {
  ModelFiles files;
  for (const EmbeddedFile& file : assetFiles()) {
    // One bundled robot may include another.
    if (isBundled(path) && file.name.starts_with("robots/"))
      files.add(fmt::format("{}{}", kRoot, file.name), std::string(file.contents));
  }
  ImportedModel imported = importModel(path, files, {.floating = floating});
  task.model = std::make_shared<const Model>(std::move(imported.model));
  task.modelFiles = std::make_shared<const PortableModel>(std::move(imported.files));
}

void setModelText(Task& task, const std::string& text) {
  PortableModel portable = *task.modelFiles;
  portable.files[portable.mainFile] = text;
  // This tells `saveTask` that the model on disk is another.
  portable.sources[portable.origin] = std::hash<std::string>{}(text);
  const std::filesystem::path folder = portable.origin.parent_path();
  ModelFiles files(ModelFiles::Contents{});
  for (const auto& [name, bytes] : portable.files) files.add(folder / name, bytes);
  Model model = loadModel(folder / portable.mainFile, files);
  model.path = task.model->path;
  task.model = std::make_shared<const Model>(std::move(model));
  task.modelFiles = std::make_shared<const PortableModel>(std::move(portable));
}

void setIntegrator(Task& task, Integrator integrator) {
  if (task.model->options.integrator == integrator) return;
  auto changed = std::make_shared<Model>(*task.model);
  changed->options.integrator = integrator;
  task.model = std::move(changed);
}

}  // namespace kinegraph

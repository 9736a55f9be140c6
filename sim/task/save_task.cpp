// Writes a task file, and a copy of its model unless the file can name that very model on disk.
#include <fmt/format.h>

#include <set>

#include "sim/base/utf8.hpp"
#include "sim/io/text_file.hpp"
#include "sim/io/write_file.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

bool isUnchanged(const std::pair<const fs::path, size_t>& source) {
  const auto& [file, hash] = source;
  try {
    if (isBundled(file)) return std::hash<std::string>{}(readBundledOrFile(file.lexically_normal())) == hash;
    return fs::is_regular_file(file) &&
           std::hash<std::string>{}(readBinaryFile(file, kMostModelFileBytes)) == hash;
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// How a task file in `folder` names the model. Nothing if TOML cannot spell that, or the reader would take
/// a backslash in it for a separator.
std::optional<std::string> pathForTask(const fs::path& model, const fs::path& folder) {
  if (isBundled(model)) return model;
  // A link to the model stays, since its includes start from the link's folder.
  const fs::path whole = fs::canonical(fs::absolute(model).parent_path()) / model.filename();
  const fs::path relative = whole.lexically_relative(fs::canonical(folder));
  // The reader takes ".." by the letter, which leads elsewhere from a linked folder.
  std::string path = sameFile((folder / relative).lexically_normal(), whole) ? relative : whole;
  if (path != validUtf8(path) || path.find('\\') != std::string::npos) return std::nullopt;
  return path;
}

/// Where the main file's folder lies in a copy: deep enough that no ".." leads out of the copy.
fs::path homeInCopy(const PortableModel& model) {
  std::ptrdiff_t depth = 0;
  std::set<fs::path> taken;
  for (const auto& [name, bytes] : model.files) {
    const fs::path path = name;
    depth = std::max(depth, std::count(path.begin(), path.end(), ".."));
    if (*path.begin() == "..") taken.insert(path.begin(), path.end());
  }
  fs::path level = "main", home;
  while (taken.contains(level)) level += "_";
  for (; depth > 0; --depth) home /= level;
  return home;
}

/// Replaces nothing. Returns the main file.
fs::path copyModel(const PortableModel& model, const fs::path& folder) {
  const fs::path home = homeInCopy(model);
  std::map<fs::path, const std::string*> missing;
  for (const auto& [name, bytes] : model.files) {
    const fs::path place = folder / (home / name).lexically_normal();
    if (!fs::exists(fs::symlink_status(place))) {
      missing[place] = &bytes;
    } else if (readBinaryFile(place, kMostModelFileBytes) != bytes) {
      throw InputError({place}, "differs from the task's model; save the task under another name");
    }
  }
  fs::create_directories(folder / home);
  for (const auto& [place, bytes] : missing) {
    fs::create_directories(place.parent_path());
    writeFile(place, *bytes);
  }
  return folder / home / model.mainFile;
}

fs::path modelFolderBeside(const fs::path& file) {
  std::string name = validUtf8(file.stem().string()) + "-model";
  std::ranges::replace(name, '\\', '-');
  return file.parent_path() / name;
}

}  // namespace

std::optional<std::string> saveTask(const Task& task, const fs::path& file, const fs::path& modelFolder) {
  checkWritable(file);
  const PortableModel& model = *task.modelFiles;
  const fs::path folder = fs::absolute(file).parent_path();
  const bool onDisk = std::ranges::all_of(model.sources, isUnchanged);
  if (const auto path = onDisk ? pathForTask(model.origin, folder) : std::nullopt) {
    writeFile(file, formatTask(task, *path, model.floating));
    return std::nullopt;
  }
  const fs::path copy = copyModel(model, modelFolder.empty() ? modelFolderBeside(file) : modelFolder);
  writeFile(file, formatTask(task, copy.lexically_relative(file.parent_path())));
  return fmt::format("{}, so the task names a copy: {}",
                     onDisk ? "A task file cannot spell the model's path"
                            : model.origin.string() + " is missing or is not the task's model",
                     copy.string());
}

}  // namespace kinegraph

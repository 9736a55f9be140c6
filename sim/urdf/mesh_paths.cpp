#include "sim/urdf/mesh_paths.hpp"

#include <fmt/format.h>
#include <tinyxml2.h>

#include <cstdlib>

#include "sim/io/text_file.hpp"
#include "sim/mjcf/document.hpp"

namespace kinegraph::urdf {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> foldersIn(const char* variable) {
  const char* value = std::getenv(variable);
  const std::vector<std::string_view> folders = mjcf::split(value != nullptr ? value : "", ":");
  return {folders.begin(), folders.end()};
}

/// Whether the folder's manifest calls it `name`, as that of a download such as "NAME-main" does.
bool declaresPackage(const fs::path& folder, const std::string& name) {
  const fs::path manifest = folder / "package.xml";
  if (std::error_code ignored; !fs::is_regular_file(manifest, ignored)) return false;
  tinyxml2::XMLDocument document;
  document.Parse(readTextFile(manifest).c_str());
  const tinyxml2::XMLElement* element =
      tinyxml2::XMLHandle(document.RootElement()).FirstChildElement("name").ToElement();
  return element != nullptr && element->GetText() != nullptr && element->GetText() == name;
}

/// ROS looks through the folders of a workspace, but not into packages.
void addPackagesBelow(const fs::path& folder, const std::string& name, int depth,
                      std::vector<fs::path>& found) {
  found.push_back(folder / name);
  std::error_code error;
  if (depth == 0 || fs::exists(folder / "package.xml", error)) return;
  std::vector<fs::path> inner;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    if (std::error_code ignored; entry->is_directory(ignored)) inner.push_back(entry->path());
  }
  std::ranges::sort(inner);
  for (const fs::path& each : inner) addPackagesBelow(each, name, depth - 1, found);
}

std::vector<fs::path> packagesNear(const std::string& name, const fs::path& urdf) {
  std::vector<fs::path> folders;
  std::error_code ignored;
  // The file may be a link into its package.
  for (fs::path folder : {fs::absolute(urdf).lexically_normal(), fs::weakly_canonical(urdf, ignored)}) {
    while (folder.has_relative_path()) {
      folder = folder.parent_path();
      folders.push_back(folder / name);
      if (declaresPackage(folder, name)) folders.push_back(folder);
    }
  }
  return folders;
}

std::vector<fs::path> packagesOfRos(const std::string& name) {
  constexpr int kWorkspaceDepth = 2;
  std::vector<fs::path> folders;
  for (const fs::path& entry : foldersIn("ROS_PACKAGE_PATH")) {
    if ((entry / "").parent_path().filename() == name) folders.push_back(entry);
    addPackagesBelow(entry, name, kWorkspaceDepth, folders);
  }
  for (const fs::path& prefix : foldersIn("AMENT_PREFIX_PATH")) folders.push_back(prefix / "share" / name);
  return folders;
}

fs::path findInPackage(const std::string& address, const fs::path& urdf, const ModelFiles& files) {
  const std::string name = address.substr(0, address.find('/'));
  const fs::path within = fs::path(address.substr(name.size())).relative_path();
  fs::path nearest;  // where it would be, if the package is there
  const auto firstIn = [&](const std::vector<fs::path>& folders) {
    for (const fs::path& folder : folders) {
      if (files.exists(folder / within)) return folder / within;
      if (std::error_code ignored; nearest.empty() && fs::is_directory(folder, ignored))
        nearest = folder / within;
    }
    return fs::path();
  };
  if (fs::path found = firstIn(packagesNear(name, urdf)); !found.empty()) return found;
  if (fs::path found = firstIn(packagesOfRos(name)); !found.empty()) return found;
  if (!nearest.empty()) throw InputError("there is no file " + nearest.string());
  throw InputError(
      fmt::format("there is no package {} beside or above the file, in ROS_PACKAGE_PATH or in "
                  "AMENT_PREFIX_PATH",
                  mjcf::inQuotes(name)));
}

}  // namespace

fs::path findMeshFile(const std::string& filename, const fs::path& urdf, const ModelFiles& files) {
  std::string path = mjcf::portablePath(filename);
  if (const size_t end = path.find("://"); end != std::string::npos) {
    const std::string scheme = path.substr(0, end);
    path.erase(0, end + 3);
    if (scheme == "package" || scheme == "model") return findInPackage(path, urdf, files);
    if (scheme != "file") throw InputError("only paths, file:// and package:// are read; download the mesh");
  }
  fs::path file = urdf.parent_path() / path;
  if (!files.exists(file)) throw InputError("there is no file " + file.string());
  return file;
}

}  // namespace kinegraph::urdf

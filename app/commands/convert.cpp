#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "sim/urdf/import.hpp"

namespace kinegraph {

void runConvert(const Arguments& arguments) {
  const std::filesystem::path out = arguments.out;
  checkWritable(out, {arguments.file});
  if (!hasExtension(out, {".xml", ".mjcf"}))
    throw InputError({out}, "--out takes a name that ends in .xml or .mjcf");
  ModelFiles files;
  const auto [model, mjcf] = importModel(arguments.file, files, {arguments.floating, out.filename()});
  if (!mjcf.fromUrdf) throw InputError({arguments.file}, "this is MJCF already; convert takes a URDF file");
  for (const std::string& warning : model.warnings) fmt::print(stderr, "warning: {}\n", warning);

  Paths inputs;
  for (const auto& [source, hash] : mjcf.sources) inputs.push_back(source);
  checkWritable(out, inputs);
  std::map<std::filesystem::path, const std::string*> meshes;
  for (const auto& [name, bytes] : mjcf.files) {
    if (name == mjcf.mainFile) continue;
    const std::filesystem::path file = out.parent_path() / name;
    std::error_code reportedBelow;
    std::filesystem::create_directory(file.parent_path(), reportedBelow);
    checkWritable(file, inputs);
    meshes[file] = &bytes;
  }
  // The model comes last, so that it never names a mesh that is not there.
  for (const auto& [file, bytes] : meshes) writeFile(file, *bytes);
  writeFile(out, mjcf.files.at(mjcf.mainFile));
  fmt::print("Wrote {}{}\n", out.string(),
             meshes.empty() ? "" : ", and its meshes into " + meshes.begin()->first.parent_path().string());
}

}  // namespace kinegraph

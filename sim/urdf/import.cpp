#include "sim/urdf/import.hpp"

#include "sim/base/utf8.hpp"
#include "sim/mjcf/document.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/urdf/masses.hpp"
#include "sim/urdf/mesh_library.hpp"
#include "sim/urdf/mjcf_writer.hpp"
#include "sim/urdf/overlaps.hpp"
#include "sim/urdf/posture.hpp"
#include "sim/urdf/read_robot.hpp"
#include "sim/urdf/servos.hpp"

namespace kinegraph {
namespace urdf {
namespace {

Model compile(const MjcfFiles& mjcf, const std::filesystem::path& file) {
  // In memory only. Meshes are looked for beside the file that messages name.
  const std::filesystem::path folder = file.parent_path();
  ModelFiles files(ModelFiles::Contents{});
  for (const auto& [name, bytes] : mjcf.contents) files.add(folder / name, bytes);
  files.noteTranslation(folder / mjcf.mainFile, {file, mjcf.lines});
  Model model = loadModel(folder / mjcf.mainFile, files);
  model.path = file;
  return model;
}

ImportedModel importRobot(const Node& root, const std::filesystem::path& file, ModelFiles& files,
                          const ImportOptions& options) {
  Warnings warnings;
  Robot robot = readRobot(root, warnings);
  loadMeshes(robot, files, warnings);
  restNearZero(robot);
  if (options.floating) standOnFloor(robot, warnings);
  repairMasses(robot, warnings);

  const std::string name =
      validUtf8(options.mjcfName.empty() ? file.stem().string() + ".xml" : options.mjcfName);
  Model bodies = compile(writeMjcf(robot, name, Detail::Bodies), file);
  tuneServos(robot, bodies);
  excludeOverlaps(robot, std::move(bodies));

  MjcfFiles mjcf = writeMjcf(robot, name, Detail::Whole);
  Model model = compile(mjcf, file);
  const std::vector<std::string> own = warnings.lines();
  model.warnings.insert(model.warnings.begin(), own.begin(), own.end());
  PortableModel portable{.mainFile = name,
                         .files = std::move(mjcf.contents),
                         .origin = file,
                         .fromUrdf = true,
                         .floating = options.floating};
  for (const auto& [path, bytes] : files.contents()) portable.sources[path] = std::hash<std::string>{}(bytes);
  return {std::move(model), std::move(portable)};
}

}  // namespace
}  // namespace urdf

ImportedModel importModel(const std::filesystem::path& file, ModelFiles& files,
                          const ImportOptions& options) {
  if (const mjcf::Node root = mjcf::readXml(file, files); root.tag == "robot")
    return urdf::importRobot(root, file, files, options);
  Model model = loadModel(file, files);
  if (options.floating)
    throw InputError({file},
                     "only a URDF robot can be made floating; in MJCF, write a <freejoint/> and a plane");
  return {std::move(model), portableModel(file, files)};
}

}  // namespace kinegraph

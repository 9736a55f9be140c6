#include "sim/mjcf/load.hpp"

#include "sim/dynamics/constants.hpp"
#include "sim/mjcf/assembly.hpp"
#include "sim/mjcf/compilation.hpp"

namespace kinegraph {
namespace mjcf {
namespace {

Model compile(const Node& root, Reading& reading) {
  Compilation compilation(root, reading);
  Model& model = compilation.model;
  model.options = readOptions(root, reading.warnings);
  model.view = readViewHints(root);
  compileAssets(compilation);
  compileBodies(compilation);
  compileContacts(compilation);
  compileTendons(compilation);
  compileEqualities(compilation);
  compileActuators(compilation);
  compileSensors(compilation);
  compileKeyframes(compilation);
  applyContactOverride(root, model);
  return std::move(model);
}

}  // namespace
}  // namespace mjcf

Model loadModel(const std::filesystem::path& file, ModelFiles& files) {
  mjcf::Reading reading{files};
  const mjcf::Node root = mjcf::assembleModel(file, reading);
  Model model = mjcf::compile(root, reading);
  model.name = root.has("model") ? root.text("model") : file.stem().string();
  model.path = file;
  model.warnings = reading.warnings.lines();
  deriveConstants(model);
  return model;
}

Model loadModel(const std::filesystem::path& file) {
  ModelFiles files;
  return loadModel(file, files);
}

Model loadModel(std::string_view text, const std::filesystem::path& file) {
  ModelFiles files;
  files.add(file, std::string(text));
  return loadModel(file, files);
}

}  // namespace kinegraph

#include "sim/mjcf/load.hpp"

#include "sim/dynamics/constants.hpp"
#include "sim/mjcf/compilation.hpp"

namespace kinegraph {

Model loadModel(const std::filesystem::path& file, ModelFiles& files) {
  auto [model, lengthRangeSearch] = mjcf::compileModel(file, files);
  deriveConstants(model);
  mjcf::findLengthRanges(lengthRangeSearch, model);
  return std::move(model);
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

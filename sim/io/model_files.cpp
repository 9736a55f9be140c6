#include "sim/io/model_files.hpp"

#include <utility>

#include "sim/base/error.hpp"
#include "sim/io/text_file.hpp"

namespace kinegraph {
namespace {

std::string keyOf(const std::filesystem::path& file) { return file.lexically_normal().generic_string(); }

}  // namespace

ModelFiles::ModelFiles(Contents contents) : contents_(std::move(contents)), usesDisk_(false) {}

void ModelFiles::add(const std::filesystem::path& file, std::string bytes) {
  contents_[keyOf(file)] = std::move(bytes);
}

void ModelFiles::noteDocument(const std::filesystem::path& file, const std::string& text) {
  documents_.try_emplace(keyOf(file), text);
}

void ModelFiles::noteTranslation(const std::filesystem::path& file, Translation translation) {
  translations_[keyOf(file)] = std::move(translation);
}

const ModelFiles::Translation* ModelFiles::translationOf(const std::filesystem::path& file) const {
  const auto found = translations_.find(keyOf(file));
  return found == translations_.end() ? nullptr : &found->second;
}

bool ModelFiles::exists(const std::filesystem::path& file) const {
  std::error_code ignored;
  return contents_.contains(keyOf(file)) || (usesDisk_ && std::filesystem::is_regular_file(file, ignored));
}

const std::string& ModelFiles::read(const std::filesystem::path& file) {
  const std::string key = keyOf(file);
  if (const auto found = contents_.find(key); found != contents_.end()) return found->second;
  if (!usesDisk_) throw InputError({file}, "the file is not among those saved with the model");
  return contents_.emplace(key, readBinaryFile(file, kMostModelFileBytes)).first->second;
}

}  // namespace kinegraph

#include "sim/mjcf/compilation.hpp"

#include <fmt/format.h>

#include "sim/base/spelling.hpp"
#include "sim/mjcf/assembly.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/visuals.hpp"

namespace kinegraph::mjcf {

void Compilation::declare(const std::string& kind, const std::string& name, const SourceLocation& source,
                          int id) {
  if (id >= static_cast<int>(kMostOfAKind)) {
    throw InputError(
        source, fmt::format("the model has more <{}> elements than the limit of {}", kind, kMostOfAKind));
  }
  if (name.empty()) return;
  const auto [entry, isNew] = names_[kind].emplace(name, Declaration{id, source});
  if (isNew) return;
  const SourceLocation& other = entry->second.source;
  const std::string where = other.file == source.file ? "line " : other.file + ":";
  const std::string fault = fmt::format("the {} name {} is used twice; the other is at {}{}", kind,
                                        inQuotes(name), where, other.line);
  if (kind != "texture" && kind != "material" && kind != "camera" && kind != "light")
    throw InputError(source, fault);
  reading.warnings.add({}, located(source, fault));
}

void Compilation::declareAbsent(const std::string& kind, const std::string& name) {
  names_[kind].emplace(name, Declaration{kNone});
}

const Compilation::Declaration* Compilation::lookUp(const Attribute& reference) const {
  const auto kind = names_.find(reference.refersTo);
  if (kind == names_.end()) return nullptr;
  const auto found = kind->second.find(reference.text);
  return found == kind->second.end() ? nullptr : &found->second;
}

std::string Compilation::describeUnknown(const Attribute& reference) const {
  constexpr int kMostSuggestions = 200;  // each looks through all names
  const auto kind = names_.find(reference.refersTo);
  const bool suggest = kind != names_.end() && unknownNames_ < kMostSuggestions;
  return fmt::format("there is no {} {}{}", reference.refersTo, inQuotes(reference.text),
                     suggest ? didYouMean(reference.text, keysOf(kind->second)) : "");
}

int Compilation::resolve(const Node& node, std::string_view attribute) const {
  const Attribute* reference = node.find(attribute);
  if (reference == nullptr) return kNone;
  const Declaration* found = lookUp(*reference);
  if (found == nullptr) node.failAt(attribute, describeUnknown(*reference));
  return found->id;
}

int Compilation::resolveOrWarn(const Node& node, std::string_view attribute) {
  const Attribute* reference = node.find(attribute);
  if (reference == nullptr) return kNone;
  if (const Declaration* found = lookUp(*reference)) return found->id;
  reading.warnings.add(reference->place, describeUnknown(*reference));
  ++unknownNames_;
  return kNone;
}

void Compilation::readAppearance(const Node& node, Appearance& appearance) {
  appearance.material = resolveOrWarn(node, "material");
  node.read("rgba", appearance.rgba);
  node.read("group", appearance.group);
}

CompiledModel compileModel(const std::filesystem::path& file, ModelFiles& files) {
  Reading reading{files};
  Node root = assembleModel(file, reading);
  if (root.compiler->discardVisual) discardWeightlessVisuals(root);
  Compilation compilation(root, reading);
  Model& model = compilation.model;
  model.name = root.has("model") ? root.text("model") : file.stem().string();
  model.path = file;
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
  model.warnings = reading.warnings.lines();
  return {std::move(model), root.compiler->lengthRangeSearch};
}

}  // namespace kinegraph::mjcf

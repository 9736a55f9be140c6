#include "sim/mjcf/compilation.hpp"

#include <fmt/format.h>

#include "sim/base/spelling.hpp"

namespace kinegraph::mjcf {

void Compilation::declare(const std::string& kind, const std::string& name, const SourceLocation& source,
                          int id) {
  if (name.empty()) return;
  const auto [entry, isNew] = names_[kind].emplace(name, Declaration{id, source});
  if (isNew) return;
  const SourceLocation& other = entry->second.source;
  const std::string where = other.file == source.file ? "line " : other.file + ":";
  throw InputError(source, fmt::format("the {} name {} is used twice; the other is at {}{}", kind,
                                       inQuotes(name), where, other.line));
}

int Compilation::lookUp(const Attribute& reference) const {
  const auto kind = names_.find(reference.refersTo);
  if (kind == names_.end()) return kNone;
  const auto found = kind->second.find(reference.text);
  return found == kind->second.end() ? kNone : found->second.id;
}

std::string Compilation::describeUnknown(const Attribute& reference) const {
  std::vector<std::string> known;
  if (const auto kind = names_.find(reference.refersTo); kind != names_.end()) {
    for (const auto& entry : kind->second) known.push_back(entry.first);
  }
  return fmt::format("there is no {} {}{}", reference.refersTo, inQuotes(reference.text),
                     didYouMean(reference.text, known));
}

int Compilation::resolve(const Node& node, std::string_view attribute) const {
  const Attribute* reference = node.find(attribute);
  if (reference == nullptr) return kNone;
  const int id = lookUp(*reference);
  if (id == kNone) node.failAt(attribute, describeUnknown(*reference));
  return id;
}

int Compilation::resolveOrWarn(const Node& node, std::string_view attribute) {
  const Attribute* reference = node.find(attribute);
  if (reference == nullptr) return kNone;
  const int id = lookUp(*reference);
  if (id == kNone) reading.warnings.add(reference->place, describeUnknown(*reference));
  return id;
}

void Compilation::readAppearance(const Node& node, Appearance& appearance) {
  appearance.material = resolveOrWarn(node, "material");
  node.read("rgba", appearance.rgba);
  node.read("group", appearance.group);
}

}  // namespace kinegraph::mjcf

#include "sim/identify/element_tags.hpp"

#include <fmt/format.h>

#include "sim/mjcf/actuator_shortcuts.hpp"

namespace kinegraph {
namespace {

bool isWithin(const XmlText& text, const XmlText::Tag& tag, const std::string& section) {
  for (int at = tag.parent; at >= 0; at = text.tags()[at].parent) {
    if (text.tags()[at].name == section) return true;
  }
  return false;
}

bool makes(const XmlText& text, const XmlText::Tag& tag, const std::string& kind) {
  if (isWithin(text, tag, "default") || isWithin(text, tag, "tendon") || isWithin(text, tag, "equality"))
    return false;
  return kind == "actuator" ? mjcf::isActuatorTag(tag.name)
                            : tag.name == kind || (kind == "joint" && tag.name == "freejoint");
}

std::string_view writtenName(const XmlText::Tag* tag) {
  const XmlText::Attribute* name = tag->find("name");
  return name == nullptr ? std::string_view() : name->value;
}

}  // namespace

ElementTags::ElementTags(const Model& model, ModelDocuments& documents) {
  add("body", model.bodies, documents);
  add("joint", model.joints, documents);
  add("geom", model.geoms, documents);
  add("actuator", model.actuators, documents);
}

template <class Part>
void ElementTags::add(const std::string& kind, const std::vector<Part>& parts, ModelDocuments& documents) {
  std::vector<Entry>& entries = entries_[kind];
  for (const Part& part : parts) entries.push_back({&part, {documents.textOf(part.source.file)}});
  std::map<std::pair<const XmlText*, int>, std::vector<Entry*>> byLine;
  for (Entry& entry : std::span(entries).subspan(kind == "body" ? 1 : 0)) {
    if (entry.found.text != nullptr) byLine[{entry.found.text, entry.element->source.line}].push_back(&entry);
  }
  for (const auto& [line, onLine] : byLine) match(onLine, kind);
}

/// Of those that come from one line. A <replicate> adds to the end of a name; the rest go by their order.
void ElementTags::match(const std::vector<Entry*>& entries, const std::string& kind) {
  const XmlText& text = *entries.front()->found.text;
  std::vector<const XmlText::Tag*> tags;
  for (const XmlText::Tag& tag : std::ranges::equal_range(text.tags(), entries.front()->element->source.line,
                                                          {}, &XmlText::Tag::line)) {
    if (makes(text, tag, kind)) tags.push_back(&tag);
  }
  std::vector<Entry*> rest;
  for (Entry* entry : entries) {
    size_t longest = 0;
    for (const XmlText::Tag* tag : tags) {
      const std::string_view name = writtenName(tag);
      if (name.size() <= longest || !entry->element->name.starts_with(name)) continue;
      longest = name.size();
      entry->found.tag = tag;
    }
    if (longest == 0) rest.push_back(entry);
  }
  for (const Entry* entry : entries) std::erase(tags, entry->found.tag);
  if (tags.size() != 1 && tags.size() != rest.size()) return;
  for (size_t i = 0; i < rest.size(); ++i) rest[i]->found.tag = tags[i % tags.size()];
}

ModelDocuments::Found ElementTags::of(const std::string& kind, int id) const {
  const auto& [element, found] = entries_.at(kind)[id];
  if (found.tag != nullptr) return found;
  throw InputError(
      element->source,
      fmt::format("changing {} is not supported, since {}",
                  element->name.empty() ? "this " + kind : fmt::format("the {} '{}'", kind, element->name),
                  found.text == nullptr
                      ? "it is in an attached model; fit that model's own file"
                      : "its tag cannot be told from others; give it a name, or a line of its own"));
}

Originals ElementTags::originals() const {
  Originals originals;
  std::map<const XmlText::Tag*, const Element*> firsts;
  for (const auto& [kind, entries] : entries_) {
    for (const auto& [element, found] : entries) {
      if (found.tag == nullptr) continue;
      if (const auto [first, isNew] = firsts.emplace(found.tag, element); !isNew)
        originals[element] = first->second;
    }
  }
  return originals;
}

}  // namespace kinegraph

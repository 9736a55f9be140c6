// Which tag of a model's files makes each body, joint, geom and actuator. Kinds are those of FieldOwner.
#pragma once

#include "sim/identify/model_documents.hpp"
#include "sim/identify/unknowns.hpp"

namespace kinegraph {

class ElementTags {
 public:
  ElementTags(const Model& model, ModelDocuments& documents);

  /// Throws InputError for an element that has no tag there.
  ModelDocuments::Found of(const std::string& kind, int id) const;
  Originals originals() const;

 private:
  struct Entry {
    const Element* element;
    ModelDocuments::Found found;
  };

  template <class Part>
  void add(const std::string& kind, const std::vector<Part>& parts, ModelDocuments& documents);
  static void match(const std::vector<Entry*>& entries, const std::string& kind);

  std::map<std::string, std::vector<Entry>> entries_;
};

}  // namespace kinegraph

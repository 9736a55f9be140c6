// The main MJCF file of a model and those that it includes, to edit and to write as one.
#pragma once

#include <map>

#include "sim/identify/xml_text.hpp"
#include "sim/io/model_files.hpp"
#include "sim/model/model.hpp"

namespace kinegraph {

class ModelDocuments {
 public:
  struct Found {
    XmlText* text = nullptr;
    const XmlText::Tag* tag = nullptr;

    void set(const std::string& attribute, const std::string& value) const {
      text->set(*tag, attribute, value);
    }
    bool has(const std::string& attribute) const { return tag->find(attribute) != nullptr; }
  };

  /// `files` has loaded `mainFile`, and must outlive it.
  ModelDocuments(const std::filesystem::path& mainFile, const ModelFiles& files);

  /// Where an element of this kind (FieldOwner's) is written. `rank` counts those before it that come from
  /// the same line, and `count` all of them. Throws InputError if it has no tag of its own.
  Found find(const Element& element, const std::string& kind, int rank, int count);
  std::vector<Found> all(const std::string& tag);

  /// The text of the main file, for a place in `folder`. An included file that has been edited stands in it,
  /// and paths lead to the files that they led to.
  std::string textFor(const std::filesystem::path& folder) const;

 private:
  using Texts = std::map<std::filesystem::path, XmlText>;

  void open(const std::filesystem::path& file);
  const ModelFiles::Link* linkOf(const std::filesystem::path& holder, const XmlText::Tag& tag,
                                 const XmlText::Attribute& attribute) const;
  void relinkAssets(Texts& texts, const std::filesystem::path& folder) const;
  void inlineIncludes(Texts& texts, const std::filesystem::path& file, const std::filesystem::path& folder,
                      bool moves) const;

  std::filesystem::path mainFile_;
  const ModelFiles& files_;
  Texts texts_;
};

}  // namespace kinegraph

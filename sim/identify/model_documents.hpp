// The main MJCF file of a model and those that it includes, to edit and to write as one.
#pragma once

#include <map>
#include <span>

#include "sim/identify/xml_text.hpp"
#include "sim/io/model_files.hpp"

namespace kinegraph {

/// With nine digits.
std::string spelt(std::span<const double> numbers);
inline std::string spelt(double number) { return spelt({&number, 1}); }
/// Without the zeros at the end that `others` has too.
std::string speltShort(std::span<const double> numbers, std::span<const double> others);

class ModelDocuments {
 public:
  struct Found {
    XmlText* text = nullptr;
    const XmlText::Tag* tag = nullptr;

    void set(const std::string& attribute, const std::string& value) const {
      text->set(*tag, attribute, value);
    }
    void erase(const std::string& attribute) const { text->erase(*tag, attribute); }
    bool has(const std::string& attribute) const { return tag->find(attribute) != nullptr; }
  };

  /// `files` has loaded `mainFile`, and must outlive it.
  ModelDocuments(const std::filesystem::path& mainFile, const ModelFiles& files);

  /// Null for a file of an attached model.
  XmlText* textOf(const std::filesystem::path& file);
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

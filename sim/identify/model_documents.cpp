#include "sim/identify/model_documents.hpp"

#include <fmt/ranges.h>

#include <regex>

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path / "")); }

/// Relative, unless the two share nothing but the root.
std::string pathFrom(const fs::path& folder, const fs::path& target) {
  const fs::path from = resolved(folder / "."), to = fs::weakly_canonical(fs::absolute(target));
  const bool apart =
      std::mismatch(from.begin(), from.end(), to.begin(), to.end()).first == std::next(from.begin());
  return (apart ? to : to.lexically_relative(from)).generic_string();
}

}  // namespace

std::string spelt(std::span<const double> numbers) { return fmt::format("{:.9g}", fmt::join(numbers, " ")); }

std::string speltShort(std::span<const double> numbers, std::span<const double> others) {
  while (numbers.size() > 1 && numbers.back() == 0 && others[numbers.size() - 1] == 0)
    numbers = numbers.first(numbers.size() - 1);
  return spelt(numbers);
}

ModelDocuments::ModelDocuments(const fs::path& mainFile, const ModelFiles& files)
    : mainFile_(mainFile.lexically_normal()), files_(files) {
  open(mainFile_);
}

void ModelDocuments::open(const fs::path& file) {
  if (!texts_.try_emplace(file, files_.documents().at(file)).second) return;
  for (const ModelFiles::Link& link : files_.links()) {
    if (link.tag == "include" && link.holder.lexically_normal() == file) open(link.file.lexically_normal());
  }
}

XmlText* ModelDocuments::textOf(const fs::path& file) {
  const auto found = texts_.find(file.lexically_normal());
  return found == texts_.end() ? nullptr : &found->second;
}

std::vector<ModelDocuments::Found> ModelDocuments::all(const std::string& tag) {
  std::vector<Found> found;
  for (auto& [file, text] : texts_) {
    for (const XmlText::Tag& it : text.tags()) {
      if (it.name == tag) found.push_back({&text, &it});
    }
  }
  return found;
}

const ModelFiles::Link* ModelDocuments::linkOf(const fs::path& holder, const XmlText::Tag& tag,
                                               const XmlText::Attribute& attribute) const {
  if (!attribute.name.starts_with("file")) return nullptr;
  const auto found = std::ranges::find_if(files_.links(), [&](const ModelFiles::Link& link) {
    return link.text == attribute.value && link.tag == tag.name && link.holder.lexically_normal() == holder;
  });
  return found == files_.links().end() ? nullptr : &*found;
}

/// A last <compiler> moves the folders of assets, so that their own elements can stay as they are.
void ModelDocuments::relinkAssets(Texts& texts, const fs::path& folder) const {
  std::map<std::string, fs::path> folders;
  for (auto& [file, text] : texts) {
    for (const XmlText::Tag& tag : text.tags()) {
      for (const XmlText::Attribute& attribute : tag.attributes) {
        const ModelFiles::Link* link = linkOf(file, tag, attribute);
        if (link == nullptr || tag.name == "include" || fs::path(link->text).is_absolute()) continue;
        if (tag.name == "model") {
          text.set(tag, attribute.name, pathFrom(folder, link->file));
          continue;
        }
        const std::string whole = link->file.string();
        const fs::path own = whole.ends_with(link->text)
                                 ? fs::path(whole.substr(0, whole.size() - link->text.size()))
                                 : link->file.parent_path();
        const fs::path& shared =
            folders.try_emplace(tag.name == "texture" ? "texturedir" : "meshdir", own / ".").first->second;
        if (resolved(shared) != resolved(own / ".") || !whole.ends_with(link->text))
          text.set(tag, attribute.name, pathFrom(shared, link->file));
      }
    }
  }
  if (folders.empty()) return;
  std::string compiler = "<compiler/>";
  XmlText added(compiler);
  for (const auto& [attribute, shared] : folders)
    added.set(added.tags().front(), attribute, pathFrom(folder, shared));
  XmlText& main = texts.at(mainFile_);
  main.setLastChild(main.tags().front(), added.text());
}

void ModelDocuments::inlineIncludes(Texts& texts, const fs::path& file, const fs::path& folder,
                                    bool moves) const {
  XmlText& text = texts.at(file);
  for (const XmlText::Tag& tag : text.tags()) {
    const ModelFiles::Link* link = tag.name == "include" ? linkOf(file, tag, tag.attributes.at(0)) : nullptr;
    if (link == nullptr) continue;
    const fs::path included = link->file.lexically_normal();
    inlineIncludes(texts, included, folder, moves);
    if (const XmlText& inner = texts.at(included); inner.edited()) {
      text.replace(tag, inner.contentOf(inner.tags().front()));
    } else if (moves || file.parent_path() != mainFile_.parent_path()) {
      text.set(tag, "file", pathFrom(folder, included));
    }
  }
}

std::string ModelDocuments::textFor(const fs::path& folder) const {
  Texts texts = texts_;
  const bool moves = resolved(folder / ".") != resolved(mainFile_.parent_path() / ".");
  const auto isEditedElsewhere = [&](const auto& entry) {
    return entry.second.edited() && entry.first.parent_path() != mainFile_.parent_path();
  };
  if (moves || std::ranges::any_of(texts, isEditedElsewhere)) relinkAssets(texts, folder);
  inlineIncludes(texts, mainFile_, folder, moves);
  std::string text = texts.at(mainFile_).text();
  // It is UTF-8 now, whatever it declared.
  if (const size_t end = text.find("?>"); text.starts_with("<?xml") && end < 200) {
    static const std::regex kOtherEncoding(R"(\s+encoding\s*=\s*["'](?!utf-8)[^"']*["'])", std::regex::icase);
    text = std::regex_replace(text.substr(0, end), kOtherEncoding, "") + text.substr(end);
  }
  if (files_.contents().at(mainFile_).find("\r\n") == std::string::npos) return text;
  std::string lines;
  for (const char c : text) lines += c == '\n' ? "\r\n" : std::string(1, c);
  return lines;
}

}  // namespace kinegraph

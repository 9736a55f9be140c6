#include "sim/mjcf/portable_model.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <functional>

#include "sim/base/utf8.hpp"
#include "sim/mjcf/document.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;
using tinyxml2::XMLElement;

constexpr std::array kSearchAttributes{"assetdir", "meshdir", "texturedir", "strippath"};

/// Calls `visit` with each attribute that names a file or says where to look for one. It may delete it.
void forEachPath(XMLElement& element, const std::function<void(XMLElement&, const std::string&)>& visit) {
  std::vector<std::string> names;
  for (const auto* given = element.FirstAttribute(); given != nullptr; given = given->Next())
    names.emplace_back(given->Name());
  for (const std::string& name : names) {
    if (name.starts_with("file") || std::ranges::count(kSearchAttributes, name) > 0) visit(element, name);
  }
  for (XMLElement* child = element.FirstChildElement(); child != nullptr; child = child->NextSiblingElement())
    forEachPath(*child, visit);
}

bool holdsAbsolutePath(const std::string& mjcf) {
  tinyxml2::XMLDocument document;
  document.Parse(mjcf.data(), mjcf.size());
  bool found = false;
  forEachPath(*document.RootElement(), [&](const XMLElement& element, const std::string& name) {
    const std::string path = mjcf::portablePath(element.Attribute(name.c_str()));
    found |= path.starts_with('/') || path.find(":/") == 1;  // the latter is a drive of Windows
  });
  return found;
}

const std::string& bytesOf(const ModelFiles& files, const fs::path& file) {
  return files.contents().at(file.lexically_normal());
}

fs::path normalPath(const fs::path& path) { return fs::absolute(path / ".").lexically_normal(); }

/// Gives each folder of a model a place at or below its main file's.
class Layout {
 public:
  Layout(const fs::path& mainFile, const ModelFiles& files) : home_(normalPath(mainFile.parent_path())) {
    const auto isTaken = [&](const ModelFiles::Link& link) {
      return *normalPath(link.file).lexically_relative(home_).begin() == external_;
    };
    while (std::ranges::any_of(files.links(), isTaken)) external_ += "_";
  }

  fs::path folder(const fs::path& source) {
    fs::path within = normalPath(source).lexically_relative(home_);
    if (*within.begin() != "..") return within;
    return external_ / std::to_string(outside_.emplace(within, outside_.size() + 1).first->second);
  }

  fs::path file(const fs::path& source) {
    return (folder(source.parent_path()) / source.filename()).lexically_normal();
  }

 private:
  fs::path home_, external_ = "external";
  std::map<fs::path, size_t> outside_;
};

/// The MJCF of `holder` with each file named from its model's folder, as `layout` places them.
std::string relinked(const fs::path& holder, const ModelFiles& files, Layout& layout) {
  std::map<std::pair<std::string, std::string>, fs::path> paths;  // by tag and text
  for (const ModelFiles::Link& link : files.links()) {
    if (link.holder.lexically_normal() != holder) continue;
    paths[{link.tag, link.text}] = layout.file(link.file).lexically_relative(layout.folder(link.modelFolder));
  }
  const std::string& mjcf = files.documents().at(holder);
  tinyxml2::XMLDocument document;
  document.Parse(mjcf.data(), mjcf.size());
  forEachPath(*document.RootElement(), [&](XMLElement& element, const std::string& name) {
    if (!name.starts_with("file")) return element.DeleteAttribute(name.c_str());
    const std::string text = element.Attribute(name.c_str());
    const auto found = paths.find({element.Name(), text});
    const fs::path path = found != paths.end() ? found->second : mjcf::portablePath(text).filename();
    element.SetAttribute(name.c_str(), path.c_str());
  });
  // The text is UTF-8 now, whatever it declared.
  if (document.FirstChild()->ToDeclaration() != nullptr) document.DeleteChild(document.FirstChild());
  tinyxml2::XMLPrinter printer;
  document.Print(&printer);
  return printer.CStr();
}

void addRelinked(const fs::path& mainFile, const ModelFiles& files, PortableModel& portable) {
  Layout layout(mainFile, files);
  const auto add = [&](const std::string& name, const fs::path& file) {
    if (portable.files.contains(name)) return;
    const fs::path key = file.lexically_normal();
    portable.files[name] =
        files.documents().contains(key) ? relinked(key, files, layout) : bytesOf(files, file);
  };
  add(portable.mainFile, mainFile);
  for (const ModelFiles::Link& link : files.links()) add(layout.file(link.file), link.file);
}

}  // namespace

PortableModel portableModel(const fs::path& mainFile, const ModelFiles& files) {
  PortableModel portable{.mainFile = validUtf8(mainFile.filename().string()), .origin = mainFile};
  const std::string home = mainFile.parent_path() / "";
  bool keepsLayout = true;
  portable.sources[mainFile] = std::hash<std::string>{}(bytesOf(files, mainFile));
  for (const ModelFiles::Link& link : files.links()) {
    portable.sources[link.file] = std::hash<std::string>{}(bytesOf(files, link.file));
    keepsLayout &= link.file.string().starts_with(home);
  }
  for (const auto& [path, mjcf] : files.documents()) keepsLayout &= !holdsAbsolutePath(mjcf);
  if (!keepsLayout) {
    addRelinked(mainFile, files, portable);
    return portable;
  }
  portable.files[portable.mainFile] = bytesOf(files, mainFile);
  // As the model spells them, since "../robot/leg.xml" is not "leg.xml" once the folder has another name.
  for (const ModelFiles::Link& link : files.links())
    portable.files[fs::path(link.file.string().substr(home.size())).lexically_normal()] =
        bytesOf(files, link.file);
  return portable;
}

}  // namespace kinegraph

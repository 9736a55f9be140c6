#include "sim/mjcf/document.hpp"

#include <fmt/format.h>
#include <tinyxml2.h>

#include <regex>

#include "sim/base/spelling.hpp"
#include "sim/io/text_file.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/settings.hpp"

namespace kinegraph::mjcf {
namespace {

namespace fs = std::filesystem;

std::string describeXmlError(const tinyxml2::XMLDocument& document) {
  switch (document.ErrorID()) {
    case tinyxml2::XML_ERROR_EMPTY_DOCUMENT:
      return "the file is empty";
    case tinyxml2::XML_ERROR_PARSING_ATTRIBUTE:
      return "an attribute is repeated, or lacks its '=' or a quote";
    case tinyxml2::XML_ERROR_MISMATCHED_ELEMENT:
      return "the element that starts here is not closed by a tag of its name";
    case tinyxml2::XML_ERROR_PARSING_COMMENT:
      return "a comment is not closed";
    case tinyxml2::XML_ERROR_PARSING_TEXT:
      return "there is text outside any element";
    case tinyxml2::XML_ERROR_PARSING_DECLARATION:
      return "<?xml ...?> must come first, and be closed";
    case tinyxml2::XML_ELEMENT_DEPTH_EXCEEDED:
      return fmt::format("elements are nested deeper than the limit of {}", kMostNesting);
    default:
      return "the element that starts here is malformed or never closed";
  }
}

/// The encoding in the XML declaration, by iconv's name for it.
std::string declaredEncoding(const std::string& bytes) {
  static const std::regex kDeclaration(R"(^\s*<\?xml\s[^>]*encoding\s*=\s*["']([-\w]+))");
  const std::string head = lowerCase(bytes.substr(0, 200));
  std::smatch match;
  if (!std::regex_search(head, match, kDeclaration)) return "UTF-8";
  std::string name = match[1];
  std::ranges::replace(name, '_', '-');
  // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
  if (name.starts_with("utf") || name == "unicode" || name.ends_with("ascii")) return "UTF-8";
  if (name == "shift-jis") return "CP932";  // as Windows writes it, with backslashes for paths
  return name == "latin-1" ? "LATIN1" : name;
}

std::vector<std::string> fileNamesIn(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

/// Puts the places of a generated document's source in place of its own.
void relocate(Node& root, const ModelFiles::Translation& translation) {
  const auto source = std::make_shared<const std::string>(translation.source);
  size_t index = 0;
  forEachNode(root, [&](Node& node) {
    node.place = {source, translation.lines.at(index++)};
    for (Attribute& given : node.attributes) given.place = node.place;
  });
}

enum class Includes { Followed, Kept };

class DocumentReader {
 public:
  DocumentReader(const fs::path& mainFile, Reading& reading, Includes includes)
      : folder_(mainFile.parent_path()), reading_(reading), includes_(includes) {}

  Node readFile(const fs::path& file, int depth) {
    const std::string& bytes = reading_.files.read(file);
    const std::string text = decodeText(bytes, file, declaredEncoding(bytes));
    const auto name = std::make_shared<const std::string>(file);
    tinyxml2::XMLDocument document;
    if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS) {
      const size_t last = text.find_last_not_of(" \t\n");
      const bool cutShort = last != std::string::npos && text[last] != '>' && text.find('<') < last;
      Place{name, document.ErrorLineNum()}.fail("not valid XML: " + describeXmlError(document) +
                                                (cutShort ? "; the file seems to be cut short" : ""));
    }
    const tinyxml2::XMLElement* root = document.RootElement();
    if (root == nullptr) Place{name}.fail("the XML holds no element; a model starts with <mujoco>");
    if (const tinyxml2::XMLElement* extra = root->NextSiblingElement()) {
      Place{name, extra->GetLineNum()}.fail(
          fmt::format("<{}> stands after the end of <{}>", extra->Name(), root->Name()));
    }
    reading_.files.noteDocument(file, text);
    open_.push_back({file.lexically_normal()});
    Node node = convert(*root, name, depth);
    open_.pop_back();
    return node;
  }

 private:
  struct OpenFile {
    fs::path path;
    Place include;  // the one that is being followed
  };

  Node convert(const tinyxml2::XMLElement& element, const std::shared_ptr<const std::string>& file,
               int depth) {
    Node node{.tag = element.Name(), .place = {file, element.GetLineNum()}};
    if (depth > kMostNesting) node.fail(fmt::format("nested deeper than the limit of {}", kMostNesting));
    for (const auto* given = element.FirstAttribute(); given != nullptr; given = given->Next()) {
      node.attributes.push_back({given->Name(), given->Value(), {file, given->GetLineNum()}});
    }
    reading_.account(node, node.place);
    for (const auto* inner = element.FirstChildElement(); inner != nullptr;
         inner = inner->NextSiblingElement()) {
      Node child = convert(*inner, file, depth + 1);
      if (child.tag == "include" && includes_ == Includes::Followed) {
        std::ranges::move(readIncluded(child, depth).children, std::back_inserter(node.children));
      } else {
        node.children.push_back(std::move(child));
      }
    }
    return node;
  }

  Node readIncluded(const Node& include, int depth) {
    if (!include.has("file") || include.attributes.size() > 1 || !include.children.empty()) {
      include.fail("expected the attribute 'file' and nothing else");
    }
    const fs::path file = findFile(include, "file", folder_, reading_.files);
    open_.back().include = include.place;
    refuseCycle(file.lexically_normal());
    if (open_.size() >= kMostFileNesting) {
      include.fail(fmt::format("files include each other deeper than the limit of {}", kMostFileNesting));
    }
    Node included = readFile(file, depth);
    if (included.tag == "robot" && std::ranges::count(included.children, "link", &Node::tag) > 0)
      include.fail("a URDF file cannot be included; `kinegraph convert` translates it");
    return included;
  }

  void refuseCycle(const fs::path& file) const {
    const auto first = std::ranges::find(open_, file, &OpenFile::path);
    if (first == open_.end()) return;
    std::string chain;
    for (auto link = first; link != open_.end(); ++link) chain += link->path.filename().string() + " -> ";
    first->include.fail("this include leads back to its own file: " + chain + file.filename().string());
  }

  fs::path folder_;
  Reading& reading_;
  Includes includes_;
  std::vector<OpenFile> open_;
};

}  // namespace

void Reading::account(const Node& tree, const Place& place, int elements, size_t growth) {
  forEachNode(tree, [&](const Node& node) {
    elementCount += elements;
    for (const Attribute& given : node.attributes) {
      treeBytes += sizeof given + given.name.size() + given.text.size() +
                   sizeof(double) * given.numbers.size() + growth;
    }
  });
  if (elementCount > kMostElements) {
    place.fail(fmt::format("the model has more elements than the limit of {}", kMostElements));
  }
  if (treeBytes > kMostTreeBytes) {
    place.fail(fmt::format("written out in full, the model is larger than the limit of {} MiB",
                           kMostTreeBytes >> 20));
  }
}

Node readDocument(const fs::path& file, Reading& reading) {
  Node root = DocumentReader(file, reading, Includes::Followed).readFile(file, 0);
  if (const auto* translation = reading.files.translationOf(file)) relocate(root, *translation);
  if (root.tag == "robot")
    root.place.fail("this is URDF, where MJCF is needed; `kinegraph convert` translates it");
  if (root.tag != "mujoco") root.place.fail("a model starts with <mujoco>, not <" + root.tag + ">");
  return root;
}

Node readXml(const fs::path& file, ModelFiles& files) {
  Reading reading{files};
  return DocumentReader(file, reading, Includes::Kept).readFile(file, 0);
}

std::string withEncodingUndeclared(const std::string& bytes) {
  return declaredEncoding(bytes) == "UTF-8" ? bytes : "\xEF\xBB\xBF" + bytes;
}

fs::path portablePath(std::string text) {
  std::ranges::replace(text, '\\', '/');
  return text;
}

fs::path findFile(const Node& node, std::string_view attribute, const fs::path& folder, ModelFiles& files) {
  fs::path given = portablePath(node.text(attribute));
  if (node.compiler && node.compiler->stripPath) given = given.filename();
  const fs::path expected = folder / given;
  const fs::path beside = fs::path(*node.placeOf(attribute).file).parent_path() / given;
  for (const fs::path& candidate : {expected, expected.lexically_normal(), beside}) {
    if (!files.exists(candidate)) continue;
    files.noteLink({*node.placeOf(attribute).file, node.tag, node.text(attribute),
                    node.compiler ? node.compiler->modelFolder : folder, candidate});
    return candidate;
  }
  node.failAt(attribute,
              fmt::format("cannot find the file {} (looked for {}){}", inQuotes(node.text(attribute)),
                          expected.lexically_normal().string(),
                          didYouMean(given.filename().string(), fileNamesIn(expected.parent_path()))));
}

AssetFile readAssetFile(const Node& node, std::string_view attribute, const fs::path& folder,
                        ModelFiles& files) {
  const fs::path file = findFile(node, attribute, folder, files);
  return {file, files.read(file)};
}

std::string fileFormat(const Node& node, const std::string& path) {
  const std::string name = node.has("content_type") ? node.text("content_type") : path;
  return lowerCase(name.substr(name.find_last_of("./") + 1));
}

}  // namespace kinegraph::mjcf

#include "sim/urdf/collada_check.hpp"

#include <fmt/format.h>
#include <tinyxml2.h>

#include <map>

#include "sim/base/error.hpp"
#include "sim/io/text_file.hpp"
#include "sim/mjcf/limits.hpp"

namespace kinegraph::urdf {
namespace {

class ColladaNodes {
 public:
  using Xml = tinyxml2::XMLElement;

  ColladaNodes(const Xml& root, const std::string& file) : file_(file) { index(root); }

  /// Walks all that an element holds or instances.
  void expand(const Xml& element, int depth) {
    if (depth > mjcf::kMostNesting || ++count_ > mjcf::kMostElements) {
      throw InputError({file_, element.GetLineNum()},
                       fmt::format("the nodes hold themselves, or pass the limit of {} deep or {} in all",
                                   mjcf::kMostNesting, mjcf::kMostElements));
    }
    if (const char* url = element.Attribute("url"); url != nullptr && isCalled(element, "instance_node")) {
      const auto& nodes = byId_.contains(url) ? byId_ : byName_;  // as Assimp resolves it
      const auto [first, last] = nodes.equal_range(url);
      for (auto node = first; node != last; ++node) expand(*node->second, depth + 1);
    }
    for (const Xml* child = element.FirstChildElement(); child != nullptr;
         child = child->NextSiblingElement()) {
      if (depth == 0 || isNode(*child) || isCalled(*child, "instance_node")) expand(*child, depth + 1);
    }
  }

 private:
  static bool isCalled(const Xml& element, std::string_view tag) { return element.Name() == tag; }
  static bool isNode(const Xml& element) {
    return isCalled(element, "node") || isCalled(element, "visual_scene");
  }

  void index(const Xml& element) {
    if (isNode(element)) {
      if (const char* id = element.Attribute("id")) byId_.emplace(std::string("#") + id, &element);
      if (const char* name = element.Attribute("name")) byName_.emplace(std::string("#") + name, &element);
    }
    for (const Xml* child = element.FirstChildElement(); child != nullptr;
         child = child->NextSiblingElement())
      index(*child);
  }

  const std::string& file_;
  std::multimap<std::string, const Xml*> byId_, byName_;  // as a url spells them
  int count_ = 0;
};

void checkLists(const tinyxml2::XMLElement& element, const std::string& file, size_t fileSize) {
  const SourceLocation where{file, element.GetLineNum()};
  for (const char* key : {"count", "stride", "offset"}) {
    const double value = element.DoubleAttribute(key);
    if (value < 0 || value > static_cast<double>(fileSize))
      throw InputError(where, fmt::format("{} is negative, or more than the file can hold", key));
  }
  const bool holdsIndices = element.Name() == std::string_view("p");
  for (const tinyxml2::XMLNode* child = element.FirstChild(); child != nullptr;
       child = child->NextSibling()) {
    if (child->ToElement() != nullptr) checkLists(*child->ToElement(), file, fileSize);
    if (holdsIndices && child->ToText() != nullptr &&
        std::string_view(child->Value()).find_first_not_of("0123456789- \t\n") != std::string_view::npos) {
      throw InputError(where, "an index is not a whole number");
    }
  }
}

}  // namespace

void checkCollada(const std::string& bytes, const std::string& file) {
  tinyxml2::XMLDocument document;
  if (document.Parse(decodeText(bytes, file).c_str()) != tinyxml2::XML_SUCCESS ||
      document.RootElement() == nullptr)
    throw InputError({file, document.ErrorLineNum()}, "not valid XML, or nested too deeply");
  checkLists(*document.RootElement(), file, bytes.size());
  ColladaNodes(*document.RootElement(), file).expand(*document.RootElement(), 0);
}

}  // namespace kinegraph::urdf

#include "sim/mjcf/defaults.hpp"

#include <map>

#include "sim/base/spelling.hpp"
#include "sim/mjcf/actuator_shortcuts.hpp"
#include "sim/mjcf/settings.hpp"

namespace kinegraph::mjcf {
namespace {

/// The defaults of one class, by kind of element. Under the tag of an actuator shortcut stands the default of
/// the nearest outer class that lends to it.
using DefaultClass = std::map<std::string, Node>;

constexpr std::array<std::string_view, 5> kOrientationForms = {"quat", "axisangle", "xyaxes", "zaxis",
                                                               "euler"};

/// Adds to `node` what it does not say itself. A short list of numbers keeps the tail of the default's.
void inherit(Node& node, const Node& base) {
  const bool oriented = std::ranges::any_of(kOrientationForms, [&](auto form) { return node.has(form); });
  for (const Attribute& given : base.attributes) {
    const auto own = std::ranges::find(node.attributes, given.name, &Attribute::name);
    if (own == node.attributes.end()) {
      if (!oriented || std::ranges::count(kOrientationForms, given.name) == 0)
        node.attributes.push_back(given);
    } else if (given.name != "springlength") {
      for (size_t i = own->numbers.size(); i < given.numbers.size(); ++i)
        own->numbers.push_back(given.numbers[i]);
    }
  }
  if (node.children.empty()) node.children = base.children;
}

class DefaultClasses {
 public:
  DefaultClasses(const Node& root, Reading& reading)
      : reading_(reading), compiler_(std::make_shared<const CompilerSettings>(readCompilerSettings(root))) {
    DefaultClass& main = classes_["main"];
    for (const Node& section : root.children) {
      if (section.tag != "default") continue;
      if (!section.text("class").empty() && section.text("class") != "main") {
        section.failAt("class", "the outermost class is always 'main'; put " +
                                    inQuotes(section.text("class")) + " inside another <default>");
      }
      define(section, main);
    }
  }

  void apply(Node& root) const {
    root.compiler = compiler_;
    for (Node& section : root.children) {
      if (section.tag == "default") continue;
      for (Node& item : section.children) {
        if (section.tag == "worldbody") {
          applyInTree(item, classes_.at("main"));
        } else {
          const bool byTag = section.tag == "asset" || section.tag == "contact";
          applyTo(item, classes_.at("main"), byTag ? item.tag : section.tag);
        }
      }
    }
  }

 private:
  void inheritKind(Node& node, const DefaultClass& defaults, const std::string& kind) const {
    const auto find = [&](const std::string& key) {
      const auto found = defaults.find(key);
      return found == defaults.end() ? nullptr : &found->second;
    };
    const Node* base = find(kind);
    if (kind == "actuator" && node.tag != "general") {
      expandActuatorShortcut(node, base != nullptr && lendsTo(*base, node.tag) ? base : find(node.tag), base);
    }
    if (base == nullptr) return;
    if (node.tag == "general") keepInputWithGainType(node, *base);
    reading_.account(*base, node.place, 0);
    inherit(node, *base);
  }

  static DefaultClass handedDown(DefaultClass defaults) {
    const auto actuator = defaults.find("actuator");
    if (actuator == defaults.end()) return defaults;
    for (const std::string& shortcut : actuatorShortcuts()) {
      if (lendsTo(actuator->second, shortcut)) defaults[shortcut] = actuator->second;
    }
    return defaults;
  }

  void define(const Node& section, DefaultClass& defaults) {
    for (Node item : section.children) {
      if (item.tag == "default") continue;
      const std::string kind = isActuatorTag(item.tag) ? "actuator" : item.tag;
      item.compiler = compiler_;
      inheritKind(item, defaults, kind);
      defaults[kind] = std::move(item);
    }
    for (const Node& inner : section.children) {
      if (inner.tag != "default") continue;
      if (inner.text("class").empty()) inner.fail("a nested default needs a 'class'");
      const auto [entry, isNew] = classes_.emplace(inner.text("class"), handedDown(defaults));
      if (!isNew) inner.failAt("class", "the class " + inQuotes(inner.text("class")) + " is defined twice");
      for (const auto& inherited : entry->second) reading_.account(inherited.second, inner.place, 0);
      define(inner, entry->second);
    }
  }

  const DefaultClass& chosen(const Node& node, const std::string& attribute,
                             const DefaultClass& fallback) const {
    if (!node.has(attribute))
      return fallback;  // NOLINT(bugprone-return-const-ref-from-parameter): classes outlive the call
    const std::string& name = node.text(attribute);
    if (const auto found = classes_.find(name); found != classes_.end()) return found->second;
    node.failAt(attribute,
                "there is no default class " + inQuotes(name) + didYouMean(name, keysOf(classes_)));
  }

  void applyTo(Node& node, const DefaultClass& active, const std::string& kind) const {
    node.compiler = compiler_;
    inheritKind(node, chosen(node, "class", active), kind);
    // An empty name undoes the one of the class.
    std::erase_if(node.attributes,
                  [](const Attribute& given) { return !given.refersTo.empty() && given.text.empty(); });
  }

  void applyInTree(Node& node, const DefaultClass& active) const {
    applyTo(node, active, node.tag);
    const DefaultClass& inner = chosen(node, "childclass", active);
    for (Node& child : node.children) applyInTree(child, inner);
  }

  Reading& reading_;
  std::shared_ptr<const CompilerSettings> compiler_;
  std::map<std::string, DefaultClass> classes_;
};

}  // namespace

void applyDefaults(Node& root, Reading& reading) { DefaultClasses(root, reading).apply(root); }

}  // namespace kinegraph::mjcf

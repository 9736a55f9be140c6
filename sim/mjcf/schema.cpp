#include "sim/mjcf/schema.hpp"

#include <fmt/format.h>

#include <charconv>
#include <climits>
#include <limits>
#include <map>

#include "sim/base/spelling.hpp"
#include "sim/mjcf/limits.hpp"
#include "sim/mjcf/schema_rules.hpp"

namespace kinegraph::mjcf {
namespace {

/// What is wrong, or empty.
using Fault = std::string;

struct Word {
  std::string text;
  bool refused = false;
};

struct AttributeRule {
  bool required = false, refused = false, integer = false, bounds = false;
  double idle = 0;              // the value at which a refused attribute does nothing
  size_t fewest = 0, most = 0;  // numbers; none for text and keywords
  std::vector<Word> keywords;
  std::string refersTo;
};

struct Rule {
  std::map<std::string, AttributeRule> attributes;
  std::map<std::string, Word> children;  // the keys of their rules, by tag
  bool cosmetic = false;
};

bool takePrefix(std::string_view& text, char prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(1);
  return found;
}

Word parseWord(std::string_view text) {
  const bool refused = takePrefix(text, '-');
  return {std::string(text), refused};
}

void parseType(std::string_view type, AttributeRule& rule) {
  if (type == "b") type = "false|true";
  if (type == "?") type = "false|true|auto";
  if (takePrefix(type, '@')) {
    rule.refersTo = type;
  } else if (type.find('|') != std::string_view::npos) {
    for (const std::string_view word : split(type, "|")) rule.keywords.push_back(parseWord(word));
  } else {
    rule.integer = takePrefix(type, 'i');
    rule.bounds = takePrefix(type, '<');
    const auto counts = split(type.empty() ? "1" : type, "-");
    rule.fewest = type == "*" ? 0 : std::stoul(std::string(counts.front()));
    rule.most = type == "*" ? SIZE_MAX : std::stoul(std::string(counts.back()));
  }
}

Rule parseRule(const RuleText& text) {
  Rule rule{.cosmetic = text.cosmetic};
  for (std::string_view entry : split(text.attributes)) {
    AttributeRule attribute{.required = takePrefix(entry, '!'), .refused = takePrefix(entry, '-')};
    if (takePrefix(entry, '~')) attribute = {.refused = true, .idle = 1};
    const auto parts = split(entry, ":");
    if (parts.size() > 1) parseType(parts[1], attribute);
    rule.attributes.emplace(parts[0], attribute);
  }
  for (const std::string_view entry : split(text.children)) {
    const Word key = parseWord(entry);
    rule.children.emplace(split(key.text, ".").back(), key);
  }
  return rule;
}

const Rule& ruleFor(const std::string& key) {
  static const auto rules = [] {
    std::map<std::string, Rule> parsed;
    for (const RuleText& text : mjcfRules()) {
      const Rule rule = parseRule(text);
      for (const std::string_view name : split(text.keys)) parsed.emplace(name, rule);
    }
    return parsed;
  }();
  return rules.at(key);
}

Fault parseNumbers(Attribute& attribute, const AttributeRule& rule) {
  for (const std::string_view word : split(attribute.text)) {
    double& value = attribute.numbers.emplace_back();
    Fault fault = parseNumber(word, value, rule.integer);
    if (rule.bounds && std::abs(value) > kLargestNumber) {
      value *= std::numeric_limits<double>::infinity();
    } else if (!fault.empty()) {
      return fault;
    }
  }
  const size_t count = attribute.numbers.size();
  if (count == 0 || (count >= rule.fewest && count <= rule.most)) return "";
  return fmt::format("expected {}{} number{}, found {}", rule.fewest < rule.most ? "at most " : "", rule.most,
                     rule.most == 1 ? "" : "s", count);
}

Fault parseKeyword(Attribute& attribute, const AttributeRule& rule) {
  const auto found = std::ranges::find(rule.keywords, attribute.text, &Word::text);
  if (found != rule.keywords.end()) {
    attribute.numbers = {static_cast<double>(found - rule.keywords.begin())};
    return found->refused ? inQuotes(attribute.text) + " is not supported" : "";
  }
  std::vector<std::string> known;
  std::string list;
  for (const Word& word : rule.keywords) {
    if (word.refused) continue;
    known.push_back(word.text);
    list += (list.empty() ? "" : ", ") + word.text;
  }
  return inQuotes(attribute.text) + " is not one of " + list + didYouMean(attribute.text, known);
}

Fault checkAttribute(Attribute& attribute, const Rule& element) {
  const auto found = element.attributes.find(attribute.name);
  if (found == element.attributes.end()) {
    if (attribute.name.starts_with("xmlns") || attribute.name.starts_with("xsi:")) return "";
    return "unknown attribute " + inQuotes(attribute.name) +
           didYouMean(attribute.name, keysOf(element.attributes));
  }
  const AttributeRule& rule = found->second;
  attribute.refersTo = rule.refersTo;
  const Fault fault = !rule.keywords.empty() ? parseKeyword(attribute, rule)
                      : rule.most > 0        ? parseNumbers(attribute, rule)
                                             : "";
  if (!fault.empty()) return attribute.name + ": " + fault;
  const bool inEffect = attribute.numbers.empty() ||
                        std::ranges::any_of(attribute.numbers, [&](double x) { return x != rule.idle; });
  return rule.refused && inEffect ? attribute.name + "=" + inQuotes(attribute.text) + " is not supported"
                                  : "";
}

class SchemaChecker {
 public:
  explicit SchemaChecker(Warnings& warnings) : warnings_(warnings) {}

  void check(Node& node, const Rule& rule, bool isDefault) {
    checkAttributes(node, rule);
    for (const auto& [name, attribute] : rule.attributes) {
      if (attribute.required && !isDefault && node.text(name).empty())
        node.fail("the attribute '" + name + "' is missing");
    }
    if (isDefault && node.tag != "default" && (node.has("name") || node.has("class"))) {
      node.fail("a default takes neither 'name' nor 'class'");
    }
    checkOneOrientation(node);
    checkChildren(node, rule);
  }

 private:
  void report(bool cosmetic, const Place& place, const std::string& fault) {
    if (!cosmetic) place.fail(fault);
    warnings_.add(place, "ignored: " + fault);
  }

  void checkAttributes(Node& node, const Rule& rule) {
    const std::string label = node.label();
    std::vector<Attribute> kept;
    for (Attribute& attribute : node.attributes) {
      const Fault fault = checkAttribute(attribute, rule);
      if (!fault.empty()) {
        report(rule.cosmetic || attribute.name == "rgba", attribute.place,
               fmt::format("{}: {}", label, fault));
      } else if (!isBlankNumber(attribute, rule)) {
        kept.push_back(std::move(attribute));
      }
    }
    node.attributes = std::move(kept);
  }

  /// MuJoCo takes `size=""` as not given.
  static bool isBlankNumber(const Attribute& attribute, const Rule& rule) {
    const auto found = rule.attributes.find(attribute.name);
    return found != rule.attributes.end() && found->second.most > 0 && attribute.numbers.empty();
  }

  static void checkOneOrientation(const Node& node) {
    std::string first;
    for (const char* name : {"quat", "axisangle", "xyaxes", "zaxis", "euler"}) {
      if (!node.has(name)) continue;
      if (!first.empty()) node.failAt(name, fmt::format("both {} and {} give the orientation", first, name));
      first = name;
    }
  }

  void checkChildren(Node& node, const Rule& rule) {
    std::vector<Node> kept;
    for (Node& child : node.children) {
      const auto found = rule.children.find(child.tag);
      if (found == rule.children.end()) {
        report(rule.cosmetic, child.place,
               fmt::format("<{}> is not an element of <{}>{}", child.tag, node.tag,
                           didYouMean(child.tag, keysOf(rule.children))));
        continue;
      }
      if (found->second.refused) {
        const std::string& name = child.text(child.has("plugin") ? "plugin" : "instance");
        const std::string plugin = name.empty() ? "" : " " + inQuotes(name);
        child.place.fail(fmt::format("<{}>{} is not supported", child.tag, plugin));
      }
      check(child, ruleFor(found->second.text), node.tag == "default");
      kept.push_back(std::move(child));
    }
    node.children = std::move(kept);
  }

  Warnings& warnings_;
};

}  // namespace

std::string parseNumber(std::string_view word, double& value, bool integer) {
  const std::string_view digits = word.substr(word.starts_with('+') && !word.starts_with("+-") ? 1 : 0);
  const char* last = std::to_address(digits.end());
  const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, value);
  if (end != last || error == std::errc::invalid_argument) {
    value = 0;
    const bool comma = word.find(',') != std::string_view::npos;
    return inQuotes(word) + " is not a number" +
           (comma ? "; write a point for decimals, and spaces between numbers" : "");
  }
  if (!std::isfinite(value)) return inQuotes(word) + " is not a finite number";
  if (error != std::errc() || std::abs(value) > (integer ? INT_MAX : kLargestNumber)) {
    return inQuotes(word) + " is out of range";
  }
  return integer && value != std::floor(value) ? inQuotes(word) + " is not a whole number" : "";
}

void checkSchema(Node& root, Warnings& warnings) {
  SchemaChecker(warnings).check(root, ruleFor("mujoco"), false);
}

}  // namespace kinegraph::mjcf

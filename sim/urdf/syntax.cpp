#include "sim/urdf/syntax.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "sim/base/spelling.hpp"
#include "sim/mjcf/schema.hpp"

namespace kinegraph::urdf {
namespace {

struct Vocabulary {
  std::vector<std::string> attributes, children;
};

/// Null for an element that is not read.
const Vocabulary* vocabularyOf(const std::string& tag) {
  static const std::map<std::string, Vocabulary> kByTag{
      {"robot", {{"name"}, {"link", "joint", "material"}}},
      {"link", {{"name"}, {"inertial", "visual", "collision"}}},
      {"inertial", {{}, {"origin", "mass", "inertia"}}},
      {"visual", {{}, {"origin", "geometry", "material"}}},
      {"collision", {{}, {"origin", "geometry"}}},
      {"geometry", {{}, {"box", "cylinder", "sphere", "capsule", "mesh"}}},
      {"mesh", {{"filename", "scale"}}},
      {"material", {{"name"}, {"color", "texture"}}},
      {"origin", {{"xyz", "rpy"}}},
      {"joint", {{"name", "type"}, {"origin", "parent", "child", "axis", "limit", "dynamics", "mimic"}}},
      {"axis", {{"xyz"}}},
      {"limit", {{"lower", "upper", "effort", "velocity"}}},
      {"dynamics", {{"damping", "friction"}}},
      {"mimic", {{"joint", "multiplier", "offset"}}}};
  const auto found = kByTag.find(tag);
  return found == kByTag.end() ? nullptr : &found->second;
}

[[noreturn]] void refuseXacro(const Place& place, const std::string& sign) {
  const std::filesystem::path file = *place.file;
  std::filesystem::path expanded = file.stem();
  expanded.replace_extension(file.extension() == ".urdf" ? "expanded.urdf" : "urdf");
  place.fail(
      fmt::format("this is a xacro template ({}); run 'xacro {} -o {}' and open the result. The program "
                  "comes with ROS, or from 'pip install xacro'",
                  sign, file.string(), (file.parent_path() / expanded).string()));
}

void checkElement(const Node& node, Warnings& warnings) {
  const Vocabulary* known = vocabularyOf(node.tag);
  const auto checkSpelling = [&](const Place& place, const std::string& word, const auto& words) {
    if (std::ranges::count(words, word) > 0) return;
    const std::string hint = didYouMean(word, words);
    // A frame has no extensions, and its words are too short for a hint.
    if (!hint.empty() || node.tag == "origin")
      warnings.add(place, fmt::format("{} in <{}> is ignored{}", inQuotes(word), node.tag, hint));
  };
  for (const mjcf::Attribute& given : node.attributes) {
    if (given.text.find("${") != std::string::npos || given.text.find("$(") != std::string::npos)
      refuseXacro(given.place, inQuotes(given.text));
    if (known != nullptr) checkSpelling(given.place, given.name, known->attributes);
  }
  if (known == nullptr) return;
  for (const Node& child : node.children) {
    if (child.tag.starts_with("xacro:")) refuseXacro(child.place, "<" + child.tag + ">");
    checkSpelling(child.place, child.tag, known->children);
    if (std::ranges::count(known->children, child.tag) > 0) checkElement(child, warnings);
  }
}

}  // namespace

void checkWords(const Node& robot, Warnings& warnings) { checkElement(robot, warnings); }

const Node* optionalChild(const Node& node, std::string_view tag) {
  const Node* found = nullptr;
  for (const Node& child : node.children) {
    if (child.tag != tag) continue;
    if (found != nullptr) {
      child.place.fail(
          fmt::format("{} has a second <{}>; the first is at line {}", node.label(), tag, found->place.line));
    }
    found = &child;
  }
  return found;
}

const Node& requiredChild(const Node& node, std::string_view tag) {
  const Node* found = optionalChild(node, tag);
  if (found == nullptr) node.fail(fmt::format("<{}> is missing", tag));
  return *found;
}

const std::string& requiredText(const Node& node, std::string_view attribute) {
  if (node.text(attribute).empty()) node.fail(fmt::format("the attribute '{}' is missing", attribute));
  return node.text(attribute);
}

std::vector<double> readNumbers(const Node& node, std::string_view attribute, size_t count) {
  std::vector<double> values;
  for (const std::string_view word : mjcf::split(requiredText(node, attribute))) {
    const std::string fault = mjcf::parseNumber(word, values.emplace_back());
    if (!fault.empty()) node.failAt(attribute, fmt::format("{}: {}", attribute, fault));
  }
  if (values.size() != count) {
    node.failAt(attribute, fmt::format("{}: expected {} number{}, found {}", attribute, count,
                                       count == 1 ? "" : "s", values.size()));
  }
  return values;
}

double readNumber(const Node& node, std::string_view attribute, std::optional<double> fallback) {
  return fallback && !node.has(attribute) ? *fallback : readNumbers(node, attribute, 1)[0];
}

double readAmount(const Node& node, std::string_view attribute, std::optional<double> fallback) {
  const double value = readNumber(node, attribute, fallback);
  if (value < 0) node.failAt(attribute, fmt::format("{} cannot be negative", attribute));
  return value;
}

Vec3d readVector(const Node& node, std::string_view attribute, const Vec3d& fallback) {
  return node.has(attribute) ? Vec3d::load(readNumbers(node, attribute, 3).data()) : fallback;
}

Posed readOrigin(const Node& node) {
  const Node* origin = optionalChild(node, "origin");
  Posed pose = Posed::identity();
  if (origin == nullptr) return pose;
  pose.pos = readVector(*origin, "xyz", {});
  // Roll, pitch and yaw turn about the fixed x, y and z, in that order.
  const Vec3d angles = readVector(*origin, "rpy", {});
  for (int i = 0; i < 3; ++i) pose.quat = Quatd::aboutAxis(Vec3d::unit(i), angles[i]) * pose.quat;
  return pose;
}

}  // namespace kinegraph::urdf

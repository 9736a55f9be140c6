// The tree that a model is held in between the XML and the Model. After `checkSchema` every attribute has
// the type and the count that the schema gives it, so reading one cannot fail.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/math/vector.hpp"

namespace kinegraph::mjcf {

struct CompilerSettings;

/// A SourceLocation that is cheap to copy.
struct Place {
  std::shared_ptr<const std::string> file;
  int line = 0;

  SourceLocation location() const { return {file ? *file : "", line}; }
  [[noreturn]] void fail(const std::string& message) const;
};

struct Attribute {
  std::string name, text;
  Place place;
  std::vector<double> numbers;  // for a keyword, its position among the schema's choices
  std::string_view refersTo;    // the kind of object that `text` names, if it names one
};

struct Node {
  std::string tag;
  Place place;
  std::vector<Attribute> attributes;
  std::vector<Node> children;
  std::shared_ptr<const CompilerSettings> compiler;  // of the model that it was written in

  const Attribute* find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }
  /// The place of the attribute, which may be in a default class, or else of the element.
  const Place& placeOf(std::string_view name) const;
  /// As messages call it: "geom 'shin'", or "geom".
  std::string label() const;

  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void failAt(std::string_view attribute, const std::string& message) const;

  /// Empty if the attribute is not there.
  const std::string& text(std::string_view name) const;
  const std::vector<double>& numbers(std::string_view name) const;

  /// A number, flag or enumerator; `fallback` if the attribute is not there.
  template <class T>
  T get(std::string_view name, T fallback) const {
    read(name, fallback);
    return fallback;
  }

  /// Each `read` overwrites only as much as the attribute gives.
  template <class T>
  void read(std::string_view name, T& value) const {
    const std::vector<double>& given = numbers(name);
    if (given.empty()) return;
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(static_cast<int>(given[0]));
    } else {
      value = static_cast<T>(given[0]);
    }
  }
  template <class T, size_t N>
  void read(std::string_view name, std::array<T, N>& values) const {
    const std::vector<double>& given = numbers(name);
    for (size_t i = 0; i < std::min(N, given.size()); ++i) values[i] = static_cast<T>(given[i]);
  }
  void read(std::string_view name, Vec3d& vector) const;

  void set(Attribute attribute);
  void setNumbers(std::string_view name, std::vector<double> values);
  void erase(std::string_view name);
};

/// Visits `node` and all below it, parents first.
template <class AnyNode, class Visit>
void forEachNode(AnyNode& node, const Visit& visit) {
  visit(node);
  for (auto& child : node.children) forEachNode(child, visit);
}

template <class Map>
std::vector<std::string> keysOf(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

/// Faults that cannot change the physics, each told once.
class Warnings {
 public:
  void add(const Place& place, const std::string& message);
  std::vector<std::string> lines() const;

 private:
  struct Entry {
    Place place;
    std::string message;
    int count = 1;
  };
  std::vector<Entry> entries_;
  int leftOut_ = 0;
};

/// The user's text in quotes, cut short if it is long.
std::string inQuotes(std::string_view text);

/// The parts of `text` between any of the `separators`, without empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = " \t\n\r");

}  // namespace kinegraph::mjcf

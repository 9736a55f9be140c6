// What a column's heading says: whose value it holds, of what kind, and in which unit.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/io/heading.hpp"

namespace kinegraph {

/// Kinds of coordinate, as bits.
constexpr unsigned kLinear = 1, kAngular = 2, kQuaternion = 4, kAnyKind = 7;

struct ColumnLabel {
  std::optional<int> subject;  // among the reader's names
  bool unclear = false;        // it could as well be a name that differs in case or punctuation
  bool verbatim = false;       // spelled as `optimize --csv` does
  char axis = 0;               // 'x', 'y', 'z' or 'w'
  std::optional<int> index;    // the 2 of "root.2"
  std::optional<Unit> unit;
  bool position = false, speed = false;
  unsigned kinds = kAnyKind;      // that its words allow
  unsigned axisKinds = kAnyKind;  // likewise along an axis, where "q" is a quaternion and "v" is linear
  std::string otherQuantity;      // such as "torque"
  Words unknown;
  bool scoped = false;  // the unknown words stand before the name, as in "robot/knee"
};

class LabelReader {
 public:
  /// Of joints, feet, actuators or frames.
  explicit LabelReader(std::vector<std::string> names);

  ColumnLabel read(const std::string& heading) const;
  /// Whether a heading that names nothing looks like a misspelling or a part of this name.
  bool resembles(const std::string& heading, int subject) const;
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::optional<ColumnLabel> readVerbatim(const std::string& heading) const;
  Words wordsAroundNames(const std::string& heading) const;
  void chooseSubject(const std::string& heading, const std::vector<int>& subjects, ColumnLabel& label) const;

  std::vector<std::string> names_;
  std::map<std::string, int> byName_;
  std::map<std::string, std::vector<int>> byKey_;  // without case or punctuation
};

}  // namespace kinegraph

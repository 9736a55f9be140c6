// The words in a table's headings, and the units among them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kinegraph {

enum class Dimension { Time, Length, Angle, Speed, AngularSpeed, Other };

struct Unit {
  Dimension dimension = Dimension::Other;
  double size = 1;  // in seconds, metres and radians

  bool operator==(const Unit&) const = default;
};

struct HeadingWord {
  std::string text;  // in lower case
  bool bracketed = false;
};

using Words = std::vector<HeadingWord>;

/// Split at punctuation, digits and capitals: "kneeVel2 [°/s]" is knee, vel, 2, °, /, s.
Words wordsOf(std::string_view heading);

/// Whether `word` is in a list whose words stand between spaces, as in " one two ".
bool isAmong(const std::string& word, std::string_view list);

/// The unit that `text` spells, if it holds nothing else.
std::optional<Unit> parseUnit(std::string_view text);

/// Removes the unit from `words`. Two that disagree give one of Dimension::Other.
std::optional<Unit> takeUnit(Words& words);

/// The units that a title states for a whole table, as "Length Units: mm" and "angles in degrees" do.
std::vector<Unit> unitsInTitle(std::string_view title);

/// How surely a heading names the time, with 0 for not at all.
int timeRank(std::string_view heading);
/// From this rank on, a word names the time and not just a unit.
constexpr int kNamedTime = 2;

}  // namespace kinegraph

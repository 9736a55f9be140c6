#include "sim/io/table_cell.hpp"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>

namespace kinegraph {
namespace {

constexpr size_t kLongestNumber = 400;

/// Takes a number from the front of `text`.
std::optional<double> takeNumber(std::string_view& text) {
  double value = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc()) return std::nullopt;
  text = {end, last};
  return value;
}

/// As "1.234" does, and "0.234", "1.23" and "1234.567" do not.
bool looksGrouped(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const size_t point = number.find('.');
  return point >= 1 && point <= 3 && number[0] != '0' && number.size() == point + 4 &&
         number.find_first_of("eE") == std::string_view::npos;
}

/// Undoes typesetting, and drops what adds nothing: a plus, a remark, and the days that pandas counts.
void simplify(std::string& cell) {
  if (cell.find_first_not_of("0123456789.,-eE") == std::string::npos) return;
  boost::replace_all(cell, "\u2212", "-");
  for (const char* space : {"\u00a0", "\u202f", "\u2009"}) boost::erase_all(cell, space);
  if (const size_t remark = cell.find(" #"); remark != std::string::npos)
    cell.resize(cell.find_last_not_of(' ', remark) + 1);
  for (const std::string_view prefix : {"+", "0 days "})
    if (cell.starts_with(prefix)) cell.erase(0, prefix.size());
}

/// The seconds in "M:S" or "H:M:S", of which `first` has been read and `rest` has not.
std::optional<double> durationOf(double first, std::string_view rest) {
  double seconds = first;
  for (int part = 0; part < 2 && rest.starts_with(':'); ++part) {
    rest.remove_prefix(1);
    const std::optional<double> next = takeNumber(rest);
    if (!next || *next < 0 || *next >= 60) return std::nullopt;
    seconds = 60 * seconds + *next;
  }
  return rest.empty() ? std::optional(seconds) : std::nullopt;
}

}  // namespace

std::optional<CellNumber> parseCell(std::string cell) {
  if (cell.size() > kLongestNumber || cell.ends_with(',')) return std::nullopt;
  simplify(cell);
  const size_t markAt = cell.find_first_of(".,");
  const char mark = markAt == std::string::npos ? '\0' : cell[markAt];
  if (mark == ',') cell[markAt] = '.';
  std::string_view rest = cell;
  const std::optional<double> value = takeNumber(rest);
  if (!value) return std::nullopt;
  const std::string_view digits(cell.data(), cell.size() - rest.size());
  CellNumber number{.value = *value, .mark = mark, .grouped = looksGrouped(digits)};
  if (rest.empty()) return number;
  if (rest.starts_with(':')) {
    const std::optional<double> seconds = cell[0] == '-' ? std::nullopt : durationOf(*value, rest);
    if (!seconds) return std::nullopt;
    return CellNumber{*seconds, Unit{Dimension::Time, 1}, mark};
  }
  // "inf" and "nan" begin many words.
  if (digits.find_first_of("nN") == std::string_view::npos &&
      rest.find_first_of(",;|\t") == std::string::npos)
    number.unit = parseUnit(rest);
  return number.unit ? std::optional(number) : std::nullopt;
}

}  // namespace kinegraph

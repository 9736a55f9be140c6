#include "sim/task/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <sstream>

#include "sim/base/spelling.hpp"
#include "sim/base/text_file.hpp"
#include "sim/task/npz.hpp"

namespace kinegraph {
namespace {

using Cells = std::vector<std::string>;

std::string trimmed(const std::string& text) {
  const size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

/// The first of these that stands outside quotes; a comma beside another may be a decimal one.
char delimiterOf(const std::string& line) {
  for (const char delimiter : {';', '\t', '|', ','}) {
    bool quoted = false;
    for (const char c : line) {
      quoted ^= c == '"';
      if (c == delimiter && !quoted) return delimiter;
    }
  }
  return ' ';
}

/// Without quotes, padding, or empty cells at the end.
Cells split(const std::string& line, char delimiter) {
  Cells cells(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c != delimiter || quoted) {
      cells.back() += c;
    } else if (delimiter != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  std::ranges::transform(cells, cells.begin(), trimmed);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> numberIn(std::string cell) {
  constexpr std::string_view kTypesetMinus = "\u2212";
  if (cell.starts_with(kTypesetMinus)) cell.replace(0, kTypesetMinus.size(), "-");
  if (cell.starts_with('+')) cell.erase(0, 1);
  std::ranges::replace(cell, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || end != cell.data() + cell.size()) return std::nullopt;
  return value;
}

void appendRow(const Cells& cells, const SourceLocation& where, Track& track) {
  const size_t expected = track.times.empty() ? std::max<size_t>(cells.size(), 2) : track.width() + 1;
  if (cells.size() != expected) {
    throw InputError(
        where, fmt::format("expected {} cells, time and then values, but found {}", expected, cells.size()));
  }
  std::vector<double> row;
  for (const std::string& cell : cells) {
    const std::optional<double> value = numberIn(cell);
    if (!value || !std::isfinite(*value)) {
      throw InputError(where,
                       fmt::format("cell {} is '{}', which is not a finite number", row.size() + 1, cell));
    }
    row.push_back(*value);
  }
  if (!track.times.empty() && row[0] <= track.times.back()) {
    throw InputError(where, fmt::format("time must rise, but {} follows {}", row[0], track.times.back()));
  }
  track.times.push_back(row[0]);
  track.values.insert(track.values.end(), row.begin() + 1, row.end());
}

void checkTimeIsFirst(const Cells& headings, const SourceLocation& where) {
  const auto time = std::ranges::find_if(headings, [](const std::string& heading) {
    const std::string word = lowerCase(heading.substr(0, heading.find_first_of(" ([")));
    return word == "t" || word == "time" || word == "time_s" || word == "timestamp";
  });
  if (time == headings.begin() || time == headings.end()) return;
  throw InputError(where,
                   fmt::format("the column headed '{}' must be the first; reorder the columns", *time));
}

/// Refuses a heading such as "Time (ms)" or "knee_deg", or "mm/s" in a row of units.
void checkUnit(const std::string& heading, const SourceLocation& where) {
  constexpr auto kOtherUnits = std::to_array<std::string_view>(
      {"ms", "msec", "millis", "milliseconds", "us", "\u00b5s", "\u03bcs", "usec", "microseconds", "ns",
       "nanoseconds", "mm", "cm", "deg", "degree", "degrees", "\u00b0", "rpm"});
  // A saved run's table has headings such as "qpos.tail_cm", which end in the model's own names.
  const size_t start = heading.find_last_of(heading.find('.') == std::string::npos ? "([_ " : "([") + 1;
  const std::string unit = lowerCase(heading.substr(start, heading.find_first_of(")]/", start) - start));
  if (std::ranges::count(kOtherUnits, unit) == 0) return;
  throw InputError(where, fmt::format("a column is headed '{}', but a reference is in seconds, metres and "
                                      "radians; convert the column and change its heading",
                                      heading));
}

}  // namespace

void CsvTrack::checkOrder(const std::vector<std::string>& names) const {
  for (size_t column = 0; column < std::min(headings.size(), names.size()); ++column) {
    std::string name = headings[column];
    if (name.starts_with("qpos.") || name.starts_with("qvel.")) name.erase(0, 5);
    if (name.empty() || name == names[column] || std::ranges::count(names, name) == 0) continue;
    throw InputError(headingsAt,
                     fmt::format("column {} is headed '{}', but would be read as '{}'; reorder the columns",
                                 column + 2, headings[column], names[column]));
  }
}

CsvTrack readCsvTrack(const std::filesystem::path& file) {
  const std::string whole = readTextFile(file);
  const size_t lastLine = whole.rfind('\n', whole.find_last_not_of(" \t\n")) + 1;
  const bool spaced = delimiterOf(whole.substr(lastLine)) == ' ';
  std::istringstream text(whole);
  CsvTrack track{{.times = {}}};
  SourceLocation where{file};
  std::vector<std::pair<int, Cells>> titles;  // by line
  for (std::string line; std::getline(text, line);) {
    ++where.line;
    const Cells cells = split(line, delimiterOf(line));
    if (cells.empty()) continue;
    const auto numbers =
        std::ranges::count_if(cells, [](const auto& cell) { return numberIn(cell).has_value(); });
    // A spreadsheet's error, such as #REF!, is no comment.
    if (cells[0].starts_with('#') &&
        (numbers == 0 || !(cells[0].ends_with('!') || cells[0].ends_with('?') || cells[0] == "#N/A")))
      continue;
    const bool prose = !spaced && delimiterOf(line) == ' ';  // such as "Trial 7"
    const bool title = track.times.empty() && !numberIn(cells[0]) &&
                       (prose || numbers < std::max<long>(1, std::ssize(cells) - 1));
    if (!title) {
      appendRow(cells, where, track);
    } else if (!prose) {
      titles.emplace_back(where.line, cells);
    }
  }
  if (track.times.empty())
    throw InputError({file}, "there is no row of numbers; each must be a time, then values");
  for (const auto& [line, cells] : titles) {
    where.line = line;
    // Of equally long rows the first counts, since a second holds units.
    if (cells.size() > track.headings.size() + 1)
      track.headings.assign(cells.begin() + 1, cells.end()), track.headingsAt = where;
    if (std::ssize(cells) != track.width() + 1) continue;
    checkTimeIsFirst(cells, where);
    for (const std::string& cell : cells) checkUnit(cell, where);
  }
  return track;
}

Track readNpzTrack(const std::filesystem::path& file, const std::string& name) {
  const NpzFile npz(file);
  Track track{npz.numbers("time"), npz.numbers(name)};
  const std::vector<size_t> shape = npz.array(name).shape;
  if (track.times.empty() || shape.empty() || shape[0] != track.times.size()) {
    npz.fail(
        fmt::format("'{}' must have a row for each of the {} entries of 'time'", name, track.times.size()));
  }
  if (std::ranges::adjacent_find(track.times, std::greater_equal()) != track.times.end())
    npz.fail("'time' must rise");
  return track;
}

}  // namespace kinegraph

#include "sim/io/table_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "sim/base/spelling.hpp"
#include "sim/io/csv.hpp"
#include "sim/io/table_cell.hpp"

namespace kinegraph {
namespace {

constexpr size_t kSampledRecords = 1000, kMostHeadingRows = 8, kLongestHeading = 256;
/// The comma is last, since beside another it is a decimal one.
constexpr std::array kSeparators{';', '\t', '|', ','};

struct Row : CsvRecord {
  std::vector<size_t> numbers;  // the cells that hold one
  bool units = false;           // it gives the units of the headings by it

  bool hasNumber(size_t cell) const { return std::ranges::binary_search(numbers, cell); }
  /// Without the empty cells at its end.
  size_t width() const {
    return cells.rend() - std::find_if_not(cells.rbegin(), cells.rend(), std::mem_fn(&std::string::empty));
  }
  size_t filled() const { return cells.size() - std::ranges::count(cells, ""); }
};

std::vector<Row> sampleOf(std::string_view text, char separator) {
  std::vector<Row> rows;
  CsvReader reader(text, separator);
  for (Row row; rows.size() < kSampledRecords && reader.next(row); row = {}) {
    for (size_t cell = 0; cell < row.cells.size(); ++cell)
      if (parseCell(row.cells[cell])) row.numbers.push_back(cell);
    rows.push_back(std::move(row));
  }
  return rows;
}

bool hasTwoNumbers(const Row& row) { return !row.comment && row.numbers.size() >= 2; }

char separatorOf(std::string_view text) {
  const auto rowsWith = [&](char separator) {
    return std::ranges::count_if(sampleOf(text, separator), hasTwoNumbers);
  };
  std::array<std::ptrdiff_t, kSeparators.size()> counts{};
  std::ranges::transform(kSeparators, counts.begin(), rowsWith);
  const std::ptrdiff_t most = std::ranges::max(counts);
  if (most == 0) return rowsWith(kBlanks) > 0 ? kBlanks : ',';
  return kSeparators[std::ranges::find_if(counts, [&](auto count) { return 2 * count > most; }) -
                     counts.begin()];
}

bool namesTime(const std::string& cell) {
  return cell.size() <= kLongestHeading && timeRank(cell) >= kNamedTime;
}

/// ",0,1,2", which pandas writes for columns with no names.
bool numbersColumns(const Row& row) {
  for (size_t cell = 1; cell < row.cells.size(); ++cell)
    if (row.cells[cell] != std::to_string(cell - 1)) return false;
  return row.cells[0].empty();
}

/// Such as "|---|---|".
bool isRule(const Row& row) { return row.text.find_first_not_of("-=_+:|,; \t") == std::string_view::npos; }

bool holdsUnits(const Row& row) {
  const auto isUnit = [](const std::string& cell) { return cell.starts_with('[') || parseUnit(cell); };
  return std::ranges::none_of(row.cells, namesTime) &&
         2 * static_cast<size_t>(std::ranges::count_if(row.cells, isUnit)) >= row.filled();
}

/// The cells of a line such as "columns: t (s) a b", whichever separator gives `width` of them; or none.
std::vector<std::string> looseHeadings(std::string_view line, size_t width) {
  if (const size_t colon = line.find(": "); colon != std::string_view::npos) line.remove_prefix(colon + 2);
  for (const char separator : {';', '\t', '|', ',', kBlanks}) {
    CsvRecord record;
    CsvReader(line, separator).next(record);
    std::vector<std::string> cells;
    for (const std::string& cell : record.cells) {
      const bool unit = separator == kBlanks && !cells.empty() && cell.find_first_of("([") == 0;
      (unit ? cells.back().append(" ") : cells.emplace_back()) += cell;
    }
    if (cells.size() == width) return cells;
  }
  return {};
}

class LayoutFinder {
 public:
  LayoutFinder(std::vector<Row> rows, const Row& typical, char separator)
      : rows_(std::move(rows)),
        typical_(typical),
        reach_(typical.numbers.back() + 1),
        separator_(separator) {}

  TableLayout find() {
    const size_t first = firstDataRow();
    TableLayout layout{.separator = separator_, .firstLine = rows_[first].line};
    const bool rowNames = rows_[first].text.starts_with('"') && !rows_[first].text.ends_with('"');
    rows_.resize(first);
    std::erase_if(rows_, [&](const Row& row) { return (row.comment && isComplete(row)) || isRule(row); });
    for (Row& row : rows_) fitToColumns(row, rowNames);

    const std::vector<size_t> headings = headingRows();
    for (size_t row = 0; row < rows_.size(); ++row) {
      if (std::ranges::count(headings, row) == 0)
        layout.titles.push_back({rows_[row].line, std::string(rows_[row].text)});
    }
    markUnits(headings);
    for (const size_t row : headings) addHeadings(rows_[row], row == lastNames(headings), layout);
    return layout;
  }

 private:
  bool isComplete(const Row& row) const {
    return std::ranges::includes(row.numbers, typical_.numbers) && !numbersColumns(row);
  }

  bool headsTime(const Row& row) const {
    for (size_t cell = 0; cell < row.cells.size(); ++cell)
      if ((row.numbers.empty() || typical_.hasNumber(cell)) && namesTime(row.cells[cell])) return true;
    return false;
  }

  bool isText(const Row& row) const { return row.numbers.empty() || numbersColumns(row) || headsTime(row); }

  /// Such as "Sample rate,100".
  bool isTitleWithNumber(const Row& row) const {
    return typical_.hasNumber(0) && !row.hasNumber(0) &&
           (row.width() < reach_ || row.filled() >= row.numbers.size() + 2);
  }

  /// Rows with a bad cell count as data, so that they are refused rather than passed over.
  size_t firstDataRow() const {
    size_t complete = 0;
    while (rows_[complete].line != typical_.line && (rows_[complete].comment || !isComplete(rows_[complete])))
      ++complete;
    size_t first = complete;
    while (first > 0 && (rows_[first - 1].comment || !isText(rows_[first - 1]))) --first;
    const bool headed = first > 0 && rows_[first - 1].filled() > 1 && rows_[first - 1].width() >= reach_;
    while (first < complete && (rows_[first].comment || (!headed && isTitleWithNumber(rows_[first]))))
      ++first;
    return first;
  }

  void fitToColumns(Row& row, bool rowNames) const {
    // R writes no heading over its row names.
    if (rowNames && row.cells.size() + 1 == typical_.cells.size()) {
      row.cells.emplace(row.cells.begin());
    } else if (separator_ == kBlanks || row.cells.size() == 1) {
      row.cells = looseHeadings(row.text, typical_.width());
    }
  }

  bool spansColumns(const Row& row) const { return row.filled() > 0 && row.width() >= reach_; }

  /// The last row that names the time, or else the last of names to span the columns.
  std::optional<size_t> mainHeadingRow() const {
    const auto isTime = [](const std::string& cell) { return timeRank(cell) > kNamedTime; };
    std::optional<size_t> named, narrow, spanning;
    for (size_t at = 0; at < rows_.size(); ++at) {
      const Row& row = rows_[at];
      if (spansColumns(row)) {
        if (headsTime(row)) named = at;
        if (!spanning || !holdsUnits(row)) spanning = at;
      } else if (row.numbers.empty() && std::ranges::any_of(row.cells, isTime)) {
        // Short rows occur among headings of several rows, and as titles such as "Time,noon".
        const auto leavesFirstEmpty = [&](size_t other) {
          return other < rows_.size() && spansColumns(rows_[other]) && rows_[other].cells[0].empty();
        };
        if (!named && (leavesFirstEmpty(at - 1) || leavesFirstEmpty(at + 1))) named = at;
        if (row.filled() > 1) narrow = at;
      }
    }
    return named ? named : spanning ? spanning : narrow;
  }

  /// The main one, and the rows of groups or units by it.
  std::vector<size_t> headingRows() const {
    const std::optional<size_t> main = mainHeadingRow();
    if (!main) return {};
    size_t top = *main;
    while (top > 0 && *main - top + 2 < kMostHeadingRows && groupsColumns(rows_[top - 1], rows_[top])) --top;
    std::vector<size_t> found;
    for (size_t row = top; row < rows_.size() && found.size() < kMostHeadingRows; ++row) {
      const bool below = rows_[row].filled() > 0 && (holdsUnits(rows_[row]) || !rows_[row].comment);
      if (row <= *main || (below && rows_[row].width() > 1)) found.push_back(row);
    }
    return found;
  }

  bool groupsColumns(const Row& row, const Row& below) const {
    if (row.filled() == 0 || row.line + 1 != below.line) return false;
    const bool prose = row.comment || separator_ == kBlanks;
    return row.cells[0].empty() ||
           (spansColumns(row) && (holdsUnits(row) || (!prose && row.numbers.empty())));
  }

  /// Below the names, a unit of time is enough to show that the other cells are units too.
  void markUnits(const std::vector<size_t>& headings) {
    const auto isTimeUnit = [](const std::string& cell) {
      return parseUnit(cell).value_or(Unit{}).dimension == Dimension::Time;
    };
    for (const size_t at : headings) {
      Row& row = rows_[at];
      row.units = holdsUnits(row) || (at > mainHeadingRow() && std::ranges::any_of(row.cells, isTimeUnit));
      if (row.units && isAmong(lowerCase(row.cells[0]), " unit units ")) row.cells[0].clear();
    }
  }

  size_t lastNames(const std::vector<size_t>& headings) const {
    const auto last = std::find_if(headings.rbegin(), headings.rend(),
                                   [&](size_t row) { return rows_[row].filled() > 1 && !rows_[row].units; });
    return last == headings.rend() ? headings.back() : *last;
  }

  /// In all rows of names but the last, a cell also heads the empty ones after it, as a merged cell does.
  static void addHeadings(const Row& row, bool last, TableLayout& layout) {
    const bool units = row.units && (!last || layout.headingLine > 0);
    if (last) layout.headingLine = row.line;
    layout.headings.resize(std::max(layout.headings.size(), row.cells.size()));
    std::string cell;
    for (size_t column = 0; column < row.cells.size(); ++column) {
      const bool merged = !last && !units && row.cells[column].empty() && !namesTime(cell);
      if (!merged) cell = row.cells[column].substr(0, kLongestHeading);
      std::string& heading = layout.headings[column];
      if (cell.empty()) continue;
      if (!heading.empty()) heading += units ? " " : ": ";
      heading += units && cell.find_first_of("([") != 0 ? "(" + cell + ")" : cell;
    }
  }

  std::vector<Row> rows_;
  const Row& typical_;  // a row of data
  size_t reach_;        // the columns up to its last number
  char separator_;
};

}  // namespace

TableLayout findLayout(std::string_view text, const std::string& file) {
  const char separator = separatorOf(text);
  std::vector<Row> rows = sampleOf(text, separator);
  for (const Row& row : rows) {
    if (row.cells.size() > kMostTableColumns)
      throw InputError({file, row.line},
                       fmt::format("there are more columns than the limit of {}", kMostTableColumns));
  }
  auto typical = std::find_if(rows.rbegin(), rows.rend(), hasTwoNumbers);
  if (typical == rows.rend()) {
    typical = std::find_if(rows.rbegin(), rows.rend(),
                           [](const Row& row) { return !row.comment && !row.numbers.empty(); });
  }
  if (typical == rows.rend())
    throw InputError({file}, "there is no row of numbers; each needs a time and values");
  const Row example = *typical;
  return LayoutFinder(std::move(rows), example, separator).find();
}

}  // namespace kinegraph

#include "sim/io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "sim/base/spelling.hpp"
#include "sim/io/csv.hpp"
#include "sim/io/table_cell.hpp"
#include "sim/io/text_file.hpp"

namespace kinegraph {
namespace {

constexpr size_t kLongestQuote = 60;

class BodyReader {
 public:
  BodyReader(const TableLayout& layout, Table& table, Gaps gaps)
      : layout_(layout), table_(table), gaps_(gaps) {}

  void read(std::string_view text) {
    CsvReader reader(text, layout_.separator);
    for (CsvRecord record; reader.next(record);) {
      if (record.line >= layout_.firstLine && !record.comment && !isProse(record)) addRow(record);
    }
    if (table_.lines.empty()) throw InputError({table_.file}, "there is no row of finite numbers");
    refuseDoubtfulMarks();
  }

 private:
  /// Such as "End of trial".
  bool isProse(const CsvRecord& record) const {
    const auto filled = std::ssize(record.cells) - std::ranges::count(record.cells, "");
    return (filled == 1 || layout_.separator == kBlanks) &&
           record.text.find_first_of("0123456789") == std::string_view::npos;
  }

  void makeColumns(const CsvRecord& first) {
    table_.columns.resize(layout_.headings.empty() ? first.cells.size() : layout_.headings.size());
    for (size_t i = 0; i < table_.columns.size(); ++i) {
      table_.columns[i].number = static_cast<int>(i) + 1;
      if (!layout_.headings.empty()) table_.columns[i].heading = layout_.headings[i];
      if (i < first.cells.size() && parseCell(first.cells[i])) leastCells_ = i + 1;
    }
  }

  void addRow(const CsvRecord& record) {
    if (table_.lines.empty()) makeColumns(record);
    const size_t count = record.cells.size(), width = table_.columns.size();
    // Only a remark may be missing or left over: a number would mean that the cells have slipped.
    bool slipped = count < leastCells_;
    for (size_t i = width; i < count && !record.cells[i].starts_with('#'); ++i)
      slipped |= parseCell(record.cells[i]).has_value();
    if (slipped) {
      throw InputError({table_.file, record.line},
                       fmt::format("this row has {} cells, but the table has {} columns", count, width));
    }
    for (size_t i = 0; i < std::min(count, width); ++i) addCell(record.cells[i], record.line, i);
    table_.lines.push_back(record.line);
  }

  void addCell(const std::string& cell, int line, size_t index) {
    TableColumn& column = table_.columns[index];
    if (gaps_ == Gaps::Allowed &&
        (cell.empty() || isAmong(lowerCase(cell), " nan -nan na n/a #n/a null none "))) {
      if (column.values.size() == table_.lines.size()) column.values.push_back(std::nan(""));
      return;
    }
    const std::optional<CellNumber> number = parseCell(cell);
    const bool first = !column.hasNumbers;
    column.hasNumbers |= number.has_value();
    if (!number && column.firstText.empty()) column.firstText = cell;
    if (column.fault || column.values.size() < table_.lines.size()) return;
    const auto fault = [&](const std::string& cause) {
      return InputError({table_.file, line},
                        fmt::format("{} has '{:.{}}', {}", column.name(), cell, kLongestQuote, cause));
    };
    if (cell.empty()) return;
    if (!number || !std::isfinite(number->value)) {
      column.fault = fault("which is not a finite number");
      return;
    }
    if (first) column.cellUnit = number->unit;
    if (number->unit != column.cellUnit) column.fault = fault("which is in another unit than the first row");
    column.values.push_back(number->value);
    if (!number->grouped) {
      decimalPoints_ |= number->mark == '.';
      decimalCommas_ |= number->mark == ',';
    } else if (!doubts_.contains({index, number->mark})) {
      doubts_.emplace(std::pair{index, number->mark},
                      fault(fmt::format("where '{}' may mark decimals or thousands; write numbers with "
                                        "a decimal point and no other mark",
                                        number->mark)));
    }
  }

  /// The other numbers tell what "1,234" is, and so do semicolons between the cells.
  void refuseDoubtfulMarks() {
    const bool commaIsDecimal = !decimalPoints_ && (decimalCommas_ || layout_.separator == ';');
    for (const auto& [place, fault] : doubts_) {
      TableColumn& column = table_.columns[place.first];
      if (!column.fault && (place.second == ',' ? !commaIsDecimal : decimalCommas_)) column.fault = fault;
    }
  }

  const TableLayout& layout_;
  Table& table_;
  Gaps gaps_;
  size_t leastCells_ = 0;
  bool decimalPoints_ = false, decimalCommas_ = false;
  std::map<std::pair<size_t, char>, InputError> doubts_;  // the first, by column and mark
};

bool countsRows(const TableColumn& column) {
  return !column.values.empty() && column.values[0] == std::floor(column.values[0]) &&
         std::ranges::adjacent_find(column.values, [](double a, double b) { return b != a + 1; }) ==
             column.values.end();
}

/// Frame numbers, or the index that pandas and R write under no heading.
bool isCounter(const TableColumn& column, const Table& table) {
  constexpr std::string_view kCounters =
      " frame frames sample samples step steps index idx row id no nr n i k seq tick count iteration ";
  const Words words = wordsOf(column.heading);
  if (words.empty() || words[0].text == "unnamed") return table.headingLine > 0 && countsRows(column);
  return std::ranges::any_of(words, [&](const HeadingWord& word) { return isAmong(word.text, kCounters); });
}

/// The column that its heading shows to be the time, if there is one.
std::optional<size_t> headedTime(const Table& table) {
  std::vector<int> ranks;
  ranks.reserve(table.columns.size());
  for (const TableColumn& column : table.columns) {
    const int rank = timeRank(column.heading);
    // A column of dates gives way to any of numbers.
    ranks.push_back(column.hasNumbers ? 2 * rank : rank >= kNamedTime ? 1 : 0);
  }
  const auto best = std::ranges::max_element(ranks);
  if (*best == 0) return std::nullopt;
  if (const auto rival = std::find(best + 1, ranks.end(), *best); rival != ranks.end()) {
    table.failAtHeadings(
        fmt::format("both {} and {} could be the time; head one of them 'time' and the other otherwise",
                    table.columns[best - ranks.begin()].name(), table.columns[rival - ranks.begin()].name()));
  }
  return best - ranks.begin();
}

/// The first column of numbers, or the second after an index that has no heading.
size_t unheadedTime(const Table& table) {
  const auto& columns = table.columns;
  auto first = std::ranges::find_if(columns, &TableColumn::hasNumbers);
  if (first == columns.end()) table.failAtHeadings("no column holds numbers");
  const bool indexed = first + 1 != columns.end() && first[1].heading == "0";
  if (isCounter(*first, table) && !indexed) {
    table.failAtHeadings(fmt::format(
        "{} counts frames or rows, and no column is headed 'time'; add one, in seconds", first->name()));
  }
  return first - columns.begin() + (isCounter(*first, table) ? 1 : 0);
}

void takeTime(Table& table) {
  const std::optional<size_t> headed = headedTime(table);
  const auto at = table.columns.begin() + static_cast<std::ptrdiff_t>(headed ? *headed : unheadedTime(table));
  TableColumn& time = table.time;
  time = std::move(*at);
  table.columns.erase(at);
  std::erase_if(table.columns, [&](const TableColumn& column) {
    return column.number < time.number && countsRows(column) && isCounter(column, table);
  });

  // The "mm" of "mm:ss" is no unit.
  Words words = wordsOf(time.heading.find(":ss") == std::string::npos ? time.heading : "");
  const std::optional<Unit> unit = table.unitOf(time, takeUnit(words), Dimension::Time);
  if (!unit && std::ranges::any_of(words, &HeadingWord::bracketed))
    table.failAtHeadings(time.name() + " states no known unit of time; give it in s or ms");
  table.timeHasUnit = unit.has_value();
  time.values = table.numbers(time, unit);
  if (const auto gap = std::ranges::find_if(time.values, [](double t) { return std::isnan(t); });
      gap != time.values.end())
    throw InputError(table.where(gap - time.values.begin()), time.name() + " has no number in this row");
  if (const auto fall = std::ranges::adjacent_find(time.values, std::greater_equal());
      fall != time.values.end()) {
    throw InputError(table.where(fall - time.values.begin() + 1),
                     fmt::format("time must rise, but in {} {} follows {}", time.name(), fall[1], fall[0]));
  }
}

std::optional<Unit> unitFromTitles(const Table& table, const TableColumn& column, Dimension dimension) {
  std::optional<Unit> found;
  for (const Unit& unit : table.titleUnits) {
    if (unit.dimension != dimension || dimension == Dimension::Other) continue;
    if (found && unit != found)
      table.failAtHeadings("the titles state several units for " + column.name() +
                           "; put one in its heading");
    found = unit;
  }
  if (found || (dimension != Dimension::Speed && dimension != Dimension::AngularSpeed)) return found;
  return unitFromTitles(table, column, dimension == Dimension::Speed ? Dimension::Length : Dimension::Angle);
}

}  // namespace

std::string TableColumn::name() const {
  return heading.empty() ? fmt::format("column {}", number)
                         : fmt::format("column {} ('{}')", number, heading);
}

void Table::failAtHeadings(const std::string& message) const {
  throw InputError(headingLine > 0 ? SourceLocation{file, headingLine} : where(0), message);
}

std::optional<Unit> Table::unitOf(const TableColumn& column, std::optional<Unit> inHeading,
                                  Dimension dimension) const {
  constexpr std::array kNames{"time", "length", "angle", "speed", "angular speed", "another kind"};
  if (inHeading && column.cellUnit && inHeading != column.cellUnit)
    failAtHeadings(column.name() + " has one unit in its heading and another in its cells");
  const std::optional<Unit> unit = inHeading ? inHeading : column.cellUnit;
  if (!unit) return unitFromTitles(*this, column, dimension);
  if (unit->dimension == dimension && dimension != Dimension::Other) return unit;
  failAtHeadings(fmt::format("{} has a unit of {}, but needs {}{}", column.name(),
                             kNames[static_cast<int>(unit->dimension)],
                             dimension == Dimension::Other ? "none" : "one of ",
                             dimension == Dimension::Other ? "" : kNames[static_cast<int>(dimension)]));
}

std::vector<double> Table::numbers(const TableColumn& column, std::optional<Unit> unit) const {
  if (column.fault) throw InputError(*column.fault);
  if (column.values.size() < lines.size())
    throw InputError(where(column.values.size()), column.name() + " has no number in this row");
  std::vector<double> values = column.values;
  for (size_t row = 0; unit && row < values.size(); ++row) {
    values[row] *= unit->size;
    if (std::isinf(values[row])) throw InputError(where(row), column.name() + " has too large a number");
  }
  return values;
}

Table readTable(const std::filesystem::path& file, Gaps gaps) {
  const std::string text = readTextFile(file);
  const TableLayout layout = findLayout(text, file);
  Table table{.file = file, .titles = layout.titles, .headingLine = layout.headingLine};
  for (const TableTitle& title : table.titles) {
    for (const Unit& unit : unitsInTitle(title.text))
      if (std::ranges::count(table.titleUnits, unit) == 0) table.titleUnits.push_back(unit);
  }
  BodyReader(layout, table, gaps).read(text);
  takeTime(table);
  return table;
}

}  // namespace kinegraph

// Tables of values in time, as docs/tables.md describes them. What the columns stand for is the caller's
// affair. Every function throws InputError that names the file, the line and the cause.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/io/heading.hpp"
#include "sim/io/table_layout.hpp"

namespace kinegraph {

struct TableColumn {
  int number = 0;  // from 1, in the file
  std::string heading;
  std::vector<double> values;       // as written; they end before a bad cell
  std::optional<Unit> cellUnit;     // that stands beside each number
  std::optional<InputError> fault;  // matters only if the column is used
  bool hasNumbers = false;
  std::string firstText;  // that is no number

  /// "column 2 ('knee')"
  std::string name() const;
};

struct Table {
  std::string file;
  std::vector<TableTitle> titles;
  std::vector<Unit> titleUnits;  // for columns that state none
  int headingLine = 0;
  std::vector<int> lines;  // by row; empty if the file has none

  TableColumn time;  // in seconds, and rising
  bool timeHasUnit = false;
  std::vector<TableColumn> columns;  // all others, but for those before the time that only count the rows

  SourceLocation where(size_t row) const { return {file, lines.empty() ? 0 : lines[row]}; }
  [[noreturn]] void failAtHeadings(const std::string& message) const;

  /// The unit that a column's heading, its cells or a title states, which must be of this dimension.
  std::optional<Unit> unitOf(const TableColumn& column, std::optional<Unit> inHeading,
                             Dimension dimension) const;
  /// A number for each row, in seconds, metres and radians; finite, but for gaps.
  std::vector<double> numbers(const TableColumn& column, std::optional<Unit> unit) const;
};

/// Allowed takes an empty cell, "nan", "NA" or "null" for a number that is missing, which becomes NaN.
enum class Gaps { Refused, Allowed };

Table readTable(const std::filesystem::path& file, Gaps gaps = Gaps::Refused);

}  // namespace kinegraph

// Where the titles, the headings and the numbers of a table are.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.hpp"

namespace kinegraph {

constexpr size_t kMostTableColumns = 1 << 15;

struct TableTitle {
  int line = 0;
  std::string text;
};

struct TableLayout {
  char separator = ',';
  std::vector<TableTitle> titles;
  /// Several rows are joined by ": ", and a row of units is added in brackets. Empty without headings.
  std::vector<std::string> headings;
  int headingLine = 0, firstLine = 0;
};

/// Judges by the first thousand records. Throws InputError if they hold no row of numbers.
TableLayout findLayout(std::string_view text, const std::string& file);

}  // namespace kinegraph

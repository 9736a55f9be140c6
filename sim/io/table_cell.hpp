// A number as people and programs write it in a table.
#pragma once

#include <optional>
#include <string>

#include "sim/io/heading.hpp"

namespace kinegraph {

struct CellNumber {
  double value = 0;  // may be NaN or infinite
  std::optional<Unit> unit;
  char mark = 0;         // '.' or ',', which was taken for the decimal one
  bool grouped = false;  // the mark could as well set off thousands
};

/// Takes "-1.5e3", "1,5", "0.5 sec", "30°" and a duration such as "00:01:02.5".
std::optional<CellNumber> parseCell(std::string cell);

}  // namespace kinegraph

// Reference motions: tables of time and values, from CSV or npz.
#pragma once

#include <filesystem>
#include <string>

#include "sim/task/task.hpp"

namespace kinegraph {

struct CsvTrack : Track {
  std::vector<std::string> headings;  // of the values' columns, if the file has them
  SourceLocation headingsAt;

  /// Columns go by their order, so a heading that is another column's name shows a mistake, and is refused.
  void checkOrder(const std::vector<std::string>& names) const;
};

/// Time in the first column. Commas, semicolons, tabs or spaces separate cells; rows of text before the
/// numbers are titles. Throws InputError with the line of a mistake, or of a heading in another unit.
CsvTrack readCsvTrack(const std::filesystem::path& file);

/// The arrays `time` and `name`.
Track readNpzTrack(const std::filesystem::path& file, const std::string& name);

}  // namespace kinegraph

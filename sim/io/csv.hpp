// Records of delimited text, quoted as in RFC 4180.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kinegraph {

/// As a separator, any run of spaces and tabs.
constexpr char kBlanks = ' ';

struct CsvRecord {
  int line = 0;
  std::string_view text;           // without the mark of a comment
  std::vector<std::string> cells;  // without quotes or padding
  bool comment = false;
};

class CsvReader {
 public:
  /// `text` must outlive the records.
  CsvReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// Passes over records whose cells are all empty. False at the end of the text.
  bool next(CsvRecord& record);

 private:
  std::string_view rest_;
  char separator_;
  int line_ = 1;
};

}  // namespace kinegraph

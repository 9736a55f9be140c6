#include "sim/io/csv.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <boost/spirit/home/x3.hpp>

namespace kinegraph {
namespace {

/// Takes the first record from `text`. A quote inside a cell, such as an inch mark, is a character.
std::vector<std::string> takeRecord(std::string_view& text, char separator) {
  namespace x3 = boost::spirit::x3;
  const char other = separator == kBlanks ? '\t' : separator;
  const auto mark = x3::lit(separator) | x3::lit(other);
  const auto end = mark | x3::eol | x3::eoi;
  const auto padding = x3::omit[*(x3::lit(' ') - mark)];
  const auto quoted = x3::rule<struct Quoted, std::string>() =
      padding >> '"' >> *(~x3::char_('"') | ('"' >> x3::char_('"'))) >> '"' >> padding >> &end;
  const auto plain = x3::rule<struct Plain, std::string>() = *(x3::char_ - end);
  const auto cell = x3::rule<struct Cell, std::string>() = (&quoted >> quoted) | plain;

  std::vector<std::string> cells;
  auto at = text.begin();
  x3::parse(at, text.end(), cell % mark, cells);
  text = {at, text.end()};
  for (std::string& each : cells) boost::trim_if(each, [](char c) { return c == ' ' || c == '\t'; });
  if (separator == kBlanks) std::erase(cells, "");
  return cells;
}

/// How much of a line marks it as a comment, as NumPy, MATLAB and C do.
size_t commentMark(std::string_view line) {
  // A spreadsheet's errors are no comments.
  for (const char* error : {"#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NUM!", "#NAME?", "#NULL!"})
    if (line.starts_with(error)) return 0;
  const size_t first = line.find_first_not_of(' ');
  if (first == std::string_view::npos) return 0;
  if (line.substr(first).starts_with("//")) return first + 2;
  return line[first] == '#' || line[first] == '%' ? first + 1 : 0;
}

}  // namespace

bool CsvReader::next(CsvRecord& record) {
  while (!rest_.empty()) {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    const size_t mark = commentMark(line);
    // A quote in a comment ends with its line.
    const std::string_view from = mark > 0 ? line.substr(mark) : rest_;
    std::string_view after = from;
    record.cells = takeRecord(after, separator_);
    record.text = from.substr(0, from.size() - after.size());
    record.comment = mark > 0;
    record.line = line_;
    line_ += 1 + static_cast<int>(std::ranges::count(record.text, '\n'));
    rest_.remove_prefix(std::min(rest_.size(), mark + record.text.size() + 1));
    if (!std::ranges::all_of(record.cells, &std::string::empty)) return true;
  }
  return false;
}

}  // namespace kinegraph

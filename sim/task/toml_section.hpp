// One table of a task file. Each mistake is an InputError at the line of the key at fault.
#pragma once

#include "sim/task/names.hpp"
#include "sim/task/toml_parser.hpp"

namespace kinegraph {

/// The numbers that a key accepts.
struct Allowed {
  double low, high;
  const char* words;
};
constexpr double kLargestNumber = 1e12;
constexpr Allowed kFinite{-kLargestNumber, kLargestNumber, "a finite number"};
constexpr Allowed kNotNegative{0, kLargestNumber, "a finite number of 0 or more"};
constexpr Allowed kPositive{1e-12, kLargestNumber, "a finite number above 0"};
constexpr Allowed kLimit{-kInfinity<double>, kInfinity<double>, "a number or inf"};

class Section {
 public:
  Section(const toml::table& table, std::string file) : table_(&table), file_(std::move(file)) {}

  /// Refuses any other key, since it would be ignored.
  void allow(const std::vector<std::string>& keys, const std::string& owner) const {
    for (const auto& entry : *table_) {
      const std::string key(entry.first.str());
      findName(keys, key, owner.empty() ? "key" : owner + " key", where(key));
    }
  }

  bool has(const std::string& key) const { return table_->contains(key); }

  /// Of a key, or of the table where it lacks that.
  SourceLocation where(const std::string& key = "") const {
    const toml::node& at = has(key) ? *table_->get(key) : *table_;
    return {file_, file_.empty() ? 0 : static_cast<int>(at.source().begin.line)};
  }

  [[noreturn]] void fail(const std::string& key, const std::string& message) const {
    throw InputError(where(key), fmt::format("'{}' {}", key, message));
  }

  /// At a byte of the key's text. Lines are counted back from its end, since a first line may be dropped.
  [[noreturn]] void failInText(const std::string& key, size_t offset, const std::string& cause) const {
    const std::string whole = text(key);
    const std::string_view before = std::string_view(whole).substr(0, offset);
    const auto characters = [](std::string_view part) {
      return std::ranges::count_if(part, [](char c) { return (c & 0xc0) != 0x80; });
    };
    const auto& [begin, end, path] = node(key).source();
    const auto line = end.line - std::ranges::count(whole.substr(before.size()), '\n');
    auto column = 1 + characters(before.substr(before.rfind('\n') + 1));
    if (!file_.empty() && line == begin.line) {
      const bool tripled = end.line > begin.line || end.column - begin.column == characters(whole) + 6;
      column += begin.column + (tripled ? 2 : 0);
    }
    throw InputError({file_, file_.empty() ? 0 : static_cast<int>(line)},
                     fmt::format("'{}', column {}: {}", key, column, cause));
  }

  double number(const std::string& key, const Allowed& allowed) const {
    return numberIn(node(key), key, allowed);
  }

  void read(const std::string& key, const Allowed& allowed, double& value) const {
    if (has(key)) value = number(key, allowed);
  }

  std::optional<int64_t> integer(const std::string& key, int64_t low, int64_t high) const {
    if (!has(key)) return std::nullopt;
    const std::optional<int64_t> value = node(key).is_number() ? node(key).value<int64_t>() : std::nullopt;
    if (!value || *value < low || *value > high)
      fail(key, fmt::format("must be a whole number from {} to {}", low, high));
    return value;
  }

  bool flag(const std::string& key) const {
    if (has(key) && !node(key).is_boolean()) fail(key, "must be true or false");
    return has(key) && node(key).value_or(false);
  }

  std::string text(const std::string& key) const {
    if (!node(key).is_string()) fail(key, "must be text in quotes");
    return node(key).value_or(std::string());
  }

  /// The place of the key's word among `words`.
  template <class Choice, class Words>
  Choice choice(const std::string& key, const Words& words, Choice otherwise) const {
    if (!has(key)) return otherwise;
    return static_cast<Choice>(findName({words.begin(), words.end()}, text(key), key, where(key)));
  }

  bool isEmptyList(const std::string& key) const {
    return node(key).is_array() && node(key).as_array()->empty();
  }

  /// A list of names, or one.
  std::vector<std::string> texts(const std::string& key) const {
    if (!node(key).is_array()) return {text(key)};
    std::vector<std::string> found;
    for (const toml::node& item : *node(key).as_array()) {
      if (!item.is_string()) fail(key, "must be a list of names in quotes");
      found.push_back(item.value_or(std::string()));
    }
    if (found.empty()) fail(key, "must not be empty");
    return found;
  }

  /// A list of `count` numbers, or one number for all; any count for kNone.
  std::vector<double> numbers(const std::string& key, int count, const Allowed& allowed = kFinite) const {
    return numbersIn(node(key), key, count, allowed);
  }

  /// `rows` of what `numbers` takes, one after another.
  std::vector<double> table(const std::string& key, size_t rows, int count) const {
    const toml::array* list = node(key).as_array();
    if (list == nullptr || list->size() != rows)
      fail(key, fmt::format("must have {} entries, one for each time", rows));
    std::vector<double> values;
    for (const toml::node& row : *list) {
      for (const double value : numbersIn(row, key, count, kFinite)) values.push_back(value);
    }
    return values;
  }

  /// Any number of those.
  std::vector<double> rows(const std::string& key, int count) const {
    const toml::array* list = node(key).as_array();
    if (list == nullptr || (!list->empty() && !list->is_homogeneous(toml::node_type::array)))
      fail(key, fmt::format("must be a list of lists of {} numbers", count));
    return table(key, list->size(), count);
  }

  /// [key]; empty where the file has none.
  Section section(const std::string& key) const {
    static const toml::table kEmpty;
    if (has(key) && !node(key).is_table()) fail(key, fmt::format("must be a table, headed [{}]", key));
    return {has(key) ? *node(key).as_table() : kEmpty, file_};
  }

  /// Each [[key]].
  std::vector<Section> sections(const std::string& key) const {
    if (!has(key) || isEmptyList(key)) return {};
    if (!node(key).is_array_of_tables()) fail(key, fmt::format("must be tables, each headed [[{}]]", key));
    std::vector<Section> found;
    for (const toml::node& item : *node(key).as_array()) found.emplace_back(*item.as_table(), file_);
    return found;
  }

 private:
  const toml::node& node(const std::string& key) const {
    if (!has(key)) fail(key, "is missing");
    return *table_->get(key);
  }

  double numberIn(const toml::node& item, const std::string& key, const Allowed& allowed) const {
    const std::optional<double> value = item.is_number() ? item.value<double>() : std::nullopt;
    if (!value || std::isnan(*value) || *value < allowed.low || *value > allowed.high)
      fail(key, fmt::format("takes {}{}", allowed.words, item.is_string() ? ", with no quotes" : ""));
    return *value;
  }

  std::vector<double> numbersIn(const toml::node& item, const std::string& key, int count,
                                const Allowed& allowed) const {
    std::vector<double> values;
    if (!item.is_array()) {
      values.assign(count == kNone ? 1 : count, numberIn(item, key, allowed));
      return values;
    }
    for (const toml::node& entry : *item.as_array()) values.push_back(numberIn(entry, key, allowed));
    if (count != kNone && std::ssize(values) != count) {
      fail(key, fmt::format("needs {} number{} here, not {}", count, count == 1 ? "" : "s", values.size()));
    }
    return values;
  }

  const toml::table* table_;
  std::string file_;
};

}  // namespace kinegraph

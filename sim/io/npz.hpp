// NumPy's .npz: a zip archive of arrays, as numpy.load opens it without pickle.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace kinegraph {

struct NpyArray {
  std::string type;  // as NumPy spells it: "<f8", "<f4", "<i8", "|u1", "|S12"
  std::vector<size_t> shape;
  std::string bytes;  // by rows

  static NpyArray of(std::span<const double> values, std::vector<size_t> shape);
  static NpyArray of(std::span<const float> values, std::vector<size_t> shape);
  static NpyArray of(std::span<const double> values) { return of(values, {values.size()}); }
  static NpyArray ofInteger(int64_t value);
  static NpyArray ofText(const std::string& text);
};

using NpyArrays = std::map<std::string, NpyArray>;

/// Whole or not at all, as writeFile.
void writeNpz(const std::filesystem::path& file, const NpyArrays& arrays);

/// Every member throws InputError that names the file and the cause.
class NpzFile {
 public:
  explicit NpzFile(const std::filesystem::path& file);

  bool has(const std::string& name) const { return members_.contains(name); }
  NpyArray array(const std::string& name) const;
  /// By rows, from floats or integers of any common width. All are finite.
  std::vector<double> numbers(const std::string& name) const;
  /// The same, finite or not.
  std::vector<double> anyNumbers(const std::string& name) const;
  /// One whole number from 0 to `most`.
  int count(const std::string& name, int most) const;
  std::string text(const std::string& name) const;

  [[noreturn]] void fail(const std::string& message) const;

 private:
  std::filesystem::path file_;
  std::map<std::string, std::string> members_;
};

}  // namespace kinegraph

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace kinegraph {

/// An ONNX model of operator set 18, in f32, with one input and one output. Values go by their names.
class OnnxGraph {
 public:
  using Value = std::string;

  struct Port {
    Value name;
    int width;  // of its one row
  };

  Value constant(std::span<const double> numbers, const std::vector<std::int64_t>& shape);
  Value row(const std::vector<double>& numbers) { return constant(numbers, {std::ssize(numbers)}); }
  Value scalar(double number) { return constant({&number, 1}, {}); }
  Value indices(const std::vector<std::int64_t>& numbers);

  /// With at most one attribute, which is a whole number.
  Value apply(const char* op, const std::vector<Value>& inputs, const char* attribute = nullptr,
              int value = 0);
  /// To 64-bit integers or to f32.
  Value toIntegers(const Value& value);
  Value toFloats(const Value& value);

  void describe(const std::string& key, const std::string& text) { metadata_.emplace_back(key, text); }

  /// The file's bytes. `result` becomes the output.
  std::string finish(const Port& input, const Value& result, const Port& output);

 private:
  Value tensor(int type, const std::vector<std::int64_t>& shape, std::span<const std::byte> bytes);

  std::vector<std::string> nodes_, tensors_;  // as messages
  std::vector<std::pair<std::string, std::string>> metadata_;
};

}  // namespace kinegraph

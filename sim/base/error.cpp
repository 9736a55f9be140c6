#include "sim/base/error.hpp"

#include <utility>

namespace kinegraph {

std::string located(const SourceLocation& where, const std::string& message) {
  if (where.file.empty()) return message;
  const std::string line = where.line > 0 ? ":" + std::to_string(where.line) : "";
  return where.file + line + ": " + message;
}

InputError::InputError(SourceLocation where, const std::string& message)
    : std::runtime_error(located(where, message)), where_(std::move(where)) {}

}  // namespace kinegraph

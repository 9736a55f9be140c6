#pragma once

#include <optional>
#include <stdexcept>
#include <string>

namespace kinegraph {

/// Where in a user's file something stands.
struct SourceLocation {
  std::string file;  // empty if no file is at fault
  int line = 0;      // from 1; 0 for the file as a whole
};

/// "FILE:LINE: message", without the parts that are not known.
std::string located(const SourceLocation& where, const std::string& message);

/// The user's file or flags are at fault. The program exits with status 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  InputError(SourceLocation where, const std::string& message);

  const SourceLocation& where() const { return where_; }

 private:
  SourceLocation where_;
};

/// A simulation failed on its way.
class RunError : public std::runtime_error {
 public:
  RunError(const std::string& message, std::optional<int> step) : std::runtime_error(message), step_(step) {}

  /// Of physics, from the first that the failed launches take; none if it is not known.
  std::optional<int> step() const { return step_; }

 private:
  std::optional<int> step_;
};

}  // namespace kinegraph

#pragma once

#include <filesystem>
#include <string_view>

namespace kinegraph {

/// Replaces a file at one stroke: after a failure or a crash it holds the old bytes or the new, never a part.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& file);
  /// Removes what has not been committed.
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  /// Where to write. For a pipe or a device it is the file itself.
  const std::filesystem::path& path() const { return path_; }
  /// Throws std::runtime_error.
  void commit() const;

 private:
  std::filesystem::path file_, target_, path_;
};

/// Through a Draft. Throws std::runtime_error.
void writeFile(const std::filesystem::path& file, std::string_view bytes);

/// Throws InputError if `writeFile` plainly could not, so that a long run does not find out at its end.
void checkWritable(const std::filesystem::path& file);

}  // namespace kinegraph

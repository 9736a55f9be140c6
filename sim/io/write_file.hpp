#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace kinegraph {

using Paths = std::vector<std::filesystem::path>;

/// Replaces a file at one stroke: after a failure or a crash it holds the old bytes or the new, never a part.
/// The file keeps its mode and, as far as we may, its owner. A read-only one is not replaced.
/// Every member throws std::runtime_error.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& file);
  /// Removes what has not been committed.
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  /// Where to write. For a pipe or a device it is the file itself.
  const std::filesystem::path& path() const { return path_; }
  void write(std::string_view bytes) const;
  void commit() const;
  /// Without waiting for the disk, for a file that need not outlast a power cut.
  void commitAtOnce() const;

 private:
  std::filesystem::path file_, target_, path_;
};

/// Through a Draft. Throws std::runtime_error.
void writeFile(const std::filesystem::path& file, std::string_view bytes);

/// Whether both lead to one file, by any links. It need not exist yet. Pipes and devices may be shared, and
/// so are never the same.
bool sameFile(const std::filesystem::path& a, const std::filesystem::path& b);

/// By its mode too, which root could override.
bool isReadOnly(const std::filesystem::path& file);

/// Throws InputError if `writeFile` plainly could not, so that a long run does not find out at its end, or
/// if it would replace one of `inputs`.
void checkWritable(const std::filesystem::path& file, const Paths& inputs = {});

}  // namespace kinegraph

#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace kinegraph {

/// Every read of a model's files goes through here, and is kept. So `contents()` after one load is all that
/// another load of the same path needs, on any machine.
class ModelFiles {
 public:
  using Contents = std::map<std::string, std::string>;  // bytes, by lexically normal path

  /// Reads from the disk.
  ModelFiles() = default;
  /// Reads only from `contents`.
  explicit ModelFiles(Contents contents);

  /// Lets `bytes` stand in for the file.
  void add(const std::filesystem::path& file, std::string bytes);
  bool exists(const std::filesystem::path& file) const;
  /// Valid as long as this object. Throws InputError.
  const std::string& read(const std::filesystem::path& file);

  const Contents& contents() const { return contents_; }

 private:
  Contents contents_;
  bool usesDisk_ = true;
};

}  // namespace kinegraph

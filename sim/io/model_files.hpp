#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kinegraph {

constexpr std::size_t kMostModelFileBytes = std::size_t{256} << 20;

/// Every read of a model's files goes through here, and is kept with how it was named, for `portableModel`.
class ModelFiles {
 public:
  using Contents = std::map<std::string, std::string>;  // bytes, by lexically normal path

  /// An attribute that names a file.
  struct Link {
    std::filesystem::path holder;  // the MJCF file in which it stands
    std::string tag, text;
    std::filesystem::path modelFolder;  // of the main or attached model that it belongs to
    std::filesystem::path file;         // where it was found
  };

  /// The file from which some MJCF was generated, and which messages name in its place.
  struct Translation {
    std::string source;
    std::vector<int> lines;  // of the source, for each element in turn
  };

  /// Reads from the disk.
  ModelFiles() = default;
  /// Reads only from `contents`.
  explicit ModelFiles(Contents contents);

  /// Lets `bytes` stand in for the file.
  void add(const std::filesystem::path& file, std::string bytes);
  bool exists(const std::filesystem::path& file) const;
  /// Valid as long as this object. Throws InputError.
  const std::string& read(const std::filesystem::path& file);

  void noteLink(Link link) { links_.push_back(std::move(link)); }
  void noteDocument(const std::filesystem::path& file, const std::string& text);
  void noteTranslation(const std::filesystem::path& file, Translation translation);
  /// Null for a file that is its own source.
  const Translation* translationOf(const std::filesystem::path& file) const;
  const Contents& contents() const { return contents_; }
  const std::vector<Link>& links() const { return links_; }
  /// The MJCF files, as well-formed UTF-8.
  const Contents& documents() const { return documents_; }

 private:
  Contents contents_, documents_;
  std::vector<Link> links_;
  std::map<std::string, Translation> translations_;
  bool usesDisk_ = true;
};

}  // namespace kinegraph

#pragma once

#include <list>

#include "render/image.hpp"
#include "sim/io/write_file.hpp"

namespace kinegraph {

/// A film as numbered PNG files. It replaces an earlier film of ours, which a hidden list in the folder
/// tells from the user's pictures. Failures throw.
class FrameFolder {
 public:
  /// Until `commit`, the folder's pictures stay as they are.
  explicit FrameFolder(std::filesystem::path folder);
  ~FrameFolder();
  FrameFolder(const FrameFolder&) = delete;
  FrameFolder& operator=(const FrameFolder&) = delete;

  /// Throws InputError if the folder has a numbered picture that is not ours to replace.
  static void check(const std::filesystem::path& folder, const Paths& inputs = {});
  static bool isFrameName(const std::filesystem::path& file);

  void add(const Image& frame);
  /// Returns a sentence that says what was written.
  std::string commit();

 private:
  std::filesystem::path folder_;
  bool created_ = false;
  std::list<Draft> frames_;
};

}  // namespace kinegraph

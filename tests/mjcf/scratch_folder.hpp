#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

#include "sim/mjcf/load.hpp"

namespace kinegraph::test {

/// A new folder that goes when the test ends. Its name has a space and an accent, as people's folders do.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "kinegraph modèle XXXXXX";
    path_ = mkdtemp(pattern.data());
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  std::filesystem::path write(const std::string& name, const std::string& bytes) const {
    std::filesystem::path file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
  }

  /// Writes model.xml with `sections` inside <mujoco>.
  std::filesystem::path writeModel(const std::string& sections) const {
    return write("model.xml", "<mujoco>" + sections + "</mujoco>");
  }

 private:
  std::filesystem::path path_;
};

/// The message with which the file is refused.
inline std::string refusalOf(const std::filesystem::path& file) {
  try {
    loadModel(file);
  } catch (const InputError& error) {
    return error.what();
  }
  return "(it loads)";
}

}  // namespace kinegraph::test

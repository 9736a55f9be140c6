#pragma once

#include <filesystem>
#include <optional>

#include "app/window/capture/frame_folder.hpp"
#include "render/image.hpp"
#include "sim/base/extension.hpp"
#include "sim/io/write_file.hpp"

namespace kinegraph {

/// Pipes frames of one size to ffmpeg, which takes the format from the file's extension. Without ffmpeg, or
/// for a name that ends in .png, it writes numbered PNG files into a folder of that name. Failures throw.
class VideoWriter {
 public:
  static constexpr int kFramesPerSecond = 25;
  static Extensions extensions() { return {".mp4", ".webm", ".gif", ".png"}; }
  /// Throws InputError unless the video can be written, and replaces nothing that it should not.
  static void check(const std::filesystem::path& file, const Paths& inputs);
  static bool wouldBeFrame(const std::filesystem::path& picture, const std::filesystem::path& video);

  VideoWriter(std::filesystem::path file, int width, int height);
  /// Without `finish`, it ends ffmpeg and leaves the file as it was.
  ~VideoWriter();
  VideoWriter(const VideoWriter&) = delete;
  VideoWriter& operator=(const VideoWriter&) = delete;

  void add(const Image& frame);
  /// Returns a sentence that says what was written.
  std::string finish();

 private:
  void startEncoder(int width, int height);
  bool endEncoder();

  std::filesystem::path file_;
  std::optional<FrameFolder> frames_;
  std::optional<Draft> draft_;     // that ffmpeg writes, if there are no `frames_`
  int encoder_ = 0, socket_ = -1;  // ffmpeg's process, and its standard input
};

}  // namespace kinegraph

#include "app/window/video.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

namespace kinegraph {
namespace {

std::vector<std::string> encoderArguments(const std::filesystem::path& file, const Draft& draft, int width,
                                          int height) {
  const char* format = hasExtension(file, {".gif"}) ? "gif" : hasExtension(file, {".webm"}) ? "webm" : "mp4";
  // A GIF gets a palette of its own. Most players want the other formats in 4:2:0, and so of even size.
  const char* filter = hasExtension(file, {".gif"})
                           ? "fps=15,scale='min(iw,800)':-1:flags=lanczos,split[a][b];[a]"
                             "palettegen=64[p];[b][p]paletteuse=dither=none"
                           : "crop=trunc(iw/2)*2:trunc(ih/2)*2,format=yuv420p";
  // "file:" keeps a name from being read as an option or an address.
  return {"ffmpeg",
          "-loglevel",
          "error",
          "-y",
          "-f",
          "rawvideo",
          "-pixel_format",
          "rgb24",
          "-video_size",
          fmt::format("{}x{}", width, height),
          "-framerate",
          std::to_string(VideoWriter::kFramesPerSecond),
          "-i",
          "pipe:0",
          "-vf",
          filter,
          "-f",
          format,
          "file:" + draft.path().string()};
}

std::filesystem::path frameFile(const std::filesystem::path& folder, int frame) {
  return folder / fmt::format("{:05}.png", frame);
}

}  // namespace

VideoWriter::VideoWriter(std::filesystem::path file, int width, int height)
    : file_(std::move(file)), draft_(file_) {
  if (!hasExtension(file_, {".png"})) startEncoder(width, height);
  if (encoder_ != 0) return;
  folder_ = std::filesystem::path(file_).replace_extension();
  std::filesystem::create_directories(folder_);
}

VideoWriter::~VideoWriter() { endEncoder(); }

void VideoWriter::startEncoder(int width, int height) {
  // A socket, not a pipe, so that writing to an encoder that has died is an error and not a signal.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "starting ffmpeg");
  }
  std::vector<std::string> words = encoderArguments(file_, draft_, width, height);
  std::vector<char*> argv(words.size() + 1, nullptr);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  if (posix_spawnp(&encoder_, "ffmpeg", &actions, nullptr, argv.data(), environ) != 0) encoder_ = 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
}

bool VideoWriter::endEncoder() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
  int status = 0;
  return encoder_ == 0 || (waitpid(std::exchange(encoder_, 0), &status, 0) > 0 && status == 0);
}

void VideoWriter::add(const Image& frame) {
  if (!folder_.empty()) savePng(frame, frameFile(folder_, frames_));
  for (size_t sent = 0; encoder_ != 0 && sent < frame.rgb.size();) {
    const ssize_t count = send(socket_, frame.rgb.data() + sent, frame.rgb.size() - sent, MSG_NOSIGNAL);
    if (count < 0)
      throw std::runtime_error("ffmpeg could not write " + file_.string() + "; standard error says why.");
    sent += count;
  }
  ++frames_;
}

std::string VideoWriter::finish() {
  if (!endEncoder())
    throw std::runtime_error("ffmpeg could not write " + file_.string() + "; standard error says why.");
  if (folder_.empty()) {
    draft_.commit();
    return "Saved " + file_.string();
  }
  // The end of a longer film that was here would play on after this one.
  for (int stale = frames_; std::filesystem::remove(frameFile(folder_, stale));) ++stale;
  return fmt::format("{}Saved {} numbered frames in {}",
                     hasExtension(file_, {".png"}) ? "" : "There is no ffmpeg on the PATH. ", frames_,
                     folder_.string());
}

}  // namespace kinegraph

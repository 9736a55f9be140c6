#include "app/window/capture/video.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <sstream>
#include <system_error>
#include <utility>

namespace kinegraph {
namespace {

std::vector<std::string> encoderArguments(const std::filesystem::path& file, const Draft& draft, int width,
                                          int height) {
  const char* format = hasExtension(file, {".gif"}) ? "gif" : hasExtension(file, {".webm"}) ? "webm" : "mp4";
  // A GIF gets a palette of its own. Most players want the other formats in 4:2:0, and so of even size.
  // They guess at colours that are not tagged, and ffmpeg by itself would convert by BT.601.
  const char* filter =
      hasExtension(file, {".gif"})
          ? "fps=15,scale='min(iw,800)':-1:flags=lanczos,split[a][b];[a]"
            "palettegen=64[p];[b][p]paletteuse=dither=none"
          : "crop=trunc(iw/2)*2:trunc(ih/2)*2,"
            "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd,format=yuv420p,"
            "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv";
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

bool hasEncoder() {
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable != nullptr ? variable : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((std::filesystem::path(folder) / "ffmpeg").c_str(), X_OK) == 0) return true;
  }
  return false;
}

/// Where numbered frames go in place of the file, if they do.
std::optional<std::filesystem::path> frameFolderFor(std::filesystem::path file) {
  if (!hasExtension(file, {".png"}) && hasEncoder()) return std::nullopt;
  return file.replace_extension();
}

}  // namespace

void VideoWriter::check(const std::filesystem::path& file, const Paths& inputs) {
  const auto folder = frameFolderFor(file);
  folder ? FrameFolder::check(*folder, inputs) : checkWritable(file, inputs);
}

bool VideoWriter::wouldBeFrame(const std::filesystem::path& picture, const std::filesystem::path& video) {
  const auto folder = frameFolderFor(video);
  return folder && FrameFolder::isFrameName(picture) && sameFile(picture, *folder / picture.filename());
}

VideoWriter::VideoWriter(std::filesystem::path file, int width, int height) : file_(std::move(file)) {
  if (const auto folder = frameFolderFor(file_)) {
    frames_.emplace(*folder);
    return;
  }
  draft_.emplace(file_);
  startEncoder(width, height);
}

VideoWriter::~VideoWriter() { endEncoder(); }

void VideoWriter::startEncoder(int width, int height) {
  // A socket, not a pipe, so that writing to an encoder that has died is an error and not a signal.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "starting ffmpeg");
  }
  std::vector<std::string> words = encoderArguments(file_, *draft_, width, height);
  std::vector<char*> argv(words.size() + 1, nullptr);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  const int error = posix_spawnp(&encoder_, "ffmpeg", &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category(), "starting ffmpeg");
}

bool VideoWriter::endEncoder() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
  int status = 0;
  return encoder_ == 0 || (waitpid(std::exchange(encoder_, 0), &status, 0) > 0 && status == 0);
}

void VideoWriter::add(const Image& frame) {
  if (frames_) return frames_->add(frame);
  for (size_t sent = 0; sent < frame.rgb.size();) {
    const ssize_t count = send(socket_, frame.rgb.data() + sent, frame.rgb.size() - sent, MSG_NOSIGNAL);
    if (count < 0)
      throw std::runtime_error("ffmpeg could not write " + file_.string() + "; standard error says why.");
    sent += count;
  }
}

std::string VideoWriter::finish() {
  if (frames_)
    return (hasExtension(file_, {".png"}) ? "" : "There is no ffmpeg on the PATH. ") + frames_->commit();
  if (!endEncoder())
    throw std::runtime_error("ffmpeg could not write " + file_.string() + "; standard error says why.");
  draft_->commit();
  return "Saved " + file_.string();
}

}  // namespace kinegraph

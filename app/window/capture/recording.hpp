#pragma once

#include "app/state/app_state.hpp"
#include "app/window/capture/video.hpp"

namespace kinegraph {

/// The watched motion from end to end; or the iterations from first to last, and then the last one's motion.
enum class Film { Motion, Learning };

/// Works the scrubbers frame by frame, at the video's pace rather than the clock's.
class Recording {
 public:
  /// Needs an iteration to watch.
  Recording(const AppState& state, Film film, std::filesystem::path file);

  Film film() const { return film_; }
  double progress() const { return static_cast<double>(next_) / static_cast<double>(frames_.size()); }

  /// Sets the scrubbers for the next frame.
  void direct(Playback& playback) const;
  /// Returns whether more are wanted.
  bool add(const Image& frame);
  /// Puts the scrubbers back.
  void restore(Playback& playback) const { playback = before_; }
  std::string finish() { return writer_ ? writer_->finish() : "Nothing was recorded."; }

 private:
  Film film_;
  std::filesystem::path file_;
  Playback before_;
  std::vector<std::pair<SharedIteration, double>> frames_;  // and the time in it
  std::size_t next_ = 0;
  std::optional<VideoWriter> writer_;
  glm::ivec2 size_{};
};

}  // namespace kinegraph

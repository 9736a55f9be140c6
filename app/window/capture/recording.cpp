#include "app/window/capture/recording.hpp"

namespace kinegraph {

Recording::Recording(const AppState& state, Film film, std::filesystem::path file)
    : film_(film), file_(std::move(file)), before_(state.playback) {
  constexpr int kLearningFrames = 5 * VideoWriter::kFramesPerSecond;
  const Model& model = state.document.model();
  const std::vector<SharedIteration>& kept = state.document.history.kept();
  const double step = before_.speed / VideoWriter::kFramesPerSecond;

  // Under a receding window the film stays with the planner; whole motions play on while they improve.
  double time = 0;
  for (int frame = 0; frame < kLearningFrames && film == Film::Learning; ++frame) {
    const SharedIteration& iteration = kept[frame * kept.size() / kLearningFrames];
    const Motion motion(*iteration, model);
    time = motion.hasPlan() ? motion.committedSeconds() : time + step > motion.seconds() ? 0 : time + step;
    frames_.emplace_back(iteration, time);
  }
  const SharedIteration& last = film == Film::Motion && before_.held ? before_.held : kept.back();
  for (int frame = 0; frame * step < Motion(*last, model).seconds() + step / 2; ++frame)
    frames_.emplace_back(last, frame * step);
}

void Recording::direct(Playback& playback) const { std::tie(playback.held, playback.time) = frames_[next_]; }

bool Recording::add(const Image& frame) {
  if (!writer_) {
    writer_.emplace(file_, frame.width, frame.height);
    size_ = {frame.width, frame.height};
  }
  if (size_ != glm::ivec2(frame.width, frame.height))
    throw std::runtime_error("The window changed size, so the video is not saved.");
  writer_->add(frame);
  return ++next_ < frames_.size();
}

}  // namespace kinegraph

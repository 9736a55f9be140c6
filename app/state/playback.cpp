#include "app/state/playback.hpp"

#include <algorithm>
#include <cmath>

#include "sim/model/mocap.hpp"

namespace kinegraph {
namespace {

void appendBlend(std::span<const float> rows, size_t width, double row, std::vector<float>& to) {
  if (width == 0) return;
  const size_t last = rows.size() / width - 1;
  row = std::clamp(row, 0.0, static_cast<double>(last));
  const auto share = static_cast<float>(row - std::floor(row));
  const float* from = &rows[static_cast<size_t>(row) * width];
  for (size_t i = 0; i < width; ++i)
    to.push_back(share > 0 ? from[i] + share * (from[width + i] - from[i]) : from[i]);
}

}  // namespace

std::vector<float> blendRows(const Model& model, std::span<const float> qpos, std::span<const float> mocap,
                             double row) {
  std::vector<float> posture;
  // Successive quaternions are close and of one sign, and the kinematics normalises them.
  appendBlend(qpos, model.nq, row, posture);
  if (!mocap.empty()) {
    appendBlend(mocap, kMocapNumbers * model.mocap0.size(), row, posture);
  } else {
    for (const double number : numbersOf(mocapPoses(model))) posture.push_back(static_cast<float>(number));
  }
  return posture;
}

int Motion::stepAt(double time) const {
  return std::clamp(static_cast<int>(std::lround(time / model_.options.timestep)), 0, iteration_.steps);
}

std::vector<float> Motion::postureAt(double time) const {
  return blendRows(model_, iteration_.qpos, iteration_.mocap, time / model_.options.timestep);
}

void Playback::advance(double seconds, double end) {
  if (!playing || scrubbing) return;
  if (time >= end && loop) {
    time = 0;
  } else {
    time = std::min(time + speed * seconds, end);
    playing = loop || time < end;
  }
}

void Playback::togglePlaying(double end) {
  playing = !playing;
  if (playing && time >= end) time = 0;
}

void Playback::stepIteration(const History& history, int places) {
  if (history.empty()) return;
  const int last = static_cast<int>(history.kept().size()) - 1;
  const int place = (held ? history.placeOf(held->index) : last) + places;
  held = place > last ? nullptr : history.kept()[std::max(place, 0)];
}

}  // namespace kinegraph

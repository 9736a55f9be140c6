#include "app/state/playback.hpp"

#include <algorithm>

namespace kinegraph {

std::vector<float> blendRows(const Model& model, std::span<const float> rows, double row) {
  if (model.nq == 0) return {};
  const int last = static_cast<int>(rows.size() / model.nq) - 1;
  row = std::clamp<double>(row, 0, last);
  const int before = static_cast<int>(row);
  const auto share = static_cast<float>(row - before);
  const float* from = &rows[static_cast<size_t>(before) * model.nq];
  std::vector<float> qpos(from, from + model.nq);
  // Successive quaternions are close and of one sign, and the kinematics normalises them.
  for (int i = 0; i < model.nq && share > 0; ++i) qpos[i] += share * (from[model.nq + i] - from[i]);
  return qpos;
}

int Motion::stepAt(double time) const {
  return std::clamp(static_cast<int>(std::lround(time / model_.options.timestep)), 0, iteration_.steps);
}

std::span<const float> Motion::row(int step) const {
  return std::span(iteration_.qpos).subspan(static_cast<size_t>(step) * model_.nq, model_.nq);
}

std::vector<float> Motion::qposAt(double time) const {
  return blendRows(model_, iteration_.qpos, time / model_.options.timestep);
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

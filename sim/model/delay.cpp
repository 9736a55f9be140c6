#include "sim/model/delay.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

constexpr double kSameInstant = 1e-9;  // of a step

}  // namespace

Taps interpolate(std::span<const Sample> samples, double time, Interpolation interpolation) {
  constexpr double kSameTime = 1e-15;
  if (time <= samples.front().time + kSameTime) return {{{samples.front().step, 1}}};
  if (time >= samples.back().time - kSameTime) return {{{samples.back().step, 1}}};
  const auto to = std::ranges::lower_bound(samples, time, {}, &Sample::time), from = to - 1;
  if (to->time - time < kSameTime) return {{{to->step, 1}}};
  if (interpolation == Interpolation::Hold) return {{{from->step, 1}}};
  const double span = to->time - from->time, x = (time - from->time) / span;
  if (interpolation == Interpolation::Linear) return {{{from->step, 1 - x}, {to->step, x}}};
  const double blend = x * x * (3 - 2 * x);
  Taps taps{{{from->step, 1 - blend}, {to->step, blend}}};
  if (from != samples.begin()) {
    taps[2] = {from[-1].step, -x * square(1 - x) * span / (to->time - from[-1].time)};
    taps[1].weight -= taps[2].weight;
  }
  if (to + 1 != samples.end()) {
    taps[3] = {to[1].step, -x * x * (1 - x) * span / (to[1].time - from->time)};
    taps[0].weight -= taps[3].weight;
  }
  return taps;
}

DelayWeights delayWeights(const Delay& delay, double timestep, int halfSteps) {
  // In steps. Beyond either end of MuJoCo's buffer, the sample at that end holds.
  double age = std::clamp<double>(delay.seconds / timestep - 0.5 * halfSteps, 1, delay.samples);
  if (std::abs(age - std::round(age)) < kSameInstant) age = std::round(age);
  std::vector<Sample> near;  // whose steps are their places in the history
  const int older = static_cast<int>(std::ceil(age));
  for (int place = std::min(older, delay.samples - 1); place >= std::max(older - 3, 0); --place)
    near.push_back({-1.0 - place, place});
  Taps taps = interpolate(near, -age, delay.interpolation);
  std::ranges::sort(taps, {}, &Tap::step);
  DelayWeights read;
  for (const auto& [place, weight] : taps) {
    if (place == kNone) continue;
    if (read.weights.empty()) read.first = place;
    read.weights.push_back(weight);
  }
  return read;
}

int historyLength(const Delay& delay, double timestep) {
  int length = 0;
  for (int halfSteps = 0; halfSteps <= 2 && delay.seconds > 0; ++halfSteps) {
    const DelayWeights taps = delayWeights(delay, timestep, halfSteps);
    length = std::max(length, taps.first + static_cast<int>(taps.weights.size()));
  }
  return length;
}

std::vector<float> historyAt(std::span<const Control> controls, std::span<const float> first,
                             std::span<const float> ctrl, int step) {
  std::vector<float> history;
  for (size_t u = 0; u < controls.size(); ++u) {
    for (int k = 0; k < controls[u].historyLength; ++k) {
      history.push_back(k < step        ? ctrl[(step - 1 - k) * controls.size() + u]
                        : first.empty() ? 0
                                        : first[history.size() - step]);
    }
  }
  return history;
}

}  // namespace kinegraph

#include "sim/model/delay.hpp"

#include <algorithm>

namespace kinegraph {
namespace {

constexpr double kSameInstant = 1e-9;  // of a step

}  // namespace

DelayWeights delayWeights(const Delay& delay, double timestep, int halfSteps) {
  // In steps. Beyond either end of MuJoCo's buffer, the sample at that end holds.
  const double age = std::clamp<double>(delay.seconds / timestep - 0.5 * halfSteps, 1, delay.samples);
  const int older = static_cast<int>(std::ceil(age - kSameInstant));
  const double t = older - age;  // of the way from the older neighbour to the newer
  if (delay.interpolation == Interpolation::Hold || t < kSameInstant) return {older - 1, {1}};
  if (delay.interpolation == Interpolation::Linear) return {older - 2, {t, 1 - t}};

  // Catmull-Rom: the slope at a sample is half the difference of its neighbours, and zero at an end.
  const bool hasNewer = older > 2, hasOlder = older < delay.samples;
  const double newSlope = hasNewer ? t * t * (t - 1) / 2 : 0, oldSlope = hasOlder ? t * square(1 - t) / 2 : 0;
  const double blend = t * t * (3 - 2 * t);
  DelayWeights taps{older - (hasNewer ? 3 : 2)};
  if (hasNewer) taps.weights.push_back(newSlope);
  taps.weights.insert(taps.weights.end(), {blend + oldSlope, 1 - blend - newSlope});
  if (hasOlder) taps.weights.push_back(-oldSlope);
  return taps;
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

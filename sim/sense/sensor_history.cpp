#include "sim/sense/sensor_history.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kinegraph {
namespace {

/// One term of a report. The samples from before the start have no step, and are zero.
struct Tap {
  int step = kNone;
  double weight = 0;
};
using Taps = std::array<Tap, 4>;

struct Sample {
  double time;
  int step;
};

/// Outside the samples, the nearest holds. A cubic's slope is that between the neighbours, and 0 at the ends.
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

/// Times add up step by step as MuJoCo's do, since their rounding decides when a sample is due.
std::vector<Taps> tapsOf(const SensorHistory& history, double timestep, size_t steps) {
  const bool periodic = history.period > 0;
  double lastDue = history.phase == 0 ? -history.period : history.phase, time = 0;
  std::vector<Sample> samples;
  constexpr int kMostBlanks = 3;  // no blend of a reading reaches further back
  for (int age = std::min(history.samples, kMostBlanks) - 1; age >= 0; --age) {
    samples.push_back(
        {timestep * (periodic ? std::ceil((lastDue - age * history.period) / timestep) : -1 - age), kNone});
  }
  std::vector<Taps> taps;
  for (int step = 0; std::cmp_less(step, steps); ++step, time += timestep) {
    const bool due = !periodic || lastDue + history.period <= time;
    const auto kept = std::span(samples).last(std::min<size_t>(history.samples, samples.size()));
    taps.push_back(due && history.delay == 0
                       ? Taps{{{step, 1}}}
                       : interpolate(kept, time - history.delay, history.interpolation));
    if (!due) continue;
    lastDue += history.period;
    if (samples.back().time == time) samples.back().step = step;
    if (samples.back().time < time) samples.push_back({time, step});
  }
  return taps;
}

void blendRows(const Model& model, std::span<double> rows, bool transposed) {
  const size_t width = model.sensorDataSize();
  for (const Sensor& sensor : model.sensors) {
    if (!sensor.history.lags() || !sensor.whyNotSimulated.empty() || sensor.size == 0) continue;
    const std::vector<Taps> taps = tapsOf(sensor.history, model.options.timestep, rows.size() / width);
    for (int column = sensor.address; column < sensor.address + sensor.size; ++column) {
      std::vector<double> blended(taps.size());
      for (size_t step = 0; step < taps.size(); ++step) {
        for (const auto& [earlier, weight] : taps[step]) {
          if (earlier == kNone) continue;
          blended[transposed ? earlier : step] +=
              weight * rows[(transposed ? step : earlier) * width + column];
        }
      }
      for (size_t step = 0; step < taps.size(); ++step) rows[step * width + column] = blended[step];
    }
  }
}

}  // namespace

void reportFromHistory(const Model& model, std::span<double> rows) { blendRows(model, rows, false); }

void pullBackHistory(const Model& model, std::span<double> weights) { blendRows(model, weights, true); }

}  // namespace kinegraph

#include "sim/sense/sensor_history.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kinegraph {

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

namespace {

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

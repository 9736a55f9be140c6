#pragma once

#include <utility>

#include "sim/arrays/rollout_kernels.hpp"
#include "sim/sense/sensor_history.hpp"

namespace kinegraph {

/// How the readings of the simulated sensors become rows of sensordata, on a device.
template <class T>
class SensorTables {
 public:
  enum Direction { kReport, kPullBack };

  SensorTables(Device& device, const Model& model, int instants, Direction direction) : instants_(instants) {
    std::vector<SensorColumn> columns;
    std::vector<int> starts{0};
    std::vector<Part> parts;
    int source = 0, lags = 0;
    for (const Sensor& sensor : model.sensors) {
      const bool simulated = sensor.whyNotSimulated.empty(), lagging = simulated && sensor.history.lags();
      for (int i = 0; i < sensor.size; ++i)
        columns.push_back({simulated ? source++ : kNone, lagging ? lags : kNone});
      if (!lagging) continue;
      ++lags;
      for (const std::vector<Part>& sum : sumsOf(sensor, model.options.timestep, direction)) {
        parts.insert(parts.end(), sum.begin(), sum.end());
        starts.push_back(static_cast<int>(parts.size()));
      }
    }
    columns_ = {device, columns};
    starts_ = {device, starts};
    parts_ = {device, parts};
  }

  const SensorColumn* columns() const { return columns_.data(); }
  Blends<T> blends() const { return {starts_.data(), parts_.data(), instants_}; }

 private:
  using Part = typename Blends<T>::Part;

  std::vector<std::vector<Part>> sumsOf(const Sensor& sensor, double timestep, Direction direction) const {
    std::vector<std::vector<Part>> sums(instants_);
    const std::vector<Taps> taps = tapsOf(sensor.history, timestep, instants_);
    for (int instant = 0; instant < instants_; ++instant) {
      for (const auto& [earlier, weight] : taps[instant]) {
        if (earlier == kNone) continue;
        sums[direction == kReport ? instant : earlier].push_back(
            {direction == kReport ? earlier : instant, T(weight)});
      }
    }
    return sums;
  }

  int instants_;
  Buffer<SensorColumn> columns_;
  Buffer<int> starts_;
  Buffer<Part> parts_;
};

}  // namespace kinegraph

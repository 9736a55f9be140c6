// Sensors with a delay or an interval. They report fixed blends of what they read at earlier steps, so both
// directions are sums over rows of sensordata, on the host. The first row is at time 0.
#pragma once

#include <span>

#include "sim/model/delay.hpp"

namespace kinegraph {

/// What a sensor reports at each step.
std::vector<Taps> tapsOf(const SensorHistory& history, double timestep, std::size_t steps);

/// Turns what sensors read at each step into what they report: [steps][nsensordata].
void reportFromHistory(const Model& model, std::span<double> rows);

/// Turns weights on what they report into weights on what they read.
void pullBackHistory(const Model& model, std::span<double> weights);

}  // namespace kinegraph

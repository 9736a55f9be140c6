// The gradient of a cost by a plan's actions, and Adam's step down it.
#pragma once

#include "sim/search/draw_kernels.hpp"

namespace kinegraph {

/// Writes the cost's partial derivatives into the rows that the backward pass sums.
template <class T>
struct SeedBackward {
  static constexpr const char* kName = "seed backward";
  static constexpr Stage kStage = Stage::Cost;

  Horizon<T> horizon;
  int worlds;
  Series<T> costGradients, rows;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const int step = item / worlds, world = item % worlds;
    const int costed = step % horizon.hold == 0 ? horizon.columns.tangent : 0;
    for (const int i : team.share(rows.width)) {
      rows(step, world)[i] = i < costed ? costGradients(step / horizon.hold, world)[i] : 0;
    }
  }
};

/// From the gradient by each step's controls to the gradient by each interval's action.
template <class T>
struct GatherGradient {
  static constexpr const char* kName = "gather gradient";
  static constexpr Stage kStage = Stage::Backward;

  Horizon<T> horizon;
  const T* costs;
  Series<T> costGradients, rows;
  Series<T> gradients;  // [intervals][worlds][actions]
  T* inverseLengths;    // by world; 0 for one that is to be dropped

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const Columns& columns = horizon.columns;
    double squared = 0;
    for (const int entry : team.share(horizon.intervals * columns.actions)) {
      const int k = entry / columns.actions, i = entry % columns.actions;
      const int control = columns.tangent + horizon.actions[i].actuator;
      const bool carriesOver = horizon.spline && k + 1 < horizon.intervals;
      T sum = 0;
      for (int step = 0; step < horizon.hold; ++step) {
        const T blend = horizon.blend(step);
        sum += blend * rows(k * horizon.hold + step, world)[control];
        if (carriesOver) sum += (1 - blend) * rows((k + 1) * horizon.hold + step, world)[control];
      }
      sum = sum * horizon.actions[i].scale + costGradients(k, world)[columns.states() + i];
      if (columns.remembered > 0) sum += costGradients(k + 1, world)[columns.tangent + i];
      gradients(k, world)[i] = sum;
      squared += square(static_cast<double>(sum));
    }
    squared = team.sum(squared);
    const bool usable = isFinite(costs[world]) && isFinite(squared) && squared > 1e-30;
    if (team.lane == 0) inverseLengths[world] = usable ? static_cast<T>(1 / sqrt(squared)) : 0;
  }
};

/// Adam's step for one action at one knot. Through contact a few gradients are huge, so each world's is
/// brought to unit length before they are averaged.
template <class T>
struct AdamStep {
  static constexpr const char* kName = "adam step";
  static constexpr Stage kStage = Stage::Update;

  Horizon<T> horizon;
  Knots<T> knots;
  const IterationSettings<T>* settings;
  int worlds;
  Series<T> gradients;
  const T* inverseLengths;
  T* moments;  // [knots][actions][first, second]
  T* steps;    // [knots][actions]

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    constexpr T kFirstDecay = T(0.7), kSecondDecay = T(0.95), kRateHalfAge = 60;
    const int knot = item / horizon.columns.actions, i = item % horizon.columns.actions;
    const int begin = greater(static_cast<int>(T(knot - 1) * knots.spacing), 0);
    const int end = lesser(static_cast<int>(T(knot + 1) * knots.spacing) + 1, horizon.intervals);
    T sum = 0;
    for (const int world : team.share(1, worlds)) {
      if (inverseLengths[world] == 0) continue;
      for (int k = begin; k < end; ++k)
        sum += knots.weight(knot, k) * (gradients(k, world)[i] * inverseLengths[world]);
    }
    const T gradient = team.sum(sum) / T(worlds - 1);
    if (team.lane != 0) return;
    T &first = moments[2 * item], &second = moments[2 * item + 1];
    first = kFirstDecay * first + (1 - kFirstDecay) * gradient;
    second = kSecondDecay * second + (1 - kSecondDecay) * gradient * gradient;
    const T count = T(settings->age + 1), rate = settings->rate / (1 + count / kRateHalfAge);
    steps[item] = -rate * first / (1 - pow(kFirstDecay, count)) /
                  (sqrt(second / (1 - pow(kSecondDecay, count))) + T(1e-8));
  }
};

/// Adds the spline through Adam's steps to the centre.
template <class T>
struct MoveCentre {
  static constexpr const char* kName = "move centre";
  static constexpr Stage kStage = Stage::Update;

  Horizon<T> horizon;
  Knots<T> knots;
  const T* steps;
  Series<T> centre;

  template <class Team>
  KG_HD void operator()(const Team& team, int k, std::byte* /*workspace*/) const {
    for (const int i : team.share(centre.width)) {
      T& value = centre(k + 1, 0)[i];
      const T step = knots.interpolate(k, [&](int knot) { return steps[knot * centre.width + i]; });
      value = horizon.actions[i].bounds.clamp(value + step);
    }
  }
};

}  // namespace kinegraph

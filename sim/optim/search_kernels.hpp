// Drawing plans about a centre, and moving the centre: towards the best of them, or down their gradient.
#pragma once

#include "sim/optim/batch_kernels.hpp"
#include "sim/optim/random.hpp"

namespace kinegraph {

/// What changes between iterations, and so lives in the device's memory.
template <class T>
struct Knobs {
  RandomKey key;
  T noise, rate;
  int age;  // iterations since the window moved
};

/// Evenly spaced knots of a linear spline over the intervals.
template <class T>
struct Knots {
  T spacing;  // in intervals
  int count;

  KG_HD T weight(int knot, int k) const { return greater(1 - abs(T(k) / spacing - T(knot)), 0); }

  template <class Value>
  KG_HD T interpolate(int k, const Value& atKnot) const {
    const int knot = lesser(static_cast<int>(T(k) / spacing), count - 2);
    return weight(knot, k) * atKnot(knot) + weight(knot + 1, k) * atKnot(knot + 1);
  }
};

/// World 0 gets the incumbent, the next `centreCount` worlds the centres, and the rest noise about centre 0
/// or, with no centres, about the incumbent.
template <class T>
struct Draw {
  static constexpr const char* kName = "draw";
  static constexpr Stage kStage = Stage::Update;

  Stretch<T> stretch;
  Knots<T> knots;
  const Knobs<T>* knobs;
  Series<T> incumbent, centres, actions;
  int centreCount;
  const int* givenUp;  // by world: it gets noise about the incumbent in place of its centre; may be null
  bool hedges;         // every other world's noise is about the incumbent, lest the centre stray

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int width = stretch.columns.actions;
    const bool afresh = givenUp != nullptr && givenUp[world] != 0;
    const bool noisy = world > centreCount || afresh;
    const bool aboutIncumbent =
        world == 0 || centreCount == 0 || afresh || (noisy && hedges && world % 2 == 1);
    const RandomKey key = knobs->key[world];
    // Sizes are spread widely, so that some worlds suit a rough plan and some a fine one.
    const T size = knobs->noise * exp(T(0.5) * key.normal());
    for (const int entry : team.share(stretch.intervals * width)) {
      const int k = entry / width, i = entry % width;
      T value = (aboutIncumbent ? incumbent(k + 1, 0) : centres(k + 1, noisy ? 0 : world - 1))[i];
      if (noisy)
        value += size * knots.interpolate(k, [&](int knot) { return T(key[knot * width + i].normal()); });
      actions(k + 1, world)[i] = value;
    }
  }
};

/// Lists the `count` cheapest worlds after world 0, best first; a tie goes to the lower world.
template <class T>
struct Rank {
  static constexpr const char* kName = "rank";
  static constexpr Stage kStage = Stage::Update;

  const T* costs;
  int worlds, count;
  int* order;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int item, std::byte* /*workspace*/) const {
    const int world = item + 1;
    int rank = 0;
    for (int other = 1; other < worlds && rank < count; ++other) {
      rank += costs[other] < costs[world] || (costs[other] == costs[world] && other < world);
    }
    if (rank < count) order[rank] = world;
  }
};

/// The cross-entropy method's new centre: the mean of the best worlds, weighted by the logarithm of rank.
template <class T>
struct AverageElite {
  static constexpr const char* kName = "average elite";
  static constexpr Stage kStage = Stage::Update;

  PlansView<T> plans;
  const int* order;
  int count;
  Series<T> centre;

  template <class Team>
  KG_HD void operator()(const Team& team, int k, std::byte* /*workspace*/) const {
    for (const int i : team.share(centre.width)) {
      T sum = 0, total = 0;
      for (int rank = 0; rank < count && isFinite(plans.costs[order[rank]]); ++rank) {
        const T weight = log(T(count + 1) / T(rank + 1));
        sum += weight * plans.actions(k + 1, order[rank])[i];
        total += weight;
      }
      if (total > 0) centre(k + 1, 0)[i] = sum / total;
    }
  }
};

/// Writes the cost's partial derivatives into the rows that the backward pass sums.
template <class T>
struct SeedBackward {
  static constexpr const char* kName = "seed backward";
  static constexpr Stage kStage = Stage::Cost;

  Stretch<T> stretch;
  int worlds;
  Series<T> costGradients, rows;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const int step = item / worlds, world = item % worlds;
    const int costed = step % stretch.hold == 0 ? stretch.columns.tangent : 0;
    for (const int i : team.share(rows.width)) {
      rows(step, world)[i] = i < costed ? costGradients(step / stretch.hold, world)[i] : 0;
    }
  }
};

/// From the gradient by each step's controls to the gradient by each interval's action.
template <class T>
struct GatherGradient {
  static constexpr const char* kName = "gather gradient";
  static constexpr Stage kStage = Stage::Backward;

  Stretch<T> stretch;
  const T* costs;
  Series<T> costGradients, rows;
  Series<T> gradients;  // [intervals][worlds][actions]
  T* inverseLengths;    // by world; 0 for one that is to be dropped

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const Columns& columns = stretch.columns;
    double squared = 0;
    for (const int entry : team.share(stretch.intervals * columns.actions)) {
      const int k = entry / columns.actions, i = entry % columns.actions;
      const int control = columns.tangent + stretch.actions[i].actuator;
      const bool carriesOver = stretch.spline && k + 1 < stretch.intervals;
      T sum = 0;
      for (int step = 0; step < stretch.hold; ++step) {
        const T blend = stretch.blend(step);
        sum += blend * rows(k * stretch.hold + step, world)[control];
        if (carriesOver) sum += (1 - blend) * rows((k + 1) * stretch.hold + step, world)[control];
      }
      sum = sum * stretch.actions[i].scale + costGradients(k, world)[columns.states() + i];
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

  Stretch<T> stretch;
  Knots<T> knots;
  const Knobs<T>* knobs;
  int worlds;
  Series<T> gradients;
  const T* inverseLengths;
  T* moments;  // [knots][actions][first, second]
  T* steps;    // [knots][actions]

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    constexpr T kFirstDecay = T(0.7), kSecondDecay = T(0.95), kRateHalfAge = 60;
    const int knot = item / stretch.columns.actions, i = item % stretch.columns.actions;
    const int begin = greater(static_cast<int>(T(knot - 1) * knots.spacing), 0);
    const int end = lesser(static_cast<int>(T(knot + 1) * knots.spacing) + 1, stretch.intervals);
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
    const T count = T(knobs->age + 1), rate = knobs->rate / (1 + count / kRateHalfAge);
    steps[item] = -rate * first / (1 - pow(kFirstDecay, count)) /
                  (sqrt(second / (1 - pow(kSecondDecay, count))) + T(1e-8));
  }
};

/// Adds the spline through Adam's steps to the centre.
template <class T>
struct MoveCentre {
  static constexpr const char* kName = "move centre";
  static constexpr Stage kStage = Stage::Update;

  Stretch<T> stretch;
  Knots<T> knots;
  const T* steps;
  Series<T> centre;

  template <class Team>
  KG_HD void operator()(const Team& team, int k, std::byte* /*workspace*/) const {
    for (const int i : team.share(centre.width)) {
      T& value = centre(k + 1, 0)[i];
      const T step = knots.interpolate(k, [&](int knot) { return steps[knot * centre.width + i]; });
      value = stretch.actions[i].bounds.clamp(value + step);
    }
  }
};

}  // namespace kinegraph

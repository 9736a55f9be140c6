// Drawing plans about a centre, ranking them, and moving the centre towards the best.
#pragma once

#include "sim/math/random.hpp"
#include "sim/motion/plan_kernels.hpp"

namespace kinegraph {

/// What changes between iterations, and so lives in the device's memory.
template <class T>
struct IterationSettings {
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

/// One draw of a random spline for each of `width` actions.
template <class T>
struct Noise {
  Knots<T> knots;
  RandomKey key;
  int width;
  T size;

  /// Sizes are spread widely, so that some worlds suit a rough plan and some a fine one.
  KG_HD Noise(Knots<T> along, RandomKey drawn, int actions, T typical)
      : knots(along), key(drawn), width(actions), size(typical * exp(T(0.5) * drawn.normal())) {}

  KG_HD T operator()(int k, int i) const {
    return size * knots.interpolate(k, [&](int knot) { return T(key[knot * width + i].normal()); });
  }
};

/// World 0 gets the incumbent, the next `centreCount` worlds the centres, and the rest noise about centre 0
/// or, with no centres, about the incumbent. A plan's variants count as one world here.
template <class T>
struct Draw {
  static constexpr const char* kName = "draw";
  static constexpr Stage kStage = Stage::Update;

  Horizon<T> horizon;
  Knots<T> knots;
  const IterationSettings<T>* settings;
  Series<T> incumbent, centres, actions;
  int centreCount;
  const int* givenUp;  // by world: it gets noise about the incumbent in place of its centre; may be null
  bool hedges;         // every other world's noise is about the incumbent, lest the centre stray
  int variants;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const int width = horizon.columns.actions, world = item / variants;
    const bool afresh = givenUp != nullptr && givenUp[world] != 0;
    const bool noisy = world > centreCount || afresh;
    const bool aboutIncumbent =
        world == 0 || centreCount == 0 || afresh || (noisy && hedges && world % 2 == 1);
    const Noise<T> noise(knots, settings->key[world], width, settings->noise);
    for (const int entry : team.share(horizon.intervals * width)) {
      const int k = entry / width, i = entry % width;
      T value = (aboutIncumbent ? incumbent(k + 1, 0) : centres(k + 1, noisy ? 0 : world - 1))[i];
      if (noisy) value += noise(k, i);
      actions(k + 1, item)[i] = value;
    }
  }
};

/// Lists the `count` cheapest plans after the first by their first worlds, best first; a tie goes to the
/// lower world.
template <class T>
struct Rank {
  static constexpr const char* kName = "rank";
  static constexpr Stage kStage = Stage::Update;

  const T* costs;
  int worlds, variants, count;
  int* order;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int item, std::byte* /*workspace*/) const {
    const int world = (item + 1) * variants;
    int rank = 0;
    for (int other = variants; other < worlds && rank < count; other += variants) {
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

}  // namespace kinegraph

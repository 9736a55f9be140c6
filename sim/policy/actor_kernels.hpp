// From a state to the networks' inputs, and from the actor's outputs to controls.
#pragma once

#include "sim/policy/environment_kernels.hpp"
#include "sim/policy/network/table.hpp"

namespace kinegraph {

/// Under a feature's variance, so that one that hardly varies is not blown up.
constexpr double kVarianceFloor = 1e-3;
/// In standard deviations.
constexpr double kLargestFeature = 10;

/// What changes between steps, and so lives in the device's memory.
template <class T>
struct ActorSettings {
  RandomKey key;
  T noise;
  T statisticsShare;  // of this window in them
};

template <class T>
struct ActorView {
  T* statistics;  // [features][the mean, the variance]
  const ActorSettings<T>* settings;
  Table<T> inputs, criticInputs, outputs;  // the first two may be one
  Series<T> drawn;                         // [intervals][worlds][actions][the output, that with its noise]

  KG_HD T scale(int feature) const { return inverseSqrt(statistics[2 * feature + 1] + T(kVarianceFloor)); }
};

template <class T>
KG_HD T squashed(T x) {
  return 1 - 2 / (exp(2 * clamp(x, T(-20), T(20))) + 1);
}

template <class T>
struct Observe {
  static constexpr const char* kName = "observe";
  static constexpr Stage kStage = Stage::Policy;

  EnvironmentView<T> environment;
  ActorView<T> actor;
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int row = environment.rowOf(k, world), own = environment.actorFeatures;
    for (const int i : team.share(environment.featureCount)) {
      const T input = (environment.feature(i, k, world) - actor.statistics[2 * i]) * actor.scale(i);
      // A world that has diverged counts for nothing, and must not spoil the sums over all worlds.
      (i < own ? actor.inputs : actor.criticInputs)
          .set(row, i < own ? i : i - own,
               isFinite(input) ? clamp(input, T(-kLargestFeature), T(kLargestFeature)) : 0);
    }
    if (team.lane != 0) return;
    actor.inputs.set(row, actor.inputs.width - 1, 1);
    actor.criticInputs.set(row, actor.criticInputs.width - 1, 1);
  }
};

template <class T>
struct Decide {
  static constexpr const char* kName = "decide";
  static constexpr Stage kStage = Stage::Policy;

  EnvironmentView<T> environment;
  ActorView<T> actor;
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int row = environment.rowOf(k, world);
    T* drawn = actor.drawn(k, world);
    environment.act(team, k, world, [&](int i) {
      drawn[2 * i] = actor.outputs.get(row, i);
      drawn[2 * i + 1] = drawn[2 * i] + actor.settings->noise * T(actor.settings->key[row][i].normal());
      return squashed(drawn[2 * i + 1]);
    });
  }
};

/// Moves one feature's mean and variance towards those of this window, at one instant of each world.
template <class T>
struct FollowFeature {
  static constexpr const char* kName = "follow feature";
  static constexpr Stage kStage = Stage::Update;

  EnvironmentView<T> environment;
  ActorView<T> actor;
  const int* twins;  // of the features, whose values count as their own; may be null

  template <class Team>
  KG_HD void operator()(const Team& team, int feature, std::byte* /*workspace*/) const {
    T* statistics = actor.statistics + 2 * feature;
    T count = 0, sum = 0, squared = 0;
    for (const int world : team.share(environment.plans.worlds)) {
      const int k = world % environment.horizon.intervals;
      if (k >= environment.intervalsOf(world)) continue;
      const auto value = [&](int i) { return environment.feature(i, k, world); };
      const T own = value(feature) - statistics[0];
      const T image = twins != nullptr ? ofTwin(twins[feature], value) - statistics[0] : own;
      count += 2;
      sum += own + image;
      // In an order that both twins share, since a fused multiply-add rounds only one product.
      squared += square(lesser(abs(own), abs(image))) + square(greater(abs(own), abs(image)));
    }
    count = team.sum(count);
    sum = team.sum(sum);
    squared = team.sum(squared);
    team.sync();
    if (team.lane != 0 || count == 0) return;
    const T share = actor.settings->statisticsShare, shift = share * sum / count;
    statistics[0] += shift;
    statistics[1] = greater(T(0), (1 - share) * statistics[1] + share * squared / count - shift * shift);
  }
};

}  // namespace kinegraph

// From a state to a network's inputs, and from its outputs to controls.
#pragma once

#include "sim/policy/environment_kernels.hpp"
#include "sim/policy/network/table.hpp"

namespace kinegraph {

/// What changes between steps, and so lives in the device's memory.
template <class T>
struct ActorSettings {
  RandomKey key;
  T noise;
};

template <class T>
struct ActorView {
  static constexpr T kLargestInput = 10;  // in standard deviations

  T* statistics;     // [features][the mean, the variance]
  const T* reaches;  // [actions][middle, half]
  const ActorSettings<T>* settings;
  Table<T> inputs, outputs;

  /// The floor keeps a feature that hardly varies from being blown up.
  KG_HD T scale(int feature) const { return inverseSqrt(statistics[2 * feature + 1] + T(1e-3)); }
};

template <class T>
struct Observe {
  static constexpr const char* kName = "observe";
  static constexpr Stage kStage = Stage::Policy;

  EnvironmentView<T> environment;
  ActorView<T> actor;
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    for (const int i : team.share(environment.featureCount)) {
      const T input = (environment.feature(i, k, world) - actor.statistics[2 * i]) * actor.scale(i);
      actor.inputs.set(environment.rowOf(k, world), i,
                       clamp(input, -actor.kLargestInput, actor.kLargestInput));
    }
    if (team.lane == 0) actor.inputs.set(environment.rowOf(k, world), actor.inputs.width - 1, 1);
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
    for (const int i : team.share(environment.horizon.columns.actions)) {
      const T output =
          actor.outputs.get(row, i) + actor.settings->noise * T(actor.settings->key[row][i].normal());
      const T tanh = 1 - 2 / (exp(2 * clamp(output, T(-20), T(20))) + 1);
      environment.plans.actions(k + 1, world)[i] =
          environment.horizon.actions[i].bounds.clamp(actor.reaches[2 * i] + actor.reaches[2 * i + 1] * tanh);
    }
    team.sync();
    writeControls(team, environment.horizon, environment.plans, k, world);
  }
};

}  // namespace kinegraph

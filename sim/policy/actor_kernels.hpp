// From a state to a network's inputs, and from its outputs to controls.
#pragma once

#include "sim/optim/batch_kernels.hpp"
#include "sim/optim/random.hpp"
#include "sim/policy/observation.hpp"
#include "sim/policy/table.hpp"

namespace kinegraph {

/// What changes between steps, and so lives in the device's memory.
template <class T>
struct ActorKnobs {
  RandomKey key;
  T noise;
  T phase, phaseStep;  // of the gait, in radians: at the first instant, and for each interval
};

/// Worlds under a policy. A network's row for world w at instant k is k * worlds + w.
template <class T>
struct ActorView {
  static constexpr T kLargestInput = 10;  // in standard deviations

  Stretch<T> stretch;
  PlansView<T> plans;
  int featureCount;
  const Feature* features;
  T* statistics;     // [features][the mean, the variance]
  const T* reaches;  // [actions][middle, half]
  T* commands;       // [worlds][3]: the target of the commanded term
  const ActorKnobs<T>* knobs;
  Table<T> inputs, outputs;

  KG_HD int rowOf(int k, int world) const { return k * plans.worlds + world; }
  KG_HD Senses<T> senses(int k, int world) const {
    return {plans.states(k * stretch.hold, world), plans.actions(k, world),
            knobs->phase + T(k) * knobs->phaseStep, commands[3 * world]};
  }
  /// The floor keeps a feature that hardly varies from being blown up.
  KG_HD T scale(int feature) const { return inverseSqrt(statistics[2 * feature + 1] + T(1e-3)); }
};

template <class T>
struct Observe {
  static constexpr const char* kName = "observe";
  static constexpr Stage kStage = Stage::Policy;

  ActorView<T> actor;
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const Senses<T> senses = actor.senses(k, world);
    for (const int i : team.share(actor.featureCount)) {
      const T input = (senses.value(actor.features[i]) - actor.statistics[2 * i]) * actor.scale(i);
      actor.inputs.set(actor.rowOf(k, world), i, clamp(input, -actor.kLargestInput, actor.kLargestInput));
    }
    if (team.lane == 0) actor.inputs.set(actor.rowOf(k, world), actor.inputs.width - 1, 1);
  }
};

template <class T>
struct Decide {
  static constexpr const char* kName = "decide";
  static constexpr Stage kStage = Stage::Policy;

  ActorView<T> actor;
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int row = actor.rowOf(k, world);
    for (const int i : team.share(actor.stretch.columns.actions)) {
      const T output = actor.outputs.get(row, i) + actor.knobs->noise * T(actor.knobs->key[row][i].normal());
      const T tanh = 1 - 2 / (exp(2 * clamp(output, T(-20), T(20))) + 1);
      actor.plans.actions(k + 1, world)[i] =
          actor.stretch.actions[i].bounds.clamp(actor.reaches[2 * i] + actor.reaches[2 * i + 1] * tanh);
    }
    team.sync();
    writeControls(team, actor.stretch, actor.plans, k, world);
  }
};

}  // namespace kinegraph

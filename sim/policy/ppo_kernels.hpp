// Proximal policy optimisation (Schulman and others, 2017), on costs in place of rewards.
//
// An interval's cost c counts as b = c / (c + usual), and a failed episode pays 1 for ever, so that ending
// never pays. The critic learns the discounted sum of b - baseline, which stays near 0, where f16 is fine.
#pragma once

#include "sim/policy/actor_kernels.hpp"

namespace kinegraph {

/// What changes between steps, and so lives in the device's memory.
template <class T>
struct PpoSettings {
  T discount, usualCost, baseline;
};

/// Sums over the intervals of one world, or of all.
template <class T>
struct PpoSums {
  T intervals, cost, bounded, advantage, squaredAdvantage;
  T divergence;  // of the actor as it was at each one's latest update

  KG_HD void add(const PpoSums& other) {
    *this = {intervals + other.intervals,
             cost + other.cost,
             bounded + other.bounded,
             advantage + other.advantage,
             squaredAdvantage + other.squaredAdvantage,
             divergence + other.divergence};
  }
};

template <class T>
struct PpoSample {
  T advantage, target, divergence;
};

template <class T>
struct PpoView {
  EnvironmentView<T> environment;
  ActorView<T> actor;
  const PpoSettings<T>* settings;
  Table<T> values;
  PpoSample<T>* samples;  // by row
  PpoSums<T>*byWorld, *total;
};

/// Generalised advantages (Schulman and others, 2016): A[k] = d[k] + discount lambda A[k + 1], with
/// d[k] = b[k] + discount V[k + 1] - V[k].
template <class T>
struct EstimateAdvantages {
  static constexpr const char* kName = "estimate advantages";
  static constexpr Stage kStage = Stage::Cost;

  PpoView<T> ppo;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int world, std::byte* /*workspace*/) const {
    constexpr T kLambda = T(0.92), kFailureValue = 10;  // of b - baseline = 1, for ever
    const EnvironmentView<T>& environment = ppo.environment;
    const auto [discount, usual, baseline] = *ppo.settings;
    const int count = environment.intervalsOf(world), last = environment.horizon.intervals;
    const bool failed = environment.ends[world].instant <= last;
    T next = failed ? kFailureValue * (1 - baseline) : ppo.values.get(environment.rowOf(last, world), 0);
    T advantage = 0;
    PpoSums<T> sums{};
    for (int k = last - 1; k >= 0; --k) {
      const int row = environment.rowOf(k, world);
      ppo.samples[row] = {};
      if (k >= count) continue;
      T cost = 0;
      for (const int term : each(environment.plans.termCosts.width))
        cost += environment.costOf(term, k, world);
      const bool sound = isFinite(cost);
      const T bounded = sound ? cost / (cost + usual) : 1, value = ppo.values.get(row, 0);
      advantage = kFailureValue * (1 - discount) * (bounded - baseline) + discount * next - value +
                  discount * kLambda * advantage;
      next = value;
      ppo.samples[row] = {advantage, value + advantage, 0};
      sums.add({1, sound ? cost : 0, bounded, advantage, square(advantage), 0});
    }
    ppo.byWorld[world] = sums;
  }
};

/// One team adds up all the worlds, in an order that never changes.
template <class T>
struct SumWorlds {
  static constexpr const char* kName = "sum worlds";
  static constexpr Stage kStage = Stage::Cost;

  PpoView<T> ppo;

  template <class Team>
  KG_HD void operator()(const Team& team, int /*item*/, std::byte* /*workspace*/) const {
    PpoSums<T> own{};
    for (const int world : team.share(ppo.environment.plans.worlds)) own.add(ppo.byWorld[world]);
    const PpoSums<T> all{team.sum(own.intervals),        team.sum(own.cost),
                         team.sum(own.bounded),          team.sum(own.advantage),
                         team.sum(own.squaredAdvantage), team.sum(own.divergence)};
    if (team.lane == 0) *ppo.total = all;
  }
};

/// After the last update.
template <class T>
struct SumDivergences {
  static constexpr const char* kName = "sum divergences";
  static constexpr Stage kStage = Stage::Cost;

  PpoView<T> ppo;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int world, std::byte* /*workspace*/) const {
    T sum = 0;
    for (const int k : each(ppo.environment.intervalsOf(world)))
      sum += ppo.samples[ppo.environment.rowOf(k, world)].divergence;
    ppo.byWorld[world].divergence = sum;
  }
};

/// For each row from `first` on, the derivatives by the networks' outputs of half the critic's squared error,
/// and of max(r A, clip(r) A). Here r is the ratio of the drawn action's densities, now and when it was
/// drawn.
template <class T>
struct PpoErrors {
  static constexpr const char* kName = "ppo errors";
  static constexpr Stage kStage = Stage::Cost;

  PpoView<T> ppo;
  Table<T> outputGradients, valueGradients;
  int first;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int item, std::byte* /*workspace*/) const {
    constexpr T kClip = T(0.2), kLargestAdvantage = 6, kLargestRatio = 3;
    // Beyond this, tanh is flat and an output's noise would find nothing; so it is pulled back.
    constexpr T kSaturated = 2, kPull = T(0.1);
    const EnvironmentView<T>& environment = ppo.environment;
    const int row = first + item, k = row / environment.plans.worlds, world = row % environment.plans.worlds;
    const int actions = environment.actionCount();
    const bool counts = k < environment.intervalsOf(world);
    PpoSample<T>& sample = ppo.samples[row];
    valueGradients.set(row, 0, counts ? ppo.values.get(row, 0) - sample.target : 0);

    const T* drawn = ppo.actor.drawn(k, world);
    const T perNoise = 1 / ppo.actor.settings->noise;
    T logRatio = 0, divergence = 0;
    for (const int i : each(actions)) {
      if (environment.isFixed(i)) continue;
      const T output = ppo.actor.outputs.get(row, i);
      logRatio += square(drawn[2 * i + 1] - drawn[2 * i]) - square(drawn[2 * i + 1] - output);
      divergence += square(output - drawn[2 * i]);
    }
    sample.divergence = divergence * square(perNoise) / 2;
    const T ratio = exp(lesser(logRatio * square(perNoise) / 2, log(kLargestRatio)));
    const PpoSums<T>& total = *ppo.total;
    const T mean = total.advantage / total.intervals;
    const T deviation = sqrt(greater(total.squaredAdvantage / total.intervals - square(mean), T(1e-12)));
    const T advantage = clamp((sample.advantage - mean) / deviation, -kLargestAdvantage, kLargestAdvantage);
    const bool clipped = advantage < 0 ? ratio > 1 + kClip : ratio < 1 - kClip;
    // In units of the noise, which Adam does not see.
    const T factor = clipped ? 0 : advantage * ratio * perNoise;
    for (const int i : each(actions)) {
      const T output = ppo.actor.outputs.get(row, i),
              beyond = output - clamp(output, -kSaturated, kSaturated);
      outputGradients.set(
          row, i,
          counts && !environment.isFixed(i) ? factor * (drawn[2 * i + 1] - output) + kPull * beyond : 0);
    }
  }
};

}  // namespace kinegraph

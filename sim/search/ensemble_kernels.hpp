// A search direction from noisy plans that each meet one variant, and the plans along it.
#pragma once

#include "sim/search/draw_kernels.hpp"

namespace kinegraph {

/// The means that are searched along: of the better draws in all variants, in the third of them that do
/// worst, and in every fourth, which is rougher and so leaves a hollow; and of each variant's best draw.
enum Direction { kOfAll, kOfWorst, kOfFew, kOfBest, kDirectionCount };

/// Every world gets noise of its own about the incumbent. A variant's draws come in opposite pairs.
template <class T>
struct DrawForEach {
  static constexpr const char* kName = "draw for each";
  static constexpr Stage kStage = Stage::Update;

  Horizon<T> horizon;
  Knots<T> knots;
  const IterationSettings<T>* settings;
  Series<T> incumbent, actions;
  int variants;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int width = horizon.columns.actions, draw = world / variants;
    const Noise<T> noise(knots, settings->key[draw / 2][world % variants], width,
                         draw % 2 == 0 ? settings->noise : -settings->noise);
    for (const int entry : team.share(horizon.intervals * width)) {
      const int k = entry / width, i = entry % width;
      actions(k + 1, world)[i] = incumbent(k + 1, 0)[i] + noise(k, i);
    }
  }
};

/// Weighs the best third of a variant's draws by the logarithm of their rank. Ranks are blind to how hard
/// the variant is, and to the size of a jump in its cost.
template <class T>
struct WeighDraws {
  static constexpr const char* kName = "weigh draws";
  static constexpr Stage kStage = Stage::Update;

  const T* costs;
  int draws, variants;
  T* weights;  // [worlds][kDirectionCount]

  template <class Team>
  KG_HD void operator()(const Team& team, int variant, std::byte* /*workspace*/) const {
    const T own = leastCost(variant);
    int worse = 0;
    for (const int other : team.share(variants)) worse += leastCost(other) > own;
    const bool amongWorst = 3 * team.sum(worse) < variants;
    const int elite = (draws + 2) / 3;
    for (const int draw : team.share(draws)) {
      const int world = draw * variants + variant;
      int rank = 0;
      for (const int other : each(draws)) rank += costs[other * variants + variant] < costs[world];
      const T weight = rank < elite && isFinite(costs[world]) ? log(T(elite + 1) / T(rank + 1)) : 0;
      T* in = weights + kDirectionCount * world;
      in[kOfAll] = weight;
      in[kOfWorst] = amongWorst ? weight : 0;
      in[kOfFew] = variant % 4 == 0 ? weight : 0;
      in[kOfBest] = rank == 0 ? weight : 0;
    }
  }

  KG_HD T leastCost(int variant) const {
    T least = kInfinity<T>;
    for (const int draw : each(draws)) least = lesser(least, costs[draw * variants + variant]);
    return least;
  }
};

/// Replaces the draws of one interval by plans along their weighted means, each in all the variants. Plan 0
/// is the incumbent, and the others take the directions in turns, with steps that grow by a constant factor.
template <class T>
struct StepAlongDraws {
  static constexpr const char* kName = "step along draws";
  static constexpr Stage kStage = Stage::Update;
  static constexpr float kShortestStep = 0.4F, kLongestStep = 6;

  Series<T> incumbent, actions;
  const T* weights;
  int plans, variants;

  template <class Team>
  KG_HD void operator()(const Team& team, int k, std::byte* /*workspace*/) const {
    for (const int i : team.share(actions.width)) {
      const T from = incumbent(k + 1, 0)[i];
      T sums[kDirectionCount] = {}, totals[kDirectionCount] = {};
      for (const int world : each(plans * variants)) {
        for (const int direction : each(kDirectionCount)) {
          const T weight = weights[kDirectionCount * world + direction];
          if (weight > 0) sums[direction] += weight * (actions(k + 1, world)[i] - from);
          totals[direction] += weight;
        }
      }
      for (const int plan : each(plans)) {
        const int direction = plan == 0 ? 0 : (plan - 1) % kDirectionCount;
        const T step = kShortestStep * exp(log(T(kLongestStep / kShortestStep)) * T(plan) / T(plans));
        const T value =
            plan == 0 || totals[direction] == 0 ? from : from + step * sums[direction] / totals[direction];
        for (const int variant : each(variants)) actions(k + 1, plan * variants + variant)[i] = value;
      }
    }
  }
};

}  // namespace kinegraph

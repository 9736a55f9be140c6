// A search direction from noisy plans that each meet one variant, and the plans along it.
#pragma once

#include "sim/search/draw_kernels.hpp"

namespace kinegraph {

/// The means that are searched along: of the better draws in all variants, in the third of them that do
/// worst, and in every fourth, which is rougher and so leaves a hollow; and of each variant's best draw.
enum Direction { kOfAll, kOfWorst, kOfFew, kOfBest, kDirectionCount };

/// A degree of freedom whose deviation the actions may answer.
template <class T>
struct Watched {
  int dof;
  T scale;  // to its body's radii, or to radians
};

/// A variant's first draw is the incumbent. The others have noise of their own about it, in opposite pairs.
template <class T>
struct DrawForEach {
  static constexpr const char* kName = "draw for each";
  static constexpr Stage kStage = Stage::Update;

  Horizon<T> horizon;
  Knots<T> knots;
  const IterationSettings<T>* settings;
  Series<T> incumbent, actions;
  Series<T> offsets;  // from the incumbent, before any feedback
  int variants;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int width = horizon.columns.actions, draw = world / variants;
    const T size = draw % 2 == 0 ? settings->noise : -settings->noise;
    const Noise<T> noise(knots, settings->key[(draw + 1) / 2][world % variants], width, draw == 0 ? 0 : size);
    for (const int entry : team.share(horizon.intervals * width)) {
      const int k = entry / width, i = entry % width;
      const T from = incumbent(k + 1, 0)[i], value = horizon.actions[i].bounds.clamp(from + noise(k, i));
      actions(k + 1, world)[i] = value;
      offsets(k, world)[i] = value - from;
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

/// The watched deviations e of the variants at one instant, as regressors: each variant's
///   c = w S^2 (e - mean e) / (floor^2 + mean w |S (e - mean e)|^2),  with scales S.
/// Divided by the whole spread, the ways in which they differ most get the most gain.
template <class T>
struct CompareVariants {
  static constexpr const char* kName = "compare variants";
  static constexpr Stage kStage = Stage::Update;
  /// In scaled units. The weight w is a half at the second, since no gain brings back what has been dropped.
  static constexpr float kSpreadFloor = 0.1F, kOutlying = 0.6F;

  Structure<T> model;
  Series<T> reference, states;  // at each instant
  const Watched<T>* watched;
  int variants;
  Series<T> regressors, means;

  template <class Team>
  KG_HD void operator()(const Team& team, int k, std::byte* /*workspace*/) const {
    const int count = means.width;
    T total = 0, spread = 0;
    for (const int variant : team.share(variants)) {
      const T weight = weightOf(k, variant);
      total += weight;
      for (const int j : each(count)) regressors(k, variant)[j] = weight * deviation(k, variant, j);
    }
    total = team.sum(total);
    team.sync();
    for (const int j : team.share(count)) {
      T sum = 0;
      for (const int variant : each(variants)) sum += regressors(k, variant)[j];
      means(k, 0)[j] = total > 0 ? sum / total : 0;
    }
    team.sync();
    for (const int variant : team.share(variants)) {
      const T weight = weightOf(k, variant);
      for (const int j : each(count)) {
        const T centred = watched[j].scale * (deviation(k, variant, j) - means(k, 0)[j]);
        regressors(k, variant)[j] = weight * watched[j].scale * centred;
        spread += weight * square(centred);
      }
    }
    spread = square(T(kSpreadFloor)) + team.sum(spread) / T(variants);
    for (const int variant : team.share(variants)) {
      for (const int j : each(count)) regressors(k, variant)[j] /= spread;
    }
  }

  KG_HD T deviation(int k, int variant, int j) const {
    const T found = positionDifference(model, watched[j].dof, reference(k, 0), states(k, variant));
    return isFinite(found) ? found : 0;
  }

  KG_HD T weightOf(int k, int variant) const {
    T squared = 0;
    for (const int j : each(means.width))
      squared += square(watched[j].scale * deviation(k, variant, j) / kOutlying);
    return 1 / (1 + square(squared));
  }
};

/// Replaces the draws of one interval by plans along their weighted means, each in all the variants. Plan 0
/// is the incumbent, and the others take the directions in turns, with steps that grow by a constant factor.
/// Variants that want opposite things cancel in a mean, so two more turns change the gains by the draws'
/// slope along the regressors: with the mean of all, and alone.
template <class T>
struct StepAlongDraws {
  static constexpr const char* kName = "step along draws";
  static constexpr Stage kStage = Stage::Update;
  static constexpr float kShortestStep = 0.4F, kLongestStep = 6;
  static constexpr int kGainsAlone = kDirectionCount + 1;

  Feedback<T> incumbent;
  Series<T> offsets, regressors, means;
  const T* weights;
  const Watched<T>* watched;
  int plans, variants;
  Series<T> slopes, actions, gains;

  template <class Team>
  KG_HD void operator()(const Team& team, int k, std::byte* /*workspace*/) const {
    const int columns = gains.width / greater(actions.width, 1), count = means.width;
    const int turns = count > 0 ? kGainsAlone + 1 : kDirectionCount;
    for (const int i : team.share(actions.width)) {
      T mean[kDirectionCount];
      T* slope = slopes(k, 0) + i * count;
      averageDraws(k, i, mean, slope);
      for (const int plan : each(plans)) {
        const int turn = plan == 0 ? 0 : (plan - 1) % turns;
        const T step =
            plan == 0 ? 0 : kShortestStep * exp(log(T(kLongestStep / kShortestStep)) * T(plan) / T(plans));
        T value = incumbent.actions(k + 1, 0)[i];
        if (turn != kGainsAlone) value += step * mean[turn < kDirectionCount ? turn : kOfAll];
        T* gain = gains(k, plan) + i * columns;
        for (const int j : each(columns)) gain[j] = incumbent.gains(k, 0)[i * columns + j];
        for (int j = 0; turn >= kDirectionCount && j < count; ++j) {
          gain[watched[j].dof] += step * slope[j];
          value -= step * slope[j] * means(k, 0)[j];
        }
        for (const int variant : each(variants)) actions(k + 1, plan * variants + variant)[i] = value;
      }
    }
  }

  /// Of action `i`: its mean offset by direction, and its slope by watched deviation.
  KG_HD void averageDraws(int k, int i, T* mean, T* slope) const {
    T totals[kDirectionCount] = {};
    for (const int direction : each(kDirectionCount)) mean[direction] = 0;
    for (const int j : each(means.width)) slope[j] = 0;
    for (const int variant : each(variants)) {
      T own = 0;
      for (int world = variant; world < plans * variants; world += variants) {
        const T* weight = weights + kDirectionCount * world;
        for (const int direction : each(kDirectionCount)) {
          mean[direction] += weight[direction] * offsets(k, world)[i];
          totals[direction] += weight[direction];
        }
        own += weight[kOfAll] * offsets(k, world)[i];
      }
      for (const int j : each(means.width)) slope[j] += own * regressors(k, variant)[j];
    }
    for (const int direction : each(kDirectionCount))
      mean[direction] /= totals[direction] > 0 ? totals[direction] : 1;
    for (const int j : each(means.width)) slope[j] /= totals[kOfAll] > 0 ? totals[kOfAll] : 1;
  }
};

}  // namespace kinegraph

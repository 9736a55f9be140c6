// Short-horizon actor-critic (Xu and others, 2022): returns, and the gradient of a window's
// discounted cost plus the critic's value at its end.
#pragma once

#include "sim/policy/actor_kernels.hpp"

namespace kinegraph {

/// What changes between steps, and so lives in the device's memory.
template <class T>
struct ShacSettings {
  T discount;
  T costScale;                     // makes the value of the usual cost, paid for ever, 1
  T usualAdjoint, longestAdjoint;  // the first is the unit of the gradients in the networks, for f16's sake
};

/// What one world did in one window.
template <class T>
struct WindowResult {
  int intervals;  // before its episode ended
  T loss, cost;   // the first is what is differentiated; the second is the plain sum
  T logAdjoints;  // the sum over its intervals
};

template <class T>
struct ShacView {
  EnvironmentView<T> environment;
  ActorView<T> actor;
  const ShacSettings<T>* settings;
  WindowResult<T>* results;
  Series<T> weights;        // [instants][worlds]: of each instant's cost in the loss
  Series<T> costGradients;  // [instants][worlds][Columns]
  Series<T> adjoints;       // the gradient's rows, by physics step
  Series<T> byLastAction;   // [worlds]
  Table<T> byInputs, byCriticInputs;

  KG_HD int intervals() const { return environment.horizon.intervals; }
  KG_HD T weightedCostGradient(int k, int world, int column) const {
    const T weight = *weights(k, world);
    return weight == 0 ? 0 : weight * costGradients(k, world)[column];
  }
  /// The gradient by an action of interval `k`, through every control that it is a part of.
  KG_HD T byControls(int k, int world, int i) const {
    const Horizon<T>& horizon = environment.horizon;
    const int first = k * horizon.hold + environment.delayOf(world);
    T sum = 0;
    for (const int step :
         each(first, lesser(first + (horizon.spline ? 2 : 1) * horizon.hold, horizon.steps()))) {
      const int since = step - first;
      const T share = since < horizon.hold ? horizon.blend(since) : 1 - horizon.blend(since - horizon.hold);
      sum += share * adjoints(step, world)[horizon.columns.tangent + horizon.actions[i].actuator];
    }
    return horizon.actions[i].scale * sum;
  }
  /// The gradient by a feature at instant `k`. The critic's is at the last, and the actor's at the others.
  KG_HD T byFeature(int i, int k, int world) const {
    const bool ofCritic = k == intervals(), apart = environment.featureCount > environment.actorFeatures;
    const int column = ofCritic && apart ? i - environment.actorFeatures : i,
              row = environment.rowOf(k, world);
    if (column < 0 || (!ofCritic && i >= environment.actorFeatures)) return 0;
    if (abs((ofCritic ? actor.criticInputs : actor.inputs).get(row, column)) >= T(kLargestFeature)) return 0;
    return (ofCritic ? byCriticInputs : byInputs).get(row, column) * actor.scale(i) * settings->usualAdjoint;
  }
};

/// Weighs each instant's cost c in the loss, the sum of discount^k c[k] plus discount^n V[n], and works out
/// the critic's TD(lambda) targets: R[k] = c[k] + discount (lambda R[k + 1] + (1 - lambda) V[k + 1]).
template <class T>
struct WeighReturns {
  static constexpr const char* kName = "weigh returns";
  static constexpr Stage kStage = Stage::Cost;

  ShacView<T> shac;
  Table<T> values, valueGradients;  // of the slow critic
  Series<T> targets;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int world, std::byte* /*workspace*/) const {
    shac.results[world] = weigh(world, shac.environment.ends[world].instant);
  }

  KG_HD T costAt(int k, int world) const {
    const Series<T>& costs = shac.environment.plans.termCosts;
    T sum = 0;
    for (int i = 0; i < costs.width; ++i) sum += costs(k, world)[i];
    return sum;
  }

  /// `end` is the first instant beyond a limit.
  KG_HD WindowResult<T> weigh(int world, int end) const {
    constexpr T kLambda = T(0.95), kWorstValue = 20;
    const ShacSettings<T>& settings = *shac.settings;
    const int last = shac.intervals();
    const auto valueAt = [&](int k) { return values.get(shac.environment.rowOf(k, world), 0); };
    // An episode that ends goes on paying its last cost and the usual one, so that ending never pays.
    const T endValue =
        end > last ? valueAt(last)
        : end == 0
            ? 0
            : lesser(kWorstValue, 1 + settings.costScale * costAt(end - 1, world) / (1 - settings.discount));
    WindowResult<T> result{.intervals = lesser(end, last), .loss = endValue};
    T mixed = endValue;
    for (int k = result.intervals - 1; k >= 0; --k) {
      const T cost = costAt(k, world);
      *targets(k, world) = lesser(kWorstValue, settings.costScale * cost + settings.discount * mixed);
      mixed = kLambda * *targets(k, world) + (1 - kLambda) * valueAt(k);
      result.loss = settings.costScale * cost + settings.discount * result.loss;
      result.cost += cost;
    }
    T discounted = 1;
    for (int k = 0; k < last; ++k, discounted *= settings.discount)
      *shac.weights(k, world) = k < end ? discounted * settings.costScale : 0;
    valueGradients.set(shac.environment.rowOf(last, world), 0,
                       end > last ? discounted / settings.usualAdjoint : 0);
    return result;
  }
};

/// Writes the loss's partial derivatives into the rows that the backward pass sums.
template <class T>
struct SeedWindow {
  static constexpr const char* kName = "seed window";
  static constexpr Stage kStage = Stage::Cost;

  ShacView<T> shac;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const Horizon<T>& horizon = shac.environment.horizon;
    const int step = item / shac.environment.plans.worlds, world = item % shac.environment.plans.worlds;
    const int costed = step % horizon.hold == 0 ? horizon.columns.tangent : 0;
    for (const int i : team.share(shac.adjoints.width)) {
      shac.adjoints(step, world)[i] =
          i < costed ? shac.weightedCostGradient(step / horizon.hold, world, i) : 0;
    }
  }
};

/// The gradient by the observations of instant k, from every instant whose history holds them.
template <class T>
struct PullHistory {
  static constexpr const char* kName = "pull history";
  static constexpr Stage kStage = Stage::Policy;

  ShacView<T> shac;
  Series<T> byObserved;  // [worlds]
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const EnvironmentView<T>& environment = shac.environment;
    T* sums = byObserved(0, world);
    for (const int row : team.share(byObserved.width)) sums[row] = 0;
    // At one lag, no two features of a network have the same row.
    for (const int lag : each(lesser(environment.past, shac.intervals() - k) + 1)) {
      team.sync();
      const FeatureKind kind = k + lag == shac.intervals() ? FeatureKind::Exact : FeatureKind::Observed;
      for (const int i : team.share(environment.featureCount)) {
        const Feature& feature = environment.features[i];
        if (feature.kind == kind && feature.part == lag)
          sums[feature.address] += shac.byFeature(i, k + lag, world);
      }
    }
  }
};

/// The reverse of Observe. It completes the gradient by instant k's state, and shortens one that a contact
/// has blown up: a few such worlds would drown all the others.
template <class T>
struct PullObservation {
  static constexpr const char* kName = "pull observation";
  static constexpr Stage kStage = Stage::Policy;

  ShacView<T> shac;
  Series<T> throughObserved;  // [worlds][Columns], in which the action is the one before the instant
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const EnvironmentView<T>& environment = shac.environment;
    const Columns& columns = environment.horizon.columns;
    const T* through = throughObserved(0, world);
    const auto entry = [&](int column) -> T& {
      return column < columns.tangent ? shac.adjoints(k * environment.horizon.hold, world)[column]
                                      : shac.byLastAction(0, world)[column - columns.tangent];
    };
    T squared = 0;
    for (const int column : team.share(columns.states())) {
      T sum = through[column] + (column < columns.tangent ? entry(column)
                                                          : shac.weightedCostGradient(k, world, column) +
                                                                through[column + columns.actions]);
      for (const int i : each(environment.observed.width > 0 ? 0 : environment.featureCount)) {
        if (!environment.features[i].dependsOn(column)) continue;
        sum += shac.byFeature(i, k, world) *
               environment.template feature<Dual<T>>(i, k, world, column).derivative[0];
      }
      entry(column) = sum;
      squared += sum * sum;
    }
    const T length = sqrt(team.sum(squared)), longest = shac.settings->longestAdjoint;
    for (const int column : team.share(length <= longest ? 0 : columns.states())) {
      entry(column) = isFinite(length) ? entry(column) * (longest / length) : 0;
    }
    if (team.lane == 0 && k < shac.results[world].intervals) {
      shac.results[world].logAdjoints +=
          log(isFinite(length) ? greater(length, T(1e-12)) : shac.settings->usualAdjoint);
    }
  }
};

/// The reverse of Decide.
template <class T>
struct PullAction {
  static constexpr const char* kName = "pull action";
  static constexpr Stage kStage = Stage::Policy;

  ShacView<T> shac;
  Table<T> outputGradients;
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const EnvironmentView<T>& environment = shac.environment;
    const ActorView<T>& actor = shac.actor;
    const Columns& columns = environment.horizon.columns;
    const T longest = shac.settings->longestAdjoint;
    for (const int i : team.share(columns.actions)) {
      T sum = shac.weightedCostGradient(k, world, columns.states() + i);
      if (columns.remembered > 0) sum += shac.byLastAction(0, world)[i];
      sum += shac.byControls(k, world, i);
      const T share = squashed(actor.drawn(k, world)[2 * i + 1]);
      const T asked = environment.actionFor(i, k, world, share);
      const bool bounded = environment.horizon.actions[i].bounds.clamp(asked) != asked;
      sum = isFinite(sum) && !bounded
                ? clamp(sum * environment.reaches[2 * i + 1] * (1 - share * share), -longest, longest)
                : 0;
      outputGradients.set(environment.rowOf(k, world), i, sum / shac.settings->usualAdjoint);
    }
  }
};

/// The derivative of half the critic's squared error, at instants from `first` on.
template <class T>
struct CriticError {
  static constexpr const char* kName = "critic error";
  static constexpr Stage kStage = Stage::Cost;

  ShacView<T> shac;
  Table<T> values, valueGradients;
  Series<T> targets;
  int first, instants;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    for (const int k : team.share(first, first + instants)) {
      const int row = shac.environment.rowOf(k, world);
      valueGradients.set(row, 0,
                         k < shac.results[world].intervals ? values.get(row, 0) - *targets(k, world) : 0);
    }
  }
};

}  // namespace kinegraph

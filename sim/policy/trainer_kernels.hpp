// Short-horizon actor-critic (Xu and others, 2022): episodes, their returns, and the gradient of a window's
// discounted cost plus the critic's value at its end.
#pragma once

#include "sim/policy/actor_kernels.hpp"
#include "sim/task/cost_kernels.hpp"

namespace kinegraph {

/// What changes between steps, and so lives in the device's memory.
template <class T>
struct TrainerKnobs {
  RandomKey key;
  T discount;
  T costScale;                     // makes the value of the usual cost, paid for ever, 1
  T usualAdjoint, longestAdjoint;  // the first is the unit of the gradients in the networks, for f16's sake
  T statisticsShare;               // of this step in them
  T spread, push;
  T slowest, fastest;
  int episodeWindows;
};

/// How a degree of freedom's start varies.
template <class T>
struct StartSpread {
  T position, speed, push;  // in the knobs' spread and push
  bool anywhere;            // half of the episodes start at any angle
};

/// What one world did in one window.
template <class T>
struct WindowResult {
  int intervals;  // before its episode ended
  int mostContacts;
  bool diverged;
  T loss, cost;   // the first is what is differentiated; the second is the plain sum
  T logAdjoints;  // the sum over its intervals
};

/// Episodes begin and end between windows, so that no gradient passes through a reset. A world whose episode
/// ends within a window is simulated on, and counts for nothing.
template <class T>
struct TrainerView {
  ActorView<T> actor;
  const TrainerKnobs<T>* knobs;
  Series<T> episodes;  // [worlds][the state | the last action | the command | windows left]
  WindowResult<T>* results;
  Series<T> weights;        // [instants][worlds]: of each instant's cost in the loss
  Series<T> costGradients;  // [instants][worlds][Columns]
  Series<T> adjoints;       // the gradient's rows, by physics step
  Series<T> byLastAction;   // [worlds]

  KG_HD int intervals() const { return actor.stretch.intervals; }
  KG_HD T weightedCostSlope(int k, int world, int column) const {
    const T weight = *weights(k, world);
    return weight == 0 ? 0 : weight * costGradients(k, world)[column];
  }
  /// The gradient by an action through the controls of interval `k`: by its own, or by the one before.
  KG_HD T byControls(int k, int world, int i, bool before) const {
    const Stretch<T>& stretch = actor.stretch;
    T sum = 0;
    for (const int step : each(k < intervals() ? stretch.hold : 0)) {
      const T slope =
          adjoints(k * stretch.hold + step, world)[stretch.columns.tangent + stretch.actions[i].actuator];
      sum += (before ? 1 - stretch.blend(step) : stretch.blend(step)) * slope;
    }
    return stretch.actions[i].scale * sum;
  }
};

/// Sets each world's first state: where it was, now and then with a push, or a new random start.
template <class T>
struct BeginWindow {
  static constexpr const char* kName = "begin window";
  static constexpr Stage kStage = Stage::Update;

  TrainerView<T> trainer;
  ModelView<T> model;
  const T* start;  // a state row
  const StartSpread<T>* spreads;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const TrainerKnobs<T>& knobs = *trainer.knobs;
    const RandomKey key = knobs.key[world];
    const int size = model.stateSize(), actions = trainer.actor.stretch.columns.actions;
    T *episode = trainer.episodes(0, world), *state = trainer.actor.plans.states(0, world);
    T &command = episode[size + actions], &windowsLeft = episode[size + actions + 1];
    const bool fresh = windowsLeft < 1, pushed = !fresh && key[0].uniform() < 0.25F;
    for (const int i : team.share(size)) state[i] = fresh ? start[i] : episode[i];
    for (const int i : team.share(actions))
      trainer.actor.plans.actions(0, world)[i] = fresh ? 0 : episode[size + i];
    team.sync();

    const auto either = [&](int stream, int i) { return 2 * T(key[stream][i].uniform()) - 1; };
    const auto offset = [&](int i) {
      return either(1, i) *
             (spreads[i].anywhere && world % 2 == 1 ? kPi<T> : knobs.spread * spreads[i].position);
    };
    for (const int i : team.share(model.nv)) {
      if (fresh) movePosition(model, i, start, offset, state);
      state[model.nq + i] += either(2, i) * (fresh    ? knobs.spread * spreads[i].speed
                                             : pushed ? knobs.push * spreads[i].push
                                                      : 0);
    }
    if (team.lane != 0) return;
    // Episodes differ in length, so that the worlds soon fall out of step.
    if (fresh) windowsLeft = T(1 + static_cast<int>(T(knobs.episodeWindows) * (1 + either(3, 0) / 2)));
    if (fresh || key[4].uniform() < 0.1F)
      command = knobs.slowest + (knobs.fastest - knobs.slowest) * T(key[5].uniform());
    trainer.actor.commands[3 * world] = command;
  }
};

/// Finds where each episode ends, weighs its costs, and works out the critic's TD(lambda) targets.
template <class T>
struct EndWindow {
  static constexpr const char* kName = "end window";
  static constexpr Stage kStage = Stage::Cost;

  TrainerView<T> trainer;
  const WorldStatus* status;
  const TermView<T>* terms;
  Series<T> residuals;
  Table<T> values, valueGradients;  // of the slow critic
  Series<T> targets;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const PlansView<T>& plans = trainer.actor.plans;
    const int size = plans.states.width, actions = plans.actions.width, last = trainer.intervals();
    T* episode = trainer.episodes(0, world);
    for (const int i : team.share(size)) episode[i] = plans.states(trainer.actor.stretch.steps(), world)[i];
    for (const int i : team.share(actions)) episode[size + i] = plans.actions(last, world)[i];
    int end = last + 1;
    for (int first = 0; first <= last && end > last; first += team.size) {
      const bool beyond = first + team.lane <= last && beyondALimit(first + team.lane, world);
      for (int lane = 0; lane < team.size && end > last; ++lane) {
        if (team.any(beyond && lane == team.lane)) end = first + lane;
      }
    }
    if (team.lane != 0) return;
    const bool diverged = status[world].divergedAt != kNone;
    trainer.results[world] = weigh(world, diverged ? 0 : end);
    trainer.results[world].mostContacts = status[world].mostContacts;
    trainer.results[world].diverged = diverged;
    episode[size + actions + 1] = end > last && !diverged ? episode[size + actions + 1] - 1 : 0;
  }

  KG_HD bool beyondALimit(int k, int world) const {
    bool beyond = false;
    for (int i = 0; i < trainer.actor.plans.termCosts.width; ++i) {
      T squared = 0;
      for (int row = terms[i].rows.begin; row < terms[i].rows.end; ++row) {
        const T r = residuals(k, world)[row];
        squared +=
            (terms[i].norm == Norm::Above && r < 0) || (terms[i].norm == Norm::Below && r > 0) ? 0 : r * r;
      }
      beyond |= !(sqrt(squared) <= terms[i].limit);
    }
    return beyond;
  }

  KG_HD T costAt(int k, int world) const {
    const Series<T>& costs = trainer.actor.plans.termCosts;
    T sum = 0;
    for (int i = 0; i < costs.width; ++i) sum += costs(k, world)[i];
    return sum;
  }

  /// `end` is the first instant beyond a limit.
  KG_HD WindowResult<T> weigh(int world, int end) const {
    constexpr T kLambda = T(0.95), kWorstValue = 20;
    const TrainerKnobs<T>& knobs = *trainer.knobs;
    const int last = trainer.intervals();
    const auto valueAt = [&](int k) { return values.get(trainer.actor.rowOf(k, world), 0); };
    // An episode that ends goes on paying its last cost and the usual one, so that ending never pays.
    const T endValue =
        end > last ? valueAt(last)
        : end == 0 ? 0
                   : lesser(kWorstValue, 1 + knobs.costScale * costAt(end - 1, world) / (1 - knobs.discount));
    WindowResult<T> result{.intervals = lesser(end, last), .loss = endValue};
    T mixed = endValue;
    for (int k = result.intervals - 1; k >= 0; --k) {
      const T cost = costAt(k, world);
      *targets(k, world) = lesser(kWorstValue, knobs.costScale * cost + knobs.discount * mixed);
      mixed = kLambda * *targets(k, world) + (1 - kLambda) * valueAt(k);
      result.loss = knobs.costScale * cost + knobs.discount * result.loss;
      result.cost += cost;
    }
    T discounted = 1;
    for (int k = 0; k < last; ++k, discounted *= knobs.discount)
      *trainer.weights(k, world) = k < end ? discounted * knobs.costScale : 0;
    valueGradients.set(trainer.actor.rowOf(last, world), 0, end > last ? discounted / knobs.usualAdjoint : 0);
    return result;
  }
};

/// Writes the loss's partial derivatives into the rows that the backward pass sums.
template <class T>
struct SeedWindow {
  static constexpr const char* kName = "seed window";
  static constexpr Stage kStage = Stage::Cost;

  TrainerView<T> trainer;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const Stretch<T>& stretch = trainer.actor.stretch;
    const int step = item / trainer.actor.plans.worlds, world = item % trainer.actor.plans.worlds;
    const int costed = step % stretch.hold == 0 ? stretch.columns.tangent : 0;
    for (const int i : team.share(trainer.adjoints.width)) {
      trainer.adjoints(step, world)[i] =
          i < costed ? trainer.weightedCostSlope(step / stretch.hold, world, i) : 0;
    }
  }
};

/// The reverse of Observe. It completes the gradient by instant k's state, and shortens one that a contact
/// has blown up: a few such worlds would drown all the others.
template <class T>
struct PullObservation {
  static constexpr const char* kName = "pull observation";
  static constexpr Stage kStage = Stage::Policy;

  TrainerView<T> trainer;
  Table<T> inputGradients;
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* memory) const {
    const ActorView<T>& actor = trainer.actor;
    const Columns& columns = actor.stretch.columns;
    const int row = actor.rowOf(k, world);
    T* byFeature = reinterpret_cast<T*>(memory);
    for (const int i : team.share(actor.featureCount)) {
      const bool clipped = abs(actor.inputs.get(row, i)) >= actor.kLargestInput;
      byFeature[i] = clipped ? 0 : inputGradients.get(row, i) * actor.scale(i) * trainer.knobs->usualAdjoint;
    }
    team.sync();
    const Senses<T> senses = actor.senses(k, world);
    const auto entry = [&](int column) -> T& {
      return column < columns.tangent ? trainer.adjoints(k * actor.stretch.hold, world)[column]
                                      : trainer.byLastAction(0, world)[column - columns.tangent];
    };
    T squared = 0;
    for (const int column : team.share(columns.states())) {
      T sum = column < columns.tangent ? entry(column)
                                       : trainer.weightedCostSlope(k, world, column) +
                                             trainer.byControls(k, world, column - columns.tangent, true);
      for (int i = 0; i < actor.featureCount; ++i)
        sum += byFeature[i] * senses.slope(actor.features[i], column);
      entry(column) = sum;
      squared += sum * sum;
    }
    const T length = sqrt(team.sum(squared)), longest = trainer.knobs->longestAdjoint;
    for (const int column : team.share(length <= longest ? 0 : columns.states())) {
      entry(column) = isFinite(length) ? entry(column) * (longest / length) : 0;
    }
    if (team.lane == 0 && k < trainer.results[world].intervals) {
      trainer.results[world].logAdjoints +=
          log(isFinite(length) ? greater(length, T(1e-12)) : trainer.knobs->usualAdjoint);
    }
  }
};

/// The reverse of Decide.
template <class T>
struct PullAction {
  static constexpr const char* kName = "pull action";
  static constexpr Stage kStage = Stage::Policy;

  TrainerView<T> trainer;
  Table<T> outputGradients;
  int k;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const ActorView<T>& actor = trainer.actor;
    const Columns& columns = actor.stretch.columns;
    const T longest = trainer.knobs->longestAdjoint;
    for (const int i : team.share(columns.actions)) {
      T sum = trainer.weightedCostSlope(k, world, columns.states() + i);
      if (columns.remembered > 0) sum += trainer.byLastAction(0, world)[i];
      sum += trainer.byControls(k, world, i, false);
      const T half = actor.reaches[2 * i + 1],
              tanh = (actor.plans.actions(k + 1, world)[i] - actor.reaches[2 * i]) / half;
      sum = isFinite(sum) ? clamp(sum * half * (1 - tanh * tanh), -longest, longest) : 0;
      outputGradients.set(actor.rowOf(k, world), i, sum / trainer.knobs->usualAdjoint);
    }
  }
};

/// The slope of half the critic's squared error, at instants from `first` on.
template <class T>
struct CriticError {
  static constexpr const char* kName = "critic error";
  static constexpr Stage kStage = Stage::Cost;

  TrainerView<T> trainer;
  Table<T> values, valueGradients;
  Series<T> targets;
  int first, instants;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    for (const int k : team.share(first, first + instants)) {
      const int row = trainer.actor.rowOf(k, world);
      valueGradients.set(row, 0,
                         k < trainer.results[world].intervals ? values.get(row, 0) - *targets(k, world) : 0);
    }
  }
};

/// Moves one feature's mean and variance towards those of this window, at one instant of each world.
template <class T>
struct FollowFeature {
  static constexpr const char* kName = "follow feature";
  static constexpr Stage kStage = Stage::Update;

  TrainerView<T> trainer;

  template <class Team>
  KG_HD void operator()(const Team& team, int feature, std::byte* /*workspace*/) const {
    const ActorView<T>& actor = trainer.actor;
    T* statistics = actor.statistics + 2 * feature;
    T count = 0, sum = 0, squared = 0;
    for (const int world : team.share(actor.plans.worlds)) {
      const int k = world % trainer.intervals();
      if (k >= trainer.results[world].intervals) continue;
      const T offset = actor.senses(k, world).value(actor.features[feature]) - statistics[0];
      count += 1, sum += offset, squared += offset * offset;
    }
    count = team.sum(count), sum = team.sum(sum), squared = team.sum(squared);
    team.sync();
    if (team.lane != 0 || count == 0) return;
    const T share = trainer.knobs->statisticsShare, shift = share * sum / count;
    statistics[0] += shift;
    statistics[1] = greater(T(0), (1 - share) * statistics[1] + share * squared / count - shift * shift);
  }
};

}  // namespace kinegraph

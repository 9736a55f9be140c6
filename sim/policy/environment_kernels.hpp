// Episodes: how they begin, what a policy can see of them, and when they end.
//
// They begin and end between windows of a few intervals, so that no gradient passes through a reset. A world
// whose episode ends within a window is simulated on, and counts for nothing.
#pragma once

#include "sim/cost/cost_kernels.hpp"
#include "sim/math/random.hpp"
#include "sim/motion/plan_kernels.hpp"
#include "sim/policy/observation.hpp"

namespace kinegraph {

/// What changes between windows, and so lives in the device's memory.
template <class T>
struct EnvironmentSettings {
  RandomKey key;
  T spread, push;
  T slowest, fastest;  // commands
  int episodeWindows;
  T phase, phaseStep;  // of the gait, in radians: at the first instant, and for each interval
};

/// How a degree of freedom's start varies.
template <class T>
struct StartSpread {
  T position, speed, push;  // in the settings' spread and push
  bool anywhere;            // half of the episodes start at any angle
};

/// How one world came through a window.
struct EpisodeEnd {
  int instant;  // the first beyond a term's limit, else intervals + 1; 0 if it diverged
  int mostContacts;
  bool diverged;
};

template <class T>
struct EnvironmentView {
  Structure<T> model;
  Horizon<T> horizon;
  PlansView<T> plans;
  int featureCount;
  const Feature* features;
  T* commands;  // [worlds][3]: the target of the commanded term
  const EnvironmentSettings<T>* settings;
  Series<T> episodes;  // [worlds][the state | the last action | the command | windows left]
  EpisodeEnd* ends;

  /// Of a network's tables, for a world at instant k.
  KG_HD int rowOf(int k, int world) const { return k * plans.worlds + world; }
  /// With S = Dual<T>, its derivative by one of the Columns too.
  template <class S = T>
  KG_HD S feature(int i, int k, int world, int column = kNone) const {
    const RobotView<S> robot(
        {model, Inputs<T>::ofState(model, nullptr, plans.states(k * horizon.hold, world))}, column);
    return observe(
        features[i], robot,
        {plans.actions(k, world), settings->phase + T(k) * settings->phaseStep, commands[3 * world]});
  }
};

/// Sets each world's first state: where it was, now and then with a push, or a new random start.
template <class T>
struct ResetEpisodes {
  static constexpr const char* kName = "reset episodes";
  static constexpr Stage kStage = Stage::Update;

  EnvironmentView<T> environment;
  const T* start;  // a state row
  const StartSpread<T>* spreads;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const Structure<T>& model = environment.model;
    const EnvironmentSettings<T>& settings = *environment.settings;
    const RandomKey key = settings.key[world];
    const int size = model.stateSize(), actions = environment.horizon.columns.actions;
    T *episode = environment.episodes(0, world), *state = environment.plans.states(0, world);
    T &command = episode[size + actions], &windowsLeft = episode[size + actions + 1];
    const bool fresh = windowsLeft < 1, pushed = !fresh && key[0].uniform() < 0.25F;
    for (const int i : team.share(size)) state[i] = fresh ? start[i] : episode[i];
    for (const int i : team.share(actions))
      environment.plans.actions(0, world)[i] = fresh ? 0 : episode[size + i];
    team.sync();

    const auto either = [&](int stream, int i) { return 2 * T(key[stream][i].uniform()) - 1; };
    const auto offset = [&](int i) {
      return either(1, i) *
             (spreads[i].anywhere && world % 2 == 1 ? kPi<T> : settings.spread * spreads[i].position);
    };
    for (const int i : team.share(model.nv)) {
      if (fresh) movePosition(model, i, start, offset, state);
      state[model.nq + i] += either(2, i) * (fresh    ? settings.spread * spreads[i].speed
                                             : pushed ? settings.push * spreads[i].push
                                                      : 0);
    }
    if (team.lane != 0) return;
    // Episodes differ in length, so that the worlds soon fall out of step.
    if (fresh) windowsLeft = T(1 + static_cast<int>(T(settings.episodeWindows) * (1 + either(3, 0) / 2)));
    if (fresh || key[4].uniform() < 0.1F)
      command = settings.slowest + (settings.fastest - settings.slowest) * T(key[5].uniform());
    environment.commands[3 * world] = command;
  }
};

/// Finds where each episode ends, and keeps the last state of those that go on.
template <class T>
struct EndEpisodes {
  static constexpr const char* kName = "end episodes";
  static constexpr Stage kStage = Stage::Cost;

  EnvironmentView<T> environment;
  const WorldStatus* status;
  const TermView<T>* terms;
  Series<T> residuals;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const PlansView<T>& plans = environment.plans;
    const int size = plans.states.width, actions = plans.actions.width, last = environment.horizon.intervals;
    T* episode = environment.episodes(0, world);
    for (const int i : team.share(size)) episode[i] = plans.states(environment.horizon.steps(), world)[i];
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
    environment.ends[world] = {diverged ? 0 : end, status[world].mostContacts, diverged};
    T& windowsLeft = episode[size + actions + 1];
    windowsLeft = end > last && !diverged ? windowsLeft - 1 : 0;
  }

  KG_HD bool beyondALimit(int k, int world) const {
    bool beyond = false;
    for (int i = 0; i < environment.plans.termCosts.width; ++i) {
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
};

}  // namespace kinegraph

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

/// What an episode carries from window to window, besides its state, last action and past observations.
template <class T>
struct Episode {
  T windowsLeft;  // below 1, the next window begins a new one
  T age;          // in intervals, on its own clock
  T lived;        // intervals since it began
  T serial;       // sets its noise apart from that of the world's other episodes
  T level;        // on the course; it outlives the episode
  T command[3];
};
constexpr int kEpisodeNumbers = sizeof(Episode<float>) / sizeof(float);

/// What may change between windows, and so lives in the device's memory.
template <class T>
struct EnvironmentSettings {
  RandomKey key;       // of this window's draws
  RandomKey noiseKey;  // the same in every window, since a history keeps its noise
  T spread, push;
  float pushChance, commandChance;  // in a window
  Bounds<T> commands[3];
  float stillChance, axisChance;        // that a command is all zero, and that one of its numbers is
  int shortestEpisode, longestEpisode;  // in windows
  int firstAges;                        // an episode begins at any age below this
  int oldest;                           // and goes on from none above this
  int agesInRound;                      // after which the age is 0 again; 0 for never
  T promotion;                          // levels for each window that is survived
  T seconds, interval;                  // of the task
};

/// How a degree of freedom's start varies.
template <class T>
struct StartSpread {
  T position, speed, push;  // in the settings' spread and push
  bool anywhere;            // half of the episodes start at any angle
};

template <class T>
struct Course {
  const T* shifts;  // [levels][3]
  int levels;
  int address;  // of the root's place in qpos
};

/// How one world came into a window.
struct EpisodeStart {
  int lived;
  RandomKey noise;
};

/// How it came through.
struct EpisodeEnd {
  int instant;  // the first beyond a term's limit, else intervals + 1; 0 if it diverged
  int mostContacts;
  bool diverged;
};

template <class T>
KG_HD T drawEither(RandomKey key) {
  return 2 * T(key.uniform()) - 1;
}

template <class T>
struct EnvironmentView {
  Structure<T> model;
  Horizon<T> horizon;
  PlansView<T> plans;
  EnvironmentSettings<T>* settings;
  const TermView<T>* terms;

  int featureCount, actorFeatures;  // the critic's own come last
  const Feature* features;
  Series<T> observed;  // [past + instants][worlds][rows], with no noise
  int past;            // the intervals that a history reaches back
  const T* noises;     // by row; null for none
  Series<T> traits;    // [worlds]

  Series<T> schedule, guess;  // by age, as in episode_tables.hpp
  int firstClock;
  const T* reaches;   // [actions][middle, half]
  const int* delays;  // by world, in physics steps; may be null

  Series<T> episodes;  // [worlds][the state | the last action | an Episode | past observations]
  int* ages;           // at instant 0
  T* commands;         // [worlds][3]; null where the script has them
  EpisodeStart* starts;
  EpisodeEnd* ends;

  KG_HD int actionCount() const { return horizon.columns.actions; }
  KG_HD bool isFixed(int action) const {
    return horizon.actions[action].bounds.low == horizon.actions[action].bounds.high;
  }
  KG_HD Episode<T>& episode(int world) const {
    return *reinterpret_cast<Episode<T>*>(episodes(0, world) + model.stateSize() + actionCount());
  }
  KG_HD T* pastOf(int world) const { return episodes(0, world) + episodes.width - past * observed.width; }
  KG_HD int delayOf(int world) const { return delays != nullptr ? delays[world] : 0; }
  /// Of a network's tables, for a world at instant k.
  KG_HD int rowOf(int k, int world) const { return k * plans.worlds + world; }
  /// Those before its episode ended.
  KG_HD int intervalsOf(int world) const { return lesser(ends[world].instant, horizon.intervals); }

  /// What a term charges for interval k: for its action, or for the state that it leads to.
  KG_HD T costOf(int term, int k, int world) const {
    return plans.termCosts(terms[term].readsAction ? k : k + 1, world)[term];
  }

  /// With S = Dual<T>, its derivative by one of the Columns too, unless it comes from an observation.
  template <class S = T>
  KG_HD S feature(int i, int k, int world, int column = kNone) const {
    const Feature& f = features[i];
    if (f.kind == FeatureKind::Exact) return observed(past + k, world)[f.address];
    if (f.kind == FeatureKind::Trait) return traits(0, world)[f.address];
    if (f.kind == FeatureKind::Observed) {
      // The first reading of an episode fills its history.
      const int lived = starts[world].lived, then = greater(k - f.part, -lived);
      const T value = observed(past + then, world)[f.address];
      if (noises == nullptr || noises[f.address] == 0) return value;
      return value + noises[f.address] * drawEither<T>(starts[world].noise[lived + then][f.address]);
    }
    const RobotView<S> robot(
        {model, Inputs<T>::ofState(model, nullptr, plans.states(k * horizon.hold, world))}, column);
    const T* clocks = schedule(ages[world] + k, 0) + firstClock;
    return observe(
        f, robot,
        {plans.actions(k, world), commands != nullptr ? commands + 3 * world : clocks + kFirstCommand,
         clocks[kPhaseClock], lesser(clocks[kTaskClock] / settings->seconds, T(1))});
  }

  /// An action of interval k, from a number between -1 and 1 and before its bounds.
  KG_HD T actionFor(int i, int k, int world, T share) const {
    return (guess.width > 0 ? guess(ages[world] + k, 0)[i] : 0) + reaches[2 * i] + reaches[2 * i + 1] * share;
  }
  /// Sets the action and the controls of interval k, by `share(i)`.
  template <class Team, class Share>
  KG_HD void act(const Team& team, int k, int world, const Share& share) const {
    for (const int i : team.share(actionCount()))
      plans.actions(k + 1, world)[i] = horizon.actions[i].bounds.clamp(actionFor(i, k, world, share(i)));
    team.sync();
    writeControls(team, horizon, plans, k, world, delayOf(world));
  }

  /// Numbers that are zero by themselves teach going straight and turning on the spot.
  KG_HD void drawCommand(RandomKey key, T* command) const {
    const bool still = key[0].uniform() < settings->stillChance;
    for (const int i : each(3)) {
      const auto [low, high] = settings->commands[i];
      const bool idle = still || (key[1][i].uniform() < settings->axisChance && low <= 0 && high >= 0);
      command[i] = idle ? 0 : low + (high - low) * T(key[2][i].uniform());
    }
  }
};

/// Sets each world's first state: where it was, now and then with a push, or a new random start.
template <class T>
struct ResetEpisodes {
  static constexpr const char* kName = "reset episodes";
  static constexpr Stage kStage = Stage::Update;

  EnvironmentView<T> environment;
  const T* start;       // a state row
  Series<T> positions;  // by age, of the guess; may have no columns
  Series<T> waypoints;  // by physics step
  const StartSpread<T>* spreads;
  Course<T> course;
  bool pushes;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const Structure<T>& model = environment.model;
    const Horizon<T>& horizon = environment.horizon;
    const EnvironmentSettings<T>& settings = *environment.settings;
    const RandomKey key = settings.key[world];
    Episode<T> episode = environment.episode(world);
    const bool fresh = !(episode.windowsLeft >= 1 && episode.age >= 0 && episode.age <= T(settings.oldest) &&
                         episode.lived >= 0);
    if (fresh) episode = drawEpisode(key[0], episode.level);
    const int age = static_cast<int>(episode.age), size = model.stateSize();
    const T* kept = environment.episodes(0, world);
    T *state = environment.plans.states(0, world), *action = environment.plans.actions(0, world);
    for (const int i : team.share(size)) state[i] = fresh ? start[i] : kept[i];
    for (const int i : team.share(environment.actionCount())) {
      const bool guessed = age > 0 && environment.guess.width > 0;
      action[i] = !fresh ? kept[size + i] : guessed ? environment.guess(age - 1, 0)[i] : 0;
    }
    const int rows = environment.observed.width;
    for (const int i : team.share(environment.past * rows))
      environment.observed(i / rows, world)[i % rows] = environment.pastOf(world)[i];
    team.sync();

    if (fresh) scatter(team, key[1], age, state);
    team.sync();
    for (const int i : team.share(fresh && course.levels > 0 ? 3 : 0))
      state[course.address + i] += course.shifts[3 * static_cast<int>(episode.level) + i];
    const bool pushed = pushes && !fresh && key[2].uniform() < settings.pushChance;
    for (const int i : team.share(pushed ? model.nv : 0))
      state[model.nq + i] += drawEither<T>(key[3][i]) * settings.push * spreads[i].push;
    for (const int i : team.share(waypoints.width)) {
      for (const int step : each(horizon.steps() + 1))
        environment.plans.states(step, world)[model.mocapAddress() + i] =
            waypoints(age * horizon.hold + step, 0)[i];
    }
    // Sensors of forces read the controls that led here.
    for (const int u : team.share(environment.plans.controls.width)) {
      const auto [i, rest, scale] = horizon.actuators[u];
      environment.plans.controls(0, world)[u] = rest + (i == kNone ? 0 : scale * action[i]);
    }
    if (team.lane != 0) return;
    environment.episode(world) = episode;
    environment.ages[world] = age;
    environment.starts[world] = {
        static_cast<int>(lesser(episode.lived, T(1 << 24))),
        settings.noiseKey[world][static_cast<int>(clamp(episode.serial, T(0), T(1 << 24)))]};
    for (const int i : each(environment.commands != nullptr ? 3 : 0))
      environment.commands[3 * world + i] = episode.command[i];
  }

  /// Episodes differ in length, so that the worlds soon fall out of step.
  KG_HD Episode<T> drawEpisode(RandomKey key, T level) const {
    constexpr float kFromTheStart = 0.1F;
    const EnvironmentSettings<T>& settings = *environment.settings;
    const auto below = [&](int stream, int end) {
      return T(static_cast<int>(key[stream].uniform() * float(end)));
    };
    Episode<T> episode{
        T(settings.shortestEpisode) + below(0, settings.longestEpisode - settings.shortestEpisode + 1),
        key[1].uniform() < kFromTheStart ? 0 : below(2, settings.firstAges), 0, below(3, 1 << 24)};
    // A world that has finished the course goes back to any level, so that easy ground is not forgotten.
    episode.level = level >= 0 && level < T(course.levels) ? level : below(5, course.levels);
    environment.drawCommand(key[4], episode.command);
    return episode;
  }

  template <class Team>
  KG_HD void scatter(const Team& team, RandomKey key, int age, T* state) const {
    const Structure<T>& model = environment.model;
    const EnvironmentSettings<T>& settings = *environment.settings;
    const bool midway = age > 0 && positions.width > 0, anywhere = key[0].uniform() < 0.5F;
    const auto offset = [&](int i) {
      return drawEither<T>(key[1][i]) *
             (anywhere && spreads[i].anywhere ? kPi<T> : settings.spread * spreads[i].position);
    };
    for (const int i : team.share(model.nv)) {
      movePosition(model, i, midway ? positions(age, 0) : start, offset, state);
      T& speed = state[model.nq + i];
      if (midway)
        speed = positionDifference(model, i, positions(age - 1, 0), positions(age + 1, 0)) /
                (2 * settings.interval);
      speed += drawEither<T>(key[2][i]) * settings.spread * spreads[i].speed;
    }
  }
};

/// Finds where each episode ends, and keeps what those that go on need.
template <class T>
struct EndEpisodes {
  static constexpr const char* kName = "end episodes";
  static constexpr Stage kStage = Stage::Cost;

  EnvironmentView<T> environment;
  const WorldStatus* status;
  Series<T> residuals;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const PlansView<T>& plans = environment.plans;
    const int size = plans.states.width, actions = plans.actions.width, last = environment.horizon.intervals;
    T* kept = environment.episodes(0, world);
    for (const int i : team.share(size)) kept[i] = plans.states(environment.horizon.steps(), world)[i];
    for (const int i : team.share(actions)) kept[size + i] = plans.actions(last, world)[i];
    const int rows = environment.observed.width;
    for (const int i : team.share(environment.past * rows))
      environment.pastOf(world)[i] = environment.observed(last + i / rows, world)[i % rows];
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
    Episode<T>& episode = environment.episode(world);
    const bool survives = end > last && !diverged;
    episode.windowsLeft = survives ? episode.windowsLeft - 1 : 0;
    episode.level = greater(episode.level + (survives ? environment.settings->promotion : -1), T(0));
    const int age = environment.ages[world] + last, round = environment.settings->agesInRound;
    episode.age = T(round > 0 ? age % round : age);
    episode.lived += T(last);
    const RandomKey key = environment.settings->key[world];
    if (key[4].uniform() < environment.settings->commandChance)
      environment.drawCommand(key[5], episode.command);
  }

  KG_HD bool beyondALimit(int k, int world) const {
    const int count = environment.plans.termCosts.width;
    const T* counts =
        environment.schedule(environment.ages[world] + k, 0) + environment.schedule.width - count;
    bool beyond = false;
    for (const int i : each(count)) {
      const TermView<T>& term = environment.terms[i];
      T squared = 0;
      for (const int row : each(term.rows.begin, term.rows.end)) {
        const T r = residuals(k, world)[row];
        squared += (term.norm == Norm::Above && r < 0) || (term.norm == Norm::Below && r > 0) ? 0 : r * r;
      }
      beyond |= counts[i] != 0 && !(sqrt(squared) <= term.limit);
    }
    return beyond;
  }
};

}  // namespace kinegraph

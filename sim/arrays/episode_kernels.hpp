// Episodes in which every world has its own clock.
#pragma once

#include "sim/arrays/report.hpp"
#include "sim/policy/environment_kernels.hpp"

namespace kinegraph {

/// What stays the same from step to step.
template <class T>
struct EpisodeRules {
  Structure<T> m;
  Horizon<T> horizon;
  int intervals, featureCount;
  bool clocked;
  const Feature* features;
  const T* start;  // a state row
  const StartSpread<T>* spreads;
  const T* reaches;    // [actions][middle, half]
  Series<T> schedule;  // by age: a Cost's row, then for each term 1 within its span
  int commandColumn;   // of that, or kNone
  T spread, push, slowest, fastest;
  float pushChance, commandChance;  // in an interval
  T turnsInInterval;                // of the gait
  T failureFactor;                  // on the cost of an interval that passes a limit

  KG_HD int actionCount() const { return horizon.columns.actions; }
  KG_HD int commandAddress() const { return m.stateSize() + actionCount(); }
  KG_HD T drawCommand(RandomKey key) const { return slowest + (fastest - slowest) * T(key.uniform()); }
  /// A caller may have set the age to anything.
  KG_HD int within(int age) const { return lesser(greater(age, 0), intervals - 1); }
};

template <class T>
struct Episodes {
  Series<T> rows;
  int* ages;
};

template <class T>
KG_HD T drawEither(RandomKey key) {
  return 2 * T(key.uniform()) - 1;
}

template <class Team, class T>
KG_HD void observeEpisode(const Team& team, const EpisodeRules<T>& rules, const T* row, int age, T* out) {
  const RobotState<T> state{rules.m, Inputs<T>::ofState(rules.m, nullptr, row)};
  const RobotView<T> robot(state);
  const T turns = T(age) * rules.turnsInInterval;
  const Situation<T> situation{row + rules.m.stateSize(), 2 * kPi<T> * (turns - T(static_cast<int>(turns))),
                               row[rules.commandAddress()]};
  for (const int i : team.share(rules.featureCount)) out[i] = observe(rules.features[i], robot, situation);
  if (rules.clocked && team.lane == 0) out[rules.featureCount] = T(age) / T(rules.intervals);
}

template <class T>
struct BeginEpisodesKernel {
  static constexpr const char* kName = "begin episodes";
  static constexpr Stage kStage = Stage::Update;

  EpisodeRules<T> rules;
  RandomKey seed;
  Episodes<T> from, to;
  const bool* fresh;
  Series<T> observations;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    T* row = to.rows(0, world);
    const int age = fresh[world] ? 0 : from.ages[world];
    for (const int i : team.share(to.rows.width))
      row[i] = !fresh[world] ? from.rows(0, world)[i] : i < rules.m.stateSize() ? rules.start[i] : T(0);
    if (team.lane == 0) to.ages[world] = age;
    team.sync();
    if (fresh[world]) scatter(team, seed[world], row);
    team.sync();
    observeEpisode(team, rules, row, age, observations(0, world));
  }

  template <class Team>
  KG_HD void scatter(const Team& team, RandomKey key, T* row) const {
    const bool anywhere = !rules.clocked && key[0].uniform() < 0.5F;
    const auto offset = [&](int i) {
      const StartSpread<T>& spread = rules.spreads[i];
      return drawEither<T>(key[1][i]) *
             (anywhere && spread.anywhere ? kPi<T> : rules.spread * spread.position);
    };
    for (const int i : team.share(rules.m.nv)) {
      movePosition(rules.m, i, rules.start, offset, row);
      row[rules.m.nq + i] += drawEither<T>(key[2][i]) * rules.spread * rules.spreads[i].speed;
    }
    if (team.lane == 0) row[rules.commandAddress()] = rules.drawCommand(key[3]);
  }
};

/// Sets the first state of an interval, now and then with a push, its controls, and the schedule of its
/// costs.
template <class T>
struct ActKernel {
  static constexpr const char* kName = "take actions";
  static constexpr Stage kStage = Stage::Update;

  EpisodeRules<T> rules;
  RandomKey seed;
  Episodes<T> from;
  Series<T> actions;
  PlansView<T> plans;
  Series<T> schedule;  // [2 ends][worlds]
  WorldReport* reports;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const Structure<T>& m = rules.m;
    const T* row = from.rows(0, world);
    const RandomKey key = seed[world];
    const bool pushed = key[0].uniform() < rules.pushChance;
    bool bad = false;
    for (const int i : team.share(m.stateSize())) {
      T number = admitted(row[i], bad);
      if (pushed && i >= m.nq && i < m.nq + m.nv)
        number += drawEither<T>(key[1][i]) * rules.push * rules.spreads[i - m.nq].push;
      plans.states(0, world)[i] = number;
    }
    for (const int i : team.share(rules.actionCount())) {
      const T asked = clamp(admitted(actions(0, world)[i], bad), T(-1), T(1));
      plans.actions(0, world)[i] = admitted(row[m.stateSize() + i], bad);
      plans.actions(1, world)[i] =
          rules.horizon.actions[i].bounds.clamp(rules.reaches[2 * i] + rules.reaches[2 * i + 1] * asked);
    }
    bad = team.any(bad);
    if (team.lane == 0) reports[world].mishap = bad ? Mishap::BadInput : Mishap::None;
    team.sync();
    writeControls(team, rules.horizon, plans, 0, world);
    const int age = rules.within(from.ages[world]), firstStep = age * rules.horizon.hold;
    for (const int i : team.share(schedule.width)) {
      for (const int end : each(2))
        schedule(end, world)[i] =
            i == rules.commandColumn ? row[rules.commandAddress()] : rules.schedule(age + end, 0)[i];
    }
    const Series<T>& poses = rules.horizon.waypointPoses;
    for (const int i : team.share(poses.width)) {
      for (const int step : each(rules.horizon.hold + 1))
        plans.states(step, world)[m.mocapAddress() + i] = poses(firstStep + step, 0)[i];
    }
  }
};

template <class T>
struct JudgeKernel {
  static constexpr const char* kName = "judge intervals";
  static constexpr Stage kStage = Stage::Update;

  EpisodeRules<T> rules;
  RandomKey seed;
  Episodes<T> from, to;
  PlansView<T> plans;
  Series<T> schedule, residuals;  // [2 ends][worlds]
  const TermView<T>* terms;
  const int* ends;  // by term: 0 for one on the action, which counts at the interval's start; else 1
  const WorldStatus* status;
  const ParameterFault* faults;  // may be null
  int contactCapacity;
  Series<T> observations;
  WorldReport* reports;
  T* rewards;
  Series<T> costs;
  bool *terminated, *truncated;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int size = rules.m.stateSize(), age = rules.within(from.ages[world]) + 1;
    T* row = to.rows(0, world);
    for (const int i : team.share(rules.commandAddress()))
      row[i] = i < size ? plans.states(rules.horizon.hold, world)[i] : plans.actions(1, world)[i - size];
    if (team.lane == 0) {
      const RandomKey key = seed[world];
      row[rules.commandAddress()] = key[2].uniform() < rules.commandChance
                                        ? rules.drawCommand(key[3])
                                        : from.rows(0, world)[rules.commandAddress()];
      to.ages[world] = age;
      judge(world, age);
    }
    team.sync();
    observeEpisode(team, rules, row, age, observations(0, world));
  }

  /// A mishap says nothing of the policy, so it cuts the episode short at no cost.
  KG_HD void judge(int world, int age) const {
    WorldReport& report = reports[world];
    report.complete(world, status, faults, contactCapacity);
    T cost = 0;
    bool failed = false;
    for (const int i : each(costs.width)) {
      cost += costs(0, world)[i] = plans.termCosts(ends[i], world)[i];
      failed |= passesLimit(i, world);
    }
    if (report.mishap == Mishap::None && !isFinite(cost)) report.mishap = Mishap::Diverged;
    const bool sound = report.mishap == Mishap::None;
    for (const int i : each(sound ? 0 : costs.width)) costs(0, world)[i] = 0;
    terminated[world] = sound && failed;
    truncated[world] = !sound || (!failed && age == rules.intervals);
    rewards[world] = !sound ? T(0) : failed ? -cost * rules.failureFactor : -cost;
  }

  KG_HD bool passesLimit(int index, int world) const {
    const TermView<T>& term = terms[index];
    if (schedule(ends[index], world)[schedule.width - costs.width + index] == 0) return false;
    T squared = 0;
    for (const int row : each(term.rows.begin, term.rows.end)) {
      const T r = residuals(ends[index], world)[row];
      const bool idle = (term.norm == Norm::Above && r < 0) || (term.norm == Norm::Below && r > 0);
      if (!idle) squared += r * r;
    }
    return sqrt(squared) > term.limit;
  }
};

}  // namespace kinegraph

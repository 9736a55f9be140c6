// Between an Environment of one interval and the arrays of a learner outside.
#pragma once

#include "sim/arrays/report.hpp"
#include "sim/policy/environment_kernels.hpp"

namespace kinegraph {

template <class T>
struct Episodes {
  Series<T> rows;
  int* ages;
};

/// A caller may have put anything in its rows and ages.
template <class T>
struct ImportEpisodesKernel {
  static constexpr const char* kName = "import episodes";
  static constexpr Stage kStage = Stage::Update;

  EnvironmentView<T> environment;
  RandomKey key;
  Episodes<T> from;
  int oldest;
  const bool* fresh;     // may be null
  WorldReport* reports;  // may be null

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    bool bad = false;
    for (const int i : team.share(from.rows.width))
      environment.episodes(0, world)[i] = admitted(from.rows(0, world)[i], bad);
    bad = team.any(bad);
    team.sync();
    if (team.lane != 0) return;
    Episode<T>& episode = environment.episode(world);
    episode.windowsLeft = fresh != nullptr && fresh[world] ? 0 : 1;
    episode.age = T(lesser(greater(from.ages[world], 0), oldest));
    if (reports != nullptr) reports[world].mishap = bad ? Mishap::BadInput : Mishap::None;
    if (world == 0) environment.settings->key = key;
  }
};

template <class T>
struct ActKernel {
  static constexpr const char* kName = "take actions";
  static constexpr Stage kStage = Stage::Update;

  EnvironmentView<T> environment;
  Series<T> actions;
  WorldReport* reports;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    bool bad = false;
    environment.act(team, 0, world,
                    [&](int i) { return clamp(admitted(actions(0, world)[i], bad), T(-1), T(1)); });
    if (team.any(bad) && team.lane == 0) reports[world].mishap = Mishap::BadInput;
  }
};

/// A mishap says nothing of the policy, so it cuts the episode short at no cost.
template <class T>
struct JudgeKernel {
  static constexpr const char* kName = "judge intervals";
  static constexpr Stage kStage = Stage::Update;

  EnvironmentView<T> environment;
  int intervals;    // of an episode that does not fail
  T failureFactor;  // on the cost of an interval that passes a limit
  const WorldStatus* status;
  const ParameterFault* faults;  // may be null
  int contactCapacity;
  WorldReport* reports;
  T* rewards;
  Series<T> costs;
  bool *terminated, *truncated;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int world, std::byte* /*workspace*/) const {
    WorldReport& report = reports[world];
    report.complete(world, status, faults, contactCapacity);
    T cost = 0;
    for (const int i : each(costs.width)) cost += costs(0, world)[i] = environment.costOf(i, 0, world);
    if (report.mishap == Mishap::None && !isFinite(cost)) report.mishap = Mishap::Diverged;
    const bool sound = report.mishap == Mishap::None, failed = environment.ends[world].instant <= 1;
    for (const int i : each(sound ? 0 : costs.width)) costs(0, world)[i] = 0;
    terminated[world] = sound && failed;
    truncated[world] = !sound || (!failed && environment.ages[world] + 1 == intervals);
    rewards[world] = !sound ? T(0) : failed ? -cost * failureFactor : -cost;
    environment.episode(world).windowsLeft = 1;  // until the caller starts it afresh
  }
};

/// After a reset.
template <class T>
struct ExportEpisodesKernel {
  static constexpr const char* kName = "export episodes";
  static constexpr Stage kStage = Stage::Update;

  EnvironmentView<T> environment;
  Episodes<T> to;
  Series<T> observations;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int size = environment.model.stateSize();
    for (const int i : team.share(to.rows.width)) {
      to.rows(0, world)[i] = i < size ? environment.plans.states(0, world)[i]
                             : i < size + environment.actionCount()
                                 ? environment.plans.actions(0, world)[i - size]
                                 : environment.episodes(0, world)[i];
    }
    for (const int i : team.share(observations.width))
      observations(0, world)[i] = environment.feature(i, 0, world);
    if (team.lane == 0) to.ages[world] = environment.ages[world];
  }
};

}  // namespace kinegraph

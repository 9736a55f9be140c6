// From the costs of a plan at each instant to one sum.
#pragma once

#include "sim/rollout/actions.hpp"
#include "sim/rollout/simulator.hpp"

namespace kinegraph {

/// What befell one world's place in a batch, over the rollouts of an iteration.
struct Tally {
  int mostContacts, diverged;
};

template <class T>
struct SumCost {
  static constexpr const char* kName = "sum cost";
  static constexpr Stage kStage = Stage::Cost;

  PlansView<T> plans;
  int intervals;
  const WorldStatus* status;
  Tally* tallies;
  bool firstRollout;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    double sum = 0;
    for (const int k : team.share(intervals + 1)) {
      for (int term = 0; term < plans.termCosts.width; ++term) sum += plans.termCosts(k, world)[term];
    }
    const T cost = static_cast<T>(team.sum(sum));
    if (team.lane != 0) return;
    const bool diverged = status[world].divergedAt != kNone || !isFinite(cost);
    plans.costs[world] = diverged ? kInfinity<T> : cost;
    const Tally before = firstRollout ? Tally{} : tallies[world];
    tallies[world] = {greater(before.mostContacts, status[world].mostContacts), before.diverged + diverged};
  }
};

}  // namespace kinegraph

// From the costs of a plan at each instant to one sum.
#pragma once

#include "sim/cost/residuals.hpp"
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

/// Gives all the variants of a plan their mean cost, and the first their mean costs by term. A constraint
/// keeps its cost in the model's own world, if that is more.
template <class T>
struct AverageVariants {
  static constexpr const char* kName = "average variants";
  static constexpr Stage kStage = Stage::Cost;

  PlansView<T> plans;
  const TermView<T>* terms;
  int intervals, variants;

  template <class Team>
  KG_HD void operator()(const Team& team, int plan, std::byte* /*workspace*/) const {
    const int first = plan * variants, width = plans.termCosts.width;
    double sum = 0;
    for (const int entry : team.share((intervals + 1) * width)) {
      T mean = 0;
      for (const int variant : each(variants))
        mean += plans.termCosts(entry / width, first + variant)[entry % width];
      T& own = plans.termCosts(entry / width, first)[entry % width];
      own = greater(mean / T(variants), terms[entry % width].norm == Norm::Bounds ? own : 0);
      sum += own;
    }
    T cost = static_cast<T>(team.sum(sum));
    for (const int variant : each(variants))
      cost = isFinite(plans.costs[first + variant]) ? cost : kInfinity<T>;
    team.sync();
    for (const int variant : team.share(variants)) plans.costs[first + variant] = cost;
  }
};

}  // namespace kinegraph

#pragma once

#include "sim/device/launch.hpp"
#include "sim/math/series.hpp"

namespace kinegraph {

/// Takes one more motion's Jacobians into the running mean of each step.
template <class T>
struct AverageTransitions {
  static constexpr const char* kName = "average transitions";
  static constexpr Stage kStage = Stage::Backward;
  /// A Jacobian with a larger entry is that of a step at which a contact begins, and stays out.
  static constexpr float kLargestSlope = 1e4;

  Series<T> transitions, means;
  const int* wanted;  // by step
  int* counts;

  template <class Team>
  KG_HD void operator()(const Team& team, int step, std::byte* /*workspace*/) const {
    const T* own = transitions(step, 0);
    const int count = counts[step] + 1;
    int steep = 0;
    for (const int i : team.share(means.width)) steep += !(abs(own[i]) < kLargestSlope);
    if (team.sum(steep) > 0 || wanted[step] == 0) return;
    T* mean = means(step, 0);
    const T share = T(1) / T(count);
    for (const int i : team.share(means.width))
      mean[i] = count == 1 ? own[i] : mean[i] + share * (own[i] - mean[i]);
    team.sync();
    if (team.lane == 0) counts[step] = count;
  }
};

}  // namespace kinegraph

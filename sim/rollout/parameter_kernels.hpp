#pragma once

#include "sim/rollout/kernels.hpp"
#include "sim/rollout/world_arrays.hpp"

namespace kinegraph {

/// Takes rows of adjoints back to their fields, in place, and copies those out.
template <class T>
struct DeriveBackKernel {
  static constexpr const char* kName = "derive backward";
  static constexpr Stage kStage = Stage::Backward;
  static constexpr bool kVectorized = sizeof(T) == 4;
  static constexpr int kMaxBlockSize =
      kVectorized ? 768 : 256;  // its many short solves need warps to hide them

  Structure<T> m;
  ParameterRows<T> parameters;
  Series<T> adjoints;
  Variation wanted;
  WorldArray<T> fields[kFieldCount];

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* workspace) const;
};

/// Adds the rows of every step to their world's sum.
template <class T>
struct SumStepsKernel {
  static constexpr const char* kName = "sum steps";
  static constexpr Stage kStage = Stage::Backward;

  Series<T> rows, sums;
  int steps;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    for (const int step : each(steps)) {
      for (const int i : team.share(sums.width)) sums(0, world)[i] += rows(step, world)[i];
    }
  }
};

template <class T>
void enqueueDeriveBack(LaunchList& list, const Simulator<T>& simulator, const DeriveBackKernel<T>& kernel,
                       int worlds);

}  // namespace kinegraph

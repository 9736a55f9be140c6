#pragma once

#include "sim/rollout/kernels.hpp"
#include "sim/rollout/world_arrays.hpp"

namespace kinegraph {

/// Follows a BackwardKernel with the same seeds, and adds to their `byParameters`. It takes no driven dofs.
template <class T, Variant V>
struct ParameterKernel {
  static constexpr const char* kName = "parameters";
  static constexpr Stage kStage = Stage::Backward;
  static constexpr bool kSharedOnly = V == Variant::Lean, kVectorized = kSharedOnly && sizeof(T) == 4;
  static constexpr int kMaxBlockSize = kVectorized ? 512 : 256;

  SlotAddress<T> slots;
  Seeds<T> seeds;
  Variation wanted;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* workspace) const;
};

/// Takes rows of adjoints back to their fields, in place, and copies those out.
template <class T>
struct DeriveBackKernel {
  static constexpr const char* kName = "derive backward";
  static constexpr Stage kStage = Stage::Backward;
  static constexpr bool kVectorized = sizeof(T) == 4;
  static constexpr int kMaxBlockSize = 256;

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

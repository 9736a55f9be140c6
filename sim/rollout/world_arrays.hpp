// Rollouts and gradients from and to dense arrays with the worlds first, as callers outside keep them.
// Whatever the number of worlds, each way is one launch, and it is chained by world.
#pragma once

#include "sim/kinematics/tangent.hpp"
#include "sim/math/team.hpp"
#include "sim/rollout/simulator.hpp"

namespace kinegraph {

/// [worlds][rows][width] in a device's memory.
template <class T>
struct WorldArray {
  T* data = nullptr;
  int rows = 0, width = 0;

  KG_HD std::size_t perWorld() const { return static_cast<std::size_t>(rows) * width; }
  KG_HD T* operator()(int world, int row = 0) const {
    return data + world * perWorld() + static_cast<std::size_t>(row) * width;
  }
};

template <class T>
struct WorldArrays {
  WorldArray<T> qpos, qvel, act, ctrl;
};

/// Copies between an array and the columns from `first` on of a series, for as many steps as it has rows.
template <class Team, class T>
KG_HD void loadColumns(const Team& team, const WorldArray<T>& from, const Series<T>& to, int first,
                       int world) {
  for (const int row : each(from.rows)) {
    for (const int i : team.share(from.width)) to(row, world)[first + i] = from(world, row)[i];
  }
}
template <class Team, class T>
KG_HD void storeColumns(const Team& team, const Series<T>& from, int first, const WorldArray<T>& to,
                        int world) {
  for (const int row : each(to.rows)) {
    for (const int i : team.share(to.width)) to(world, row)[i] = from(row, world)[first + i];
  }
}

template <class T>
struct LoadWorldsKernel {
  static constexpr const char* kName = "load worlds";
  static constexpr Stage kStage = Stage::Update;

  WorldArrays<T> from;
  Series<T> states, controls;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int nq = from.qpos.width, nv = from.qvel.width;
    loadColumns(team, from.qpos, states, 0, world);
    loadColumns(team, from.qvel, states, nq, world);
    loadColumns(team, from.act, states, nq + nv, world);
    for (const int i : team.share(nq + nv + from.act.width, states.width)) states(0, world)[i] = 0;
    loadColumns(team, from.ctrl, controls, 0, world);
  }
};

/// For state rows and gradient rows alike.
template <class T>
struct StoreWorldsKernel {
  static constexpr const char* kName = "store worlds";
  static constexpr Stage kStage = Stage::Update;

  Series<T> rows;
  WorldArrays<T> to;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    const int firstQvel = to.qpos.width, firstAct = firstQvel + to.qvel.width;
    storeColumns(team, rows, 0, to.qpos, world);
    storeColumns(team, rows, firstQvel, to.qvel, world);
    storeColumns(team, rows, firstAct, to.act, world);
    storeColumns(team, rows, rows.width - to.ctrl.width, to.ctrl, world);
  }
};

template <class T>
struct SeedGradientKernel {
  static constexpr const char* kName = "seed gradient";
  static constexpr Stage kStage = Stage::Cost;

  Structure<T> m;
  WorldArrays<T> byStates;
  Series<T> states, rows;
  int lastStep;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    for (const int step : each(lastStep + 1)) {
      for (const int i : team.share(rows.width)) rows(step, world)[i] = entry(world, step, i);
    }
  }

  KG_HD T entry(int world, int step, int i) const {
    const WorldArray<T>& array = i < m.nv ? byStates.qpos : i < 2 * m.nv ? byStates.qvel : byStates.act;
    const int row = step - (lastStep + 1 - array.rows);
    if (row < 0 || i >= 2 * m.nv + m.na) return 0;
    if (i < m.nv) return tangentGradient(m, i, states(step, world), array(world, row));
    return array(world, row)[i - (i < 2 * m.nv ? m.nv : 2 * m.nv)];
  }
};

template <class T>
LaunchShape byWorld(const Rollout<T>& rollout) {
  return {.items = rollout.worlds(), .lanes = kWarpSize, .chained = true};
}

/// Takes one row of qpos, qvel and act, and a row of ctrl a step.
template <class T>
void enqueueLoad(LaunchList& list, const WorldArrays<T>& start, const Rollout<T>& rollout) {
  list.add(LoadWorldsKernel<T>{start, rollout.states(), rollout.controls()}, byWorld(rollout));
}

/// Gives the first rows of qpos, qvel and act; there are up to steps + 1.
template <class T>
void enqueueStore(LaunchList& list, const Rollout<T>& rollout, const WorldArrays<T>& trajectory) {
  list.add(StoreWorldsKernel<T>{rollout.states(), trajectory}, byWorld(rollout));
}

/// Takes a loss's partial derivatives by the numbers of qpos, qvel and act. The rows of each end at
/// `lastStep`, and earlier ones count as zeros.
template <class T>
void enqueueSeed(LaunchList& list, const WorldArrays<T>& byStates, int lastStep,
                 const Gradient<T>& gradient) {
  const Rollout<T>& rollout = gradient.rollout();
  list.add(SeedGradientKernel<T>{rollout.simulator().model(), byStates, rollout.states(), gradient.rows(),
                                 lastStep},
           byWorld(rollout));
}

/// Gives the gradient by what `enqueueLoad` took, with qpos in its tangent space.
template <class T>
void enqueueStore(LaunchList& list, const Gradient<T>& gradient, const WorldArrays<T>& byStart) {
  list.add(StoreWorldsKernel<T>{gradient.rows(), byStart}, byWorld(gradient.rollout()));
}

}  // namespace kinegraph

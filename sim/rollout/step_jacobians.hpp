// The Jacobian of a step, by taking each row of the identity back through it.
#pragma once

#include <algorithm>

#include "sim/rollout/kernels.hpp"

namespace kinegraph {

/// Row i of the identity starts i places before the 1.
template <class T>
std::vector<T> unitRows(const Structure<T>& m) {
  std::vector<T> rows(m.tangentSize() + m.gradientSize() + 1);
  rows[m.tangentSize()] = 1;
  return rows;
}

/// `jacobians` has whole gradient rows for each world, and `stageRows` as many for each stage of RK4 but one.
template <class T>
Seeds<T> unitSeeds(const Rollout<T>& rollout, const Buffer<T>& unitRows, const Series<T>& jacobians,
                   const Series<T>& stageRows) {
  const Simulator<T>& simulator = rollout.simulator();
  const Structure<T>& m = simulator.model();
  const IndexRange range{m.integrator == Integrator::RK4 ? 0 : m.nv, m.tangentSize()};
  // Each team prepares its world anew, which pays only while a GPU has idle lanes.
  constexpr int kLanesToFillGpu = 1 << 16;
  const int teams =
      simulator.device().info().isGpu() ? kLanesToFillGpu / simulator.lanes() / rollout.worlds() : 1;
  const int rows = jacobians.width / std::max(m.gradientSize(), 1);
  return {.own = jacobians,
          .next = {unitRows.data() + m.tangentSize()},
          .inner = stageRows,
          .range = range,
          .teams = std::max(1, std::min({teams, range.size(), rows})),
          .unit = true};
}

/// Of the first step of a rollout that has run.
template <class T>
void enqueueStepJacobians(LaunchList& list, const Rollout<T>& rollout, ContactJacobian<T>* contactJacobians,
                          const Seeds<T>& seeds) {
  const LaunchShape shape{.items = rollout.worlds(), .lanes = kWarpSize, .chained = seeds.teams == 1};
  list.add(ClearRowsKernel<T>{seeds.own}, shape);
  enqueueStepBackward(list, rollout, 0, contactJacobians, seeds, shape.chained);
  if (seeds.range.begin > 0) list.add(PositionRowsKernel<T>{slotOf(rollout, 0), seeds}, shape);
}

}  // namespace kinegraph

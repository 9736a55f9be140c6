#pragma once

#include "sim/rollout/kernels.hpp"
#include "sim/sense/sensor_view.hpp"

namespace kinegraph {

/// Copies instants of worlds into points. An instant with no control of its own keeps the last.
template <class T>
struct GatherPointsKernel {
  static constexpr const char* kName = "gather points";
  static constexpr Stage kStage = Stage::Cost;

  Series<T> states, controls;
  int worlds, stride, steps;
  Series<T> pointStates, pointControls;

  template <class Team>
  KG_HD void operator()(const Team& team, int point, std::byte* /*workspace*/) const {
    const int step = point / worlds * stride, world = point % worlds;
    for (const int i : team.share(states.width)) pointStates(0, point)[i] = states(step, world)[i];
    for (const int i : team.share(controls.width))
      pointControls(0, point)[i] = controls(greater(lesser(step, steps - 1), 0), world)[i];
  }
};

template <class T>
struct SenseWorkspace {
  Evaluation<T, Variant::General> e;
  Motions<T> ofQacc[2];

  KG_HD SenseWorkspace(Arena& arena, const Structure<T>& m, int contactCapacity, const Inputs<T>& inputs = {})
      : e(arena, m, contactCapacity, inputs), ofQacc{{arena, m}, {arena, m}} {}
};

/// Writes `values`, or else adds the sensors' own derivatives to `rows` and sets `byQacc` (sense/forces.hpp).
template <class T>
struct SenseKernel {
  static constexpr const char* kName = "sense";
  static constexpr Stage kStage = Stage::Cost;
  static constexpr int kMaxBlockSize = 256;

  SlotAddress<T> slots;
  SensorView<T> sensors;
  int worlds;
  T seconds;  // between instants
  Series<T> values;
  const ContactJacobian<T>* contactJacobians;
  Series<T> weights;  // with them there is one seed, their sum; else one for each number
  Series<T> rows, byQacc;
  Series<T> byParameters;  // a row of adjoints a seed, which it adds to; may be null
  Variation varied;

  template <class Team>
  KG_HD void operator()(const Team& team, int point, std::byte* workspace) const;
};

}  // namespace kinegraph

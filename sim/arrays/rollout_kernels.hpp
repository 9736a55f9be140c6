// From a caller's arrays to a rollout's rows and back. What cannot be believed leaves as NaN.
#pragma once

#include "sim/arrays/report.hpp"
#include "sim/rollout/world_arrays.hpp"

namespace kinegraph {

/// Arrays with no rows are left out.
template <class T>
struct AdmitKernel {
  static constexpr const char* kName = "admit worlds";
  static constexpr Stage kStage = Stage::Update;

  WorldArray<const T> state, ctrl, mocap;
  Series<T> states, controls, poses;
  WorldReport* reports;  // may be null

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    bool bad = false;
    admit(team, state, states, world, bad);
    admit(team, ctrl, controls, world, bad);
    admit(team, mocap, poses, world, bad);
    bad = team.any(bad);
    if (team.lane == 0 && reports != nullptr) reports[world].mishap = bad ? Mishap::BadInput : Mishap::None;
  }

  template <class Team>
  KG_HD static void admit(const Team& team, const WorldArray<const T>& from, const Series<T>& to, int world,
                          bool& bad) {
    for (const int i : team.share(from.rows * from.width))
      to(i / from.width, world)[i % from.width] = admitted(from(world)[i], bad);
  }
};

struct ReportKernel {
  static constexpr const char* kName = "report";
  static constexpr Stage kStage = Stage::Update;

  const WorldStatus* status;
  const ParameterFault* faults;  // may be null
  int contactCapacity;
  WorldReport* reports;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int world, std::byte* /*workspace*/) const {
    reports[world].complete(status[world], contactCapacity,
                            faults == nullptr ? ParameterFault{} : faults[world]);
  }
};

/// The parts of state rows, or weights on them. `memory` is act, then the history of delayed controls.
template <class T>
struct StateArrays {
  WorldArray<T> qpos, qvel, memory;
};

/// One team for each world and step from `firstStep` on.
template <class T>
struct PublishKernel {
  static constexpr const char* kName = "publish states";
  static constexpr Stage kStage = Stage::Update;

  Series<T> states;
  int worlds, firstStep, lastStep;
  const WorldReport* reports;
  StateArrays<T> to;
  WorldArray<T> last;  // a whole state row

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const int step = firstStep + item / worlds, world = item % worlds;
    const T* state = states(step, world);
    const bool trusted = reports[world].trusts(step);
    const auto publish = [&](const WorldArray<T>& array, int row, int first) {
      for (const int i : team.share(array.data == nullptr ? 0 : array.width))
        array(world, row)[i] = trusted ? state[first + i] : kNotANumber<T>;
    };
    publish(to.qpos, step, 0);
    publish(to.qvel, step, to.qpos.width);
    publish(to.memory, step, to.qpos.width + to.qvel.width);
    if (step == lastStep) publish(last, 0, 0);
  }
};

/// Where a number of sensordata comes from.
struct SensorColumn {
  int source;  // among the numbers of the simulated sensors, or kNone
  int lag;     // its sensor's place among those that report blends of earlier readings, or kNone
};

/// Sums over instants, by lagging sensor and instant.
template <class T>
struct Blends {
  struct Part {
    int instant;
    T weight;
  };

  const int* starts;  // [lags * instants + 1]
  const Part* parts;
  int instants;

  template <class Read>
  KG_HD T at(int lag, int instant, const Read& read) const {
    if (lag == kNone) return read(instant);
    T sum = 0;
    const int* range = starts + lag * instants + instant;
    for (const int i : each(range[0], range[1])) sum += parts[i].weight * read(parts[i].instant);
    return sum;
  }
};

/// One team for each world and instant. Each number has `repeats` values: 1, or its gradient row.
template <class T>
struct PublishSensorsKernel {
  static constexpr const char* kName = "publish sensors";
  static constexpr Stage kStage = Stage::Update;

  Series<T> values;
  int worlds, firstStep, repeats;
  const SensorColumn* columns;
  Blends<T> blends;
  const WorldReport* reports;
  WorldArray<T> to;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const int instant = item / worlds, world = item % worlds;
    // A reading takes the accelerations of the step from its state.
    const bool trusted = reports[world].trusts(firstStep + instant + 1);
    for (const int i : team.share(to.width)) {
      const SensorColumn column = columns[i / repeats];
      const auto read = [&](int k) { return values(k, world)[column.source * repeats + i % repeats]; };
      to(world, instant)[i] =
          trusted && column.source != kNone ? blends.at(column.lag, instant, read) : kNotANumber<T>;
    }
  }
};

/// The transpose of that.
template <class T>
struct SeedSensorsKernel {
  static constexpr const char* kName = "seed sensors";
  static constexpr Stage kStage = Stage::Update;

  WorldArray<const T> from;
  int worlds;
  const SensorColumn* columns;
  Blends<T> blends;
  Series<T> weights;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const int instant = item / worlds, world = item % worlds;
    for (const int i : team.share(from.width)) {
      if (columns[i].source == kNone) continue;
      weights(instant, world)[columns[i].source] =
          blends.at(columns[i].lag, instant, [&](int k) { return from(world, k)[i]; });
    }
  }
};

/// One team for each world and step. Null weights count as zeros.
template <class T>
struct SeedStatesKernel {
  static constexpr const char* kName = "seed states";
  static constexpr Stage kStage = Stage::Update;

  Structure<T> m;
  StateArrays<const T> weights;
  int worlds;
  Series<T> states, rows;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const int step = item / worlds, world = item % worlds;
    for (const int i : team.share(rows.width)) rows(step, world)[i] = entry(world, step, i);
  }

  KG_HD T entry(int world, int step, int i) const {
    if (i < m.nv) {
      if (weights.qpos.data == nullptr) return 0;
      return tangentGradient(m, i, states(step, world), weights.qpos(world, step));
    }
    if (i < 2 * m.nv) return weights.qvel.data == nullptr ? T(0) : weights.qvel(world, step)[i - m.nv];
    if (i >= m.tangentSize() || weights.memory.data == nullptr) return 0;
    return weights.memory(world, step)[i - 2 * m.nv];
  }
};

/// The gradient of a world with a mishap is NaN, or zero if the loss has no part of it.
template <class T>
struct PublishGradientKernel {
  static constexpr const char* kName = "publish gradient";
  static constexpr Stage kStage = Stage::Update;

  Structure<T> m;
  Series<T> states, rows;
  const WorldReport* reports;
  StateArrays<const T> weights;
  WorldArray<const T> sensorWeights;
  WorldArray<T> byState, byCtrl;
  WorldArray<T> byFields[kFieldCount];  // which are there already

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    if (reports[world].mishap != Mishap::None) return spoil(team, world);
    const T* row = rows(0, world);
    for (const int i : team.share(m.nv)) publishPosition(i, row, world);
    for (const int i : team.share(m.nv, byState.width - m.nq + m.nv))
      byState(world)[m.nq - m.nv + i] = i < m.tangentSize() ? row[i] : T(0);
    for (const int i : team.share(byCtrl.rows * m.nu))
      byCtrl(world)[i] = rows(i / m.nu, world)[m.tangentSize() + i % m.nu];
  }

  /// A step sees only a quaternion's direction: by q, its gradient g is 2 q (0, g) / |q|^2. The first row of
  /// the result is q itself, and adds its weights' part along q.
  KG_HD void publishPosition(int i, const T* row, int world) const {
    const Dof<T>& dof = m.dofs[i];
    T* out = byState(world) + dof.qposAddress;
    if (dof.kind != DofKind::Turn) *out = row[i];
    if (dof.kind != DofKind::Turn || dof.component != 0) return;
    const T* q = states(0, world) + dof.qposAddress;
    T squared = 0, along = 0;
    for (const int k : each(4)) {
      squared += q[k] * q[k];
      if (weights.qpos.data != nullptr) along += q[k] * weights.qpos(world)[dof.qposAddress + k];
    }
    const T scale = 1 / greater(squared, kTiny<T>);
    (Quat<T>::load(q) * Quat<T>{along * scale, Vec3<T>::load(row + i) * (2 * scale)}).store(out);
  }

  template <class Team>
  KG_HD void spoil(const Team& team, int world) const {
    bool weighed = false;
    const auto look = [&](const WorldArray<const T>& array) {
      for (const int i : team.share(array.data == nullptr ? 0 : array.rows * array.width))
        weighed |= array(world)[i] != 0;
    };
    look(weights.qpos);
    look(weights.qvel);
    look(weights.memory);
    look(sensorWeights);
    const T value = team.any(weighed) ? kNotANumber<T> : T(0);
    const auto fill = [&](const WorldArray<T>& array) {
      for (const int i : team.share(array.rows * array.width)) array(world)[i] = value;
    };
    fill(byState);
    fill(byCtrl);
    for (const int field : each(kFieldCount)) fill(byFields[field]);
  }
};

template <class T>
struct SpoilKernel {
  static constexpr const char* kName = "spoil Jacobians";
  static constexpr Stage kStage = Stage::Update;

  const WorldReport* reports;
  Series<T> rows;

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    if (reports[world].mishap == Mishap::None) return;
    for (const int i : team.share(rows.width)) rows(0, world)[i] = kNotANumber<T>;
  }
};

}  // namespace kinegraph

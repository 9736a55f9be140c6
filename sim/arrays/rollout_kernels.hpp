// From a caller's arrays to a rollout's rows and back. What cannot be believed leaves as NaN.
#pragma once

#include "sim/arrays/report.hpp"
#include "sim/rollout/world_arrays.hpp"

namespace kinegraph {

/// The parts of state rows, or weights on them. One that is left out has no data, but keeps its width.
template <class T>
struct StateArrays {
  WorldArray<T> qpos, qvel, act, history;

  KG_HD int width() const { return qpos.width + qvel.width + act.width + history.width; }

  /// Calls visit(part, its first column in a state row).
  template <class Visit>
  KG_HD void forEach(const Visit& visit) const {
    visit(qpos, 0);
    visit(qvel, qpos.width);
    visit(act, qpos.width + qvel.width);
    visit(history, width() - history.width);
  }
};

/// Arrays with no width are left out.
template <class T>
struct AdmitKernel {
  static constexpr const char* kName = "admit worlds";
  static constexpr Stage kStage = Stage::Update;

  StateArrays<const T> start;
  WorldArray<const T> ctrl, mocap;
  Series<T> states, controls, poses;
  WorldReport* reports;  // may be null

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    bool bad = false;
    start.forEach([&](const WorldArray<const T>& part, int first) {
      for (const int i : team.share(part.width))
        states(0, world)[first + i] = part.data == nullptr ? T(0) : admitted(part(world)[i], bad);
    });
    for (const int i : team.share(start.width(), states.width)) states(0, world)[i] = 0;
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
    reports[world].complete(world, status, faults, contactCapacity);
  }
};

/// One team for each world and row.
template <class T>
struct PublishKernel {
  static constexpr const char* kName = "publish states";
  static constexpr Stage kStage = Stage::Update;

  Series<T> states;
  int worlds, firstStep;
  const WorldReport* reports;
  StateArrays<T> to;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const int row = item / worlds, world = item % worlds;
    const T* state = states(firstStep + row, world);
    const bool trusted = reports[world].trusts(firstStep + row);
    to.forEach([&](const WorldArray<T>& part, int first) {
      for (const int i : team.share(part.data == nullptr ? 0 : part.width))
        part(world, row)[i] = trusted ? state[first + i] : kNotANumber<T>;
    });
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
    T weight = 0;
    const int column = i + m.nq - m.nv;
    weights.forEach([&](const WorldArray<const T>& part, int first) {
      if (part.data != nullptr && column >= first && column < first + part.width)
        weight = part(world, step)[column - first];
    });
    return weight;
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
  StateArrays<T> byStart;
  WorldArray<T> byCtrl;
  WorldArray<T> byFields[kFieldCount];  // which are there already

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* /*workspace*/) const {
    if (reports[world].mishap != Mishap::None) return spoil(team, world);
    const T* row = rows(0, world);
    for (const int i : team.share(byStart.qpos.data == nullptr ? 0 : m.nv)) publishPosition(i, row, world);
    byStart.forEach([&](const WorldArray<T>& part, int first) {
      for (const int i : team.share(part.data == nullptr || first < m.nq ? 0 : part.width))
        part(world)[i] = row[first - m.nq + m.nv + i];
    });
    for (const int i : team.share(numbersIn(byCtrl)))
      byCtrl(world)[i] = rows(i / m.nu, world)[m.tangentSize() + i % m.nu];
  }

  /// A step sees only a quaternion's direction: by q, its gradient g is 2 q (0, g) / |q|^2. The first row of
  /// the result is q itself, and adds its weights' part along q.
  KG_HD void publishPosition(int i, const T* row, int world) const {
    const Dof<T>& dof = m.dofs[i];
    T* out = byStart.qpos(world) + dof.qposAddress;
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
    const auto look = [&](const WorldArray<const T>& array, int /*first*/) {
      for (const int i : team.share(numbersIn(array))) weighed |= array(world)[i] != 0;
    };
    weights.forEach(look);
    look(sensorWeights, 0);
    const T value = team.any(weighed) ? kNotANumber<T> : T(0);
    const auto fill = [&](const WorldArray<T>& array, int /*first*/) {
      for (const int i : team.share(numbersIn(array))) array(world)[i] = value;
    };
    byStart.forEach(fill);
    fill(byCtrl, 0);
    for (const int field : each(kFieldCount)) fill(byFields[field], 0);
  }

  /// For one world.
  template <class Number>
  KG_HD static int numbersIn(const WorldArray<Number>& array) {
    return array.data == nullptr ? 0 : array.rows * array.width;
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

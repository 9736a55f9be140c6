// Worlds that follow plans: from actions, under feedback, to the controls of each step.
#pragma once

#include "sim/device/launch.hpp"
#include "sim/kinematics/tangent.hpp"
#include "sim/math/series.hpp"
#include "sim/rollout/columns.hpp"

namespace kinegraph {

/// ctrl = rest + scale * (the action, unless that is kNone).
template <class T>
struct ActuatorMap {
  int action;
  T rest, scale;
};

template <class T>
struct ActionMap {
  int actuator;
  T scale;
  Bounds<T> bounds;
};

/// What the kernels of one optimiser have in common.
template <class T>
struct Horizon {
  Columns columns;
  int intervals, hold;  // `hold` physics steps an interval
  bool spline;
  const ActuatorMap<T>* actuators;  // [nu]
  const ActionMap<T>* actions;
  Series<T> waypointPoses;  // [steps + 1][1]: of the first moving mocap bodies

  KG_HD int steps() const { return intervals * hold; }
  /// How much of the control at a step of an interval is its action; the rest is the action before.
  KG_HD T blend(int step) const { return spline ? T(step + 1) / T(hold) : T(1); }
};

/// Plans side by side, laid out as in motion/plan.hpp.
template <class T>
struct PlansView {
  int worlds;
  Series<T> states, controls, actions, termCosts;
  T* costs;  // infinite for a world that diverged
};

/// Feedback about reference plans: action = reference + step size * feedforward + gain * (x - reference).
template <class T>
struct Feedback {
  Series<T> states;  // at each instant
  Series<T> actions, gains;
  Series<T> feedforward;   // null where worlds bring their own actions
  int worldsPerReference;  // with feedforward, each halves the step size of the one before
  int trackingWorlds;      // those after get no feedback
  bool replays = false;    // with no feedforward, worlds take the reference's actions
};

/// How worlds differ besides their parameters. They take the variants in turns.
template <class T>
struct VariantsView {
  int count = 1;
  Series<T> firstStates;        // null for the reference's
  const int* delays = nullptr;  // of the controls, in physics steps
};

/// The controls of interval `k`, from the actions up to its own. They arrive `delay` steps late.
template <class Team, class T>
KG_HD void writeControls(const Team& team, const Horizon<T>& horizon, const PlansView<T>& plans, int k,
                         int world, int delay = 0) {
  for (const int u : team.share(plans.controls.width)) {
    const auto [i, rest, scale] = horizon.actuators[u];
    int sent = k, within = -delay;  // the interval and the step of it
    for (; within < 0; within += horizon.hold) --sent;
    for (int step = 0; step < horizon.hold; ++step, ++within) {
      if (within == horizon.hold) {
        within = 0;
        ++sent;
      }
      const T *before = plans.actions(greater(sent, 0), world),
              *action = plans.actions(greater(sent + 1, 0), world);
      const T blend = horizon.blend(within);
      const T value = i == kNone ? 0 : blend * action[i] + (1 - blend) * before[i];
      plans.controls(k * horizon.hold + step, world)[u] = rest + scale * value;
    }
  }
}

/// Sets one interval's action and controls in each world, and the mocap bodies that follow waypoints.
template <class T>
struct ApplyActions {
  static constexpr const char* kName = "act";
  static constexpr Stage kStage = Stage::Update;

  Structure<T> model;
  Horizon<T> horizon;
  PlansView<T> plans;
  Feedback<T> feedback;
  VariantsView<T> variants{};
  int interval = 0;

  struct Workspace {
    T* deviation;

    KG_HD Workspace(Arena& arena, const Columns& columns) : deviation(arena.take<T>(columns.states())) {}
  };

  template <class Team>
  KG_HD void operator()(const Team& team, int world, std::byte* memory) const {
    apply(team, world, interval, memory);
  }

  template <class Team>
  KG_HD void apply(const Team& team, int world, int k, std::byte* memory) const {
    const int reference = world / feedback.worldsPerReference, width = horizon.columns.states();
    if (k == 0) start(team, world, reference);
    Arena arena(memory);
    T* deviation = Workspace(arena, horizon.columns).deviation;
    const bool tracks = world < feedback.trackingWorlds;
    if (tracks) {
      for (const int j : team.share(width)) deviation[j] = deviationAt(j, k, world, reference);
    }
    team.sync();

    T* action = plans.actions(k + 1, world);
    for (const int i : team.share(horizon.columns.actions)) {
      T value = feedback.replays ? feedback.actions(k + 1, reference)[i] : action[i];
      if (feedback.feedforward.data != nullptr) {
        const T stepSize = T(1) / T(1 << world % feedback.worldsPerReference);
        value = feedback.actions(k + 1, reference)[i] + stepSize * feedback.feedforward(k, reference)[i];
      }
      const T* gain = feedback.gains(k, reference) + i * width;
      for (int j = 0; tracks && j < width; ++j) value += gain[j] * deviation[j];
      action[i] = horizon.actions[i].bounds.clamp(value);
    }
    team.sync();
    writeControls(team, horizon, plans, k, world,
                  variants.delays != nullptr ? variants.delays[world % variants.count] : 0);
    for (const int i : team.share(horizon.waypointPoses.width)) {
      for (int step = k * horizon.hold; step <= (k + 1) * horizon.hold; ++step)
        plans.states(step, world)[model.mocapAddress() + i] = horizon.waypointPoses(step, 0)[i];
    }
  }

  template <class Team>
  KG_HD void start(const Team& team, int world, int reference) const {
    const T* first = variants.firstStates.data != nullptr ? variants.firstStates(0, world % variants.count)
                                                          : feedback.states(0, reference);
    for (const int i : team.share(model.stateSize())) plans.states(0, world)[i] = first[i];
    for (const int i : team.share(horizon.columns.actions))
      plans.actions(0, world)[i] = feedback.actions(0, reference)[i];
    team.sync();
  }

  KG_HD T deviationAt(int j, int k, int world, int reference) const {
    const T *from = feedback.states(k, reference), *to = plans.states(k * horizon.hold, world);
    if (j >= horizon.columns.tangent) {
      j -= horizon.columns.tangent;
      return plans.actions(k, world)[j] - feedback.actions(k, reference)[j];
    }
    if (j >= model.nv) return to[model.nq + j - model.nv] - from[model.nq + j - model.nv];
    // The product of equal quaternions rounds, and a plan that is simulated again must repeat to the bit.
    const int address = model.dofs[j].qposAddress;
    bool same = model.dofs[j].kind == DofKind::Turn;
    for (int i = 0; same && i < 4; ++i) same = from[address + i] == to[address + i];
    return same ? 0 : positionDifference(model, j, from, to);
  }
};

}  // namespace kinegraph

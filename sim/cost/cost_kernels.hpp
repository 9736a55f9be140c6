// The cost of worlds at the instants that bound their intervals, and its derivatives.
#pragma once

#include "sim/cost/norms.hpp"
#include "sim/device/buffer.hpp"
#include "sim/device/launch.hpp"
#include "sim/kinematics/steering.hpp"
#include "sim/math/matrix.hpp"
#include "sim/rollout/driven_dofs.hpp"

namespace kinegraph {

template <class T>
struct CostView {
  Columns columns;
  int termCount, rowCount;
  const TermView<T>* terms;
  const unsigned char* reads;        // [termCount][columns]: whether the term can depend on it
  const T* scales;                   // [rowCount]
  const RowBounds<T>* bounds;        // [rowCount]
  Series<T> schedule;                // [instants][1][a weight a term | every target | the clocks]
  const ActionControl<T>* controls;  // by action
  int firstClock, instantsInInterval;
  bool readsFrames;  // else no term needs the kinematics
};

/// The constraints, which are the last terms and rows, at every physics step.
template <class T>
struct StepConstraints {
  Series<T> rows;
  Series<T> schedule;  // where a weight is 0, the constraint is not in force
  int count = 0, hold = 1;
};

/// Worlds at instants 0 to `intervals`. The action of interval k is row k + 1, after the one before them all.
template <class T>
struct CostInputs {
  Structure<T> model;
  ParameterRows<T> parameters;
  CostView<T> cost;
  int worlds, intervals;
  Series<T> states, actions;
  Series<T> sensorValues, sensorJacobians;  // if a term reads a sensor
  Series<MeasuredGap<T>> gaps;
  StepConstraints<T> steps;
  const T* commands = nullptr;  // [worlds][3], in place of the schedule's
  int commandedTerm = kNone;    // whose target they are too
  const int* ages = nullptr;    // by world: the row of `cost.schedule` at instant 0

  KG_HD int items() const { return (intervals + 1) * worlds; }
  KG_HD const T* schedule(int k, int world) const {
    return cost.schedule(k + (ages != nullptr ? ages[world] : 0), 0);
  }
  KG_HD const T* command(int k, int world) const {
    return commands != nullptr ? commands + 3 * world : schedule(k, world) + cost.firstClock + kFirstCommand;
  }
  KG_HD const T* target(int term, int k, int world) const {
    return term == commandedTerm ? commands + 3 * world : schedule(k, world) + cost.terms[term].target;
  }
};

template <class T>
struct CostWorkspace {
  RobotState<T> state;
  InstantActions<T> actions{};
  InstantSensors<T> sensors{};
  T *rows, *curvatures;

  KG_HD CostWorkspace(Arena& arena, const CostInputs<T>& in)
      : state{.m = in.model, .k = {arena, in.model}, .velocities = {arena, in.model}},
        rows(arena.take<T>(in.cost.rowCount)),
        curvatures(arena.take<T>(in.cost.rowCount)) {}

  /// All that residuals read.
  template <class Team>
  KG_HD void place(const Team& team, const CostInputs<T>& in, int k, int world, bool forDerivatives) {
    state.in = Inputs<T>::ofState(in.model, in.parameters(world), in.states(k, world));
    const int interval = k / in.cost.instantsInInterval, last = in.intervals / in.cost.instantsInInterval;
    actions = {in.cost.columns, in.actions(interval, world), in.actions(lesser(interval + 1, last), world)};
    sensors = {in.sensorValues(k, world), in.sensorJacobians(k, world),
               in.model.gradientSize(),   in.cost.controls,
               in.gaps(k, world),         in.schedule(k, world) + in.cost.firstClock,
               in.command(k, world)};
    if (!in.cost.readsFrames && !forDerivatives) return;
    forwardKinematics(team, in.model, state.in.qpos, state.k, LinkPoses::Unplaced, state.in.mocap);
    computeMotions(team, in.model, state.k, state.in.qvel, state.velocities);
  }

  /// Fills the workspace, with weights in `curvatures`. `costs` and `scaledRows` may be null.
  template <class Team>
  KG_HD void evaluate(const Team& team, const CostInputs<T>& in, int k, int world, T* costs, T* scaledRows) {
    const bool forDerivatives = costs == nullptr && scaledRows == nullptr;
    place(team, in, k, world, forDerivatives);
    const T* schedule = in.schedule(k, world);
    const RobotView<T> robot(state);
    for (const int i : team.share(in.cost.termCount)) {
      const TermView<T>& term = in.cost.terms[i];
      const int first = term.rows.begin;
      if (i >= in.cost.termCount - in.steps.count) {
        // An interval bears the cost of the states that it leads to, and its end has their derivative.
        takeWorstSteps(in, i, forDerivatives && !term.readsAction ? k - 1 : k, world);
      } else if (schedule[i] == 0 && scaledRows == nullptr) {
        for (int row = first; row < term.rows.end; ++row) rows[row] = 0;
      } else {
        Residuals<T>{
            robot, actions, sensors, term, in.target(i, k, world), {in.cost.scales + first, rows + first, 1}}
            .run();
      }
      for (int row = first; scaledRows != nullptr && row < term.rows.end; ++row) scaledRows[row] = rows[row];
      const T cost = schedule[i] * applyNorm(term, in.cost.bounds, rows, curvatures);
      if (costs != nullptr) costs[i] = cost;
      for (int row = first; row < term.rows.end; ++row) curvatures[row] *= schedule[i];
    }
    team.sync();
  }

  KG_HD void takeWorstSteps(const CostInputs<T>& in, int index, int interval, int world) const {
    const TermView<T>& term = in.cost.terms[index];
    const StepConstraints<T>& steps = in.steps;
    const int begin = interval * steps.hold + (term.readsAction ? 0 : 1);
    const int end = interval < 0 || interval >= in.intervals ? begin : begin + steps.hold;
    for (const int row : each(term.rows.begin, term.rows.end)) {
      const RowBounds<T>& bounds = in.cost.bounds[row];
      rows[row] = bounds.inner.clamp(T(0));
      for (const int step : each(begin, end)) {
        if (steps.schedule(step, 0)[index - (in.cost.termCount - steps.count)] == 0) continue;
        const T value = steps.rows(step, world)[row - (in.cost.rowCount - steps.rows.width)];
        if (!(abs(bounds.intrusion(value)) <= abs(bounds.intrusion(rows[row])))) rows[row] = value;
      }
    }
  }
};

template <class T>
struct EvaluateCost {
  static constexpr const char* kName = "evaluate cost";
  static constexpr Stage kStage = Stage::Cost;

  CostInputs<T> in;
  Series<T> termCosts;  // [instants][worlds][termCount]; may be null
  Series<T> rows;       // [instants][worlds][rowCount]; may be null

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* memory) const {
    const int k = item / in.worlds, world = item % in.worlds;
    Arena arena(memory);
    CostWorkspace<T> work(arena, in);
    work.evaluate(team, in, k, world, termCosts(k, world), rows(k, world));
  }
};

/// The gradient and the Gauss-Newton Hessian by the Columns, reduced to the driven dofs.
template <class T>
struct ExpandCost {
  static constexpr const char* kName = "expand cost";
  static constexpr Stage kStage = Stage::Cost;

  struct Workspace : CostWorkspace<T> {
    bool* counts;        // by term: whether any of its rows has weight
    Matrix<T> jacobian;  // for the Hessian alone, since it would leave room for few teams

    KG_HD Workspace(Arena& arena, const ExpandCost& kernel, int dropped)
        : CostWorkspace<T>(arena, kernel.in),
          counts(arena.take<bool>(kernel.in.cost.termCount)),
          jacobian(arena, kernel.hessians.data != nullptr ? kernel.in.cost.rowCount : 0,
                   kernel.in.cost.columns.count() - dropped) {}
  };

  CostInputs<T> in;
  Series<T> gradients;  // [instants][worlds][columns]
  Series<T> hessians;   // [instants][worlds][Matrix of columns by columns], lower halves; may be null
  DrivenTable driven;
  /// [instants][worlds][rowCount]; if given, the gradient is that of the rows' dot product with these.
  Series<T> seeds{};

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* memory) const {
    const int k = item / in.worlds, world = item % in.worlds;
    const DrivenDofs dofs = driven[world];
    Arena arena(memory);
    Workspace work(arena, *this, dofs.columnsDropped());
    placeSteeringAxes(team, in.model, in.states(k, world) + in.model.mocapAddress(), work.state.k);
    if (seeds.data == nullptr) {
      work.evaluate(team, in, k, world, nullptr, nullptr);
    } else {
      work.place(team, in, k, world, true);
    }
    for (const int row : team.share(seeds.width)) {
      work.rows[row] = seeds(k, world)[row];
      work.curvatures[row] = 1;
    }
    team.sync();
    for (const int i : team.share(in.cost.termCount)) {
      work.counts[i] = false;
      for (const int row : each(in.cost.terms[i].rows.begin, in.cost.terms[i].rows.end))
        work.counts[i] |= work.curvatures[row] != 0;
    }
    team.sync();
    hessians.data == nullptr ? sumGradient(team, work, dofs, k, world) : expand(team, work, dofs, k, world);
  }

  /// Adds each row's derivative by a column, times its factor, to `to[row * stride]`.
  KG_HD void differentiate(const Workspace& work, int column, int k, int world, const T* factors, T* to,
                           int stride) const {
    const RobotView<Dual<T>> robot(work.state, column);
    for (const int i : each(in.cost.termCount)) {
      if (!work.counts[i] || in.cost.reads[i * in.cost.columns.count() + column] == 0) continue;
      const TermView<T>& term = in.cost.terms[i];
      const RowWriter<Dual<T>> writer(factors + term.rows.begin, to + term.rows.begin * stride, stride);
      Residuals<Dual<T>>{robot, work.actions, work.sensors, term, in.target(i, k, world), writer}.run();
    }
  }

  template <class Team>
  KG_HD void sumGradient(const Team& team, const Workspace& work, DrivenDofs dofs, int k, int world) const {
    for (const int row : team.share(in.cost.rowCount))
      work.rows[row] *= work.curvatures[row] * in.cost.scales[row];
    team.sync();
    for (const int column : team.share(in.cost.columns.count() - dofs.columnsDropped())) {
      T sum = 0;
      differentiate(work, dofs.column(column), k, world, work.rows, &sum, 0);
      gradients(k, world)[column] = sum;
    }
  }

  template <class Team>
  KG_HD void expand(const Team& team, const Workspace& work, DrivenDofs dofs, int k, int world) const {
    const int columns = in.cost.columns.count() - dofs.columnsDropped(), rows = in.cost.rowCount;
    const auto weighted = [&](int column, int row) {
      return work.curvatures[row] * work.jacobian(row, column);
    };
    for (const int column : team.share(columns)) {
      for (int row = 0; row < rows; ++row) work.jacobian(row, column) = 0;
      differentiate(work, dofs.column(column), k, world, in.cost.scales, &work.jacobian(0, column),
                    work.jacobian.stride);
      T sum = 0;
      for (int row = 0; row < rows; ++row) sum += weighted(column, row) * work.rows[row];
      gradients(k, world)[column] = sum;
    }
    work.jacobian.clearPadding(team, rows, columns);
    team.sync();
    const Matrix<T> hessian(hessians(k, world), columns);
    multiply<T>(team, {columns, columns, rows, true}, weighted, work.jacobian,
                [&](int i, int j, T sum) { hessian(i, j) = sum; });
  }
};

}  // namespace kinegraph

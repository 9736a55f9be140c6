// Iterative LQG with bounded actions (Tassa, Mansard and Todorov, 2014), for several starts side by side.
// Each start's matrices are over the Columns as its driven dofs reduce them; only the gains are whole.
#pragma once

#include "sim/motion/plan_kernels.hpp"
#include "sim/search/box_qp.hpp"

namespace kinegraph {

/// Copies a world's plan into each start, and into the points at which the start is linearised.
template <class T>
struct Adopt {
  static constexpr const char* kName = "adopt";
  static constexpr Stage kStage = Stage::Update;

  Horizon<T> horizon;
  PlansView<T> from, starts;
  const int* sources;  // by start; kNone keeps its plan
  Series<T> pointStates, pointControls;

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* /*workspace*/) const {
    const int step = item / starts.worlds, start = item % starts.worlds, world = sources[start];
    if (world == kNone) return;
    const auto copy = [&](const Series<T>& source, int row, T* to) {
      for (const int i : team.share(source.width)) to[i] = source(row, world)[i];
    };
    copy(from.states, step, starts.states(step, start));
    if (step < horizon.steps()) {
      copy(from.controls, step, starts.controls(step, start));
      copy(from.states, step, pointStates(0, item));
      copy(from.controls, step, pointControls(0, item));
    }
    if (step <= horizon.intervals) {
      copy(from.actions, step, starts.actions(step, start));
      copy(from.termCosts, step, starts.termCosts(step, start));
    }
    if (step == 0 && team.lane == 0) starts.costs[start] = from.costs[world];
  }
};

/// Multiplies the Jacobians of an interval's steps into its transition: next state by Columns.
template <class T>
struct ChainSteps {
  static constexpr const char* kName = "chain steps";
  static constexpr Stage kStage = Stage::Backward;

  struct Workspace {
    Matrix<T> spare;

    KG_HD Workspace(Arena& arena, const Columns& columns) : spare(arena, columns.tangent, columns.count()) {}
  };

  Horizon<T> horizon;
  DrivenTable driven;
  int starts, jacobianWidth;
  Series<T> jacobians;    // at the point step * starts + start
  Series<T> transitions;  // [intervals][starts][Matrix of states by columns]

  template <class Team>
  KG_HD void operator()(const Team& team, int item, std::byte* memory) const {
    const int k = item / starts, start = item % starts;
    const DrivenDofs dofs = driven[start];
    const Columns columns = horizon.columns.less(dofs.columnsDropped());
    const int tangent = columns.tangent, width = columns.count();
    Arena arena(memory);
    const Matrix<T> result(transitions(k, start), width), spare = Workspace(arena, columns).spare;
    spare.clearPadding(team, tangent, width);
    for (const int entry : team.share(columns.remembered * width)) {
      result(tangent + entry / width, entry % width) = T(entry % width == columns.states() + entry / width);
    }
    for (int step = 0; step < horizon.hold; ++step) {
      const T* jacobian = jacobians(0, (k * horizon.hold + step) * starts + start);
      const auto byState = [&](int i, int j) { return jacobian[i * jacobianWidth + dofs.column(j)]; };
      const auto byControl = [&](int i, int j) {
        const bool before = j < columns.states();
        const ActionMap<T>& action = horizon.actions[j - (before ? tangent : columns.states())];
        const T share = before ? 1 - horizon.blend(step) : horizon.blend(step);
        return share * action.scale * byState(i, tangent + action.actuator);
      };
      // The two matrices take turns, so that the last product lands in the result.
      const bool intoResult = (horizon.hold - step) % 2 == 1;
      const Matrix<T> to = intoResult ? result : spare;
      if (step > 0) {
        multiply<T>(team, {tangent, width, tangent}, byState, intoResult ? spare : result,
                    [&](int i, int j, T sum) { to(i, j) = j < tangent ? sum : sum + byControl(i, j); });
        continue;
      }
      for (const int entry : team.share(tangent * width)) {
        const int i = entry / width, j = entry % width;
        to(i, j) = j < tangent ? byState(i, j) : byControl(i, j);
      }
      team.sync();
    }
  }
};

/// The Riccati recursion of one start, from the last interval back. With transition F and the value's V, v:
///     Q = cost'' + F' V F,   q = cost' + F' v,
///     k = argmin within bounds of  k' (Quu + damping) k / 2 + qu' k,   K = -(Quu + damping)^-1 Qux where
///     free, V = Qxx + (Qxu - damping K') K,   v = qx + (Qxu - damping K') k.
/// Contacts spread V over more orders of magnitude than f32 holds, so rounding would make it indefinite. Each
/// Q therefore gets a share of its own diagonal, which outweighs the rounding of the products and is lost in
/// that of f32's Jacobians.
template <class T>
struct Riccati {
  static constexpr const char* kName = "riccati";
  static constexpr Stage kStage = Stage::Backward;
  static constexpr int kBlockWide = 512;
  static constexpr T kDiagonalShare = 4 * kEpsilon<T>;

  struct Workspace {
    Columns columns;
    Matrix<T> q;        // the Hessian by the Columns; between intervals its corner is the value's
    Matrix<T> product;  // the value's Hessian times the transition; then the gain
    Matrix<T> transition;
    T *gradient, *valueGradient;
    BoxQp<T> qp;

    KG_HD Workspace(Arena& arena, const Columns& reduced)
        : columns(reduced),
          q(arena, columns.count(), columns.count()),
          product(arena, greater(columns.states(), columns.actions), columns.count()),
          transition(arena, columns.states(), columns.count()),
          gradient(arena.take<T>(columns.count())),
          valueGradient(arena.take<T>(columns.states())),
          qp(arena, columns.actions) {}
  };

  Horizon<T> horizon;
  DrivenTable driven;
  T intervalSeconds;
  Series<T> actions, transitions, costGradients, costHessians;
  const T* dampings;
  Series<T> feedforward, gains;

  template <class Team>
  KG_HD void operator()(const Team& team, int start, std::byte* memory) const {
    Arena arena(memory);
    const Workspace work(arena, horizon.columns.less(driven[start].columnsDropped()));
    const int n = work.columns.states(), last = horizon.intervals;
    work.product.clearPadding(team, n, work.columns.count());
    const Matrix<T> hessian(costHessians(last, start), work.columns.count());
    for (const int i : team.share(n)) {
      work.valueGradient[i] = costGradients(last, start)[i];
      for (int j = 0; j <= i; ++j) work.q(i, j) = work.q(j, i) = hessian(i, j);
    }
    team.sync();
    const T damping = intervalSeconds * dampings[start];
    for (int k = last - 1; k >= 0; --k) {
      expand(team, work, k, start);
      minimise(team, work, k, start, damping);
      contract(team, work, damping);
    }
  }

  /// Q = cost + F' V F.
  template <class Team>
  KG_HD void expand(const Team& team, const Workspace& work, int k, int start) const {
    const int n = work.columns.states(), width = work.columns.count();
    const Matrix<T> transition = work.transition, hessian(costHessians(k, start), width);
    for (const int i : team.share(Matrix<T>::size(n, width))) transition.data[i] = transitions(k, start)[i];
    team.sync();
    for (const int j : team.share(width)) {
      T sum = costGradients(k, start)[j];
      for (int i = 0; i < n; ++i) sum += transition(i, j) * work.valueGradient[i];
      work.gradient[j] = sum;
    }
    multiply<T>(
        team, {n, width, n}, [&](int i, int j) { return work.q(j, i); }, transition,
        [&](int i, int j, T sum) { work.product(i, j) = sum; });
    multiply<T>(
        team, {width, width, n, true}, [&](int i, int j) { return transition(j, i); }, work.product,
        [&](int i, int j, T sum) {
          work.q(i, j) = work.q(j, i) = (sum + hessian(i, j)) * (i == j ? 1 + kDiagonalShare : 1);
        });
  }

  /// The best change of action within its bounds, and the gain of the actions that are not held there.
  template <class Team>
  KG_HD void minimise(const Team& team, const Workspace& work, int k, int start, T damping) const {
    const int n = work.columns.states(), m = work.columns.actions;
    const DrivenDofs dofs = driven[start];
    T* gain = gains(k, start);
    for (const int i : team.share(dofs.idle > 0 ? gains.width : 0)) gain[i] = 0;
    for (const int i : team.share(m)) {
      const T action = actions(k + 1, start)[i];
      work.qp.bounds[i] = {horizon.actions[i].bounds.low - action, horizon.actions[i].bounds.high - action};
    }
    team.sync();
    if (team.lane < kWarpSize)
      work.qp.solve(
          team.firstWarp(), [&](int i, int j) { return work.q(n + j, n + i); }, work.gradient + n, damping);
    team.sync();
    for (const int i : team.share(m)) feedforward(k, start)[i] = finiteOrZero(work.qp.solution[i]);
    for (const int j : team.share(n)) {
      for (int i = 0; i < m; ++i) work.product(i, j) = work.qp.held[i] ? 0 : -work.q(n + i, j);
      solveCholesky(work.qp.factor, m, &work.product(0, j), work.product.stride);
      for (int i = 0; i < m; ++i)
        gain[i * horizon.columns.states() + dofs.column(j)] = finiteOrZero(work.product(i, j));
    }
    team.sync();
  }

  /// The value under that policy. Where K is not zero, Quu K + Qux = -damping K, which shortens the sums.
  template <class Team>
  KG_HD void contract(const Team& team, const Workspace& work, T damping) const {
    const int n = work.columns.states(), m = work.columns.actions;
    const auto coupling = [&](int j, int i) { return work.q(n + i, j) - damping * work.product(i, j); };
    for (const int j : team.share(n)) {
      T sum = work.gradient[j];
      for (int i = 0; i < m; ++i) sum += coupling(j, i) * work.qp.solution[i];
      work.valueGradient[j] = sum;
    }
    multiply<T>(team, {n, n, m, true}, coupling, work.product,
                [&](int i, int j, T sum) { work.q(j, i) = work.q(i, j) += sum; });
  }

  KG_HD static T finiteOrZero(T x) { return abs(x) < T(1e30) ? x : 0; }
};

/// A start whose damping has reached this has stopped improving.
template <class T>
constexpr T kStalled = T(1e4);

/// Picks each start's best step size, and sets its damping by how long a step that was.
template <class T>
struct ChooseStep {
  static constexpr const char* kName = "choose step";
  static constexpr Stage kStage = Stage::Update;

  const T *trialCosts, *startCosts;
  int stepSizes;
  int* sources;
  T* dampings;

  template <class Team>
  KG_HD void operator()(const Team& /*team*/, int start, std::byte* /*workspace*/) const {
    const T* costs = trialCosts + start * stepSizes;
    int best = 0;
    for (int j = 1; j < stepSizes; ++j) best = costs[j] < costs[best] ? j : best;
    const bool improves = costs[best] < startCosts[start];
    sources[start] = improves ? start * stepSizes + best : kNone;
    const T factor = !improves ? 10 : best <= 1 ? T(1) / 3 : best >= 4 ? 3 : 1;
    dampings[start] = clamp(dampings[start] * factor, T(1e-3), T(kStalled<T>));
  }
};

}  // namespace kinegraph

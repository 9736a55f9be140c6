// The backward pass of one evaluation of the dynamics: prepared once, then run for any number of gradients.
#pragma once

#include "sim/dynamics/coordinate_adjoints.hpp"
#include "sim/dynamics/forward.hpp"
#include "sim/dynamics/implicit_adjoints.hpp"
#include "sim/dynamics/no_slip_adjoints.hpp"
#include "sim/dynamics/parameter_adjoints.hpp"
#include "sim/kinematics/steering.hpp"

namespace kinegraph {

template <class T, Variant V>
struct BackwardPass {
  Evaluation<T, V> e;
  Adjoints<T, V> a;
  ImplicitSystem<T, V> implicit;
  ParameterPass<T, V> parameters;

  /// The gradient is by the `wanted` fields too.
  KG_HD BackwardPass(Arena& arena, const Structure<T>& m, int contactCapacity, Variation wanted,
                     const Inputs<T>& inputs = {})
      : e(arena, m, contactCapacity, inputs),
        a(arena, m, contactCapacity),
        implicit(arena, e),
        parameters(arena, e, a, wanted) {}

  KG_HD bool isImplicit() const { return e.m.implicitForm != ImplicitForm::None; }

  /// Brings the evaluation back to its solution, which is on the tape, and factors its matrices.
  template <class Team>
  KG_HD void prepare(const Team& team, const StepRows<T>& rows, int evaluation, const T* softQacc) const {
    const Structure<T>& m = e.m;
    prepareEvaluation(team, e);
    if constexpr (V == Variant::General) placeSteeringAxes(team, m, e.in.mocap, e.k);
    for (const int link : team.share(1, m.linkCount)) a.inertias[link] = linkInertia(e, link);
    for (int solve = 0; solve < e.solves(); ++solve) {
      const Evaluation<T, V> now = e.atSolve(solve);
      restoreSolve(team, e, now, now.isHeld() ? softQacc : rows[evaluation + 1].warmStart, a.ofQacc);
      for (int index = 0; index < e.islandCount(); ++index) factorHessian(team, now, e.island(index));
    }
    if (!isImplicit()) return;
    for (const int i : team.share(m.nv)) {
      a.nextQacc[i] = (rows[1].qvel[i] - e.qvel[i]) / m.timestep;
      a.spare[i] = rows[evaluation + 1].warmStart[i] - a.nextQacc[i];
    }
    for (const int i : team.share(m.nv, m.paddedDofs())) a.nextQacc[i] = 0;
    computeMotions(team, m, e.k, a.spare, a.ofLag);
    implicit.factor(team, e);
  }

  /// Adds to the step's gradient row; an inner evaluation of RK4 sets its own row, and adds to the step's
  /// ctrl. `byQacc`, if not null, is what else the loss makes of each solve's qacc: [solves][nv].
  /// It adds to the row `byParameters` if fields are wanted.
  template <class Team>
  KG_HD void run(const Team& team, const StepRows<T>& rows, const StepGradients<T>& gradients, int evaluation,
                 const T* byQacc, T* byParameters) const {
    const Structure<T>& m = e.m;
    team.sync();
    for (const int i : team.share(m.paddedDofs())) {
      const DofAdjoint<T> later = i < m.nv ? pullBackDof(rows, gradients, evaluation, i) : DofAdjoint<T>{};
      a.probe[i] = a.implicitProbe[i] = later.qacc;
      if (i < m.nv) {
        a.byQpos[i] = later.qpos;
        a.byQvel[i] = later.qvel;
      }
    }
    if constexpr (V == Variant::General) {
      for (const int i : team.share(m.nv, m.axisCount())) a.byQpos[i] = a.byQvel[i] = 0;
    }
    for (int solve = e.solves() - 1; solve >= 0; --solve) {
      const Evaluation<T, V> now = e.atSolve(solve);
      if constexpr (V == Variant::General) {
        if (now.isHeld()) pullBackHeldForces(team, now, e.atSolve(1), a);
        if (e.solves() > 1) computeMotions(team, m, e.k, now.qacc, a.ofQacc);
      }
      if (isImplicit() && !now.isHeld()) {
        pullBackImplicit(team, now, a, implicit);
        if (parameters.isWanted()) parameters.keepImplicitProbe(team);
      }
      if (byQacc != nullptr) {
        for (const int i : team.share(m.nv)) a.probe[i] += byQacc[solve * m.nv + i];
      }
      for (int index = 0; index < e.islandCount(); ++index) solveHessian(team, now, e.island(index), a.probe);
      computeMotions(team, m, e.k, a.probe, a.ofProbe);
      if (parameters.isWanted()) parameters.pullBackSolve(team, solve, {m.layout, byParameters});
      pullBackLinks(team, now, a);
      pullBackCoordinates(team, now, a, {rows, gradients, evaluation});
    }
    if (parameters.isWanted()) parameters.pullBackForces(team, rows, gradients, {m.layout, byParameters});
    T* out = gradients.before(evaluation);
    for (const int i : team.share(m.nv)) {
      out[i] = (evaluation == 0 ? out[i] : 0) + a.byQpos[i];
      out[m.nv + i] = (evaluation == 0 ? out[m.nv + i] : 0) + a.byQvel[i];
    }
    if constexpr (V == Variant::General) {
      if (m.steeringCount == 0) return;
      team.sync();
      // Every evaluation of a step has the mocap bodies where its first row has them.
      for (const int i : team.share(m.nv, m.axisCount()))
        gradients.own[2 * m.nv + m.na - m.axisCount() + i] += a.byQpos[i];
    }
  }
};

}  // namespace kinegraph

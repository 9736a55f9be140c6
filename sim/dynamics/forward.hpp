// One evaluation of the dynamics, from a state and its contacts to the next state.
#pragma once

#include "sim/dynamics/adhesion.hpp"
#include "sim/dynamics/implicit.hpp"
#include "sim/dynamics/integrator.hpp"
#include "sim/dynamics/no_slip.hpp"
#include "sim/dynamics/solver.hpp"
#include "sim/dynamics/tendon_inertia.hpp"

namespace kinegraph {

/// Skipped leaves out M, and the links' part of `force`.
enum class Inertias { Formed, Skipped };

/// All that does not depend on qacc.
template <Inertias I = Inertias::Formed, class Team, class T, Variant V>
KG_HD void prepareEvaluation(const Team& team, const Evaluation<T, V>& e,
                             LinkPoses links = LinkPoses::Unplaced) {
  const Structure<T>& m = e.m;
  for (const int i : team.share(m.paddedDofs())) e.qvel[i] = i < m.nv ? e.in.qvel[i] : 0;
  forwardKinematics(team, m, e.in.qpos, e.k, links, e.in.mocap);
  computeVelocities(team, m, e.k, e.qvel, m.gravity, e.velocities, e.accelerations);
  if (e.hasIslands() && team.lane == 0)
    findIslands(m, e.in.contacts, e.in.contactCount, e.capacity, e.islands, Team::kSerial ? 1 : kWarpSize);
  if constexpr (I == Inertias::Formed) computeMassAndBias(team, e);
  placeCoordinates(team, e);
  addCoordinateForces(team, e);
  startConstraints(team, e);
  if constexpr (V == Variant::General) {
    if constexpr (I == Inertias::Formed) addTendonInertia(team, e);
    startAdhesion(team, e);
  }
}

/// Brings `now`, a solve of the prepared `e`, back to the qacc that it found. `motions` gets those of qacc.
template <class Team, class T, Variant V>
KG_HD void restoreSolve(const Team& team, [[maybe_unused]] const Evaluation<T, V>& e,
                        const Evaluation<T, V>& now, const T* qacc, const Motions<T>& motions) {
  const Structure<T>& m = now.m;
  for (const int i : team.share(m.paddedDofs())) now.qacc[i] = i < m.nv ? qacc[i] : 0;
  team.sync();
  if constexpr (V == Variant::General) {
    if (now.firm) holdAllButFriction(team, e, now);
  }
  computeMotions(team, m, now.k, now.qacc, motions);
  aimConstraints(team, now, now.whole(), now.qacc, motions);
  advanceConstraints(team, now, now.whole(), T(1));
}

template <class T, Variant V>
struct ForwardPass {
  Evaluation<T, V> e;
  SolverVectors<T> solver;
  ImplicitSystem<T, V> implicit;

  struct Outcome {
    bool converged, sane;
  };

  KG_HD ForwardPass(Arena& arena, const Structure<T>& m, int contactCapacity, const Inputs<T>& inputs = {})
      : e(arena, m, contactCapacity, inputs), solver(arena, m), implicit(arena, e) {}

  /// Under noslip, the first solve's qacc goes into `softQacc`, [nv] in global memory.
  template <class Team>
  KG_HD Outcome run(const Team& team, const StepRows<T>& rows, int evaluation, LinkPoses links,
                    T* softQacc) const {
    prepareEvaluation(team, e, links);
    bool converged = true;
    for (int solve = 0; solve < e.solves(); ++solve) {
      const Evaluation<T, V> now = e.atSolve(solve);
      if constexpr (V == Variant::General) {
        if (now.firm) {
          for (const int i : team.share(e.m.nv)) softQacc[i] = e.qacc[i];
          advanceConstraints(team, e, e.whole(), T(1));
          holdAllButFriction(team, e, now);
        }
      }
      converged &= solveAcceleration(team, now, solver, rows[evaluation].warmStart);
    }
    const Evaluation<T, V> last = e.atSolve(e.solves() - 1);
    const T* acceleration = last.qacc;
    if (e.m.implicitForm != ImplicitForm::None) {
      for (const int i : team.share(e.m.nv)) solver.step[i] = massTimes(e, i, last.qacc);
      team.sync();
      implicit.factor(team, e);
      implicit.solve(team, e.m, solver.step, e.scratch, false);
      acceleration = solver.step;
    }
    return {converged, advanceState(team, last, rows, evaluation, acceleration)};
  }

  /// After `run`: on the contact's second geom, in the world.
  KG_HD Vec3<T> contactForce(int index) const {
    const Evaluation<T, V> last = e.atSolve(e.solves() - 1);
    const auto& c = last.contacts[index];
    return c.toWorld(last.contactForce(c, c.z.moved(c.dz, 1))).linear - c.normal * adhesionOf(e, index);
  }
};

}  // namespace kinegraph

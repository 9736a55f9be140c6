// Newton's method for qacc = a, the minimum of
//     a' M a / 2 - force' a + s(z),     z = J a + (its value at a = 0),
// where s is the constraints' convex cost, whose gradient is -f(z) and whose Hessian is W. A step is
//     step = (M + J' W J)^-1 (J' f - (M a - force)),     and its decrement is step' (J' f - (M a - force)).
#pragma once

#include "sim/dynamics/constraints.hpp"
#include "sim/dynamics/hessian.hpp"
#include "sim/dynamics/rigid_bodies.hpp"

namespace kinegraph {

constexpr int kMostNewtonIterations = 100;
constexpr int kMostLineSearchSteps = 30;

/// The solver stops when a step would lower the cost by less than this share of the cost's terms. It stands a
/// little above the rounding of the forces, which enters squared.
template <class T>
constexpr T kNewtonTolerance = sizeof(T) == sizeof(float) ? T(1e-9) : T(1e-20);

template <class T>
struct SolverVectors {
  T* step;
  T* massStep;   // M step
  T* imbalance;  // M qacc - force

  KG_HD SolverVectors(Arena& arena, const Structure<T>& m)
      : step(arena.take<T>(m.paddedDofs())),
        massStep(arena.take<T>(m.paddedDofs())),
        imbalance(arena.take<T>(m.paddedDofs())) {}
};

/// Whether the cost is one quadratic along the whole step, which then ends at the minimum.
template <class Team, class T, Variant V>
KG_HD bool stepIsExact(const Team& team, const Evaluation<T, V>& e, const Island<V>& island) {
  bool changes = false;
  for (const int i : island.constraints.sharedBy(team)) {
    const ConstraintState<T> s = e.constraints[i];
    changes |= s.zone(s.z) != s.zone(s.z + s.dz);
  }
  for (const int i : island.contacts.sharedBy(team)) {
    const auto& c = e.contacts[i];
    const int zone = e.contactZone(c, c.z);
    changes |= zone == kCurvedZone || zone != e.contactZone(c, c.z.moved(c.dz, 1));
  }
  return !team.any(changes);
}

/// The length of step at which the cost is least, by Newton's method on its slope, kept within a bracket.
/// `slope` and `curvature` are this lane's parts, at length 0, of the cost without constraints.
template <class Team, class T, Variant V>
KG_HD T searchLine(const Team& team, const Evaluation<T, V>& e, const Island<V>& island, T slope, T curvature,
                   T decrement) {
  T length = 1, low = 0, high = kInfinity<T>;
  for (int attempt = 0; attempt < kMostLineSearchSteps; ++attempt) {
    T first = slope + length * curvature, second = curvature;
    for (const int i : island.constraints.sharedBy(team)) {
      const ConstraintState<T> s = e.constraints[i];
      const T z = s.z + length * s.dz;
      first -= s.force(z) * s.dz;
      second += s.curvature(z) * s.dz * s.dz;
    }
    for (const int i : island.contacts.sharedBy(team)) {
      const auto& c = e.contacts[i];
      const auto z = c.z.moved(c.dz, length);
      first -= dot(e.contactForce(c, z), c.dz);
      second += dot(e.stiffen(c, z, c.dz), c.dz);
    }
    first = team.sum(first);
    second = team.sum(second);
    if (!(abs(first) > T(1e-2) * decrement)) break;
    (first < 0 ? low : high) = length;
    const T next = length - first / second;
    if (abs(next - length) < 4 * kEpsilon<T> * length) break;
    length = next > low && next < high ? next : (low + high) / 2;
  }
  return length;
}

/// Sets `e.accelerations` to the motions from `step`, on the island's dofs.
template <class Team, class T, Variant V>
KG_HD void computeStepMotions(const Team& team, const Evaluation<T, V>& e, const Island<V>& island,
                              const T* step) {
  if (island.isWhole()) return computeMotions(team, e.m, e.k, step, e.accelerations);
  if (team.lane == 0) {
    e.accelerations[kNone] = {};
    for (const int i : island.dofs.all())
      e.accelerations[i] = e.accelerations[e.m.dofs[i].parent] + e.k.axes[i] * step[i];
  }
  team.sync();
}

/// Whether the unbalanced forces are mere rounding, as at the warm start of the bodies in a scene that lie
/// still. Since H >= M, M's diagonal gives about the most that the decrement can be.
template <class Team, class T, Variant V>
KG_HD bool isBalanced(const Team& team, const Evaluation<T, V>& e, const Island<V>& island, const T* forces,
                      T scale) {
  T bound = 0;
  for (const int i : island.dofs.sharedBy(team)) bound += square(forces[i]) / e.mass(i, i);
  return team.sum(bound) <= kNewtonTolerance<T> / 100 * scale;
}

/// Takes the first step from `s.step`. False if it ran out of iterations.
template <class Team, class T, Variant V>
KG_HD bool solveIsland(const Team& team, const Evaluation<T, V>& e, const Island<V>& island,
                       const SolverVectors<T>& s) {
  const Structure<T>& m = e.m;
  T decrement = 0, scale = 0;
  for (int iteration = 0; iteration <= kMostNewtonIterations; ++iteration) {
    if (island.contacts.count > 0) computeStepMotions(team, e, island, s.step);
    aimConstraints(team, e, island, s.step, e.accelerations);
    if (iteration > 0 && (stepIsExact(team, e, island) || !(decrement > kNewtonTolerance<T> * scale))) {
      for (const int i : island.dofs.sharedBy(team)) e.qacc[i] += s.step[i];
      team.sync();
      return true;
    }
    T slope = 0, curvature = 0;
    for (const int i : island.dofs.sharedBy(team)) {
      s.massStep[i] = massTimes(e, i, s.step);
      slope += s.imbalance[i] * s.step[i];
      curvature += s.massStep[i] * s.step[i];
    }
    const T length = iteration <= (e.firm ? 0 : m.trustedSteps)
                         ? 1
                         : searchLine(team, e, island, slope, curvature, decrement);

    scale = advanceConstraints(team, e, island, length);
    for (const int i : island.dofs.sharedBy(team)) {
      e.qacc[i] += length * s.step[i];
      s.imbalance[i] += length * s.massStep[i];
      scale += e.qacc[i] * (s.imbalance[i] + e.force[i]);
      s.step[i] = s.massStep[i] = reactionOn(e, i) - s.imbalance[i];
    }
    scale = team.sum(scale);
    decrement = 0;
    if (iteration == 0 && !island.isWhole() && isBalanced(team, e, island, s.step, scale)) {
      for (const int i : island.dofs.sharedBy(team)) s.step[i] = 0;
      team.sync();
      continue;
    }
    factorHessian(team, e, island);
    solveHessian(team, e, island, s.step);
    for (const int i : island.dofs.sharedBy(team)) decrement += s.step[i] * s.massStep[i];
    decrement = team.sum(decrement);
  }
  return false;
}

/// Sets `e.qacc`, starting from `warmStart` (in global memory). False if it ran out of iterations.
/// It overwrites `e.accelerations`.
template <class Team, class T, Variant V>
KG_HD bool solveAcceleration(const Team& team, const Evaluation<T, V>& e, const SolverVectors<T>& s,
                             const T* warmStart) {
  // The move from zero to the warm start is the first step.
  for (const int i : team.share(e.m.paddedDofs())) {
    s.step[i] = i < e.m.nv ? warmStart[i] : 0;
    s.imbalance[i] = -e.force[i];
    e.qacc[i] = 0;
  }
  team.sync();
  bool converged = true;
  for (int index = 0; index < e.islandCount(); ++index) converged &= solveIsland(team, e, e.island(index), s);
  return converged;
}

}  // namespace kinegraph

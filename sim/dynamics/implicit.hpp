// The implicit velocity update: K qacc' = M qacc, where K is M less h times the derivative of forces by qvel.
#pragma once

#include "sim/dynamics/coordinates.hpp"
#include "sim/dynamics/rigid_bodies.hpp"
#include "sim/math/dense_matrix.hpp"

namespace kinegraph {

/// A tree's block of K, among the `numbers` of all.
template <class T>
KG_HD DenseMatrix<T> blockOf(const Tree& tree, T* numbers) {
  return {numbers + tree.firstNumber, tree.dofs.begin, tree.dofs.size()};
}

/// Adds h times the coordinates' damping to a copy of M.
template <class Team, class T, Variant V>
KG_HD void addDamping(const Team& team, const Evaluation<T, V>& e,
                      const typename Evaluation<T, V>::Matrix& matrix) {
  const Structure<T>& m = e.m;
  for (const int i : team.share(m.nv)) {
    matrix(i, i) += m.timestep * e.coordinates[i].damping;
    if (!dampsEverything(m)) continue;
    for (const int row : rowsOn<V>(m, i).all()) {
      const T weight = m.timestep * e.coordinates[m.nv + row].damping * e.jacobian(row)[i];
      if (weight == 0) continue;
      for (int j = i; j != kNone; j = m.dofs[j].parent) matrix(i, j) += weight * e.jacobian(row)[j];
    }
  }
}

/// Adds to column `j` the joint forces from `force` on a link.
template <class T>
KG_HD void addToColumn(const RobotView<T>& robot, const DenseMatrix<T>& matrix, int j, int link,
                       const Spatial<T>& force) {
  const Structure<T>& m = robot.m;
  for (int i = m.links[link].lastDof; i != kNone; i = m.dofs[i].parent)
    matrix(i, j) += dot(robot.axis(i), force);
}

template <class T>
KG_HD_CALL void addFluidColumn(const RobotView<T>& robot, const DenseMatrix<T>& matrix, int j) {
  const Structure<T>& m = robot.m;
  for (int i = 0; i < m.fluidBodyCount; ++i) {
    const int link = m.fluidBodies[i].frame.link;
    if (!m.dofs[j].moves.contains(link)) continue;
    const FluidBody<T> body = fluidBody(m, robot.p(), i);
    addToColumn(robot, matrix, j, link,
                fluidForceDerivative(m, body, robot.pose(body.frame), robot.origin(link),
                                     robot.velocity(link), robot.axis(j) * -m.timestep));
  }
}

template <class T>
KG_HD_CALL void addBiasColumn(const RobotView<T>& robot, const DenseMatrix<T>& matrix, int j) {
  const Structure<T>& m = robot.m;
  const Dof<T>& dof = m.dofs[j];
  const Spatial<T> change = robot.axis(j) * m.timestep;
  for (int link = dof.moves.begin; link < dof.moves.end; ++link) {
    const Inertia<T> inertia = linkInertia(robot, link);
    const Spatial<T> velocity = robot.velocity(link);
    const Spatial<T> acceleration =
        crossMotion(robot.velocities[dof.upstream] + robot.velocities[dof.jointEnd] - velocity, change);
    addToColumn(robot, matrix, j, link,
                inertia * acceleration + crossForce(change, inertia * velocity) +
                    crossForce(velocity, inertia * change));
  }
}

/// Whether implicitfast takes only the symmetric part of the medium's derivative on this dof.
template <class T>
KG_HD bool isSymmetrised(const Dof<T>& dof) {
  return !dof.gyroscopic;
}

template <class Team, class T>
KG_HD void factorUnsymmetric(const Team& team, const RobotView<T>& robot,
                             const PackedMatrix<T, true>& symmetric, T* numbers) {
  const Structure<T>& m = robot.m;
  for (const int j : team.share(m.nv)) {
    const DenseMatrix<T> dense = blockOf(m.trees[m.dofs[j].tree], numbers);
    for (int i = dense.begin; i < dense.end; ++i) dense(i, j) = 0;
    addFluidColumn(robot, dense, j);
    if (m.dofs[j].gyroscopic) addBiasColumn(robot, dense, j);
  }
  team.sync();
  for (const int i : team.share(m.nv)) {
    const DenseMatrix<T> dense = blockOf(m.trees[m.dofs[i].tree], numbers);
    dense(i, i) += symmetric(i, i);
    for (int j = dense.begin; j < i; ++j) {
      const T skew = isSymmetrised(m.dofs[i]) ? (dense(i, j) - dense(j, i)) / 2 : 0;
      dense(i, j) += symmetric(i, j) - skew;
      dense(j, i) += symmetric(i, j) + skew;
    }
  }
  for (const int tree : each(m.treeCount)) factorLu(team, blockOf(m.trees[tree], numbers));
}

/// The factors of K.
template <class T, Variant V>
struct ImplicitSystem {
  typename Evaluation<T, V>::Matrix packed;  // holds M before `factor`
  T* blocks;                                 // of an unsymmetric K

  KG_HD ImplicitSystem(Arena& arena, const Evaluation<T, V>& e)
      : packed(e.mass), blocks(arena.take<T>(isDense(e.m) ? e.m.squareNumbers : 0)) {}

  KG_HD static bool isDense(const Structure<T>& m) {
    return V == Variant::General && m.implicitForm == ImplicitForm::Unsymmetric;
  }

  template <class Team>
  KG_HD void factor(const Team& team, const Evaluation<T, V>& e) const {
    addDamping(team, e, packed);
    if constexpr (V == Variant::General) {
      if (isDense(e.m)) return factorUnsymmetric(team, RobotView<T>(e), packed, blocks);
    }
    factorCholesky(team, packed);
  }

  template <class Team>
  KG_HD void solve(const Team& team, const Structure<T>& m, T* x, T* scratch, bool transposed) const {
    if (!isDense(m)) return solveCholesky(team, packed, x, scratch);
    for (const int tree : each(m.treeCount)) {
      const DenseMatrix<T> dense = blockOf(m.trees[tree], blocks);
      solveLu(team, transposed ? dense.transposed() : dense, x);
    }
  }
};

}  // namespace kinegraph

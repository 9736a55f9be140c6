// One Gauss-Newton step of a fit. Each piece's first state is eliminated from its normal equations, which
// leaves a small problem in the unknowns. Those are in units of their spreads here, so the prior is |z|^2.
#pragma once

#include "sim/identify/quadratic.hpp"
#include "sim/identify/unknowns.hpp"

namespace kinegraph {

/// A prior on a piece's first state, by the numbers of its tangent.
struct StatePrior {
  Vector offsets, weights;
};

/// With H, C and g the blocks of a piece's equations for its state x, it is best moved by  -H^-1 (g + C z).
class EliminatedPiece {
 public:
  /// `normals` is as PieceBatch gives it. One that is not finite gives a piece that asks for nothing.
  EliminatedPiece(const double* normals, int unknowns, const StatePrior& prior);

  /// `own` scales the part that it would take with the unknowns as they are.
  Vector stateStep(const Vector& step, double own) const;

  SquareMatrix hessian;  // its lower triangle
  Vector gradient;

 private:
  CholeskyFactor factor_;
  std::vector<Vector> couplings_;  // L^-1 C, by unknown
  Vector pull_;                    // L^-1 g
};

class ReducedProblem {
 public:
  /// Of the pieces that count, at `values`.
  ReducedProblem(const std::vector<Unknown>& unknowns, const Vector& values, const Model& model,
                 const std::vector<const EliminatedPiece*>& pieces, double priorWeight);

  /// The best step that is about `radius` long at most, within the bounds, and leaves every inertia a real
  /// body's.
  Vector step(double radius) const;

  /// How many times more the pieces disagree than independent noise would make them; 1 at least.
  double dispersion() const;

  /// The standard deviation of each unknown, in units of its spread.
  Vector uncertainties() const;

 private:
  CholeskyFactor factor(double damping) const;
  /// Each piece's gradient less their mean.
  std::vector<Vector> scatter_;
  SquareMatrix hessian_;  // of the logs alone
  Vector gradient_;
  double priorWeight_;
  std::vector<Inequality> limits_;
};

}  // namespace kinegraph

#include "sim/identify/gauss_newton.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace kinegraph {
namespace {

std::vector<Inequality> limitsOf(const std::vector<Unknown>& unknowns, const Vector& values,
                                 const Model& model) {
  std::vector<Inequality> limits;
  std::map<int, std::vector<size_t>> moments;  // the unknowns among each body's
  for (size_t i = 0; i < unknowns.size(); ++i) {
    const Unknown& it = unknowns[i];
    for (const auto& [sign, bound] : {std::pair{1.0, it.low}, {-1.0, it.high}}) {
      if (!isFinite(bound)) continue;
      limits.push_back({Vector(unknowns.size()), std::min(sign * (bound - values[i]) / it.spread, 0.0)});
      limits.back().normal[i] = sign;
    }
    if (it.field == Field::BodyInertia) moments[it.numbers.front() / 3].push_back(i);
  }
  // No moment is more than the other two together, with a margin for the digits that a file keeps.
  const Vector inertias = fieldsWith(model, unknowns, values)[Field::BodyInertia];
  for (const auto& [body, own] : moments) {
    const Vec3d now = Vec3d::load(&inertias[size_t{3} * body]);
    const double total = now.x + now.y + now.z, unit = unknowns[own.front()].spread;
    for (int axis = 0; axis < 3; ++axis) {
      limits.push_back({Vector(unknowns.size()), std::min(2 * now[axis] - total * (1 - 1e-5), 0.0) / unit});
      for (const size_t i : own)
        limits.back().normal[i] =
            (unknowns[i].numbers.front() % 3 == axis ? -1 : 1) * unknowns[i].spread / unit;
    }
  }
  return limits;
}

}  // namespace

EliminatedPiece::EliminatedPiece(const double* normals, int unknowns, const StatePrior& prior)
    : hessian{unknowns}, gradient(unknowns) {
  const int states = static_cast<int>(prior.weights.size()), last = unknowns + states;
  const bool finite = std::all_of(normals, normals + square(size_t{1} + last), isFinite<double>);
  const auto entry = [&](int row, int column) { return finite ? normals[row * (last + 1) + column] : 0; };
  SquareMatrix own{states};
  for (int i = 0; i < states; ++i) {
    for (int j = 0; j <= i; ++j) own(i, j) = entry(unknowns + i, unknowns + j);
    own(i, i) += prior.weights[i] + 1e-11 * own(i, i);
    pull_.push_back(entry(last, unknowns + i) + prior.weights[i] * prior.offsets[i]);
  }
  factor_ = CholeskyFactor(own);
  pull_ = factor_.forward(pull_);
  for (int k = 0; k < unknowns; ++k) {
    Vector column(states);
    for (int i = 0; i < states; ++i) column[i] = entry(unknowns + i, k);
    couplings_.push_back(factor_.forward(column));
    gradient[k] = entry(last, k) - inner(couplings_[k], pull_);
    for (int j = 0; j <= k; ++j) hessian(k, j) = entry(k, j) - inner(couplings_[k], couplings_[j]);
  }
}

Vector EliminatedPiece::stateStep(const Vector& step, double own) const {
  Vector x(pull_.size());
  for (size_t i = 0; i < x.size(); ++i) {
    x[i] = -own * pull_[i];
    for (size_t k = 0; k < step.size(); ++k) x[i] -= couplings_[k][i] * step[k];
  }
  return factor_.backward(x);
}

ReducedProblem::ReducedProblem(const std::vector<Unknown>& unknowns, const Vector& values, const Model& model,
                               const std::vector<const EliminatedPiece*>& pieces, double priorWeight)
    : hessian_{static_cast<int>(unknowns.size())},
      gradient_(unknowns.size()),
      priorWeight_(priorWeight),
      limits_(limitsOf(unknowns, values, model)) {
  for (const EliminatedPiece* piece : pieces) {
    for (size_t i = 0; i < hessian_.numbers.size(); ++i) hessian_.numbers[i] += piece->hessian.numbers[i];
    for (size_t k = 0; k < gradient_.size(); ++k) gradient_[k] += piece->gradient[k];
  }
  for (const EliminatedPiece* piece : pieces) {
    Vector& own = scatter_.emplace_back(piece->gradient);
    for (size_t k = 0; k < own.size(); ++k) own[k] -= gradient_[k] / static_cast<double>(pieces.size());
  }
  for (size_t k = 0; k < gradient_.size(); ++k)
    gradient_[k] += priorWeight * (values[k] - unknowns[k].own) / unknowns[k].spread;
}

CholeskyFactor ReducedProblem::factor(double damping) const {
  SquareMatrix matrix = hessian_;
  for (int k = 0; k < matrix.size; ++k)
    matrix(k, k) += priorWeight_ + damping + 1e-12 * std::abs(matrix(k, k));
  return CholeskyFactor(matrix);
}

Vector ReducedProblem::step(double radius) const {
  for (double damping = 0;; damping = std::max(3 * damping, priorWeight_)) {
    Vector step = minimiseWithin(factor(damping), gradient_, limits_);
    if (!(inner(step, step) > square(radius))) return step;
  }
}

// The trace of H^-1 (the sum of g g' over the pieces), over what it would be for independent noise.
double ReducedProblem::dispersion() const {
  const CholeskyFactor whole = factor(0);
  const auto count = static_cast<double>(scatter_.size());
  double seen = 0, expected = 0;
  for (const Vector& gradient : scatter_) seen += inner(gradient, whole.solve(gradient));
  for (int k = 0; k < hessian_.size; ++k) {
    Vector unit(hessian_.size);
    unit[k] = 1;
    expected += 1 - priorWeight_ * whole.solve(unit)[k];
  }
  return count < 2 || expected < 0.5 ? 1 : std::max(1.0, seen * count / (count - 1) / expected);
}

// The greater of two estimates: the posterior's, and the sandwich H^-1 (the sum of g g') H^-1.
Vector ReducedProblem::uncertainties() const {
  const CholeskyFactor whole = factor(0);
  const auto count = static_cast<double>(scatter_.size());
  Vector deviations;
  for (int k = 0; k < hessian_.size; ++k) {
    Vector column(hessian_.size);
    column[k] = 1;
    column = whole.solve(column);
    double sandwich = 0;
    for (const Vector& gradient : scatter_)
      sandwich += square(inner(column, gradient)) * count / std::max(count - 1, 1.0);
    deviations.push_back(std::sqrt(std::max(priorWeight_ * column[k], sandwich)));
  }
  return deviations;
}

}  // namespace kinegraph

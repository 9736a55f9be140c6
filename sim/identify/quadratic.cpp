#include "sim/identify/quadratic.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kinegraph {

CholeskyFactor::CholeskyFactor(SquareMatrix matrix) : lower_(std::move(matrix)) {
  for (int i = 0; i < lower_.size; ++i) {
    for (int j = 0; j <= i; ++j) {
      const double rest = lower_(i, j) - std::inner_product(&lower_(i, 0), &lower_(i, j), &lower_(j, 0), 0.0);
      // A pivot that is lost in rounding counts as that rounding.
      lower_(i, j) =
          j < i ? rest / lower_(j, j) : std::sqrt(std::max(rest, 1e-13 * std::abs(lower_(i, i)) + 1e-300));
    }
  }
}

Vector CholeskyFactor::forward(Vector x) const {
  for (int i = 0; i < lower_.size; ++i) {
    for (int j = 0; j < i; ++j) x[i] -= lower_(i, j) * x[j];
    x[i] /= lower_(i, i);
  }
  return x;
}

Vector CholeskyFactor::backward(Vector x) const {
  for (int i = lower_.size - 1; i >= 0; --i) {
    x[i] /= lower_(i, i);
    for (int j = 0; j < i; ++j) x[j] -= lower_(i, j) * x[i];
  }
  return x;
}

double inner(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// The primal active-set method: go towards the minimum on the inequalities that are held, until another
// blocks the way; once there, let go of one whose multiplier is negative.
Vector minimiseWithin(const CholeskyFactor& hessian, const Vector& gradient,
                      const std::vector<Inequality>& inequalities) {
  const Vector pull = hessian.forward(gradient);
  Vector x(gradient.size());
  std::vector<size_t> held;
  std::vector<Vector> normals;  // of those, times L^-1
  for (size_t round = 0; round < 10 + 3 * inequalities.size(); ++round) {
    const int count = static_cast<int>(held.size());
    SquareMatrix gram{count};
    Vector multipliers(count), goal(x.size());
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j <= i; ++j) gram(i, j) = inner(normals[i], normals[j]);
      multipliers[i] = inequalities[held[i]].least + inner(normals[i], pull);
    }
    multipliers = CholeskyFactor(gram).solve(multipliers);
    for (size_t k = 0; k < x.size(); ++k) {
      goal[k] = -pull[k];
      for (int i = 0; i < count; ++i) goal[k] += multipliers[i] * normals[i][k];
    }
    goal = hessian.backward(goal);

    double share = 1;
    size_t blocker = inequalities.size();
    for (size_t i = 0; i < inequalities.size(); ++i) {
      const auto& [normal, least] = inequalities[i];
      const double there = inner(normal, goal) - least;
      if (there >= -1e-9 || std::ranges::count(held, i) > 0) continue;
      const double here = std::max(inner(normal, x) - least, 0.0);
      if (here / (here - there) >= share) continue;
      share = here / (here - there);
      blocker = i;
    }
    for (size_t k = 0; k < x.size(); ++k) x[k] += share * (goal[k] - x[k]);
    if (blocker < inequalities.size()) {
      held.push_back(blocker);
      normals.push_back(hessian.forward(inequalities[blocker].normal));
      continue;
    }
    const auto weakest = std::ranges::min_element(multipliers) - multipliers.begin();
    if (count == 0 || multipliers[weakest] >= 0) break;
    held.erase(held.begin() + weakest);
    normals.erase(normals.begin() + weakest);
  }
  return x;
}

}  // namespace kinegraph

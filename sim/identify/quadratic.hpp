// Small dense quadratic problems, on the host.
#pragma once

#include <vector>

namespace kinegraph {

using Vector = std::vector<double>;

struct SquareMatrix {
  int size = 0;
  Vector numbers = Vector(static_cast<std::size_t>(size) * size);

  double& operator()(int row, int column) { return numbers[static_cast<std::size_t>(row) * size + column]; }
  double operator()(int row, int column) const {
    return numbers[static_cast<std::size_t>(row) * size + column];
  }
};

/// L L' of a positive definite matrix, of which it reads the lower triangle.
class CholeskyFactor {
 public:
  explicit CholeskyFactor(SquareMatrix matrix = {});

  /// L^-1 x.
  Vector forward(Vector x) const;
  /// L^-T x.
  Vector backward(Vector x) const;
  Vector solve(Vector x) const { return backward(forward(std::move(x))); }

 private:
  SquareMatrix lower_;
};

double inner(const Vector& a, const Vector& b);

/// normal . x >= least.
struct Inequality {
  Vector normal;
  double least;
};

/// The x that minimises  x' H x / 2 + gradient . x  within inequalities that x = 0 meets.
Vector minimiseWithin(const CholeskyFactor& hessian, const Vector& gradient,
                      const std::vector<Inequality>& inequalities);

}  // namespace kinegraph

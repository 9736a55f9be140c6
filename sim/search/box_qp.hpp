// Minimises g' x + x' (H + damping I) x / 2 within bounds, by projected Newton steps (Bertsekas, 1982).
#pragma once

#include "sim/math/matrix.hpp"
#include "sim/packed/structure.hpp"

namespace kinegraph {

template <class T>
class BoxQp {
 public:
  Bounds<T>* bounds;  // the caller's to fill; they must hold 0
  T* solution;
  bool* held;        // at a bound that the gradient presses against
  Matrix<T> factor;  // of the damped H, with the identity in the rows and columns that are held

  KG_HD BoxQp(Arena& arena, int size)
      : bounds(arena.take<Bounds<T>>(size)),
        solution(arena.take<T>(size)),
        held(arena.take<bool>(size)),
        factor(arena, size, size),
        size_(size),
        direction_(arena.take<T>(size)),
        trial_(arena.take<T>(size)) {}

  /// `hessian(i, j)` is symmetric and positive semidefinite; `damping` is positive.
  template <class Team, class Hessian>
  KG_HD void solve(const Team& team, const Hessian& hessian, const T* gradient, T damping) const {
    const auto rowTimes = [&](int i, const T* x) {
      T sum = damping * x[i];
      for (int j = 0; j < size_; ++j) sum += hessian(i, j) * x[j];
      return sum;
    };
    const auto entry = [&](int i, int j) {
      if (held[i] || held[j]) return i == j ? 1 + damping : T(0);
      return hessian(i, j) + (i == j ? damping : 0);
    };
    for (const int i : team.share(size_)) {
      solution[i] = 0;
      held[i] = false;
    }
    team.sync();

    T value = 0;
    bool atMinimum = false;  // over the variables that are not held
    for (int round = 0; round < kMostRounds; ++round) {
      bool changed = round == 0;
      for (const int i : team.share(size_)) {
        const T slope = gradient[i] + rowTimes(i, solution);
        const bool holds =
            slope > 0 ? solution[i] <= bounds[i].low : slope < 0 && solution[i] >= bounds[i].high;
        changed |= holds != held[i];
        held[i] = holds;
        direction_[i] = holds ? 0 : -slope;
      }
      changed = team.any(changed);
      team.sync();
      if (atMinimum && !changed) return;
      if (changed) factorCholesky(team, size_, entry, damping, factor);
      solveCholeskyTogether(team, factor, size_, direction_);
      if (!searchLine(team, rowTimes, gradient, value, atMinimum)) return;
    }
  }

 private:
  static constexpr int kMostRounds = 16, kMostHalvings = 12;

  /// Moves the solution to the first projected step that lowers `value`, if there is one.
  template <class Team, class RowTimes>
  KG_HD bool searchLine(const Team& team, const RowTimes& rowTimes, const T* gradient, T& value,
                        bool& atMinimum) const {
    for (int halvings = 0; halvings < kMostHalvings; ++halvings) {
      bool cut = halvings > 0;
      for (const int i : team.share(size_)) {
        const T wanted = solution[i] + direction_[i] / T(1 << halvings);
        trial_[i] = bounds[i].clamp(wanted);
        cut |= trial_[i] != wanted;
      }
      team.sync();
      T sum = 0;
      for (const int i : team.share(size_)) sum += trial_[i] * (gradient[i] + rowTimes(i, trial_) / 2);
      sum = team.sum(sum);
      atMinimum = !team.any(cut);
      team.sync();
      if (!(sum < value)) continue;
      value = sum;
      for (const int i : team.share(size_)) solution[i] = trial_[i];
      team.sync();
      return true;
    }
    return false;
  }

  int size_;
  T *direction_, *trial_;
};

}  // namespace kinegraph

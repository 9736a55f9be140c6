// The simulated pieces against the logs.
#pragma once

#include <cmath>

#include "sim/identify/piece_batch.hpp"

namespace kinegraph {

/// Measurements that share a unit, and so a size of noise: all angles, say, or one sensor's numbers.
struct Quantity {
  std::string name, unit;
  std::vector<int> columns;         // of Pieces::measured
  double samples = 0, scatter = 0;  // in the logs; and the sum of their squares about each piece's mean

  /// The error of a model that stood still.
  double motion() const { return std::sqrt(scatter / samples); }
};

class LogResiduals {
 public:
  /// The pieces must outlive it.
  LogResiduals(const Model& model, const Pieces& pieces);

  /// Those that some log has.
  const std::vector<Quantity>& quantities() const { return quantities_; }
  /// Of residuals, by piece and quantity.
  const Rows& counts() const { return counts_; }

  /// Fills the batch's residuals. Gives the sums of their squares by piece and quantity, which are infinite
  /// for a piece that diverged.
  Rows compare(const PieceBatch& batch) const;

  /// For each column of residuals, its quantity's.
  std::vector<double> spread(const std::vector<double>& byQuantity) const;

 private:
  struct Column {
    int quantity;    // or kNone
    int measured;    // its column in Pieces::measured; of a turn, its quaternion's first
    int quaternion;  // its place in a sensor's, or kNone
  };

  void add(const std::string& name, const std::string& unit, int measured, int width, int quaternion = kNone);

  const Pieces& pieces_;
  PackedModel<double> packed_;
  std::vector<Quantity> quantities_;
  std::vector<Column> columns_;
  Rows counts_;
};

}  // namespace kinegraph

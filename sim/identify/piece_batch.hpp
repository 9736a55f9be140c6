// All pieces side by side on a device, in f64: their motions, and the normal equations of their residuals.
#pragma once

#include "sim/identify/pieces.hpp"
#include "sim/identify/unknowns.hpp"

namespace kinegraph {

class PieceBatch {
 public:
  /// All that it is given must outlive it.
  PieceBatch(Device& device, const PipelineSettings& settings, const Model& model,
             const std::vector<RobotLog>& logs, const Pieces& pieces, const std::vector<Unknown>& unknowns);
  ~PieceBatch();

  /// With a value for each unknown, and a first state for each piece. Throws InputError if the values are not
  /// physical.
  void simulate(const std::vector<double>& values, const std::vector<State>& starts);

  // Of the latest `simulate`, on the host.
  Series<double> states() const;
  Series<double> controls() const;
  Series<double> sensed() const;  // the numbers of Pieces::sensors
  bool diverged(int piece) const;

  /// [steps][pieces][qpos's tangent | qvel | sensed], for the caller to fill: simulated less measured, or
  /// NaN.
  Series<double> residuals() const;

  /// Each piece's lower triangle of  [J r]' W [J r],  where J is by the unknowns in units of their spreads,
  /// then by its first state's tangent.
  Series<double> normalEquations(const std::vector<double>& weights);

 private:
  struct Buffers;

  Device& device_;
  PipelineSettings settings_;
  const Model& model_;
  const std::vector<RobotLog>& logs_;
  const Pieces& pieces_;
  const std::vector<Unknown>& unknowns_;
  std::unique_ptr<Buffers> buffers_;
  std::vector<WorldStatus> status_;
};

}  // namespace kinegraph

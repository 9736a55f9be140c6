#include <fmt/format.h>

#include <cmath>

#include "sim/identify/identify.hpp"

namespace kinegraph {
namespace {

std::string change(double before, double after) {
  return std::isnan(before) ? "none" : fmt::format("{:.4g} -> {:.4g}", before, after);
}

}  // namespace

std::string describePieces(const FitProblem& problem) {
  const Pieces& pieces = problem.pieces;
  const auto counted = [](size_t count, const char* thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
  };
  return fmt::format("{} of up to {:.3g} s, {} held out{}", counted(pieces.list.size(), "piece"),
                     pieces.mostSteps * problem.model.options.timestep,
                     std::ranges::count(pieces.list, true, &Piece::heldOut),
                     pieces.gaps == 0 ? "" : ", around " + counted(pieces.gaps, "gap"));
}

std::vector<std::string> doubtsAbout(const FitProblem& problem, const FitResult& result) {
  std::vector<std::string> doubts;
  if (result.after.heldOutLoss > 1.001 * result.before.heldOutLoss)
    doubts.emplace_back(
        "The fit is worse than the model on the held-out pieces: fit fewer values, or record more motion.");
  double missed = kInfinity<double>;  // of the quantity that it follows best
  for (size_t q = 0; q < problem.quantities.size(); ++q)
    missed = std::fmin(missed, result.after.fitted[q] / problem.quantities[q].motion());
  if (missed > 1.0 / 3) {
    doubts.emplace_back(
        "The fitted model misses over a third of the logged motion. Check the columns' units and signs, that "
        "the "
        "log has every change of control, and that the robot moves.");
  }
  return doubts;
}

std::string describeFit(const FitProblem& problem, const FitResult& result) {
  size_t width = 24;
  for (const Unknown& unknown : problem.unknowns) width = std::max(width, unknown.name.size());
  for (const Quantity& quantity : problem.quantities)
    width = std::max(width, quantity.name.size() + quantity.unit.size() + 3);

  std::string text =
      fmt::format("{:{}}  {:>11}  {:>11}  {:>11}\n", "Parameter", width, "model", "fitted", "uncertainty");
  int open = 0;
  for (size_t k = 0; k < problem.unknowns.size(); ++k) {
    const Estimate& estimate = result.estimates[k];
    open += estimate.determined ? 0 : 1;
    text +=
        fmt::format("{:{}}  {:11.5g}  {:11.5g}  {:11.2g}{}{}\n", problem.unknowns[k].name, width,
                    problem.unknowns[k].own, result.values[k], estimate.uncertainty,
                    estimate.determined ? "" : "  not determined", estimate.atBound ? "  at a bound" : "");
  }
  text += fmt::format("\n{:{}}  {:24}  {}\n", "RMS error", width, "fitted pieces", "held-out pieces");
  for (size_t q = 0; q < problem.quantities.size(); ++q) {
    const Quantity& quantity = problem.quantities[q];
    text += fmt::format("{:{}}  {:24}  {}\n",
                        quantity.name + (quantity.unit.empty() ? "" : " (" + quantity.unit + ")"), width,
                        change(result.before.fitted[q], result.after.fitted[q]),
                        change(result.before.heldOut[q], result.after.heldOut[q]));
  }
  text += fmt::format("\n{}. {} after {} iterations.\n", describePieces(problem),
                      result.converged ? "Converged" : "Stopped before it converged,", result.iterations);
  if (open > 0) {
    text += fmt::format("The logs do not determine {} of the {} values, which rest on the prior.\n", open,
                        problem.unknowns.size());
  }
  for (const std::string& doubt : doubtsAbout(problem, result)) text += doubt + "\n";
  return text;
}

}  // namespace kinegraph

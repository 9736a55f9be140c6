// Fits a model's parameters to logs of a real robot: docs/identify.md.
//
//     const FitProblem problem = openFit("robot.xml", {"log.csv"}, {.parts = {"dof_damping"}});
//     const FitResult result = identify(problem, {});
//     saveFittedModel(problem, result.values, "fitted.xml");
#pragma once

#include "sim/identify/model_text.hpp"
#include "sim/identify/residuals.hpp"

namespace kinegraph {

struct FitOptions {
  std::vector<std::string> parts, bounds, priors;  // see unknowns.hpp
  double pieceSeconds = 0;                         // 0 chooses it
  double heldOutShare = 0.2;
  int iterations = 60;    // at most
  bool floating = false;  // a URDF robot gets a free base and a floor
  std::optional<Integrator> integrator;
};

/// A model and its logs, read and checked. It never changes, so any thread may hold it.
struct FitProblem {
  std::filesystem::path modelFile;
  FitOptions options;
  ModelText text;
  Model model;  // as it is simulated: with the options' integrator, and with no delay of its own if that is
                // fitted
  std::vector<RobotLog> logs;
  std::vector<Unknown> unknowns;
  Pieces pieces;
  std::vector<Quantity> quantities;
  std::vector<std::string> warnings;
};

/// Throws InputError, also if the fitted values could not be written into the model's file.
FitProblem openFit(const std::filesystem::path& modelFile, const std::vector<std::filesystem::path>& logFiles,
                   const FitOptions& options);

/// The files that no output may replace.
Paths inputsOf(const FitProblem& problem);

/// Root mean squares, by quantity; NaN where there is no such measurement.
struct FitErrors {
  std::vector<double> fitted, heldOut;
  double loss = 0, heldOutLoss = 0;  // their geometric means, by the number of samples
};

/// The pieces one after another, with a row for each of Pieces::measured.
struct FitMotion {
  std::vector<float> qpos, qvel, act, ctrl;
  std::vector<float> sensordata;  // NaN for sensors that no log has
};

struct FitIteration {
  int index = 0;  // 0 has the model's own values
  std::vector<double> values;
  FitErrors errors;
};

struct FitHooks {
  /// After each iteration; false ends the fit. `motion` may be called meanwhile.
  std::function<bool(const FitIteration&, const std::function<FitMotion()>& motion)> progress;
  /// Asked within an iteration too, from any thread. It ends the fit at the last whole iteration.
  StopCheck stops;
};

struct Estimate {
  double uncertainty = 0;  // one standard deviation
  /// It is well below the prior's spread, and below a third of the value or a twentieth of that spread.
  bool determined = false;
  bool atBound = false;
};

struct FitResult {
  std::vector<double> values;  // by unknown
  std::vector<Estimate> estimates;
  FitErrors before, after;
  int iterations = 0;
  bool converged = false;
};

/// It computes in f64. Throws RunError if the model diverges on a log, and Stopped if `stops` leaves no
/// iteration.
FitResult identify(const FitProblem& problem, const Execution& execution, const FitHooks& hooks = {});

/// The model's own text with these values in it. Throws InputError, or std::runtime_error if writing fails.
void saveFittedModel(const FitProblem& problem, const std::vector<double>& values,
                     const std::filesystem::path& file);

/// Reasons not to trust the values, a sentence each.
std::vector<std::string> doubtsAbout(const FitProblem& problem, const FitResult& result);
/// The tables that `kinegraph identify` prints.
std::string describeFit(const FitProblem& problem, const FitResult& result);
/// Such as "16 pieces of 1 s, 3 of them held out".
std::string describePieces(const FitProblem& problem);

}  // namespace kinegraph

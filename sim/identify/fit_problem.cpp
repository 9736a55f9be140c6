#include <fmt/format.h>

#include "sim/identify/identify.hpp"

namespace kinegraph {
namespace {

void removeDelays(Model& model) {
  for (Actuator& actuator : model.actuators) actuator.delay = {};
  for (Control& control : model.controls) control.historyAddress = control.historyLength = 0;
  model.historySize = 0;
}

FittedNumbers numbersOf(const FitProblem& problem, const std::vector<double>& values) {
  const int delay = delayAmong(problem.unknowns);
  return {fieldsWith(problem.model, problem.unknowns, values),
          delay == kNone ? std::nullopt : std::optional(values[delay])};
}

/// Other than the model's own, and yet physical.
std::vector<double> trialValues(const std::vector<Unknown>& unknowns, double timestep) {
  std::vector<double> values;
  for (const Unknown& it : unknowns) {
    const double change = 1e-3 * it.spread * (1 + 0.1 * static_cast<double>(values.size() % 7));
    // Moments that all grow by one amount stay those of a real body; one alone may not be able to.
    const auto sameBody = [&](const Unknown& other) {
      return other.field == it.field && other.numbers.front() / 3 == it.numbers.front() / 3;
    };
    if (it.field == Field::BodyInertia) {
      values.push_back(it.own * (std::ranges::count_if(unknowns, sameBody) == 3 ? 1.001 : 1));
    } else {
      values.push_back(!it.field ? it.own + 2 * timestep : it.own + (it.high > it.own ? change : -change));
    }
  }
  return values;
}

}  // namespace

FitProblem openFit(const std::filesystem::path& modelFile, const std::vector<std::filesystem::path>& logFiles,
                   const FitOptions& options) {
  if (logFiles.empty()) throw InputError("a fit needs a log");
  const bool inRange = options.pieceSeconds >= 0 && options.heldOutShare >= 0 && options.heldOutShare <= 0.5;
  if (!inRange)
    throw InputError("a piece's length cannot be negative, and the share that is held out is from 0 to 0.5");
  FitProblem problem{modelFile, options, ModelText(modelFile, options.floating)};
  Model& model = problem.model = problem.text.model();
  if (model.nv == 0) throw InputError({modelFile}, "the model has no joint, so there is nothing to fit");
  model.options.integrator = options.integrator.value_or(model.options.integrator);
  problem.warnings = model.warnings;
  problem.unknowns = chooseUnknowns(problem.text.model(), options.parts, options.bounds, options.priors,
                                    problem.text.originals());
  if (const Unknown& most = *std::ranges::max_element(problem.unknowns, {}, &Unknown::copies);
      most.copies > 1) {
    problem.warnings.push_back(fmt::format(
        "the copies of a <replicate> share each value, under the first one's name: {} stands for {}",
        most.name, most.copies));
  }
  if (delayAmong(problem.unknowns) != kNone) removeDelays(model);
  problem.text.with(numbersOf(problem, trialValues(problem.unknowns, model.options.timestep)), modelFile);

  for (const std::filesystem::path& file : logFiles) {
    problem.logs.push_back(readRobotLog(file, model));
    problem.warnings.insert(problem.warnings.end(), problem.logs.back().notes.begin(),
                            problem.logs.back().notes.end());
  }
  problem.pieces = cutIntoPieces(model, problem.logs, options.pieceSeconds, options.heldOutShare);
  problem.quantities = LogResiduals(model, problem.pieces).quantities();
  return problem;
}

Paths inputsOf(const FitProblem& problem) {
  Paths inputs = problem.text.sources();
  for (const RobotLog& log : problem.logs) inputs.emplace_back(log.file);
  return inputs;
}

void saveFittedModel(const FitProblem& problem, const std::vector<double>& values,
                     const std::filesystem::path& file) {
  problem.text.save(numbersOf(problem, values), file);
}

}  // namespace kinegraph

#include "sim/run/verdict.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "sim/cost/cost.hpp"
#include "sim/motion/plan_batch.hpp"
#include "sim/task/mocap_motion.hpp"

namespace kinegraph {
namespace {

/// [instants][the rows of every term], at every `hold` physics steps. Actions are right only at the motion's
/// own.
Rows residualsOf(Task task, const Plan& motion, int hold) {
  task.interval = hold * task.model->options.timestep;
  const int intervals = motion.steps() / hold, instants = intervals + 1;
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  const auto onDevice = [&](const Rows& rows, int count) {
    SeriesBuffer<double> buffer(*cpu, count, 1, rows.width);
    buffer.upload(rows.values);
    return buffer;
  };
  const SeriesBuffer<double> states = onDevice(motion.states, motion.steps() + 1),
                             controls = onDevice(motion.controls, motion.steps()),
                             actions = onDevice(motion.actions, instants);
  Rows residuals;
  retryOnOverflow(0, [&](int capacity) {
    const Simulator<double> simulator(*cpu, *simulatedModel(task), capacity);
    Cost<double> cost(simulator, task, intervals);
    cost.update(task, 0);
    const SeriesBuffer<double> costs(*cpu, instants, 1, cost.view().termCount),
        rows(*cpu, instants, 1, cost.view().rowCount);
    LaunchList list;
    const CostInputs<double> inputs =
        cost.enqueueInputs(list, {1, hold, states.view(), controls.view(), actions.view()}, CostUse::Values);
    enqueueCost(list, EvaluateCost<double>{inputs, costs.view(), rows.view()}, 1);
    cpu->prepare(list, {})->run();
    residuals = {cost.view().rowCount, rows.download()};
    return ContactUse{cost.mostContacts(), simulator.contactCapacity()};
  });
  return residuals;
}

Verdict verdictOn(const Task& task, const MotionErrors& motion, Outcome outcome) {
  const auto term = std::ranges::find(task.terms, outcome.term, &Term::name);
  const Errors errors = motion.over(static_cast<int>(term - task.terms.begin()), outcome.span);
  const double error = errors.instants == 0                  ? std::nan("")
                       : outcome.measure == Measure::Largest ? errors.largest
                       : outcome.measure == Measure::Average ? errors.average
                                                             : errors.signedAverage;
  outcome.span = outcome.span.within(task.horizon());
  outcome.span.until = std::min(outcome.span.until, task.horizon());
  return {outcome, unitOf(task, *term), error, errors.timeOfLargest};
}

}  // namespace

MotionErrors::MotionErrors(const Task& task, const Plan& motion)
    : task_(task),
      byStep_(residualsOf(task, motion, 1)),
      byInterval_(residualsOf(task, motion, motion.hold)) {}

Errors MotionErrors::over(int index, const Span& given) const {
  const Term& term = task_.terms[index];
  const Span span = given.within(task_.horizon());
  int first = 0;
  for (const Term& before : std::span(task_.terms).first(index)) first += rowCount(task_, before);
  const bool ofActions = infoOf(term.residual).subject == Subject::Actions;
  const Rows& residuals = ofActions ? byInterval_ : byStep_;
  const double spacing = judgedEvery(task_, term);
  Errors errors;
  std::vector<double> sums(rowCount(task_, term));
  // The last instant has no action of its own.
  for (int k = 0; k < residuals.count() - readsAction(task_, term); ++k) {
    if (!span.contains(k * spacing)) continue;
    double squared = 0;
    for (size_t i = 0; i < sums.size(); ++i) {
      const double row = residuals[k][first + i];
      if ((term.norm == Norm::Above && row < 0) || (term.norm == Norm::Below && row > 0)) continue;
      sums[i] += row;
      squared += row * row;
    }
    ++errors.instants;
    errors.last = std::sqrt(squared);
    errors.average += errors.last;
    errors.rms += squared;
    if (errors.last <= errors.largest) continue;
    errors.largest = errors.last;
    errors.timeOfLargest = k * spacing;
  }
  const int count = std::max(errors.instants, 1);
  errors.average /= count;
  errors.rms = std::sqrt(errors.rms / count);
  errors.signedAverage = std::sqrt(std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0)) / count;
  return errors;
}

std::vector<Outcome> allOutcomes(const Task& task) {
  std::vector<Outcome> outcomes = task.outcomes;
  for (const Term& term : task.terms) {
    if (isFinite(term.limit)) outcomes.push_back({term.name, term.span, term.limit});
  }
  return outcomes;
}

std::vector<Verdict> judge(const Task& task, const MotionErrors& errors) {
  std::vector<Verdict> verdicts;
  for (const Outcome& outcome : allOutcomes(task)) verdicts.push_back(verdictOn(task, errors, outcome));
  return verdicts;
}

int missedCount(const std::vector<Verdict>& verdicts) {
  return static_cast<int>(std::ranges::count(verdicts, false, &Verdict::met));
}

std::string describe(const Verdict& verdict) {
  const auto& [term, span, within, measure] = verdict.asked;
  if (std::isnan(verdict.error))
    return fmt::format("MISSED: the outcome for {} from {:g} s holds no instant of the motion.", term,
                       span.from);
  const bool tellsWhen = !verdict.met() && measure == Measure::Largest;
  return fmt::format("{}: the {} error of {} from {:g} to {:g} s is {:.3g} {}{}; the task allows {:.3g}.",
                     verdict.met() ? "Met" : "MISSED", measureName(measure), term, span.from, span.until,
                     verdict.error, verdict.unit, tellsWhen ? fmt::format(", at {:.3g} s", verdict.time) : "",
                     within);
}

}  // namespace kinegraph

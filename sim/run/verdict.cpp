#include "sim/run/verdict.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "sim/cost/cost.hpp"
#include "sim/run/gauge.hpp"

namespace kinegraph {
namespace {

Verdict verdictOn(const Task& task, const MotionErrors& motion, Outcome outcome) {
  const auto term = std::ranges::find(task.terms, outcome.term, &Term::name);
  const int index = static_cast<int>(term - task.terms.begin());
  const Span span = outcome.span;
  const Errors errors = motion.over(index, span);
  // A constraint holds in a stage that never came.
  const double error =
      errors.instants == 0 && !term->isConstraint() ? std::nan("") : errors.by(outcome.measure);
  outcome.span = outcome.span.within(task.horizon());
  outcome.span.until = std::min(outcome.span.until, task.horizon());
  return {outcome,
          unitOf(task, *term),
          error,
          errors.timeOfLargest,
          term->isConstraint() ? std::optional(errors.slack) : std::nullopt,
          motion.pinches(index, span),
          motion.speeds(index, span)};
}

}  // namespace

MotionErrors::MotionErrors(const Task& task, const Plan& motion)
    : task_(along(task, motion, 0)), residuals_(Gauge().residuals(task_, motion)) {}

MotionErrors::MotionErrors(const Task& task, Rows residuals)
    : task_(task), residuals_(std::move(residuals)) {}

template <class Visit>
void MotionErrors::forInstants(int index, const Span& given, const Visit& visit) const {
  const Term& term = task_.terms[index];
  const Span span = given.within(task_.horizon());
  int first = 0;
  for (const Term& before : std::span(task_.terms).first(index)) first += rowCount(task_, before);
  const double timestep = task_.model->options.timestep;
  const int stride = static_cast<int>(std::lround(judgedEvery(task_, term) / timestep));
  const int rows = rowCount(task_, term);
  // The last instant has no action of its own.
  const int end = residuals_.count() - readsAction(task_, term);
  for (int k = 0; k < end; k += stride) {
    // An outcome has a span of its own, and so looks at a term whatever the stage.
    if (!span.contains(k * timestep) || (term.isConstraint() && !task_.counts(term, k * timestep))) continue;
    visit(k * timestep, residuals_[k].subspan(first, rows));
  }
}

Errors MotionErrors::over(int index, const Span& span) const {
  const Term& term = task_.terms[index];
  Errors errors;
  std::vector<double> sums(rowCount(task_, term));
  forInstants(index, span, [&](double time, std::span<const double> rows) {
    double squared = 0;
    for (size_t i = 0; i < sums.size(); ++i) {
      double row = rows[i];
      if ((term.norm == Norm::Above && row < 0) || (term.norm == Norm::Below && row > 0)) continue;
      if (term.isConstraint()) {
        errors.slack = std::min({errors.slack, row - term.low[i], term.high[i] - row});
        row -= std::clamp(row, term.low[i], term.high[i]);
      }
      sums[i] += row;
      squared += row * row;
    }
    ++errors.instants;
    errors.last = std::sqrt(squared);
    errors.average += errors.last;
    errors.rms += squared;
    if (errors.last <= errors.largest) return;
    errors.largest = errors.last;
    errors.timeOfLargest = time;
  });
  const int count = std::max(errors.instants, 1);
  errors.average /= count;
  errors.rms = std::sqrt(errors.rms / count);
  errors.signedAverage = std::sqrt(std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0)) / count;
  return errors;
}

std::vector<Pinch> MotionErrors::pinches(int index, const Span& span) const {
  const Term& term = task_.terms[index];
  std::vector<Pinch> found;
  if (!term.isConstraint()) return found;
  // Seconds. A row that rides on its margin leaves it for a moment at every interval.
  constexpr double kBriefRelief = 0.08;
  const double step = judgedEvery(task_, term);
  std::vector<int> latest(term.low.size(), kNone);  // by row, into `found`
  forInstants(index, span, [&](double time, std::span<const double> rows) {
    for (int row = 0; row < std::ssize(rows); ++row) {
      const double room = std::min(rows[row] - term.low[row], term.high[row] - rows[row]);
      // A margin of the whole range, as a loop has, would make a row bind wherever it is.
      if (!(room < std::min(marginOf(term, row), (term.high[row] - term.low[row]) / 4))) continue;
      const int last = latest[row];
      if (last != kNone && found[last].broken == (room < 0) &&
          time < found[last].until + step / 2 + (room < 0 ? 0 : kBriefRelief)) {
        found[last].until = time + step;
      } else {
        latest[row] = static_cast<int>(found.size());
        found.push_back({row, time, time + step, room < 0});
      }
    }
  });
  return found;
}

std::optional<Speeds> MotionErrors::speeds(int index, const Span& span) const {
  const Term& term = task_.terms[index];
  const bool moves = term.residual == Residual::Velocity || term.residual == Residual::CentreOfMassVelocity;
  if (!moves || term.isConstraint()) return std::nullopt;
  Vec3d asked{}, reached{};
  int instants = 0;
  forInstants(index, span, [&](double time, std::span<const double> rows) {
    const std::vector<double> target = targetAt(term, time);
    for (int axis = 0; axis < 3; ++axis) {
      const double scale = term.scale.empty() ? 1 : term.scale[axis];
      if (scale == 0) continue;
      asked[axis] += target[axis];
      reached[axis] += target[axis] + rows[axis] / scale;
    }
    ++instants;
  });
  if (norm(asked) == 0) return std::nullopt;
  return Speeds{dot(reached, asked) / norm(asked) / instants, norm(asked) / instants};
}

std::vector<Outcome> allOutcomes(const Task& task) {
  std::vector<Outcome> outcomes = task.outcomes;
  for (const Term& term : task.terms) {
    if (isFinite(term.limit)) outcomes.push_back({term.name, term.span, term.limit});
    if (term.isConstraint()) outcomes.push_back({term.name, term.span});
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
  const std::string unit = verdict.unit.empty() ? "" : " " + verdict.unit;
  if (verdict.slack && !verdict.met())
    return fmt::format("MISSED: the constraint {} is broken by {:.3g}{} at {:.3g} s.", term, verdict.error,
                       unit, verdict.time);
  if (verdict.slack) {
    return fmt::format(
        "Met: the constraint {} holds {}{}.", term,
        span.from == span.until ? fmt::format("at {:g} s", span.from) : "at every step",
        isFinite(*verdict.slack) ? fmt::format(", with {:.3g}{} to spare", *verdict.slack, unit) : "");
  }
  const bool tellsWhen = !verdict.met() && measure == Measure::Largest;
  return fmt::format("{}: the {} error of {} from {:g} to {:g} s is {:.3g}{}{}; the task allows {:.3g}.",
                     verdict.met() ? "Met" : "MISSED", measureName(measure), term, span.from, span.until,
                     verdict.error, unit, tellsWhen ? fmt::format(", at {:.3g} s", verdict.time) : "",
                     within);
}

}  // namespace kinegraph

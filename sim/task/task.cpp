#include "sim/task/task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/base/limits.hpp"
#include "sim/sense/device_sensors.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/observations.hpp"
#include "sim/task/search_step.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

int nearestCount(double ratio) { return static_cast<int>(std::clamp(std::round(ratio), 1.0, 1e9)); }

double footLift(const Gait& gait, int foot, double time) {
  const double cycles = time / gait.period + gait.phases[foot];
  const double swing = (cycles - std::floor(cycles) - gait.stance) / (1 - gait.stance);
  return swing > 0 ? gait.lift * std::sin(kPi<double> * swing) : 0;
}

std::optional<std::string> whyNoInstant(const Task& task, const Span& given, double spacing,
                                        const std::string& owner) {
  const Span span = given.within(task.horizon());
  const double first = std::ceil(span.from / spacing - 1e-6) * spacing;
  if (first > task.horizon() + 1e-9) {
    return fmt::format(
        "{} begins at {:g} s, after the motion's end at {:g} s; lengthen the motion, or "
        "give a negative 'from', which counts back from the end",
        owner, span.from, task.horizon());
  }
  if (span.contains(first)) return std::nullopt;
  return fmt::format("{} is taken every {:g} s, and so never from {:g} to {:g} s", owner, spacing, span.from,
                     span.until);
}

std::optional<std::string> whyUnfit(const Task& task, const Term& term) {
  if (term.residual == Residual::Loop && !(term.period <= task.horizon() + 1e-9)) {
    return fmt::format("'{}' has a period of {:g} s, and the motion lasts {:g} s", term.name, term.period,
                       task.horizon());
  }
  if (term.expression && term.expression->uses(Op::Phase) && task.phasePeriod() == 0)
    return fmt::format("'{}' reads the phase, which needs a 'period' or a gait", term.name);
  if (!term.isConstraint()) return std::nullopt;
  if (term.span.final && readsAction(task, term)) {
    return fmt::format(
        "constraint '{}' reads a force, an acceleration or an action, and the final state has none; give it "
        "a 'from'",
        term.name);
  }
  const bool fits = std::ssize(term.low) == rowCount(task, term) && term.weight > 0 &&
                    std::ranges::equal(term.low, term.high, std::less());
  if (fits) return std::nullopt;
  return fmt::format("constraint '{}' needs a weight above 0, and a 'low' below its 'high' in each row",
                     term.name);
}

}  // namespace

std::vector<double> Track::at(double time) const {
  const auto next = static_cast<size_t>(std::ranges::upper_bound(times, time) - times.begin());
  const size_t low = next == 0 ? 0 : next - 1, high = std::min(next, times.size() - 1);
  const double share = low == high ? 0 : (time - times[low]) / (times[high] - times[low]);
  std::vector<double> value(width());
  for (size_t i = 0; i < value.size(); ++i) {
    value[i] = std::lerp(values[low * value.size() + i], values[high * value.size() + i], share);
  }
  return value;
}

void alignQuaternions(Track& track, int column) {
  Quatd before{};
  for (size_t row = 0; row < track.times.size(); ++row) {
    double* at = &track.values[row * track.width() + column];
    Quatd turn = Quatd::load(at);
    if (turn.w * before.w + dot(turn.v, before.v) < 0) turn = {-turn.w, -turn.v};
    (before = turn).store(at);
  }
}

int Task::stepsPerInterval() const { return nearestCount(interval / model->options.timestep); }

int Task::intervalsIn(double duration) const { return nearestCount(duration / intervalSeconds()); }

int Task::steeringCount() const {
  int count = 0;
  for (const MocapMotion& motion : mocap) count += motion.axes();
  return count;
}

bool Task::remembersAction() const {
  return actionSpace.spline || !observations.empty() ||
         std::ranges::count(terms, Residual::Smoothness, &Term::residual) > 0;
}

double Task::phasePeriod() const {
  const auto gait = std::ranges::find(terms, Residual::Gait, &Term::residual);
  return period > 0 || gait == terms.end() ? period : gait->gait.period;
}

std::array<double, kClockCount> Task::clocksAt(double time) const {
  const double turn = phasePeriod();
  std::array<double, kClockCount> clocks{time, time - stageAt(time).time,
                                         turn > 0 ? 2 * kPi<double> * std::fmod(time / turn, 1) : 0};
  if (commands) std::ranges::copy(commands->script.at(time), clocks.begin() + kFirstCommand);
  return clocks;
}

StageStart Task::stageAt(double time) const {
  const auto next = std::ranges::upper_bound(timetable, time + 1e-9, {}, &StageStart::time);
  return next == timetable.begin() ? StageStart{} : *std::prev(next);
}

bool Task::counts(const Term& term, double time) const {
  const double loopStart = (intervals() - intervalsIn(term.period)) * intervalSeconds();
  if (term.residual == Residual::Loop && term.period > 0 && Span{loopStart, loopStart}.contains(time))
    return true;
  return term.span.within(horizon()).contains(time) &&
         (term.stages.empty() || std::ranges::count(term.stages, stageAt(time).stage) > 0);
}

std::string unitOf(const Task& task, const Term& term) {
  if (term.residual == Residual::Expression) return term.unit;
  return term.residual == Residual::Sensor ? infoOf(task.model->sensors[term.sensor].kind).unit
                                           : infoOf(term.residual).unit;
}

double marginOf(const Term& constraint, int row) {
  constexpr double kShare = 0.1, kAboutZero = 0.002;
  const double low = constraint.low[row], high = constraint.high[row], half = (high - low) / 2;
  const double size = isFinite(half) ? half : isFinite(low) ? std::abs(low) : std::abs(high);
  return std::min(constraint.margin.value_or(size > 0 && isFinite(size) ? kShare * size : kAboutZero), half);
}

std::vector<Sensor> sensorsOf(const Task& task, const Term& term) {
  if (term.residual == Residual::Sensor) return {task.model->sensors[term.sensor]};
  return term.residual == Residual::Expression ? term.expression->sensors : std::vector<Sensor>();
}

std::optional<std::string> whyUnreadable(const Sensor& sensor) {
  if (!sensor.whyNotSimulated.empty()) return "is not simulated: " + sensor.whyNotSimulated;
  if (sensor.history.lags())
    return "has a delay or an interval, which terms do not support; name one without";
  if (sensor.kind == SensorKind::Clock) return "is a clock, which no motion changes";
  return std::nullopt;
}

int addTerm(Task& task, Term term) {
  const auto end =
      term.isConstraint() ? task.terms.end() : std::ranges::find_if(task.terms, &Term::isConstraint);
  const auto place = task.terms.insert(end, std::move(term));
  return static_cast<int>(place - task.terms.begin());
}

void recompileExpressions(Task& task) {
  const auto again = [&](SharedExpression& expression, ExpressionKind kind) {
    if (expression && expression->uses(Op::Action))
      expression = compileExpression(expression->text, task, kind);
  };
  for (Term& term : task.terms) again(term.expression, ExpressionKind::Numbers);
  for (TaskStage& stage : task.stages) {
    again(stage.until, ExpressionKind::Condition);
    again(stage.during, ExpressionKind::Condition);
  }
}

int rowCount(const Task& task, const Term& term) {
  const ResidualInfo& info = infoOf(term.residual);
  if (info.rows != 0) return info.rows;
  if (info.subject == Subject::Actions) return task.actionSpace.size();
  if (info.subject == Subject::Sensor) return task.model->sensors[term.sensor].size;
  if (info.subject == Subject::Expression) return term.expression->rows;
  int rows = static_cast<int>(term.feet.size());
  for (const int joint : term.joints) rows += dofCount(task.model->joints[joint].type);
  return term.residual == Residual::Loop ? 2 * rows : rows;
}

int targetWidth(const Task& task, const Term& term) {
  if (const int width = infoOf(term.residual).targetWidth; width != 0) return std::max(width, 0);
  const bool loops = term.residual == Residual::Loop;
  if (term.residual != Residual::JointPosition && !loops) return rowCount(task, term);
  int width = loops ? rowCount(task, term) / 2 : 0;
  for (const int joint : term.joints) width += positionCount(task.model->joints[joint].type);
  return width;
}

std::vector<int> quaternionColumns(const Task& task, const Term& term) {
  if (term.residual == Residual::Orientation) return {0};
  if (term.residual != Residual::JointPosition) return {};
  std::vector<int> columns;
  int end = 0;
  for (const int joint : term.joints) {
    const int count = positionCount(task.model->joints[joint].type);
    end += count;
    if (count > 1) columns.push_back(end - 4);
  }
  return columns;
}

bool hasZeroQuaternion(const Task& task, const Term& term) {
  for (const int column : quaternionColumns(task, term)) {
    for (size_t row = 0; row < term.target.times.size(); ++row) {
      const Quatd turn = Quatd::load(&term.target.values[row * term.target.width() + column]);
      if (std::abs(turn.w) + norm(turn.v) < 1e-6) return true;
    }
  }
  return false;
}

std::vector<double> targetAt(const Term& term, double time) {
  std::vector<double> target = term.target.at(time);
  if (time < term.ramp) {
    for (double& value : target) value *= time / term.ramp;
  }
  if (term.residual != Residual::Gait) return target;
  for (int foot = 0; foot < std::ssize(target); ++foot) target[foot] += footLift(term.gait, foot, time);
  return target;
}

bool hasPointTarget(const Term& term) {
  const bool place = term.residual == Residual::Position || term.residual == Residual::CentreOfMass;
  return place && !term.relativeTo && term.target.times.size() == 1;
}

void checkTask(const Task& task, const SourceLocation& where) {
  const double longest = std::max({task.seconds, task.interval, task.optimizer.window});
  if (!(longest / task.model->options.timestep <= kMostSteps)) {
    throw InputError(where, fmt::format("{} s is more than {} steps of {} s; shorten the motion", longest,
                                        kMostSteps, task.model->options.timestep));
  }
  if (const auto reason = whyNoSearchStep(task)) throw InputError(where, *reason);
  if (task.actionSpace.actions.empty()) {
    throw InputError(where, task.model->mocap0.empty()
                                ? "there is no actuator to drive"
                                : "there is no actuator to drive, and no [[mocap]] body with an 'action'");
  }
  for (const MocapMotion& motion : task.mocap) {
    if (const auto reason = whyUnfit(*task.model, motion)) throw InputError(where, *reason);
  }
  if (const auto reason = whyNoServos(task)) throw InputError(where, *reason);
  for (const Observation& observation : task.observations) {
    if (const auto reason = whyUnobservable(task, observation)) throw InputError(where, *reason);
  }
  if (!task.stages.empty() && task.optimizer.window == 0)
    throw InputError(where,
                     "a stage ends where the window moves on, so stages need an 'optimizer.window' above 0");
  if (!std::ranges::is_sorted(task.terms, {}, &Term::isConstraint))
    throw InputError(where, "the constraints must come after the other terms");
  if (task.terms.empty())
    throw InputError(where, "the task has no [[term]], so there is nothing to optimise");
  for (const Outcome& outcome : task.outcomes) {
    if (std::ranges::count(task.terms, outcome.term, &Term::name) == 0)
      throw InputError(where,
                       fmt::format("an outcome is for '{}', which is no term of the task", outcome.term));
  }
  for (const Term& term : task.terms) {
    if (const auto reason = whyBlindToMocap(task, term)) throw InputError(where, *reason);
    if (const auto reason = whyUnfit(task, term)) throw InputError(where, *reason);
    const bool fits = term.target.values.size() == term.target.times.size() * targetWidth(task, term) &&
                      (term.scale.empty() || std::ssize(term.scale) == rowCount(task, term)) &&
                      (term.residual != Residual::Gait || term.gait.phases.size() == term.feet.size());
    if (fits && hasZeroQuaternion(task, term))
      throw InputError(where,
                       fmt::format("the target of term '{}' holds a quaternion of length zero", term.name));
    if (fits && !term.target.times.empty() && term.weight >= 0 && isFinite(term.weight)) continue;
    throw InputError(where,
                     fmt::format("term '{}' needs a finite weight of 0 or more, and a target, scale and "
                                 "phases that fit its residual",
                                 term.name));
  }
}

bool readsAction(const Task& task, const Term& term) {
  const auto needsControls = [&](const Sensor& sensor) {
    return needOf(*task.model, sensor) != SensorNeed::State;
  };
  return infoOf(term.residual).subject == Subject::Actions ||
         (term.expression && term.expression->uses(Op::Action)) ||
         std::ranges::any_of(sensorsOf(task, term), needsControls);
}

double judgedEvery(const Task& task, const Term& term) {
  return infoOf(term.residual).subject == Subject::Actions ? task.intervalSeconds()
                                                           : task.model->options.timestep;
}

std::optional<std::string> whyIdle(const Task& task, const Term& term) {
  if (term.span.final) return std::nullopt;
  return whyNoInstant(
      task, term.span,
      term.weight > 0 && !term.isConstraint() ? task.intervalSeconds() : judgedEvery(task, term),
      fmt::format("term '{}'", term.name));
}

std::optional<std::string> whyIdle(const Task& task, const Outcome& outcome) {
  const Term& term = *std::ranges::find(task.terms, outcome.term, &Term::name);
  return whyNoInstant(task, outcome.span, judgedEvery(task, term),
                      fmt::format("the outcome for '{}'", outcome.term));
}

std::optional<std::string> whyAnyIdle(const Task& task) {
  for (const Term& term : task.terms) {
    if (auto reason = whyIdle(task, term)) return reason;
  }
  for (const Outcome& outcome : task.outcomes) {
    if (auto reason = whyIdle(task, outcome)) return reason;
  }
  return std::nullopt;
}

}  // namespace kinegraph

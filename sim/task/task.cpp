#include "sim/task/task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/base/limits.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/search_step.hpp"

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

int Task::stepsPerInterval() const { return nearestCount(interval / model->options.timestep); }

int Task::intervalsIn(double duration) const { return nearestCount(duration / intervalSeconds()); }

int Task::steeringCount() const {
  int count = 0;
  for (const MocapMotion& motion : mocap) count += motion.axes();
  return count;
}

bool Task::remembersAction() const {
  return actionSpace.spline || std::ranges::count(terms, Residual::Smoothness, &Term::residual) > 0;
}

const char* unitOf(const Task& task, const Term& term) {
  return term.residual == Residual::Sensor ? infoOf(task.model->sensors[term.sensor].kind).unit
                                           : infoOf(term.residual).unit;
}

int rowCount(const Task& task, const Term& term) {
  const ResidualInfo& info = infoOf(term.residual);
  if (info.rows != 0) return info.rows;
  if (info.subject == Subject::Actions) return task.actionSpace.size();
  if (info.subject == Subject::Sensor) return task.model->sensors[term.sensor].size;
  int rows = static_cast<int>(term.feet.size());
  for (const int joint : term.joints) rows += dofCount(task.model->joints[joint].type);
  return rows;
}

int targetWidth(const Task& task, const Term& term) {
  if (const int width = infoOf(term.residual).targetWidth; width != 0) return std::max(width, 0);
  if (term.residual != Residual::JointPosition) return rowCount(task, term);
  int width = 0;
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
  if (task.terms.empty())
    throw InputError(where, "the task has no [[term]], so there is nothing to optimise");
  for (const Outcome& outcome : task.outcomes) {
    if (std::ranges::count(task.terms, outcome.term, &Term::name) == 0)
      throw InputError(where,
                       fmt::format("an outcome is for '{}', which is no term of the task", outcome.term));
  }
  for (const Term& term : task.terms) {
    if (const auto reason = whyBlindToMocap(task, term)) throw InputError(where, *reason);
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

double judgedEvery(const Task& task, const Term& term) {
  return infoOf(term.residual).subject == Subject::Actions ? task.intervalSeconds()
                                                           : task.model->options.timestep;
}

std::optional<std::string> whyIdle(const Task& task, const Term& term) {
  return whyNoInstant(task, term.span, term.weight > 0 ? task.intervalSeconds() : judgedEvery(task, term),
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

#include "sim/policy/episode_tables.hpp"

#include <fmt/format.h>

#include "sim/cost/cost.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/observations.hpp"

namespace kinegraph {
namespace {

Rows sampled(const Task& task, const Track& track, Ages ages) {
  Rows rows{track.width()};
  for (int age = ages.first; age < ages.first + ages.count; ++age)
    rows.append(track.at(age * task.intervalSeconds()));
  return rows;
}

}  // namespace

bool needsClock(const Task& task) {
  const auto changes = [&](const Term& term) {
    return term.span.final || term.span.until < task.seconds - 1e-9 || term.target.times.size() > 1 ||
           (term.expression && term.expression->uses(Op::Clock)) ||
           (term.residual == Residual::Gait && term.gait.period != task.phasePeriod());
  };
  const auto tellsTime = [&](const Observation& it) {
    return it.expression.empty() ? standardOf(it) == StandardObservation::Clock
                                 : compileExpression(it.expression, task)->uses(Op::Clock);
  };
  return std::ranges::any_of(task.terms, changes) || std::ranges::any_of(task.observations, tellsTime) ||
         !task.guess.values.empty() ||
         std::ranges::count(task.mocap, MocapMode::Waypoints, &MocapMotion::mode) > 0;
}

Task forEpisodes(Task task) {
  if (!task.policy.speeds.empty() && commandedTerm(task) == kNone)
    throw InputError("The policy's 'speeds' need a term on velocity or com_velocity to command.");
  const char* remedy = "optimise its motion first, and give that to the goal track";
  if (!task.stages.empty())
    throw InputError(fmt::format("An episode does not support a task with stages; {}.", remedy));
  const auto loop = std::ranges::find(task.terms, Residual::Loop, &Term::residual);
  if (loop != task.terms.end())
    throw InputError(fmt::format("An episode does not support the loop '{}'; {}.", loop->name, remedy));
  if (needsClock(task)) return task;
  for (Term& term : task.terms) {
    term.span = {};
    term.ramp = 0;
  }
  return task;
}

int commandedTerm(const Task& task) {
  const auto term = std::ranges::find_if(task.terms, [](const Term& t) {
    return t.residual == Residual::Velocity || t.residual == Residual::CentreOfMassVelocity;
  });
  return term == task.terms.end() ? kNone : static_cast<int>(term - task.terms.begin());
}

double defaultCommand(const Task& task) {
  const int term = commandedTerm(task);
  return term == kNone ? 0 : task.terms[term].target.values[0];
}

std::vector<ActionReach> actionReaches(const Task& task) {
  constexpr double kFarthest = 2;  // for a servo, or an actuator with no range
  std::vector<ActionReach> reaches;
  for (const Action& action : task.actionSpace.actions) {
    if (!task.guess.values.empty()) {
      reaches.push_back({0, kFarthest / 2});
      continue;
    }
    const double rest = task.actionSpace.rest[action.actuator];
    const double low = std::max((action.low - rest) / action.scale, -kFarthest);
    const double high = std::min((action.high - rest) / action.scale, kFarthest);
    reaches.push_back({(low + high) / 2, (high - low) / 2});
  }
  return reaches;
}

Rows scheduleByAge(const Task& task, Ages ages) {
  const bool clocked = needsClock(task);
  Rows rows;
  for (int age = ages.first; age < ages.first + ages.count; ++age) {
    const double time = (clocked ? std::min(age, task.intervals()) : age) * task.intervalSeconds();
    const double seconds =
        task.intervalSeconds() + (clocked && age == task.intervals() ? task.finalSeconds : 0);
    for (const Term& term : task.terms) {
      const double weight = term.isConstraint() ? costOnBound(task, term) : term.weight * seconds;
      rows.values.push_back(task.counts(term, time) ? weight : 0);
    }
    for (const Term& term : task.terms) rows.append(targetAt(term, time));
    rows.append(task.clocksAt(age * task.intervalSeconds()));
    for (const Term& term : task.terms) rows.values.push_back(task.counts(term, time) ? 1 : 0);
  }
  rows.width = static_cast<int>(rows.values.size()) / ages.count;
  return rows;
}

Rows guessByAge(const Task& task, Ages ages) { return sampled(task, task.guess, ages); }

Rows guessedPositionsByAge(const Task& task, Ages ages) { return sampled(task, task.guessedPositions, ages); }

Rows waypointsByStep(const Task& task, Ages ages) {
  Rows rows{kMocapNumbers * static_cast<int>(std::ranges::count(task.mocap, 0, &MocapMotion::axes))};
  const int hold = task.stepsPerInterval();
  for (int step = 0; rows.width > 0 && step < ages.count * hold; ++step) {
    const double time = (static_cast<double>(ages.first) * hold + step) * task.model->options.timestep;
    for (const MocapMotion& motion : task.mocap) {
      if (motion.mode == MocapMode::Waypoints)
        rows.append(numbersOf(std::array{poseAt(*task.model, motion, time)}));
    }
  }
  return rows;
}

}  // namespace kinegraph

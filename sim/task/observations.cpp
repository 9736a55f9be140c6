#include "sim/task/observations.hpp"

#include <fmt/ranges.h>

#include "sim/task/anatomy.hpp"
#include "sim/task/names.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

std::string jointsExpression(const Task& task, StandardObservation standard) {
  const std::vector<std::string> all = namesOf(task.model->joints);
  std::vector<std::string> names;
  std::vector<double> rests;
  for (const JointServo& servo : jointServosOf(task)) {
    names.push_back(spelled(all[servo.joint]));
    rests.push_back(servo.rest);
  }
  if (names.empty()) {
    throw InputError(
        "it needs every action to be the setpoint of a servo on a joint of its own; motors get one by "
        "actions.servo");
  }
  return standard == StandardObservation::JointSpeeds
             ? fmt::format("qvel({})", fmt::join(names, ", "))
             : fmt::format("qpos({}) - [{}]", fmt::join(names, ", "), fmt::join(rests, ", "));
}

std::string expressionOf(const Task& task, const Observation& observation) {
  if (!observation.sensor.empty()) return fmt::format("sensor({})", spelled(observation.sensor));
  const std::optional<StandardObservation> standard = standardOf(observation);
  if (!standard) return observation.expression;
  if (standard == StandardObservation::Actions) return "action()";
  if (standard == StandardObservation::JointPositions || standard == StandardObservation::JointSpeeds)
    return jointsExpression(task, *standard);
  const std::string root = spelled(frameName(*task.model, Anatomy(*task.model).rootFrame()));
  if (standard == StandardObservation::Heading) return fmt::format("xaxis({}).xy", root);
  if (standard == StandardObservation::ProjectedGravity) return fmt::format("local({}, [0, 0, -1])", root);
  return fmt::format("local({0}, {1}({0}))", root,
                     standard == StandardObservation::BaseLinearVelocity ? "vel" : "angvel");
}

std::optional<std::string> whyNoCue(const Task& task, const Observation& observation) {
  const std::optional<StandardObservation> standard = standardOf(observation);
  if (observation.noise != 0 || observation.history != 1) return "it has no noise and no history";
  if (standard == StandardObservation::Command && !task.commands) return "the task has no [command]";
  if (standard == StandardObservation::Phase && task.phasePeriod() == 0)
    return "it needs a 'period' or a gait";
  return std::nullopt;
}

}  // namespace

std::optional<StandardObservation> standardOf(const Observation& observation) {
  const auto* found = std::ranges::find(kStandardObservationNames, observation.name);
  if (found == kStandardObservationNames.end()) return std::nullopt;
  return static_cast<StandardObservation>(found - kStandardObservationNames.begin());
}

Observation observationOf(StandardObservation standard, double noise, int history) {
  return {.name = kStandardObservationNames[static_cast<int>(standard)], .noise = noise, .history = history};
}

bool isCue(const Observation& observation) { return standardOf(observation) > StandardObservation::Actions; }

std::optional<std::string> whyUnobservable(const Task& task, const Observation& observation) {
  std::optional<std::string> cause;
  try {
    if (isCue(observation)) {
      cause = whyNoCue(task, observation);
    } else if (compileExpression(expressionOf(task, observation), task)->uses(Op::Phase)) {
      cause = whyNoCue(task, observationOf(StandardObservation::Phase));
    }
  } catch (const InputError& error) {
    cause = error.what();
  }
  if (!cause) return std::nullopt;
  return fmt::format("the observation '{}' cannot be made: {}", observation.name, *cause);
}

Task observedTask(const Task& task) {
  Task observed = task;
  observed.period = task.phasePeriod();
  observed.terms.clear();
  observed.outcomes.clear();
  for (const Observation& observation : task.observations) {
    if (isCue(observation)) continue;
    Term term{.name = observation.name,
              .residual = Residual::Expression,
              .expression = compileExpression(expressionOf(task, observation), task)};
    term.target.values.resize(term.expression->rows);
    observed.terms.push_back(std::move(term));
  }
  return observed;
}

}  // namespace kinegraph

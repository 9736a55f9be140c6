#include "app/state/task_editing.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <sstream>

#include "sim/task/anatomy.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/servo.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

/// `change` compiles the expressions again, and one may name an action that goes, or read them all.
template <class Change>
void changeActions(Task& task, const Change& change) {
  Task changed = task;
  try {
    change(changed);
  } catch (const ExpressionError& error) {
    throw InputError(fmt::format("An expression needs that action: {}", error.what()));
  }
  for (size_t i = 0; i < task.terms.size(); ++i) {
    Term& term = changed.terms[i];
    if (term.expression && term.expression->rows != task.terms[i].expression->rows) fitToRows(changed, term);
  }
  task = std::move(changed);
}

}  // namespace

void fitToRows(const Task& task, Term& term) {
  term.target = {.values = std::vector<double>(targetWidth(task, term))};
  term.scale.clear();
  if (!term.isConstraint()) return;
  term.low = std::vector(rowCount(task, term), term.low.empty() ? -kInfinity<double> : term.low[0]);
  term.high = std::vector(rowCount(task, term), term.high.empty() ? kInfinity<double> : term.high[0]);
}

void setExpression(const Task& task, const std::string& text, Term& term) {
  const SharedExpression former = std::exchange(term.expression, compileExpression(text, task));
  if (!former || former->rows != term.expression->rows) fitToRows(task, term);
}

Term loopConstraint(const Task& task) {
  // The reader knows which coordinates may shift.
  const std::string section =
      fmt::format("\n[[constraint]]\nname = \"{}\"\nresidual = \"loop\"\nperiod = {}\nwithin = 0.05\n",
                  freeName(task.terms, "loop"), task.horizon() / 2);
  return parseTask(formatTask(task) + section, {}, task).terms.back();
}

void removeTerm(Task& task, int term) {
  std::erase_if(task.outcomes, [&](const Outcome& outcome) { return outcome.term == task.terms[term].name; });
  task.terms.erase(task.terms.begin() + term);
}

std::string formatBounds(std::span<const double> rows) {
  if (std::ranges::adjacent_find(rows, std::not_equal_to()) != rows.end())
    return fmt::format("{:g}", fmt::join(rows, ", "));
  return !rows.empty() && isFinite(rows[0]) ? fmt::format("{:g}", rows[0]) : "";
}

void setBounds(const std::string& text, std::vector<double> Term::* side, Term& constraint) {
  std::string spaced = text;
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream words(spaced);
  std::vector<double> numbers;
  for (std::string word; words >> word;) {
    const char* end = word.data() + word.size();
    const auto [stop, error] = std::from_chars(word.data(), end, numbers.emplace_back());
    if (error != std::errc() || stop != end) throw InputError(fmt::format("'{}' is not a number", word));
  }
  const size_t rows = constraint.low.size();
  if (numbers.empty()) numbers = {side == &Term::low ? -kInfinity<double> : kInfinity<double>};
  if (numbers.size() == 1) numbers = std::vector(rows, numbers[0]);
  if (numbers.size() != rows)
    throw InputError(rows == 1 ? "Give one number" : fmt::format("Give one number, or {}", rows));
  Term bounded = constraint;
  bounded.*side = std::move(numbers);
  if (!std::ranges::equal(bounded.low, bounded.high, std::less()))
    throw InputError("The low bound must be below the high one");
  constraint = std::move(bounded);
}

void addStage(Task& task) {
  const auto append = [&] {
    task.stages.push_back({freeName(task.stages, fmt::format("stage_{}", task.stages.size() + 1))});
  };
  if (task.stages.empty()) append();
  task.stages.back().until = compileExpression(fmt::format("stage_time > {:.2g}", task.seconds / 4), task,
                                               ExpressionKind::Condition);
  append();
}

std::optional<std::string> whyStageStays(const Task& task, int stage) {
  const auto own = std::ranges::find(task.terms, std::vector{stage}, &Term::stages);
  if (own == task.terms.end()) return std::nullopt;
  return fmt::format("The term {} counts in no other stage.", own->name);
}

void removeStage(Task& task, int stage) {
  task.stages.erase(task.stages.begin() + stage);
  if (!task.stages.empty()) task.stages.back().until = nullptr;
  for (TaskStage& other : task.stages) {
    if (other.otherwise >= stage) other.otherwise = std::max(other.otherwise - 1, 0);
  }
  for (Term& term : task.terms) {
    std::erase(term.stages, stage);
    for (int& other : term.stages) other -= other > stage ? 1 : 0;
  }
}

void toggleActuator(Task& task, int actuator) {
  changeActions(task, [&](Task& changed) {
    ActionSpace& space = changed.actionSpace;
    const ActionSpace plain = defaultActionSpace(*task.model, task.start.qpos, {});
    if (const auto own = std::ranges::find(space.actions, actuator, &Action::actuator);
        own != space.actions.end()) {
      if (own->hasServo()) space.rest[actuator] = plain.rest[actuator];  // a force, in place of a setpoint
      space.actions.erase(own);
    } else {
      ActionSpace one{{plain.actions[actuator]}, space.rest};
      if (hasServos(task)) addServos(*task.model, task.start.qpos, one);
      space.rest = one.rest;
      space.actions.insert(
          std::ranges::find_if(space.actions, [&](const Action& it) { return it.actuator > actuator; }),
          one.actions[0]);
    }
    fitTermsToActions(changed, task.actionSpace.actions);
  });
}

void moveMocapBodies(Task& task, std::vector<MocapMotion> motions) {
  changeActions(task, [&](Task& changed) { setMocapMotions(changed, std::move(motions)); });
}

void switchServos(Task& task, bool on) {
  ActionSpace space = task.actionSpace;
  const ActionSpace plain = defaultActionSpace(*task.model, task.start.qpos, {});
  for (Action& action : space.actions) {
    if (!action.hasServo()) continue;
    space.rest[action.actuator] = plain.rest[action.actuator];
    action = plain.actions[action.actuator];
  }
  if (on && addServos(*task.model, task.start.qpos, space) == 0)
    throw InputError("A servo needs a motor with a limited force, from which it takes its gains.");
  task.actionSpace = std::move(space);
  task.guess = {};  // its actions meant something else
}

std::vector<int> movableBodies(const Model& model) {
  const int robot = Anatomy(model).root;
  std::vector<bool> jointed(model.bodies.size());  // itself, or a body above it
  std::vector<int> bodies;
  for (int i = 1; i < std::ssize(model.bodies); ++i) {
    const Body& body = model.bodies[i];
    jointed[i] = body.jointCount > 0 || jointed[body.parent];
    if (jointed[i] && !jointed[body.parent] && i != robot) bodies.push_back(i);
  }
  return bodies;
}

std::vector<double> placeBeside(const Model& model, std::span<const double> qpos, int body) {
  constexpr double kAngle = 0.3;
  HostRobot robot(model);
  robot.place(qpos);
  const Vec3d base = robot.pose(Anatomy(model).rootFrame()).pos;
  const Vec3d place =
      base + quatFromRotationVector(Vec3d{0, 0, kAngle}) * (robot.pose({FrameKind::Body, body}).pos - base);
  return {place.x, place.y, place.z};
}

}  // namespace kinegraph

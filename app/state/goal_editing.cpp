#include "app/state/goal_editing.hpp"

#include <fmt/format.h>

#include "app/state/task_editing.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/names.hpp"
#include "sim/task/resting_start.hpp"

namespace kinegraph {
namespace {

// Each part of a task has three versions: the user's, the former goal's, and the new goal's, which is
// changed.

template <class T>
T comparable(const T& value) {
  return value;
}
auto comparable(const Span& span) { return std::tuple(span.from, span.until, span.final); }
auto comparable(const Track& track) { return std::pair(track.times, track.values); }
std::string comparable(const SharedExpression& expression) { return expression ? expression->text : ""; }

/// The fields that the user has changed.
template <class Part, class... Field>
void keepEdits(const Part& edited, const Part& before, Part& after, Field Part::*... fields) {
  const auto keep = [&](auto field) {
    if (comparable(edited.*field) != comparable(before.*field)) after.*field = edited.*field;
  };
  (keep(fields), ...);
}

template <class Part>
const Part* named(const std::vector<Part>& parts, const std::string& name) {
  const auto found = std::ranges::find(parts, name, &Part::name);
  return found == parts.end() ? nullptr : &*found;
}

std::vector<std::string> stageNames(const Task& task, const Term& term) {
  std::vector<std::string> names;
  names.reserve(term.stages.size());
  for (const int stage : term.stages) names.push_back(task.stages[stage].name);
  return names;
}

/// Another way to do it, such as one over a wall, has stages of its own. Those that remain keep their edits.
std::vector<TaskStage> mergedStages(const Task& edited, const Task& before, const Task& after) {
  if (!std::ranges::equal(before.stages, after.stages, {}, &TaskStage::name, &TaskStage::name)) {
    std::vector<TaskStage> stages = after.stages;
    for (TaskStage& stage : stages) {
      const TaskStage *former = named(before.stages, stage.name), *own = named(edited.stages, stage.name);
      if (former != nullptr && own != nullptr)
        keepEdits(*own, *former, stage, &TaskStage::until, &TaskStage::during);
    }
    return stages;
  }
  std::vector<TaskStage> stages = edited.stages;
  for (TaskStage& stage : stages) {
    const TaskStage* former = named(before.stages, stage.name);
    if (former == nullptr) continue;
    TaskStage merged = *named(after.stages, stage.name);
    keepEdits(stage, *former, merged, &TaskStage::until, &TaskStage::during);
    merged.otherwise = stage.otherwise;
    stage = std::move(merged);
  }
  return stages;
}

void keepTermEdits(const Term& edited, const Term& before, Term& after) {
  keepEdits(edited, before, after, &Term::weight, &Term::norm, &Term::span, &Term::unit);
  // The rest has a number for each row, and so only fits a term that measures the same things.
  const bool rewritten = comparable(before.expression) != comparable(after.expression);
  if (before.joints != after.joints || before.residual != after.residual ||
      (rewritten && edited.expression->rows != after.expression->rows))
    return;
  keepEdits(edited, before, after, &Term::low, &Term::high, &Term::scale, &Term::frame);
  if (!rewritten) keepEdits(edited, before, after, &Term::expression);
  if (comparable(before.target) == comparable(after.target)) keepEdits(edited, before, after, &Term::target);
}

void mergeTerms(const Task& edited, const Task& before, const Task& after, Rebased& merged) {
  Task& task = merged.task;
  task.terms.clear();
  const auto add = [&](Term term, const std::vector<std::string>& stages) {
    term.stages.clear();
    for (int i = 0; i < std::ssize(task.stages); ++i) {
      if (std::ranges::count(stages, task.stages[i].name) > 0) term.stages.push_back(i);
    }
    if (term.stages.empty() && !stages.empty()) return merged.lost.push_back(term.name);
    addTerm(task, std::move(term));
  };
  for (Term term : after.terms) {
    const Term *former = named(before.terms, term.name), *own = named(edited.terms, term.name);
    if ((former == nullptr) != (own == nullptr)) continue;  // the user removed it, or has one of that name
    const bool moved = own != nullptr && stageNames(edited, *own) != stageNames(before, *former);
    const std::vector<std::string> stages = moved ? stageNames(edited, *own) : stageNames(after, term);
    if (own != nullptr) keepTermEdits(*own, *former, term);
    add(std::move(term), stages);
  }
  for (const Term& term : edited.terms) {
    if (named(before.terms, term.name) == nullptr) add(term, stageNames(edited, term));
  }
}

/// The goal's, and those that came with the user's own terms.
void mergeOutcomes(const Task& edited, const Task& before, const Task& after, Task& task) {
  task.outcomes = after.outcomes;
  for (const Outcome& outcome : edited.outcomes) {
    if (std::ranges::count(before.outcomes, outcome.term, &Outcome::term) == 0)
      task.outcomes.push_back(outcome);
  }
  std::erase_if(task.outcomes, [&](const Outcome& it) { return named(task.terms, it.term) == nullptr; });
}

double speedOf(const Term& term) { return std::hypot(term.target.values[0], term.target.values[1]); }

void replaceInTitle(std::string& title, const std::string& former, const std::string& present) {
  const size_t at = (title + " ").find(" " + former + " ");
  if (at != std::string::npos) title.replace(at + 1, former.size(), present);
}

}  // namespace

std::string whyUnsuited(const Model& model, GoalKind kind) {
  if (model.nv == 0) return "The model has no joints.";
  if (model.nu() == 0 && mocapWelds(model).empty()) return "The model has no actuators.";
  const Anatomy anatomy(model);
  const bool travels = std::ranges::any_of(model.joints, [&](const Joint& joint) {
    return joint.body == anatomy.root && (joint.type == JointType::Free || joint.type == JointType::Slide);
  });
  if (kind == GoalKind::Forward && !travels) return "This robot is fixed in place, so it cannot travel.";
  if (kind == GoalKind::Move && movableBodies(model).empty()) return "The scene has no loose object to move.";
  if (kind == GoalKind::Move && anatomy.floating && mocapWelds(model).empty())
    return "Move is not supported for a robot that has to keep its balance.";
  if (kind != GoalKind::Joystick) return "";
  const std::optional<std::string> need =
      whatJoystickLacks(model, standingKeyframe(model).value_or(Keyframe{.qpos = model.qpos0}).qpos);
  return need ? fmt::format("Joystick needs {}.", *need) : "";
}

Goal goalAfter(const Goal& former, const Task* task, GoalKind kind) {
  // These have lengths and starts of their own.
  if (kind >= GoalKind::Joystick || former.kind >= GoalKind::Joystick)
    return {.kind = kind, .improvise = true};
  Goal goal{.kind = kind,
            .seconds = task != nullptr ? task->seconds : former.seconds,
            .startQpos = former.startQpos,
            .startKeyframe = former.startKeyframe,
            .improvise = true};
  // To grasp, lift and carry takes an arm longer than the default length.
  constexpr double kMoveSeconds = 4;
  if (kind == GoalKind::Move && goal.seconds == Task().seconds) goal.seconds = kMoveSeconds;
  // A task file says where its objects lie.
  if (kind == GoalKind::Move && !former.kind && task != nullptr && goal.startKeyframe.empty())
    goal.startQpos = task->start.qpos;
  return goal;
}

Rebased withEditsOf(const Task& edited, Task before, Task after) {
  Rebased merged{edited};
  Task& task = merged.task;
  if (edited.actionSpace == before.actionSpace) task.actionSpace = after.actionSpace;
  if (task.actionSpace != edited.actionSpace) task.guess = {};  // its actions meant something else
  for (Task* built : {&before, &after}) {
    built->mocap = task.mocap;
    fitTermsToActions(*built, std::exchange(built->actionSpace, task.actionSpace).actions);
  }
  task.title = after.title;
  task.commands = after.commands;
  task.optimizer = after.optimizer;
  using Own = OptimizerSettings;
  keepEdits(edited.optimizer, before.optimizer, task.optimizer, &Own::method, &Own::window, &Own::commit,
            &Own::coast, &Own::timestep, &Own::colliders, &Own::iterations, &Own::refinements, &Own::tries,
            &Own::worlds, &Own::starts, &Own::ilqgSteps, &Own::knotSpacing, &Own::noise, &Own::rate,
            &Own::seed);
  task.stages = mergedStages(edited, before, after);
  mergeTerms(edited, before, after, merged);
  mergeOutcomes(edited, before, after, task);
  checkTask(task);
  return merged;
}

const Term* travelTerm(const Task& task) {
  const auto found = std::ranges::find_if(task.terms, [](const Term& term) {
    return term.residual == Residual::CentreOfMassVelocity && !term.isConstraint() &&
           term.target.times.size() == 1 && (term.name == "speed" || speedOf(term) > 0);
  });
  return found == task.terms.end() ? nullptr : &*found;
}

void followInTitle(const Task& before, Task& after) {
  if (const Term *former = travelTerm(before), *present = travelTerm(after); former && present) {
    replaceInTitle(after.title, fmt::format("{:g} m/s", speedOf(*former)),
                   fmt::format("{:g} m/s", speedOf(*present)));
  }
  for (const Term& term : after.terms) {
    const Term* former = named(before.terms, term.name);
    if (former == nullptr || term.residual != Residual::Position || former->frame == term.frame) continue;
    replaceInTitle(after.title, frameName(*before.model, former->frame), frameName(*after.model, term.frame));
  }
}

}  // namespace kinegraph

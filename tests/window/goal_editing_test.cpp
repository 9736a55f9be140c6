#include "app/state/goal_editing.hpp"

#include <gtest/gtest.h>

#include "app/state/task_editing.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/names.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

std::shared_ptr<const Model> modelOf(const char* task) { return loadTask(bundledTaskPath(task)).model; }

int termNamed(const Task& task, const std::string& name) {
  return static_cast<int>(std::ranges::find(task.terms, name, &Term::name) - task.terms.begin());
}

Task moveTo(const char* scene, const char* object, std::vector<double> target) {
  return taskForGoal(modelOf(scene), {.kind = GoalKind::Move, .target = std::move(target), .object = object});
}

TEST(GoalEditing, AGoalIsOfferedJustIfItCanBeBuilt) {
  int refused = 0;
  for (const char* name : {"cartpole", "hopper", "pick", "quadrotor", "reach"}) {
    const std::shared_ptr<const Model> model = modelOf(name);
    for (const GoalKind kind : {GoalKind::Forward, GoalKind::Stand, GoalKind::Reach, GoalKind::Move}) {
      Goal goal = goalAfter({}, nullptr, kind);
      if (kind == GoalKind::Move) {
        goal.object = namesOf(model->bodies).back();
        goal.target = {0.4, 0.1, 0.02};
      }
      if (whyUnsuited(*model, kind).empty()) {
        EXPECT_NO_THROW(taskForGoal(model, goal)) << name;
      } else {
        EXPECT_THROW(taskForGoal(model, goal), InputError) << name;
        ++refused;
      }
    }
  }
  EXPECT_EQ(refused, 6);
}

TEST(GoalEditing, EditsCommuteWithANewTarget) {
  const auto edit = [](Task task) {
    task.terms[termNamed(task, "pace")].weight = 7;
    removeTerm(task, termNamed(task, "spin"));
    setBounds("1.5", &Term::high, task.terms[termNamed(task, "motor_speed")]);
    task.stages[2].until = compileExpression("stage_time > 0.1", task, ExpressionKind::Condition);
    task.optimizer.window = 0.3;
    task.uncertainty.mass = 0.25;
    toggleActuator(task, 0);
    Term own{.name = "own", .residual = Residual::Expression, .stages = {1}};
    setExpression(task, "action(fingers)", own);
    addTerm(task, own);
    return task;
  };
  const Task before = moveTo("pick", "cube", {0.4, 0.1, 0.02}),
             after = moveTo("pick", "cube", {0.3, 0.3, 0.1});
  Task edited = edit(before);
  edited.terms[termNamed(edited, "place")].target.values[0] += 0.01;  // as a drag of the ring leaves it
  const Rebased merged = withEditsOf(edited, before, after);
  EXPECT_EQ(formatTask(merged.task), formatTask(edit(after)));
  EXPECT_TRUE(merged.lost.empty());
}

TEST(GoalEditing, AStageKeepsItsConditionWhenANewTargetNeedsAWayThere) {
  const Task before = moveTo("pick", "cube", {0.45, -0.1, 0.1}),
             after = moveTo("pick", "cube", {0.3, 0.4, 0.02});
  ASSERT_GT(after.stages.size(), before.stages.size());
  const auto closing = [](auto& task) { return std::ranges::find(task.stages, "close", &TaskStage::name); };
  Task edited = before;
  closing(edited)->until = compileExpression("stage_time > 1", edited, ExpressionKind::Condition);
  const Task merged = withEditsOf(edited, before, after).task;
  EXPECT_EQ(merged.stages.size(), after.stages.size());
  EXPECT_EQ(closing(merged)->until->text, "stage_time > 1");
}

TEST(GoalEditing, ATermWhoseStagesAreGoneIsNamed) {
  const Task before = moveTo("pick", "cube", {0.4, 0.1, 0.02});
  const Task after = taskForGoal(before.model, {.seconds = before.seconds});
  Task edited = before;
  addTerm(edited, {.name = "always", .residual = Residual::Smoothness});
  addTerm(edited, {.name = "lifting", .residual = Residual::Smoothness, .stages = {3}});
  const Rebased merged = withEditsOf(edited, before, after);
  EXPECT_EQ(merged.lost, std::vector<std::string>{"lifting"});
  Task expected = after;
  addTerm(expected, edited.terms[termNamed(edited, "always")]);
  EXPECT_EQ(formatTask(merged.task), formatTask(expected));
}

}  // namespace
}  // namespace kinegraph

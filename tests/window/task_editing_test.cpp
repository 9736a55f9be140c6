#include "app/state/task_editing.hpp"

#include <gtest/gtest.h>

#include "app/state/posing.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/servo.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

/// With `more` after its one term.
Task hopperWith(const std::string& more) {
  return parseTask("[[term]]\nresidual = 'effort'\n" + more, {}, loadTask(bundledTaskPath("hopper")));
}

void expectToReadBack(const Task& task) {
  EXPECT_EQ(formatTask(parseTask(formatTask(task), {}, task)), formatTask(task));
}

TEST(TaskEditing, AMotorThatIsLetGoLosesItsSetpointAndComesBackWithItsServo) {
  Task task = hopperWith("[[constraint]]\nexpression = 'action()'\nwithin = 1");
  const ActionSpace plain = task.actionSpace;
  switchServos(task, true);
  std::vector<double> qpos = task.start.qpos;
  qpos[jointOf(*task.model, task.actionSpace.actions[0]).qposAddress] = -0.2;
  task = withStart(task, {qpos});
  const ActionSpace servos = task.actionSpace;
  EXPECT_EQ(servos.rest[0], -0.2);

  toggleActuator(task, 0);
  EXPECT_EQ(task.actionSpace.rest[0], 0);
  EXPECT_EQ(task.terms.back().high, std::vector(plain.size() - 1, 1.0));
  expectToReadBack(task);
  toggleActuator(task, 0);
  EXPECT_EQ(task.actionSpace, servos);
  switchServos(task, false);
  EXPECT_EQ(task.actionSpace, plain);
}

TEST(TaskEditing, AnActuatorThatAnExpressionNamesStaysDriven) {
  Task task = hopperWith("[[term]]\nexpression = '0 * time'");
  setExpression(task, "action(" + spelled(task.model->controls[0].name) + ")", task.terms[1]);
  const std::string before = formatTask(task);
  EXPECT_THROW(toggleActuator(task, 0), InputError);
  EXPECT_EQ(formatTask(task), before);
}

TEST(TaskEditing, LoopsAndWaypointsTakeTheirPlacesAndBadBoundsAreRefused) {
  Task task = hopperWith("");
  addTerm(task, loopConstraint(task));
  task = withWaypoint(task, task.start.qpos, 1);
  EXPECT_EQ(task.terms.back().residual, Residual::Loop);
  for (const char* text : {"1 2", "fast", "1x", "nan", "-1"})
    EXPECT_THROW(setBounds(text, &Term::high, task.terms.back()), InputError) << text;
  EXPECT_EQ(formatBounds(task.terms.back().high), "0.05");
  setBounds("", &Term::high, task.terms.back());
  EXPECT_EQ(task.terms.back().high[0], kInfinity<double>);
  expectToReadBack(task);
}

TEST(TaskEditing, TermsKeepTheirStagesWhenAnotherGoes) {
  Task task = hopperWith("");
  addStage(task);
  addStage(task);
  task.terms[0].stages = {2};
  EXPECT_TRUE(whyStageStays(task, 2));
  EXPECT_FALSE(whyStageStays(task, 1));
  removeStage(task, 1);
  EXPECT_EQ(task.stages[task.terms[0].stages.at(0)].name, "stage_3");
  expectToReadBack(task);
  task.terms[0].stages = {0, 1};
  removeStage(task, 1);
  expectToReadBack(task);
}

}  // namespace
}  // namespace kinegraph

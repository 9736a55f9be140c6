// Task files and goals.
#include <fmt/format.h>

#include "sim/task/anatomy.hpp"
#include "sim/task/bundled.hpp"
#include "tests/optim/fixtures.hpp"

namespace kinegraph::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kHead = "model = 'bundled:/robots/cartpole.xml'\n";

Term termOf(const Task& task, const std::string& name) {
  const auto found = std::ranges::find(task.terms, name, &Term::name);
  if (found == task.terms.end()) throw std::runtime_error("no term " + name);
  return *found;
}

Task goalOn(const std::string& robot, const Goal& goal) {
  return openProblem("bundled:/robots/" + robot + ".xml", {.goal = goal}).task;
}

TEST(TaskFile, MistakesAreNamedWithTheirLine) {
  struct Case {
    std::string text;
    int line;
    std::string words;
  };
  const std::string term = "[[term]]\nresidual = 'position'\n";
  std::string endlessKey = "a";
  for (int part = 0; part < 200'000; ++part) endlessKey += ".','";
  for (const Case& mistake :
       std::vector<Case>{{"secnds = 3", 2, "did you mean 'seconds'"},
                         {"seconds = nan", 2, "above 0"},
                         {"seconds = '3'", 2, "above 0"},
                         {"seconds = 3,5", 2, ""},
                         {"[[.term]]", 2, "key"},
                         {"größe = 1", 2, "ö"},
                         {"title = \"#\\\"\"\n" + endlessKey + " = 1", 3, "more than 100 parts"},
                         {"format = 2", 2, "newer"},
                         {"[term]\nresidual = 'effort'", 2, "[[term]]"},
                         {"[[term]]\nweight = 1", 2, "'residual' is missing"},
                         {"[[term]]\nresidual = 'positon'", 3, "did you mean 'position'"},
                         {term + "frame = 'tpi'", 4, "'tip'"},
                         {term + "weight = -1", 4, "0 or more"},
                         {term + "target = [1, 2]", 4, "needs 3 numbers"},
                         {term + "joints = ['slide']", 4, "position term key 'joints'"},
                         {term + "times = [1, 1]\ntarget = [0, 0]", 4, "must rise"},
                         {term + "from = 2\nuntil = 1", 5, "before"},
                         {term + "reference = 'gone.csv'", 4, "names no file"},
                         {term + term, 4, "apart"},
                         {"[[term]]\nresidual = 'orientation'\ntarget = 0", 4, "length zero"},
                         {"[start]\nkeyframe = 'hangin'", 3, "'hanging'"},
                         {"[actions]\nhigh = 2", 3, "ctrlrange"},
                         {"[optimizer]\nworlds = 1.5", 3, "whole number"},
                         {"[optimizer]\nmethod = 'ilqr'", 3, "'ilqg'"},
                         {term + "[[outcome]]\nterm = 'place'\nwithin = 1", 5, "position"}}) {
    EXPECT_THAT(refusal([&] { parseTask(kHead + mistake.text, "t.toml"); }),
                AllOf(StartsWith(fmt::format("t.toml:{}: ", mistake.line)), HasSubstr(mistake.words)));
  }
  EXPECT_THAT(refusal([] { parseTask(kHead, "t.toml"); }), HasSubstr("no [[term]]"));
  EXPECT_THAT(refusal([] { parseTask(kHead + "seconds = 1e9", "t.toml"); }), HasSubstr("shorten"));
}

TEST(TaskFile, WrittenTasksReadBackTheSame) {
  std::vector<Task> tasks{goalOn("humanoid", {GoalKind::Stand}), goalOn("quadruped", {}), goalOn("arm", {}),
                          goalOn("acrobot", {.keyframe = "upright"})};
  for (const std::string& name : bundledTaskNames()) tasks.push_back(openProblem(name).task);
  for (Task& task : tasks) {
    task.title += " \"\\\n";
    task.seconds = 0.1;
    for (Term& term : task.terms) term.period = task.seconds;
    task.optimizer = {.method = Method::Sampling,
                      .window = task.stages.empty() ? 0 : 0.1,
                      .worlds = 3,
                      .seed = ~std::uint64_t{0}};
    const Task again = parseTask(formatTask(task), "again.toml");
    EXPECT_EQ(formatTask(again), formatTask(task));
    EXPECT_EQ(Optimization({again}, kOneThread).iterate()->termLosses,
              Optimization({task}, kOneThread).iterate()->termLosses);
  }
}

TEST(TaskFile, AnEditThatWouldNotReadBackIsRefused) {
  Task task = parseTask(kHead + "[[term]]\nresidual = 'orientation'\ntarget = [1, 0, 0, 0]", "t.toml");
  task.terms[0].target.values[0] = 0;
  EXPECT_THAT(refusal([&] { parseTask(formatTask(task), "t.toml"); }), HasSubstr("length zero"));
  EXPECT_THAT(refusal([&] { checkTask(task); }), HasSubstr("length zero"));
}

TEST(TaskFile, TargetsFollowWaypointsAndKeyframes) {
  const Task task = parseTask(
      kHead +
          "[[term]]\nresidual = 'position'\nframe = 'tip'\ntimes = [1, 3]\nkeyframe = ['hanging', 'upright']",
      "t.toml");
  for (const auto& [time, height] : {std::pair{0.0, 0.2}, {1.5, 0.55}, {9.0, 1.6}}) {
    EXPECT_NEAR(targetAt(task.terms[0], time)[2], height, 1e-9);
  }
}

TEST(TaskFile, AssignmentsChangeOneKey) {
  const Task task = openProblem("runner").task;
  const Task changed = withAssignments(task, {"term.speed.target=[1, 0, 0]", "optimizer.method=adam",
                                              "seconds=2", "term={residual='smoothness'}"});
  EXPECT_THAT(termOf(changed, "speed").target.values, ElementsAre(1, 0, 0));
  EXPECT_EQ(changed.optimizer.method, Method::Adam);
  EXPECT_EQ(changed.seconds, 2);
  EXPECT_TRUE(changed.remembersAction());
  EXPECT_EQ(changed.model, task.model);
  EXPECT_THAT(refusal([&] { withAssignments(task, {"term.sped.weight=1"}); }),
              HasSubstr("did you mean 'speed'"));
  EXPECT_THAT(refusal([&] { withAssignments(task, {"term.weight=1"}); }), HasSubstr("term.NAME.KEY"));
  EXPECT_THAT(refusal([&] { withAssignments(task, {"seconds"}); }), HasSubstr("KEY=VALUE"));
}

TEST(Goal, AQuadrupedTrotsOnDiagonalFeet) {
  const Task task = goalOn("quadruped", {.kind = GoalKind::Forward, .speed = 0.8});
  const Term gait = termOf(task, "gait");
  ASSERT_EQ(gait.feet.size(), 4);
  EXPECT_EQ(task.model->geoms[gait.feet[0].id].name, "front_left_foot");
  EXPECT_THAT(gait.gait.phases, ElementsAre(0.5, 0, 0, 0.5));
  EXPECT_THAT(gait.target.values, testing::Each(DoubleNear(0.025, 1e-9)));
}

TEST(Goal, StandingHeightComesFromTheLegsNotFromWhereTheRobotIsDropped) {
  const auto model = std::make_shared<const Model>(
      loadModel(R"(<mujoco><worldbody><geom type="plane" size="0 0 1" pos="0 0 -1"/>
      <body pos="0 0 3"><freejoint/><geom size="0.1"/><body><joint name="j" axis="0 1 0" range="30 150"/>
      <geom type="capsule" fromto="0 0 0 0.9 0 0" size="0.1"/></body></body></worldbody>
      <actuator><position joint="j" kp="50"/></actuator></mujoco>)",
                "leg.xml"));
  const Task task = taskForGoal(model, {GoalKind::Stand});
  EXPECT_NEAR(termOf(task, "height").target.values[0], 0, 0.05);
  EXPECT_NEAR(task.actionSpace.rest[0], kPi<double> / 2, 1e-9);
}

TEST(Goal, WheelsTurnFreelyAndAMissingFloorIsNamed) {
  const auto car = [](const std::string& floor) {
    return std::make_shared<const Model>(loadModel("<mujoco><worldbody>" + floor + R"(
      <body pos="0 0 .1"><freejoint/><geom type="box" size=".2 .05 .02"/>
        <body pos="0 .1 0"><joint name="left" axis="0 1 0"/><geom size=".1"/></body>
        <body pos="0 -.1 0"><joint name="right" axis="0 1 0"/><geom size=".1"/></body>
      </body></worldbody><actuator><motor joint="left"/><motor joint="right"/></actuator></mujoco>)",
                                                   "car.xml"));
  };
  const auto grounded = car(R"(<geom type="plane" size="1 1 1"/>)");
  for (const Term& term : taskForGoal(grounded, {.kind = GoalKind::Forward}).terms) {
    EXPECT_TRUE(term.joints.empty() && term.residual != Residual::Gait) << term.name;
  }
  EXPECT_THAT(warningsAbout(*grounded, grounded->qpos0), testing::IsEmpty());
  EXPECT_THAT(warningsAbout(*car(""), grounded->qpos0),
              testing::ElementsAre(HasSubstr("nothing to stand on")));
}

TEST(Goal, AStartOutsideAJointsRangeIsNamed) {
  const Model model = loadModel(R"(<mujoco><compiler angle="radian"/><worldbody><body>
      <joint name="knee" range="1 2"/><geom size=".1"/></body></worldbody></mujoco>)",
                                "leg.xml");
  EXPECT_THAT(warningsAbout(model, {0}),
              testing::ElementsAre(HasSubstr("'knee' starts at 0, outside its range of 1 to 2")));
  EXPECT_THAT(warningsAbout(model, {0.99}), testing::IsEmpty());
}

TEST(Goal, WhatDoesNotSuitTheModelIsRefused) {
  EXPECT_THAT(refusal([] { goalOn("arm", {GoalKind::Forward}); }), HasSubstr("can reach"));
  EXPECT_THAT(refusal([] { goalOn("arm", {GoalKind::Reach}); }), HasSubstr("--frame"));
  EXPECT_THAT(refusal([] { goalOn("arm", {.frame = "tipp", .target = {0, 0, 1}}); }),
              HasSubstr("did you mean 'tip'"));
  EXPECT_THAT(refusal([] { goalOn("arm", {.frame = "floor", .target = {0, 0, 1}}); }),
              HasSubstr("no joint moves"));
  EXPECT_THAT(refusal([] { goalOn("arm", {.qpos = {1, 2}}); }), HasSubstr("has 4 joint positions"));
  EXPECT_THAT(refusal([] { goalOn("runner", {.kind = GoalKind::Stand, .speed = 1}); }),
              HasSubstr("--speed goes with"));
  EXPECT_THAT(refusal([] { openProblem("runer"); }), HasSubstr("did you mean 'runner'"));
}

}  // namespace
}  // namespace kinegraph::test

// Every kernel on a team of threads, under ThreadSanitizer, which fails the program if it sees a race.
#include <gtest/gtest.h>

#include "kinegraph/robot.hpp"
#include "sim/math/packed_matrix.hpp"
#include "sim/policy/trainer.hpp"
#include "tests/identify/fixtures.hpp"
#include "tests/optim/fixtures.hpp"
#include "tests/physics/scenes.hpp"
#include "tests/team/thread_team.hpp"

namespace kinegraph::test {
namespace {

TEST(ThreadTeamDeathTest, AMissingBarrierIsFoundEvenBehindASum) {
  const auto passOn = [](bool barrier) {
    std::array<int, kUsualLanes> written{}, read{};
    runTeam(kUsualLanes, [&](const ThreadTeam& team) {
      written[team.lane] = 1;
      team.sum(1);
      if (barrier) team.sync();
      read[team.lane] = written[(team.lane + 1) % team.size];
    });
    std::exit(read[0] == 1 ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(passOn(true), testing::ExitedWithCode(0), "");
  EXPECT_DEATH(passOn(false), "data race");
}

/// Each size takes its own mix of factored panels and of rows that lanes eliminate.
TEST(ThreadedMatrix, IsSolvedByTeamsOfEverySizeAgainAndAgain) {
  for (const auto& [lanes, size] :
       {std::pair{8, 4}, {8, 8}, {8, 16}, {8, 20}, {16, 12}, {32, 28}, {32, 36}}) {
    std::vector<Quad<double>> quads(denseQuadCount(size)), x(size / 4), scratch(size);
    const PackedMatrix<double, false> matrix{quads.data(), size, nullptr};
    const auto entry = [&](int i, int j) { return i == j ? size : RandomKey{1}[i + j][i * j].normal(); };
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) matrix(i, j) = entry(i, j);
    }
    laneLimit = lanes;
    runTeam(lanes, [&](const ThreadTeam& team) { factorCholesky(team, matrix); });
    for (const int column : {0, size - 1}) {
      for (int i = 0; i < size; ++i) x[i / 4][i % 4] = entry(i, column);
      runTeam(lanes, [&](const ThreadTeam& team) { solveCholesky(team, matrix, &x[0].x, &scratch[0].x); });
      for (int i = 0; i < size; ++i) EXPECT_NEAR(x[i / 4][i % 4], i == column, 1e-13) << lanes << " " << size;
    }
  }
  laneLimit = kUsualLanes;
}

class ThreadedPhysics : public testing::TestWithParam<Scene> {};

TEST_P(ThreadedPhysics, AgreesWithOneLane) {
  constexpr int kSteps = 2;
  const Model model = GetParam().load();
  std::vector<WorldInput> inputs = randomWorlds(model, 1, kSteps);
  varyFields(model, RandomKey{1}, inputs.front());
  const WorldResult several = runWorlds(model, inputs, kSteps, Gradients::On, kExact).front();
  laneLimit = 1;
  const WorldResult one = runWorlds(model, inputs, kSteps, Gradients::On, kExact).front();
  laneLimit = kUsualLanes;
  EXPECT_LT(relativeError(several.qvel, one.qvel), 1e-9);
  EXPECT_LT(relativeError(wholeGradient(several), wholeGradient(one)), 1e-8);
}

/// The shared library keeps its own kernels, which take the serial branches.
TEST_P(ThreadedPhysics, AgreesWithTheSerialTeam) {
  constexpr int kSteps = 2;
  const Model model = loadModel(GetParam().file);
  WorldInput input = randomWorlds(model, 1, kSteps).front();
  input.sensorWeights.clear();
  const WorldResult threaded = runWorlds(model, {input}, kSteps, Gradients::On, kExact).front();
  Robot robot(GetParam().file, {.device = "cpu", .f64 = true, .threads = 1});
  const Trajectory serial = robot.rollout({{input.qpos, input.qvel, input.act, input.ctrl}}, kSteps).front();
  EXPECT_LT(relativeError(threaded.qvel, serial.qvel), 1e-9);
  const WorldGradient gradient = robot.backward({{input.qposWeights, input.qvelWeights}}).front();
  EXPECT_LT(relativeError(threaded.byQpos, gradient.qpos), 1e-8);
}

INSTANTIATE_TEST_SUITE_P(Features, ThreadedPhysics, testing::ValuesIn(featureScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(NoSlip, ThreadedPhysics, testing::ValuesIn(noSlipScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(Bundled, ThreadedPhysics, testing::ValuesIn(bundledRobots()), sceneName);

class ThreadedFit : public testing::TestWithParam<Scene> {};

TEST_P(ThreadedFit, AgreesWithOneLane) {
  laneLimit = 1;
  SmallFit fit(GetParam().load(), kCpu);
  const std::vector<double> one = fit.normalEquations();
  laneLimit = kUsualLanes;
  EXPECT_LT(relativeError(fit.normalEquations(), one), 1e-8);
}

INSTANTIATE_TEST_SUITE_P(Features, ThreadedFit, testing::Values(fitScenes().front()), sceneName);

void expectAgreementWithOneLane(Task task, Method method) {
  task.optimizer = {.method = method, .window = 0, .worlds = 3, .starts = 2, .ilqgSteps = 1};
  task.policy = {.actor = {16}, .critic = {16}, .window = 0.02};
  const auto loss = [&] { return Optimization({task}, kExact).iterate()->loss; };
  const double several = loss();
  laneLimit = 1;
  const double one = loss();
  laneLimit = kUsualLanes;
  EXPECT_NEAR(several, one, 1e-7 * one);
}

class ThreadedOptimizer : public testing::TestWithParam<int> {};

TEST_P(ThreadedOptimizer, AgreesWithOneLane) {
  const auto method = static_cast<Method>(GetParam());
  Task task = openProblem("hopper").task;
  task.seconds = 0.04;
  task.actionSpace.spline = true;
  expectAgreementWithOneLane(task, method);
}

TEST(ThreadedSteering, AgreesWithOneLane) {
  const Task task =
      taskOn(R"(<mujoco><option timestep="0.01" integrator="RK4"/><worldbody>
    <body name="lead" mocap="true"/><body name="mark" mocap="true" pos="0 0 -0.19"><geom size="0.1"/></body>
    <body name="hand"><freejoint/><geom size="0.1"/><site name="hand"/></body></worldbody>
    <equality><weld body1="lead" body2="hand"/></equality><sensor>
    <accelerometer name="f" site="hand"/></sensor></mujoco>)",
             "seconds = 0.04\nmocap = [{body = 'lead', action = 'pose'}, {body = 'mark', times = [0, 1], "
             "pos = [[0, 0, -0.19], [1, 0, 0]]}]\nterm = [{residual = 'sensor', sensor = 'f'}, "
             "{residual = 'orientation', frame = 'hand', relative_to = 'lead'}]");
  for (const Method method : {Method::Ilqg, Method::Adam}) expectAgreementWithOneLane(task, method);
}

/// A mirror, a course, noise, a history and a critic with its own features.
TEST(ThreadedJoystick, AgreesWithOneLane) {
  Task task = taskOn(
      R"(<mujoco><option timestep="0.02"/><default><position kp="20"/><joint armature="0.1"/></default><worldbody>
    <geom type="plane" size="1 1 1"/><body pos="0 0 0.3"><freejoint/><geom size="0.1"/>
    <body pos="0 0.1 0"><joint name="a" axis="0 1 0"/><geom size="0.05" pos="0 0 -0.25"/></body>
    <body pos="0 -0.1 0"><joint name="b" axis="0 1 0"/><geom size="0.05" pos="0 0 -0.25"/></body></body></worldbody>
    <actuator><position joint="a"/><position joint="b"/></actuator></mujoco>)",
      "term = [{residual = 'effort'}]");
  task = taskForGoal(task.model, {.kind = GoalKind::Joystick, .seconds = 0.04});
  task.outcomes.clear();
  task.terms.resize(2);
  task.policy = {
      .actor = {15}, .critic = {15}, .window = 0.04, .epochs = 1, .mirror = true, .course = {1, 0, 0}};
  for (const Learner learner : {Learner::Shac, Learner::Ppo}) {
    task.policy.learner = learner;
    const auto weights = [&] {
      const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
      const Simulator<double> simulator(*cpu, *task.model, 0, variationOf(task));
      const std::unique_ptr<Trainer<double>> trainer = makeTrainer(simulator, task, ProductForm::Plain, 2);
      LaunchList list;
      trainer->enqueue(list);
      Training training = newTraining(task);
      trainer->upload(task, training);
      for (int step = 0; step < 2; ++step) {
        trainer->beginStep(task, training, 10);
        cpu->prepare(list, {})->run();
        trainer->endStep(task, training);
      }
      trainer->download(training);
      return training.actor;
    };
    const std::vector<double> several = weights();
    laneLimit = 1;
    const std::vector<double> one = weights();
    laneLimit = kUsualLanes;
    EXPECT_LT(relativeError(several, one), 1e-6);
  }
}

TEST(ThreadedScene, AgreesWithOneLane) {
  Task task = ramTask(3);
  task.seconds = 0.02;
  expectAgreementWithOneLane(task, Method::Ilqg);
}

INSTANTIATE_TEST_SUITE_P(, ThreadedOptimizer, testing::Range(0, static_cast<int>(kMethodNames.size())),
                         [](const auto& test) { return kMethodNames[test.param]; });

}  // namespace
}  // namespace kinegraph::test

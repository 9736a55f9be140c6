#include <fmt/format.h>

#include "sim/run/analysis.hpp"
#include "sim/task/mocap_motion.hpp"
#include "tests/optim/fixtures.hpp"

namespace kinegraph::test {
namespace {

/// Mocap bodies that act in every way: by a weld, a connect, a contact on either side, a tendon, and as the
/// base of a pendulum. The first stays, so that those which move have other numbers in the model.
constexpr const char* kPuppet = R"(<mujoco><option timestep="0.004" {}/><worldbody>
  <body name="still" mocap="true" pos="2 0 0"/>
  <body name="lead" mocap="true" pos="0 0 1" euler="10 20 30"><site name="lead" pos="0.1 0 0.05"/>
    <body name="bob" pos="0 0.5 0" gravcomp="0.5"><joint type="ball" damping="0.01"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0.1 0.05 -0.2" fluidshape="ellipsoid"/>
      <site name="bob" pos="0.1 0.05 -0.2"/></body></body>
  <body name="tray" mocap="true" pos="1 0 1"><geom type="box" size="0.3 0.3 0.02"/><site name="tray"/>
    <geom size="0.05" pos="0.095 0 0.07"/></body>
  <body name="hook" mocap="true" pos="0 -1 1"><site name="hook"/></body>
  <body name="hand" pos="0.05 0 0.9"><freejoint/><geom type="box" size="0.03 0.04 0.05"/><site name="hand"/>
    <body pos="0 0 -0.1"><joint name="finger" axis="0 1 0"/><geom size="0.02" pos="0.03 0 0"/>
      <site name="finger"/></body></body>
  <body name="ball" pos="1 0.01 1.068"><freejoint/><geom size="0.05"/><site name="ball" size="0.06"/></body>
  </worldbody>
  <equality><weld body1="lead" body2="hand"/><connect body1="hand" body2="hook" anchor="0 -0.1 0" solref="0.2 1"/></equality>
  <tendon><spatial stiffness="3" damping="0.2" springlength="0.5"><site site="tray"/><site site="bob"/></spatial></tendon>
  <actuator><general joint="finger" dyntype="filter" dynprm="0.05" gainprm="0.01"/></actuator>
  <sensor><force name="wrist" site="finger"/><accelerometer name="swing" site="bob"/><touch name="skin" site="ball"/>
    <framequat name="turn" objtype="site" objname="hand" reftype="site" refname="tray"/></sensor></mujoco>)";

constexpr const char* kStrings = R"(seconds = 0.1
[start]
qvel = [1, -0.5, 0.3, 0.1, 0.1, -0.1, 1.5, -2, 1, 0.4, 0.2, 0.1, -0.1, 1, 2, 0.5]
[[mocap]]
body = 'lead'
action = 'pose'
turn_speed = 30
[[mocap]]
body = 'tray'
action = 'pose'
speed = 0.1
turn_speed = 0.3
[[mocap]]
body = 'hook'
times = [0, 0.1]
pos = [[0, -1, 1], [0.02, -1, 1]]
[[term]]
)";

Task puppetTask(const std::string& option, const std::string& term) {
  return taskOn(fmt::format(fmt::runtime(kPuppet), option), kStrings + term);
}

void expectExactSteeringGradient(const Task& task, const std::string& label) {
  const GradientCheck check =
      checkGradient(task, extended(task, startOf(task), task.intervals(), {7}), kOneThread);
  EXPECT_GT(check.byAction[0], 1e-9) << label;
  for (const GradientCheck::Probe& probe : check.probes) EXPECT_LT(probe.error, 1e-4) << label;
}

TEST(Steering, HasAnExactGradientThroughAllThatAMocapBodyActsOn) {
  for (const char* option :
       {"", "integrator='RK4'", "integrator='implicit' density='100' viscosity='0.1'",
        "integrator='implicitfast' density='100' cone='elliptic'", "noslip_iterations='5'"}) {
    for (const char* frame : {"hand", "bob", "ball"}) {
      expectExactSteeringGradient(
          puppetTask(option, fmt::format("residual = 'velocity'\nframe = '{}'", frame)),
          fmt::format("{} under {}", frame, option));
    }
  }
}

TEST(Steering, HasAnExactGradientThroughTermsAndSensorsThatSeeTheBody) {
  for (const char* term :
       {"residual = 'position'\nframe = 'lead'\ntarget = 1",
        "residual = 'orientation'\nframe = 'lead'\nrelative_to = 'tray'",
        "residual = 'com'\nframe = 'lead'\ntarget = 1", "residual = 'sensor'\nsensor = 'wrist'",
        "residual = 'sensor'\nsensor = 'swing'", "residual = 'sensor'\nsensor = 'skin'",
        "residual = 'sensor'\nsensor = 'turn'\nscale = [1, 2, 3, 4]"})
    expectExactSteeringGradient(puppetTask("", term), term);
}

TEST(Steering, FindsTheSameMotionInASceneOfIslands) {
  const auto lossWith = [](int idleBalls) {
    std::string mjcf = fmt::format(fmt::runtime(kPuppet), ""), toml = kStrings;
    for (int i = 0; i < idleBalls; ++i) {
      mjcf.insert(mjcf.find("</worldbody>"),
                  fmt::format("<body pos='{} 5 0'><freejoint/><geom size='0.1'/></body>", i));
      toml.insert(toml.find(']', toml.find("qvel")), ", 0, 0, 0, 0, 0, 0");
    }
    for (const char* frame : {"bob", "ball", "hand"})
      toml += fmt::format("name = '{0}'\nresidual = 'velocity'\nframe = '{0}'\n[[term]]\n", frame);
    Task task = taskOn(mjcf, toml + "residual = 'effort'");
    task.optimizer = {.method = Method::Ilqg, .window = 0, .starts = 1, .ilqgSteps = 2};
    return Optimization({task}, {.threads = 1, .precision = Precision::F64}).iterate()->loss;
  };
  EXPECT_NEAR(lossWith(3) / lossWith(0), 1, 1e-6);
}

TEST(Steering, GoesWithDelayedControls) {
  std::string mjcf = fmt::format(fmt::runtime(kPuppet), "");
  mjcf.insert(mjcf.find("dyntype"), "delay='0.008' nsample='3' ");
  Task task = taskOn(mjcf, kStrings + std::string("residual = 'velocity'\nframe = 'finger'"));
  expectExactSteeringGradient(task, "");

  task.optimizer = {.method = Method::Ilqg, .window = 0, .refinements = 1, .starts = 1, .ilqgSteps = 1};
  Optimization optimization({task}, {.threads = 1, .precision = Precision::F64});
  const GradientNorms norms = gradientNorms(task, *finish(optimization));
  EXPECT_NEAR(norms.byState.at(0) / checkGradient(task, optimization.motion(), kOneThread).byState[0], 1,
              0.02);
  const Rows gains = trackingGains(task, optimization.motion());
  ASSERT_EQ(gains.width, 2 * task.model->nv + task.model->na);
  const int finger = task.model->nv + task.model->joints[2].dofAddress;
  EXPECT_LT(gains[0][finger], 0) << "the feedback must damp the finger";
}

TEST(Steering, HoldsWhereTheModelSwitchesItsActuatorsOff) {
  std::string mjcf = fmt::format(fmt::runtime(kPuppet), "");
  mjcf.replace(mjcf.find("/>"), 2, "><flag actuation='disable'/></option>");
  expectExactSteeringGradient(taskOn(mjcf, kStrings + std::string("residual = 'velocity'\nframe = 'hand'")),
                              "");
}

TEST(Steering, GradientNormsAlongAStoredMotionAreThoseOfItsRollout) {
  Task task = puppetTask("", "residual = 'position'\nframe = 'hand'\ntarget = [0.1, 0, 0.9]");
  task.optimizer = {.method = Method::Ilqg, .window = 0, .refinements = 1, .starts = 1, .ilqgSteps = 1};
  Optimization optimization({task}, {.threads = 1, .precision = Precision::F64});
  const GradientNorms norms = gradientNorms(task, *finish(optimization));
  const GradientCheck check = checkGradient(task, optimization.motion(), kOneThread);
  ASSERT_EQ(std::ssize(norms.byState), task.steps());
  for (int k = 0; k < task.intervals(); ++k)
    EXPECT_NEAR(norms.byState[k * task.stepsPerInterval()] / check.byState[k], 1, 0.02) << k;
}

TEST(Steering, BranchesKeepsItsMotionUnderNewWaypointsAndRestartsForOtherActions) {
  Task task = puppetTask(
      "", "residual = 'position'\nframe = 'hand'\ntarget = [0.1, 0, 0.9]\n[[term]]\nresidual = 'effort'");
  task.optimizer = {.method = Method::Adam, .window = 0, .refinements = 3, .worlds = 3};
  Optimization optimization({task}, kOneThread);
  const SharedIteration first = optimization.iterate();
  finish(optimization);
  optimization.continueFrom(*first);
  const Rows branched = mocapRows(task, optimization.motion());
  EXPECT_EQ(std::vector<float>(branched.values.begin(), branched.values.end()), first->mocap);

  task.mocap[0].waypoints.values[kMocapNumbers] = 0.05;
  ASSERT_TRUE(optimization.keepsProgress(task));
  optimization.setTask(task);
  EXPECT_FLOAT_EQ(optimization.iterate()->mocap.end()[-kMocapNumbers], 0.05F);

  setMocapMotions(
      task, {defaultMocapMotion(*task.model, task.start.qpos, task.mocap[1].body, MocapMode::Position)});
  EXPECT_FALSE(optimization.keepsProgress(task));
  optimization.setTask(task);
  const SharedIteration last = optimization.iterate();
  EXPECT_EQ(last->actionSpace.size(), 4);
  EXPECT_EQ(last->mocap.end()[-kMocapNumbers], 0);
}

TEST(GpuSteering, AgreesWithTheCpu) {
  if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
  const Execution gpu{.device = availableDevices().devices[1].number, .precision = Precision::F64};
  Task task =
      puppetTask("", "residual = 'sensor'\nsensor = 'wrist'\n[[term]]\nresidual = 'com'\nframe = 'lead'");
  for (const Method method : {Method::Adam, Method::Ilqg}) {
    task.optimizer = {.method = method, .window = 0, .worlds = 3, .starts = 2, .ilqgSteps = 1};
    Optimization onGpu({task}, gpu), onCpu({task}, {.precision = Precision::F64});
    for (int i = 0; i < 2; ++i) EXPECT_NEAR(onGpu.iterate()->loss / onCpu.iterate()->loss, 1, 1e-4);
  }
}

}  // namespace
}  // namespace kinegraph::test

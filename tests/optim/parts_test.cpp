// The optimisers' mathematics, each part against another route to the same numbers.
#include <fmt/format.h>

#include <numeric>

#include "sim/motion/plan_batch.hpp"
#include "sim/run/analysis.hpp"
#include "sim/search/box_qp.hpp"
#include "sim/task/host_robot.hpp"
#include "tests/optim/fixtures.hpp"

namespace kinegraph::test {
namespace {

/// Every kind of joint, two trees, a mocap body, and an actuator with a state.
const char* const kJumble = R"(<mujoco>
  <option timestep="0.005" gravity="0 0 -2"/>
  <default><geom size="0.1" contype="0" conaffinity="0"/><motor ctrlrange="-1 1" gear="3"/></default>
  <worldbody>
    <body name="mark" mocap="true" pos="1 0 1" euler="10 20 30"/>
    <body name="root" pos="0 0 1" euler="20 10 40"><freejoint name="free"/><geom pos="0.05 0 0"/>
      <body name="arm" pos="0.3 0 0.1"><joint name="ball" type="ball" pos="0 0.1 0"/><geom pos="0.1 0 0"/>
        <body name="hand" pos="0.3 0.1 0"><joint name="slide" type="slide" axis="1 1 0"/>
          <joint name="hinge" axis="0 1 1" pos="0.1 0 0"/><geom pos="0 0.1 0"/>
          <site name="tip" pos="0.1 0.2 0.1" euler="30 0 10"/></body></body></body>
    <body name="vane" pos="-1 0 0"><joint name="spin"/><geom pos="0.2 0 0"/><site name="edge" pos="0.3 0 0"/></body>
  </worldbody>
  <actuator>
    <motor name="twist" joint="ball" gear="0.2 0.3 0.1"/><motor name="push" joint="slide"/>
    <general name="lag" joint="hinge" dyntype="filter" dynprm="0.05"/><position name="turn" joint="spin" kp="3"/>
  </actuator><sensor><accelerometer name="felt" site="tip"/><gyro site="tip"/></sensor></mujoco>)";

Task jumbleTask(const std::string& terms) {
  return taskOn(kJumble,
                "seconds = 0.12\n[start]\nqvel = [1, -0.5, 0.3, 2, 1, -1, 1.5, -2, 1, 0.4, 3, -2]\n" + terms);
}

GradientCheck gradientOf(const Task& task) {
  return checkGradient(task, extended(task, startOf(task), task.intervals(), {7}), kOneThread);
}

void expectExactGradient(const Task& task, const std::string& label) {
  const GradientCheck check = gradientOf(task);
  EXPECT_GT(check.byAction[0], 1e-9) << label;
  for (const GradientCheck::Probe& probe : check.probes) EXPECT_LT(probe.error, 1e-4) << label;
}

TEST(Cost, EveryResidualHasAnExactGradient) {
  for (const ResidualInfo& info : kResiduals) {
    const std::string name = info.name;
    std::string keys = "frame = 'tip'";
    if (info.subject == Subject::FramePair) keys += "\nrelative_to = 'edge'";
    if (info.subject == Subject::Joints) keys = "joints = ['spin', 'free', 'ball', 'slide', 'hinge']";
    if (info.subject == Subject::Actions) keys = "";
    if (info.subject == Subject::Feet) keys = "feet = ['tip', 'edge']";
    if (info.subject == Subject::Sensor) keys = "sensor = 'felt'";
    if (name == "gait") keys += "\nphases = [0, 0.5]";
    if (name.starts_with("com")) keys = "frame = 'arm'";
    if (info.subject == Subject::Expression) keys = "expression = 'pos(tip) * vel(edge)'";
    if (name == "loop") keys = "period = 0.06\nwithin = 0.001";
    const char* table = name == "loop" ? "constraint" : "term";
    expectExactGradient(jumbleTask(fmt::format("[[{}]]\nresidual = '{}'\n{}", table, name, keys)), name);
  }
}

TEST(Cost, EveryNormHasAnExactGradient) {
  for (const char* norm : kNormNames) {
    expectExactGradient(
        jumbleTask(fmt::format("[[term]]\nresidual = 'position'\nframe = 'tip'\nrelative_to = 'mark'\n"
                               "target = [-5, 5, 0]\nscale = [1, 2, 3]\nnorm = '{}'",
                               norm)),
        norm);
  }
}

TEST(Cost, AConstraintBetweenIntervalsAndAServoHaveAnExactGradient) {
  expectExactGradient(jumbleTask("[[constraint]]\nexpression = 'vel(tip)'\nwithin = 0.5\nmargin = 0.2"),
                      "bounds");
  expectExactGradient(jumbleTask("[actions]\nservo = true\n[[term]]\nresidual = 'velocity'\nframe = 'tip'"),
                      "servo");
}

TEST(Cost, SplineActionsOnSomeActuatorsHaveAnExactGradient) {
  expectExactGradient(
      jumbleTask("[actions]\nactuators = ['lag', 'twist']\nshape = 'spline'\nscale = [2, 0.5]\n"
                 "[[term]]\nresidual = 'velocity'\nframe = 'tip'\nfrom = 0.05"),
      "spline");
}

TEST(Cost, AnActionWithNoRoomStaysOutOfTheCheckAndOfTheSearch) {
  const Task task = jumbleTask(
      "[actions]\nactuators = ['lag', 'twist']\nlow = [0.1, -1]\nhigh = [0.1, 1]\n"
      "[[term]]\nresidual = 'velocity'\nframe = 'tip'");
  expectExactGradient(task, "fixed");
  const std::vector<float> ctrl = Optimization({task}, kOneThread).iterate()->ctrl;
  for (size_t i = task.actionSpace.actions[0].actuator; i < ctrl.size(); i += task.model->nu())
    EXPECT_FLOAT_EQ(ctrl[i], 0.1F);
}

TEST(Cost, SensorsUnderSplineActionsHaveAnExactGradient) {
  expectExactGradient(jumbleTask("[actions]\nshape = 'spline'\n[[term]]\nresidual = 'sensor'\nsensor = '#1'\n"
                                 "[[term]]\nname = 'felt'\nresidual = 'sensor'\nsensor = 'felt'"),
                      "sensors");
}

TEST(Cost, IsWeightTimesNormTimesSeconds) {
  // The mocap body stays at (1, 0, 1), so the scaled residual is (3, 0, -4) throughout.
  const std::vector<std::pair<std::string, double>> cases{{"norm = 'quadratic'", 25 * 0.34},
                                                          {"norm = 'l2'\nsoftness = 1e-9", 5 * 0.34},
                                                          {"norm = 'smooth_l1'\nsoftness = 1e-9", 7 * 0.34},
                                                          {"norm = 'above'", 9 * 0.34},
                                                          {"norm = 'below'", 16 * 0.34},
                                                          {"from = 0.04\nuntil = 0.08", 25 * 0.06}};
  for (const auto& [keys, expected] : cases) {
    const Task task = jumbleTask(
        "[[term]]\nresidual = 'position'\nframe = 'mark'\ntarget = [-2, 0, 3]\nscale = [1, 1, 2]\nweight = "
        "2\n" +
        keys);
    EXPECT_NEAR(gradientOf(task).cost, 2 * expected, 1e-7) << keys;
  }
}

TEST(Cost, TheCheckFailsWhereTheGradientIsWrong) {
  GradientCheck check = gradientOf(jumbleTask("[[term]]\nresidual = 'joint_speed'"));
  EXPECT_TRUE(check.passes());
  check.probes[0].error = check.probes[1].error = 0.01;
  EXPECT_FALSE(check.passes());
}

TEST(Ilqg, SolvesALinearProblemAsAdamsGradientSays) {
  // With linear dynamics and quadratic costs Newton's method is exact, so the gradient must vanish.
  for (const char* shape : {"held", "spline"}) {
    const Task task = taskOn(
        R"(<mujoco><option timestep="0.005"/><worldbody><body>
        <joint name="a" type="slide" axis="1 0 0" stiffness="4"/><geom size="0.05"/>
        <body><joint name="b" type="slide" axis="1 1 0" damping="1"/><geom size="0.04"/></body></body></worldbody>
        <actuator><motor joint="a" ctrlrange="-99 99"/><general joint="b" dyntype="filter" dynprm="0.1"/></actuator></mujoco>)",
        fmt::format(
            "seconds = 0.5\n[actions]\nshape = '{}'\nscale = [5, 2]\n[optimizer]\nmethod = 'ilqg'\nwindow = "
            "0\nstarts = 1\n"
            "refinements = 3\n[[term]]\nresidual = 'joint_position'\ntarget = [0.3, -0.2]\nweight = 50\n"
            "[[term]]\nresidual = 'effort'\n[[term]]\nresidual = 'smoothness'\nweight = 5",
            shape));
    Optimization optimization({task}, {.threads = 1, .precision = Precision::F64});
    finish(optimization);
    const double before = std::ranges::max(gradientOf(task).byAction);
    EXPECT_LT(std::ranges::max(checkGradient(task, optimization.motion(), kOneThread).byAction),
              1e-7 * before)
        << shape;
  }
}

TEST(BoxQp, MeetsTheConditionsOfOptimality) {
  constexpr int kSize = 7;
  constexpr double kDamping = 0.01;
  int held = 0;
  for (int input = 0; input < 200; ++input) {
    const RandomKey key = RandomKey{1}[input];
    const auto hessian = [&](int i, int j) {
      double sum = 0;
      for (int k = 0; k < kSize + 2; ++k) sum += static_cast<double>(key[i][k].normal()) * key[j][k].normal();
      return sum;
    };
    std::vector<double> memory(200), gradient(kSize);
    Arena arena(reinterpret_cast<std::byte*>(memory.data()));
    const BoxQp<double> qp(arena, kSize);
    for (int i = 0; i < kSize; ++i) {
      gradient[i] = 5 * key[100 + i].normal();
      qp.bounds[i] = {i == 0 ? 0 : -0.5, 1};
    }
    qp.solve(SerialTeam{}, hessian, gradient.data(), kDamping);
    for (int i = 0; i < kSize; ++i) {
      double derivative = gradient[i] + kDamping * qp.solution[i];
      for (int j = 0; j < kSize; ++j) derivative += hessian(i, j) * qp.solution[j];
      EXPECT_NEAR(qp.bounds[i].clamp(qp.solution[i] - derivative), qp.solution[i], 1e-8) << input;
      held += qp.held[i];
    }
  }
  EXPECT_GT(held, 200);
}

TEST(Random, IsStandardNormal) {
  constexpr int kCount = 100'000;
  double mean = 0, variance = 0, neighbours = 0, kurtosis = 0;
  for (int i = 0; i < kCount; ++i) {
    const double x = RandomKey{3}[i].normal();
    mean += x / kCount;
    variance += x * x / kCount;
    kurtosis += x * x * x * x / kCount;
    neighbours += x * RandomKey{3}[i + 1].normal() / kCount;
  }
  EXPECT_NEAR(mean, 0, 0.015);
  EXPECT_NEAR(variance, 1, 0.02);
  EXPECT_NEAR(kurtosis, 3, 0.15);
  EXPECT_NEAR(neighbours, 0, 0.015);
}

TEST(HostRobot, AnImpulseChangesMomentumByItself) {
  const Model model = loadModel(R"(<mujoco><worldbody><body pos="0 0 1"><freejoint/>
      <geom size="0.5" mass="2"/></body></worldbody></mujoco>)",
                                "ball.xml");
  const std::vector<double> change = HostRobot(model).velocityChange(1, {0, 0, 1.5}, {4, 0, 0});
  EXPECT_THAT(change, testing::Pointwise(testing::DoubleNear(1e-9), std::vector<double>{2, 0, 0, 0, 10, 0}));
}

}  // namespace
}  // namespace kinegraph::test

// Seconds of motion in the default precision, against what mechanics or MuJoCo says must come of them.
#include <fmt/format.h>
#include <mujoco/mujoco.h>

#include "sim/mjcf/load.hpp"
#include "sim/rollout/choose_precision.hpp"
#include "tests/physics/scenes.hpp"
#include "tests/support/run_in_mujoco.hpp"

namespace kinegraph::test {
namespace {

using Numbers = std::vector<double>;

/// On the CPU, or with `true` on a GPU.
class LongRollout : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (GetParam() && availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
  }

  /// The last state of our motion and of MuJoCo's, under a constant control.
  std::pair<WorldResult, WorldResult> ends(const std::string& xml, double seconds, Numbers qvel = {},
                                           const Numbers& ctrl = {}) {
    const Model model = loadModel(xml, "long.xml");
    const int steps = static_cast<int>(seconds / model.options.timestep);
    qvel.resize(model.nv);
    WorldInput start{model.qpos0, qvel, Numbers(model.na)};
    for (int step = 0; step < steps; ++step) start.ctrl.insert(start.ctrl.end(), ctrl.begin(), ctrl.end());
    const Execution execution{.device = GetParam() ? availableDevices().devices[1].number : kCpu,
                              .threads = 1};
    WorldResult ours = runWorlds(model, {start}, steps, Gradients::Off, execution).front();
    EXPECT_EQ(ours.status.divergedAt, kNone);
    EXPECT_EQ(ours.status.unconvergedSteps, 0);
    topSpeed_ = std::abs(std::ranges::max(ours.qvel, {}, [](double speed) { return std::abs(speed); }));

    const std::unique_ptr<mjSpec, decltype(&mj_deleteSpec)> spec(
        mj_parseXMLString(xml.c_str(), nullptr, nullptr, 0), mj_deleteSpec);
    const std::unique_ptr<mjModel, decltype(&mj_deleteModel)> reference(mj_compile(spec.get(), nullptr),
                                                                        mj_deleteModel);
    const auto last = [&](const WorldResult& motion) {
      return WorldResult{{motion.qpos.end() - model.nq, motion.qpos.end()},
                         {motion.qvel.end() - model.nv, motion.qvel.end()},
                         {motion.act.end() - model.na, motion.act.end()}};
    };
    return {last(ours), last(runInMujoco<WorldResult>(reference.get(), start, steps))};
  }

  double topSpeed_ = 0;  // of our latest motion
};

INSTANTIATE_TEST_SUITE_P(Cpu, LongRollout, testing::Values(false));
INSTANTIATE_TEST_SUITE_P(Gpu, LongRollout, testing::Values(true));

TEST_P(LongRollout, ABoxWithLittleFrictionSlidesAsInMuJoCo) {
  for (const double friction : {0.0, 1e-4, 1e-3, 1e-2}) {
    for (const int condim : {3, 4, 6}) {
      SCOPED_TRACE(fmt::format("friction {}, condim {}", friction, condim));
      const auto [ours, theirs] =
          ends(fmt::format(R"(<mujoco><default><geom friction="{}" condim="{}"/></default>
          <worldbody><geom type="plane" size="9 9 1"/>
          <body pos="0 0 0.15"><freejoint/><geom type="box" size="0.1 0.15 0.1"/></body></worldbody></mujoco>)",
                           friction, condim),
               2, {0.1, 0.02});
      EXPECT_LT(norm(Vec3d::load(ours.qpos.data()) - Vec3d::load(theirs.qpos.data())), 5e-4);
      EXPECT_LT(topSpeed_, 1.1);  // that of its fall
    }
  }
}

TEST_P(LongRollout, ATrayCarriesABoxByAFrictionOfAThousandth) {
  // The tray speeds up at 4 mm/s^2, and the friction is good for 9.8.
  const auto [ours, theirs] = ends(R"(<mujoco><default><geom friction="0.001"/></default><worldbody>
      <body pos="0 0 0.2"><freejoint/><geom type="box" size="0.1 0.1 0.1" mass="1"/></body>
      <body><joint name="x" type="slide" axis="1 0 0"/><geom type="box" size="1 1 0.1" mass="9"/></body>
      </worldbody><actuator><motor joint="x"/></actuator></mujoco>)",
                                   3, {}, {0.04});
  EXPECT_NEAR(ours.qpos[0], 0.5 * 0.004 * 9, 2e-4);
}

TEST_P(LongRollout, ACordComesToTouchItsWrapWithNoKick) {
  for (const char* wrap : {R"(size="0.03")", R"(type="cylinder" size="0.03 0.1" euler="90 0 0")"}) {
    for (const char* side : {"", R"(sidesite="above")"}) {
      const auto [ours, theirs] = ends(fmt::format(R"(<mujoco><option gravity="0 0 0"/><worldbody>
          <site name="anchor" pos="-0.08 0 0.03"/><site name="above" pos="0 0 0.05"/>
          <geom name="wrap" {} contype="0" conaffinity="0"/>
          <body pos="0.05 0 0.03002"><joint name="z" type="slide" damping="10"/><geom size="0.01" mass="0.1"/>
          <site name="end"/></body></worldbody>
          <tendon><spatial range="0 0.14"><site site="anchor"/><geom geom="wrap" {}/><site site="end"/></spatial></tendon>
          <actuator><motor joint="z"/></actuator></mujoco>)",
                                                   wrap, side),
                                       2, {}, {-2e-4});
      EXPECT_LT(topSpeed_, 2.1e-5) << wrap << side;
      EXPECT_NEAR(ours.qpos[0], -4e-5, 1e-6);
    }
  }
}

TEST_P(LongRollout, RoundSolidsRollOverAFlatFieldAsOverAPlane) {
  for (const char* solid :
       {R"(size="0.05")", R"(type="cylinder" size="0.05 0.03" euler="90 0 0")",
        R"(type="capsule" size="0.05 0.08" euler="90 0 0")", R"(type="ellipsoid" size="0.05 0.07 0.05")"}) {
    for (const double y : {0.0, 0.013}) {  // along a line of the grid, and beside it
      const auto [ours, theirs] = ends(fmt::format(R"(<mujoco>
          <asset><hfield name="flat" nrow="21" ncol="61" size="3 1 0.1 0.1"/></asset><worldbody>
          <geom type="hfield" hfield="flat"/><body pos="0 {} 0.05"><freejoint/><geom {}/></body></worldbody></mujoco>)",
                                                   y, solid),
                                       2, {1, 0, 0, 0, 20, 0});
      EXPECT_NEAR(ours.qvel[0], 1, 0.02) << solid << " at " << y;
      EXPECT_NEAR(ours.qpos[1], y, 0.02) << solid << " at " << y;
    }
  }
}

TEST_P(LongRollout, AServoWindsThroughWholeTurns) {
  const auto [ours, theirs] = ends(R"(<mujoco><option gravity="0 0 0"/><worldbody>
      <body><joint name="wrist" type="ball" damping="0.05"/><geom size="0.05"/></body></worldbody>
      <actuator><intvelocity joint="wrist" gear="0 2 0" kp="1" actrange="-99 99"/></actuator></mujoco>)",
                                   5, {}, {6});
  EXPECT_NEAR(ours.qvel[1], 3, 1e-2);
  EXPECT_NEAR(ours.act[0], theirs.act[0], 1e-3);
  EXPECT_LT(relativeError(ours.qpos, theirs.qpos), 1e-3);
}

/// A box on a derivative, and beside it a lever that only dry friction holds up. The box's friction is 0.5.
std::string derivative(const char* cone, int noSlipIterations, double tangent) {
  return fmt::format(R"(<mujoco><option cone="{}" noslip_iterations="{}" gravity="{} 0 -9.81"/>
      <default><geom friction="0.5"/></default><worldbody><geom type="plane" size="9 9 1"/>
      <body pos="0 0 0.05"><freejoint/><geom type="box" size="0.1 0.1 0.05"/></body>
      <body pos="0 1 1"><joint axis="0 1 0" frictionloss="3"/><geom size="0.05" pos="0.2 0 0" mass="1"/></body>
      </worldbody></mujoco>)",
                     cone, noSlipIterations, 9.81 * tangent);
}

TEST_P(LongRollout, NoSlipHoldsWhatWouldCreep) {
  for (const char* cone : {"pyramidal", "elliptic"}) {
    const auto [creeping, unused] = ends(derivative(cone, 0, 0.3), 4);
    EXPECT_GT(creeping.qpos[0], 2e-3);
    EXPECT_GT(creeping.qpos[7], 2e-2);
    const auto [ours, theirs] = ends(derivative(cone, 10, 0.3), 4);
    EXPECT_NEAR(ours.qpos[0], theirs.qpos[0], 5e-5) << cone;
    EXPECT_NEAR(ours.qpos[7], theirs.qpos[7], 1e-4) << cone;
  }
}

TEST_P(LongRollout, NoSlipLetsSlideWhatFrictionCannotHold) {
  for (const char* cone : {"pyramidal", "elliptic"}) {
    const auto [ours, theirs] = ends(derivative(cone, 50, 0.7), 1);
    EXPECT_NEAR(ours.qpos[0], theirs.qpos[0], 0.02) << cone;
    EXPECT_NEAR(ours.qpos[0], 0.5 * 9.81 * (0.7 - 0.5), 0.05) << cone;
  }
}

TEST(ChoosePrecision, TakesF64OnlyWhereF32WouldShow) {
  const auto choose = [](const std::string& option, const std::string& bodies,
                         std::optional<Precision> asked = {}) {
    const Model model = loadModel(
        fmt::format(R"(<mujoco>{}<worldbody><geom type="plane" size="9 9 1"/>{}</worldbody></mujoco>)",
                    option, bodies),
        "extreme.xml");
    return choosePrecision(asked, model, {model.qpos0});
  };
  const std::string
      ball = R"(<body pos="50 0 1"><freejoint/><geom size="0.1"/></body>)",
      farBall = R"(<body pos="5000 0 1"><freejoint/><geom size="0.1"/></body>)",
      grainOnACrane =
          R"(<body><joint/><geom size="1"/><body pos="9 0 1"><joint/><geom size="0.002"/></body></body>)",
      rigid = R"(<option impratio="200"/><default><geom solimp="0.9999 0.9999"/></default>)",
      slippery = R"(<default><geom friction="0"/></default>)";
  EXPECT_EQ(choose("", ball).warning, std::nullopt);
  EXPECT_EQ(choose(slippery, ball).precision, Precision::F32);
  for (const auto& [option, bodies] :
       {std::pair<std::string, std::string>{"", farBall}, {"", grainOnACrane}, {rigid, ball}}) {
    EXPECT_EQ(choose(option, bodies).precision, Precision::F64) << option << bodies;
    const PrecisionChoice insisted = choose(option, bodies, Precision::F32);
    EXPECT_EQ(insisted.precision, Precision::F32);
    EXPECT_TRUE(insisted.warning.value_or("").starts_with("extreme.xml:1: "));
  }
}

}  // namespace
}  // namespace kinegraph::test

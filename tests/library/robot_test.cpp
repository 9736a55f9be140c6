// The public interface, through the shared library, with stock MuJoCo as the judge.
#include <gmock/gmock.h>
#include <mujoco/mujoco.h>

#include <cmath>
#include <kinegraph/robot.hpp>
#include <numeric>

#include "sim/device/device.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/run_in_mujoco.hpp"

namespace kinegraph {
namespace {

using Numbers = std::vector<double>;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

constexpr int kSteps = 6;

Numbers wave(int count, double phase, double size = 1) {
  Numbers values(count);
  for (int i = 0; i < count; ++i) values[i] = size * std::sin(phase + 1.7 * i);
  return values;
}

double dot(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Numbers plus(Numbers values, double share, const Numbers& change) {
  for (size_t i = 0; i < values.size(); ++i) values[i] += share * change[i];
  return values;
}

class Library : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (GetParam() != std::string("cpu") && availableDevices().devices.size() < 2)
      GTEST_SKIP() << availableDevices().whyNoGpu;
  }

  static std::string file() { return test::sourceDir() / "tests/physics/models/actuators.xml"; }
  static Robot open() { return Robot(file(), {.device = GetParam(), .f64 = true}); }

  static World someWorld(const Robot& robot, double phase) {
    return {robot.qpos0(), wave(robot.nv(), phase), wave(robot.na(), phase, 0.1),
            wave(kSteps * robot.nu(), phase, 0.3)};
  }

  Trajectory inMujoco(const World& world) const {
    return test::runInMujoco<Trajectory>(model_.get(), world, kSteps);
  }

  const std::unique_ptr<mjModel, decltype(&mj_deleteModel)> model_{
      mj_loadXML(file().c_str(), nullptr, nullptr, 0), mj_deleteModel};
};

TEST_P(Library, RollsOutAsMujocoDoesWhateverCameBefore) {
  Robot robot = open();
  robot.rollout({{}}, 2);
  for (const double phase : {0.0, 2.0}) {
    const std::vector<World> worlds{someWorld(robot, phase), someWorld(robot, phase + 1)};
    const std::vector<Trajectory> motions = robot.rollout(worlds, kSteps);
    for (size_t i = 0; i < worlds.size(); ++i) {
      const Trajectory expected = inMujoco(worlds[i]);
      EXPECT_THAT(motions[i].qpos, Pointwise(DoubleNear(1e-8), expected.qpos));
      EXPECT_THAT(motions[i].qvel, Pointwise(DoubleNear(1e-6), expected.qvel));
      EXPECT_THAT(motions[i].act, Pointwise(DoubleNear(1e-8), expected.act));
    }
  }
}

TEST_P(Library, HasTheGradientOfALossOnEveryState) {
  Robot robot = open();
  ASSERT_GT(robot.na(), 0);
  const World world = someWorld(robot, 0.5);
  robot.rollout({world}, kSteps);
  robot.backward({{.qvel = wave(robot.nv(), 9)}});  // another loss, which must leave no trace
  constexpr int kRows = kSteps + 1;
  const LossSlopes slopes{wave(kRows * robot.nq(), 1), wave(kRows * robot.nv(), 2),
                          wave(kRows * robot.na(), 3)};
  const WorldGradient gradient = robot.backward({slopes})[0];

  const WorldGradient way{wave(robot.nv(), 4), wave(robot.nv(), 5), wave(robot.na(), 6),
                          wave(kSteps * robot.nu(), 7)};
  const auto lossAt = [&](double share) {
    World moved{world.qpos, plus(world.qvel, share, way.qvel), plus(world.act, share, way.act),
                plus(world.ctrl, share, way.ctrl)};
    mj_integratePos(model_.get(), moved.qpos.data(), way.qpos.data(), share);
    const Trajectory motion = inMujoco(moved);
    return dot(motion.qpos, slopes.qpos) + dot(motion.qvel, slopes.qvel) + dot(motion.act, slopes.act);
  };
  const double difference = (lossAt(1e-6) - lossAt(-1e-6)) / 2e-6;
  EXPECT_NEAR(dot(gradient.qpos, way.qpos) + dot(gradient.qvel, way.qvel) + dot(gradient.act, way.act) +
                  dot(gradient.ctrl, way.ctrl),
              difference, 1e-5 * std::abs(difference));
}

TEST_P(Library, HasTheGradientByAWorldsOwnParameters) {
  Robot robot = open();
  World world = someWorld(robot, 0.5);
  const Numbers own = robot.param("body_mass"), masses = plus(own, 0.2, own);
  world.params["body_mass"] = masses;
  robot.rollout({world, someWorld(robot, 1)}, kSteps);
  const LossSlopes slopes{.qvel = wave((kSteps + 1) * robot.nv(), 2)};
  const std::vector<WorldGradient> gradients = robot.backward({slopes, slopes});
  EXPECT_TRUE(gradients[1].params.empty());

  const auto lossAt = [&](double share) {
    std::ranges::copy(plus(masses, share, own), model_->body_mass);
    const std::unique_ptr<mjData, decltype(&mj_deleteData)> scratch(mj_makeData(model_.get()), mj_deleteData);
    mj_setConst(model_.get(), scratch.get());
    return dot(inMujoco(world).qvel, slopes.qvel);
  };
  const double difference = (lossAt(1e-6) - lossAt(-1e-6)) / 2e-6;
  EXPECT_NEAR(dot(gradients[0].params.at("body_mass"), own), difference, 1e-5 * std::abs(difference));
}

TEST_P(Library, NamesTheCauseOfARefusalAndGoesOn) {
  const auto refusal = [](const char* cause) { return ThrowsMessage<std::runtime_error>(HasSubstr(cause)); };
  EXPECT_THAT([] { Robot("absent.xml"); }, refusal("absent.xml"));
  EXPECT_THAT([] { Robot(file(), {.device = "tpu"}); }, refusal("no device 'tpu'"));
  Robot robot = open();
  EXPECT_THAT([&] { robot.backward({{}}); }, refusal("rollout first"));
  EXPECT_THAT([&] { robot.rollout({{}}, -1); }, refusal("steps"));
  EXPECT_THAT([&] { robot.rollout({{}, {.ctrl = {1}}}, 2); }, refusal("world 1: ctrl has 1 numbers"));
  EXPECT_THAT([&] { robot.rollout({{.qvel = Numbers(robot.nv(), NAN)}}, 2); }, refusal("qvel[0] is nan"));
  EXPECT_THAT([&] { robot.rollout({{.params = {{"mass", {}}}}}, 2); }, refusal("'mass' is no field"));
  const World driven{.params = {{"dof_damping", Numbers(robot.nv(), -1)}}};
  EXPECT_THAT([&] { robot.rollout({{}, driven}, 2); }, refusal("world 1: dof_damping of"));
  robot.rollout({{}}, 2);
  EXPECT_THAT([&] { robot.backward({{.qvel = Numbers(4 * robot.nv())}}); }, refusal("slopes by qvel"));
  EXPECT_THAT(robot.backward({{}})[0].ctrl, testing::ElementsAreArray(Numbers(2 * robot.nu())));
}

INSTANTIATE_TEST_SUITE_P(Cpu, Library, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(Gpu, Library, testing::Values("cuda"));

}  // namespace
}  // namespace kinegraph

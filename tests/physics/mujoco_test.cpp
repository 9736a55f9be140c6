// The forward pass against MuJoCo's.
#include <mujoco/mujoco.h>

#include "tests/physics/scenes.hpp"
#include "tests/support/run_in_mujoco.hpp"

namespace kinegraph::test {
namespace {

class AgainstMujoco : public testing::TestWithParam<Scene> {};

TEST_P(AgainstMujoco, RolloutsAgree) {
  constexpr int kSteps = 10;
  const Model model = GetParam().load();
  const MujocoModel reference = loadInMujoco(GetParam().file, model.options.integrator);
  std::vector<WorldInput> inputs = randomWorlds(model, 4, kSteps);
  moveMocap(model, kSteps, inputs[1]);
  const std::vector<WorldResult> results = runWorlds(model, inputs, kSteps, Gradients::Off, kExact);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto expected = runInMujoco<WorldResult>(reference.get(), inputs[i], kSteps);
    EXPECT_LT(relativeError(results[i].qpos, expected.qpos), 1e-6);
    EXPECT_LT(relativeError(results[i].qvel, expected.qvel), 1e-5);
    EXPECT_LT(relativeError(results[i].act, expected.act), 1e-9);
    ASSERT_EQ(results[i].sensordata.size(), expected.sensordata.size());
    for (size_t k = 0; k < expected.sensordata.size(); ++k) {
      ASSERT_NEAR(results[i].sensordata[k], expected.sensordata[k],
                  1e-5 * (std::abs(expected.sensordata[k]) + 1))
          << "number " << k % model.sensorDataSize() << " at step " << k / model.sensorDataSize();
    }
    EXPECT_EQ(results[i].status.unconvergedSteps, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Features, AgainstMujoco, testing::ValuesIn(featureScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(Bundled, AgainstMujoco, testing::ValuesIn(bundledRobots()), sceneName);

}  // namespace
}  // namespace kinegraph::test

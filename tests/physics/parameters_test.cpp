// Worlds with parameters of their own, against MuJoCo after mj_setConst.
#include <mujoco/mujoco.h>

#include "sim/math/random.hpp"
#include "sim/rollout/world_parameters.hpp"
#include "tests/physics/scenes.hpp"
#include "tests/support/run_in_mujoco.hpp"

namespace kinegraph::test {
namespace {

class OwnParameters : public testing::TestWithParam<Scene> {};

TEST_P(OwnParameters, MoveAsInMujoco) {
  constexpr int kSteps = 5;
  const Model model = GetParam().load();
  std::vector<WorldInput> inputs = randomWorlds(model, 3, kSteps);
  for (const size_t i : {0, 2}) varyFields(model, RandomKey{i}, inputs[i]);
  const std::vector<WorldResult> results = runWorlds(model, inputs, kSteps, Gradients::Off, kExact);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const MujocoModel reference = loadInMujoco(GetParam().file, model.options.integrator);
    mjModel* m = reference.get();
    const std::array<double*, kFieldCount> arrays{
        m->body_mass,        m->body_ipos,     m->body_inertia,  m->dof_armature,     m->dof_damping,
        m->dof_frictionloss, m->jnt_stiffness, m->geom_friction, m->actuator_gainprm, m->actuator_biasprm};
    for (int field = 0; field < kFieldCount; ++field)
      std::ranges::copy(inputs[i].fields[static_cast<Field>(field)], arrays[field]);
    const MujocoData scratch = makeMujocoData(m);
    mj_setConst(m, scratch.get());
    const auto expected = runInMujoco<WorldResult>(m, inputs[i], kSteps);
    EXPECT_LT(relativeError(results[i].qpos, expected.qpos), 1e-6) << "world " << i;
    EXPECT_LT(relativeError(results[i].qvel, expected.qvel), 1e-5) << "world " << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Features, OwnParameters, testing::ValuesIn(featureScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(Bundled, OwnParameters, testing::ValuesIn(bundledRobots()), sceneName);

TEST(WorldParameters, RefuseAFieldThatTheStructureDoesNotAllowFor) {
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  const Simulator<double> simulator(*cpu, bundledRobots().front().load(), 0, {Field::BodyMass});
  const WorldParameters<double>::Values loss{Field::DofFrictionLoss, nullptr, 0};
  LaunchList list;
  EXPECT_THROW(WorldParameters<double>(simulator, 1).enqueueDerive(list, {&loss, 1}), std::invalid_argument);
}

}  // namespace
}  // namespace kinegraph::test

// Worlds with parameters of their own, against MuJoCo after mj_setConst.
#include <mujoco/mujoco.h>

#include "sim/math/random.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/rollout/world_parameters.hpp"
#include "tests/physics/scenes.hpp"
#include "tests/support/paths.hpp"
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

Model hopper() { return loadModel(sourceDir() / "assets/robots/hopper.xml"); }

TEST(WorldParameters, ThatAreNotPhysicalAreRefusedByWorldAndName) {
  const Model model = hopper();
  const auto refusal = [&](Field field, int index, double value) -> std::string {
    std::vector<WorldInput> inputs = randomWorlds(model, 3, 1);
    inputs[1].fields[field] = fieldOf(model, field);
    inputs[1].fields[field][index] = value;
    try {
      runWorlds(model, inputs, 1, Gradients::Off, kExact);
    } catch (const ParameterError& error) {
      return error.what();
    }
    return "none";
  };
  const std::string ofBody = " of the body '" + model.bodies[2].name + "' is ";
  EXPECT_EQ(refusal(Field::BodyMass, 2, -1), "world 1: body_mass" + ofBody + "negative");
  EXPECT_EQ(refusal(Field::BodyMass, 2, 0), "world 1: body_mass" + ofBody + "zero, and the body moves");
  EXPECT_EQ(refusal(Field::BodyIpos, 7, std::nan("")),
            "world 1: body_ipos" + ofBody + "not a number within 1e10");
  EXPECT_TRUE(refusal(Field::BodyInertia, 7, 100)
                  .starts_with("world 1: body_inertia" + ofBody + "that of no real body"));
  EXPECT_EQ(refusal(Field::DofDamping, 4, -1e-9),
            "world 1: dof_damping of the joint '" + model.joints[4].name + "' is negative");
  EXPECT_EQ(refusal(Field::ActuatorBiasprm, 1, -5), "none");
}

TEST(WorldParameters, AFaultShowsOnTheDeviceAndStopsItsWorldAlone) {
  const Model model = hopper();
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  const Simulator<double> simulator(*cpu, model, 0, {Field::BodyMass, Field::DofDamping});
  const std::vector<double> masses = fieldOf(model, Field::BodyMass);
  std::vector<double> damping(size_t{2} * model.nv, 1);
  damping[model.nv + 3] = -1;
  const Buffer<std::byte> memory(*cpu, WorldParameters<double>::bytes(simulator, 2));
  const WorldParameters<double> parameters(simulator, 2, memory.data());
  const Rollout<double> rollout(simulator, 2, 1, Tape::Off, {.parameters = parameters.rows()});
  const std::vector<WorldParameters<double>::Values> given{
      {Field::BodyMass, masses.data(), static_cast<int>(masses.size()), true},
      {Field::DofDamping, damping.data(), model.nv}};
  LaunchList list;
  parameters.enqueueDerive(list, given);
  rollout.enqueueForward(list);
  cpu->prepare(list, {})->run();
  const std::vector<ParameterFault> faults = parameters.faults().download();
  EXPECT_EQ(faults[0].cause, ParameterFault::kSound);
  EXPECT_EQ(std::tuple(faults[1].cause, faults[1].field, faults[1].index),
            std::tuple(ParameterFault::kNegative, Field::DofDamping, 3));
  EXPECT_EQ(rollout.status().download()[0].divergedAt, kNone);
  EXPECT_EQ(rollout.status().download()[1].divergedAt, 0);
}

TEST(WorldParameters, WithAlmostNoFrictionSinglePrecisionStillFollowsDouble) {
  constexpr int kSteps = 100;
  const Model model = hopper();
  std::vector<WorldInput> inputs = randomWorlds(model, 1, kSteps);
  inputs[0].fields[Field::GeomFriction].assign(3 * model.geoms.size(), 1e-4);
  const WorldResult exact = runWorlds(model, inputs, kSteps, Gradients::Off, kExact).front();
  const WorldResult rounded = runWorlds(model, inputs, kSteps, Gradients::Off, {.threads = 1}).front();
  EXPECT_GT(exact.status.mostContacts, 0);
  EXPECT_LT(relativeError(rounded.qpos, exact.qpos), 1e-2);
}

}  // namespace
}  // namespace kinegraph::test

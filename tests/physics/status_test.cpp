// What a rollout reports, and that its results depend on nothing but its inputs.
#include "sim/mjcf/load.hpp"
#include "tests/physics/scenes.hpp"

namespace kinegraph::test {
namespace {

Model ballsOnAFloor(int count) {
  std::string text =
      R"(<mujoco><worldbody><geom type="plane" size="9 9 1"/><body pos="0 0 0.09"><freejoint/>)";
  for (int i = 0; i < count; ++i) text += R"(<geom size="0.1" pos=")" + std::to_string(i) + R"( 0 0"/>)";
  return loadModel(text + "</body></worldbody></mujoco>", "balls.xml");
}

TEST(WorldStatus, TellsOfContactsThatDidNotFit) {
  const Model model = ballsOnAFloor(5);
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  const Simulator<double> simulator(*cpu, model, 2);
  const Rollout<double> rollout(simulator, 2, 1, Tape::Off);
  for (const int world : {0, 1}) std::ranges::copy(model.qpos0, rollout.states()(0, world));
  rollout.states()(0, 1)[2] = 1;
  LaunchList list;
  rollout.enqueueForward(list);
  cpu->prepare(list, {})->run();
  EXPECT_EQ(rollout.status().download()[0].mostContacts, 5);
  EXPECT_EQ(rollout.status().download()[1].mostContacts, 0);
}

TEST(Worlds, GetAllTheRoomThatTheirContactsNeed) {
  const Model model = ballsOnAFloor(70);
  const WorldInput rest{model.qpos0, std::vector<double>(6)};
  EXPECT_EQ(runWorlds(model, {rest}, 1, Gradients::Off, kExact).front().contacts.size(), 70U);
}

TEST(WorldStatus, ADivergedWorldStaysFiniteAndLeavesItsNeighbourAlone) {
  const Model model = featureScenes().front().load();
  std::vector<WorldInput> inputs = randomWorlds(model, 2, 5);
  const WorldResult alone = runWorlds(model, {inputs[1]}, 5, Gradients::On, kExact).front();
  std::fill(inputs[0].qvel.begin(), inputs[0].qvel.end(), 1e9);
  const std::vector<WorldResult> results = runWorlds(model, inputs, 5, Gradients::On, kExact);
  EXPECT_EQ(results[0].status.divergedAt, 0);
  EXPECT_TRUE(std::ranges::all_of(results[0].qvel, isFinite<double>));
  EXPECT_EQ(results[1].status.divergedAt, kNone);
  EXPECT_EQ(wholeGradient(results[1]), wholeGradient(alone));
}

TEST(Worlds, GiveTheSameBitsOnAnyNumberOfThreads) {
  for (const Scene& scene : bundledRobots()) {
    const Model model = scene.load();
    const std::vector<WorldInput> inputs = randomWorlds(model, 7, 20);
    const auto one = runWorlds(model, inputs, 20, Gradients::On, {.threads = 1});
    const auto three = runWorlds(model, inputs, 20, Gradients::On, {.threads = 3});
    for (size_t i = 0; i < inputs.size(); ++i)
      EXPECT_EQ(wholeGradient(one[i]), wholeGradient(three[i])) << scene;
  }
}

TEST(Gradient, IsFiniteAtSingularStates) {
  const Model model = loadModel(R"(<mujoco><worldbody>
      <geom type="plane" size="9 9 1"/>
      <body name="upright" pos="0 0 0.29"><freejoint/><geom type="capsule" size="0.1 0.2"/></body>
      <body name="parallel" pos="0.19 0 0.29"><freejoint/><geom type="capsule" size="0.1 0.2"/></body>
      <body name="coincident" pos="2 0 1"><freejoint/><geom size="0.1"/></body>
      <body pos="2 0 1"><freejoint/><geom size="0.2"/></body>
      <body name="massless" pos="4 0 1"><joint type="ball" stiffness="1" range="0 1" margin="2" armature="0.1"/>
        <body pos="0 0 -0.3"><geom size="0.1"/></body></body>
      </worldbody></mujoco>)",
                                "singular.xml");
  WorldInput input = randomWorlds(model, 1, 4).front();
  input.qpos = model.qpos0;
  input.qvel.assign(model.nv, 0);
  for (const Precision precision : {Precision::F32, Precision::F64}) {
    const WorldResult result =
        runWorlds(model, {input}, 4, Gradients::On, {.threads = 1, .precision = precision}).front();
    EXPECT_GE(result.contacts.size(), 5U);
    EXPECT_TRUE(std::ranges::all_of(wholeGradient(result), isFinite<double>));
  }
}

}  // namespace
}  // namespace kinegraph::test

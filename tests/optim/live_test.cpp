// Live control of whole tasks, at a fixed number of plans for each simulated second.
#include "sim/task/names.hpp"
#include "tests/optim/fixtures.hpp"
#include "tests/support/paths.hpp"

namespace kinegraph::test {
namespace {

/// The first three numbers of a free body, where the live robot's plan begins.
Vec3d placeOf(const Model& model, int body, const Iteration& iteration) {
  const float* qpos = &iteration.qpos[model.joints[model.bodies[body].firstJoint].qposAddress];
  return {qpos[0], qpos[1], qpos[2]};
}

/// The cube is taken from the hand in mid-air, and put down somewhere else.
void expectCubeRecovered(const Task& task, const Execution& execution, const Vec3d& target) {
  const Model& model = *task.model;
  const int cube = findName(namesOf(model.bodies), "cube", "body", {});
  Optimization live({task}, execution);
  const Vec3d start = placeOf(model, cube, *live.drive(0));
  const auto driveUntil = [&](const auto& holds) {
    for (int plan = 0; plan < 80; ++plan) {
      if (holds(placeOf(model, cube, *live.drive(0.1)))) return true;
    }
    return false;
  };
  ASSERT_TRUE(driveUntil([&](const Vec3d& place) { return place.z > start.z + 0.03; }));
  live.shift(cube, start + Vec3d{-0.05, -0.12, 0} - placeOf(model, cube, *live.drive(0)));
  EXPECT_TRUE(driveUntil([&](const Vec3d& place) { return norm(place - target) < 0.01; }));
}

TEST(LiveControl, PicksUpACubeThatIsTakenAway) {
  expectCubeRecovered(openProblem("pick").task, kOneThread, {0.35, 0.3, 0.1});
}

class GpuLiveControl : public testing::Test {
 protected:
  void SetUp() override {
    if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
    gpu_.device = availableDevices().devices[1].number;
  }

  Execution gpu_;
};

TEST_F(GpuLiveControl, ThePandaRecoversItsCube) {
  const std::filesystem::path scene = sharedModelsDir() / "scenes/panda-pick.xml";
  std::optional<Task> task;
  const Goal goal{
      .seconds = 4, .frame = "hand", .target = {0.5, 0.25, 0.17}, .object = "cube", .startKeyframe = "start"};
  const std::string why = refusal([&] { task = openProblem(scene, {.goal = goal}).task; });
  if (!task) GTEST_SKIP() << "needs the shared Panda with its meshes: " << why;
  expectCubeRecovered(*task, gpu_, Vec3d::load(goal.target.data()));
}

TEST_F(GpuLiveControl, TheGo2SurvivesShoves) {
  const std::filesystem::path scene = sharedModelsDir() / "robots/go2/scene.xml";
  if (!std::filesystem::exists(scene)) GTEST_SKIP() << "needs " << scene;
  const Task task = openProblem(scene, {.goal = {.speed = 1, .startKeyframe = "home"}}).task;
  Optimization live({task}, gpu_);
  // About 1 m/s each, from every side.
  const std::array<Vec3d, 4> impulses{{{0, 15, 0}, {-15, 0, 0}, {0, -15, 0}, {15, 0, 0}}};
  Vec3d place{};
  for (size_t plan = 0; plan < 40 * (impulses.size() + 1); ++plan) {
    place = placeOf(*task.model, 1, *live.drive(0.04));
    ASSERT_GT(place.z, 0.18) << plan;
    if (plan > 0 && plan % 40 == 0) live.shove(1, place, impulses[plan / 40 - 1]);
  }
  EXPECT_GT(place.x, 5);
}

}  // namespace
}  // namespace kinegraph::test

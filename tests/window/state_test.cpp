// The parts of the window that need no display.
#include <gtest/gtest.h>

#include "app/state/contact_finder.hpp"
#include "app/state/document.hpp"
#include "app/state/playback.hpp"
#include "app/window/shell/render_watchdog.hpp"
#include "app/window/viewport/frame_clock.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/rollout/world_runner.hpp"

namespace kinegraph {
namespace {

SharedIteration iterationOf(int index, double loss) {
  return std::make_shared<const Iteration>(
      Iteration{.index = index, .loss = loss, .qpos = std::vector<float>(1000)});
}

TEST(History, StaysInItsBudgetAndKeepsTheFirstTheBestAndAnEvenSpread) {
  constexpr int kCount = 50'000, kBest = 1237;
  constexpr size_t kBudget = 1 << 20;
  History history(kBudget);
  for (int i = 0; i < kCount; ++i) {
    history.add(iterationOf(i, i == kBest ? 0.5 : 1));
    ASSERT_LE(history.bytes(), kBudget);
  }
  const std::vector<SharedIteration>& kept = history.kept();
  EXPECT_EQ(kept.front()->index, 0);
  EXPECT_EQ(kept[history.placeOf(kBest)], history.best());
  EXPECT_EQ(history.best()->index, kBest);
  EXPECT_EQ(kept[kept.size() - 20]->index, kCount - 20);
  for (size_t i = 1; i < kept.size(); ++i) EXPECT_LT(kept[i]->index - kept[i - 1]->index, kCount / 40);
}

TEST(History, KeepsTheEssentialsWhenOneIterationIsOverBudget) {
  History history(100);
  for (int i = 0; i < 40; ++i) history.add(iterationOf(i, std::abs(i - 7)));
  EXPECT_EQ(history.kept().size(), 3);
  EXPECT_EQ(history.kept()[history.placeOf(9)]->index, 7);
}

TEST(Playback, LoopsOrStopsAtTheEnd) {
  Playback playback{.speed = 0.5};
  playback.advance(1, 2);
  EXPECT_EQ(playback.time, 0.5);
  playback.advance(9, 2);
  EXPECT_EQ(playback.time, 2);
  playback.advance(1, 2);
  EXPECT_EQ(playback.time, 0);
  playback.loop = false;
  playback.advance(9, 2);
  EXPECT_FALSE(playback.playing);
}

TEST(FrameClock, LowersTheQualityForSlowFramesAndNotForWaitingOnTheDisplay) {
  const auto qualityAfter = [](double seconds, double refreshSeconds) {
    FrameClock clock(false);
    for (int i = 0; i < 100; ++i) clock.record(seconds, true, refreshSeconds);
    return clock.automaticQuality();
  };
  EXPECT_EQ(qualityAfter(0.005, 1.0 / 60), Quality::High);
  EXPECT_EQ(qualityAfter(1.0 / 30, 1.0 / 30), Quality::High);
  EXPECT_EQ(qualityAfter(0.02, 1.0 / 60), Quality::Low);
}

TEST(FrameClock, LeavesTheGpuToTheOptimiserOnlyWhileHighQualityIsCostly) {
  FrameClock clock(false);
  const auto qualityAfter = [&](int pictures, double gpuSeconds) {
    for (int i = 0; i < pictures; ++i) clock.recordHighQuality(gpuSeconds, 1.0 / 60);
    return clock.automaticQuality();
  };
  clock.setGpuShared(true);
  EXPECT_EQ(qualityAfter(100, 0.001), Quality::High);
  EXPECT_EQ(qualityAfter(3, 0.1), Quality::High);
  EXPECT_EQ(qualityAfter(20, 0.003), Quality::Medium);
  clock.setGpuShared(false);
  EXPECT_EQ(qualityAfter(100, 0.003), Quality::High);
  qualityAfter(20, 0.001);
  clock.setGpuShared(true);
  EXPECT_EQ(clock.automaticQuality(), Quality::High);
}

TEST(TaskEdits, OneGestureIsOneUndo) {
  TaskEdits edits(std::make_shared<const Task>(Task{.seconds = 1}));
  for (const double seconds : {2, 3}) edits.edit({.seconds = seconds});
  edits.endGesture();
  edits.edit({.seconds = 4});
  edits.undo();
  EXPECT_EQ(edits.current()->seconds, 3);
  edits.undo();
  EXPECT_EQ(edits.current()->seconds, 1);
  EXPECT_FALSE(edits.canUndo());
  edits.edit({.seconds = 5});
  EXPECT_FALSE(edits.canRedo());
}

TEST(ContactFinder, ForcesCarryTheWeightAndThePushOfABodyAtRest) {
  const auto model = std::make_shared<const Model>(loadModel(R"(<mujoco><worldbody>
      <geom type="plane" size="1 1 1"/>
      <body pos="0 0 .1"><joint name="lift" type="slide"/><geom type="box" size=".1 .1 .1" mass="2"/></body>
    </worldbody><actuator><motor joint="lift"/></actuator></mujoco>)",
                                                             "box.xml"));
  const WorldInput pressed{.qpos = {0}, .qvel = {0}, .ctrl = std::vector<double>(500, -5)};
  const auto rest =
      static_cast<float>(runWorlds(*model, {pressed}, 500, Gradients::Off, {}).front().qpos.back());
  glm::vec3 sum{};
  const Iteration resting{.steps = 1, .qpos = {rest, rest}, .qvel = {0, 0}, .ctrl = {-5}};
  for (const Touch& touch : ContactFinder(*model).find(resting, 0)) sum += touch.force;
  EXPECT_NEAR(glm::distance(sum, {0, 0, 2 * 9.81F + 5}), 0, 0.05);
}

/// Positive only if the triangles face outward.
double volumeOf(const Geometry& geometry, const Drawable& drawable) {
  const auto corner = [&](size_t i) { return drawable.place(geometry.vertices[geometry.indices[i]]); };
  double volume = 0;
  for (size_t i = 0; i < geometry.indices.size(); i += 3) {
    volume += glm::dot(corner(i), glm::cross(corner(i + 1), corner(i + 2))) / 6;
  }
  return volume;
}

std::shared_ptr<const Model> shapesInARow() {
  return std::make_shared<const Model>(loadModel(R"(<mujoco>
    <default><geom density="1"/></default>
    <asset><mesh name="corner" vertex="0 0 0  .3 0 0  0 .2 0  0 0 .4"/></asset>
    <worldbody>
      <body><joint type="slide" axis="0 1 0"/><geom type="sphere" size=".2"/></body>
      <body pos="1 0 0"><joint/><geom type="capsule" size=".1 .3"/></body>
      <body pos="2 0 0"><joint/><geom type="cylinder" size=".1 .3"/></body>
      <body pos="3 0 0"><joint/><geom type="ellipsoid" size=".1 .2 .3"/></body>
      <body pos="4 0 0"><joint/><geom type="box" size=".1 .2 .3"/></body>
      <body pos="5 0 0"><joint/><geom type="mesh" mesh="corner"/></body>
    </worldbody></mujoco>)",
                                                 "row.xml"));
}

TEST(Scene, ShapesEncloseTheVolumeThatGivesThemTheirMass) {
  const Scene scene(shapesInARow());
  for (const bool colliders : {false, true}) {
    ASSERT_EQ(scene.drawables(colliders).size(), 6);
    for (const Drawable& drawable : scene.drawables(colliders)) {
      const double mass = scene.model().bodies[drawable.body].mass;
      EXPECT_NEAR(volumeOf(scene.geometries()[drawable.geometry], drawable), mass, 0.015 * mass)
          << drawable.body;
    }
  }
}

TEST(Scene, ARayThroughAProjectedPointPicksItsBody) {
  const Scene scene(shapesInARow());
  const std::vector<float> qpos{0.7F, 0, 0, 0, 0, 0};
  const View view = OrbitCamera{.focus = {1, 0, 0}, .distance = 4}.view(1.5F);
  const glm::vec3 centre{0, 0.7F, 0};
  const std::optional<Hit> hit = scene.pick(view.rayThrough(*view.project(centre)), qpos, {});
  ASSERT_TRUE(hit);
  EXPECT_EQ(hit->body, 1);
  EXPECT_NEAR(glm::distance(hit->point, view.eye), glm::distance(centre, view.eye) - 0.2, 0.002);
  EXPECT_FALSE(scene.pick(view.rayThrough(*view.project({0, 0, 1})), qpos, {}));
}

TEST(RenderWatchdog, TellsAFrozenWindowFromOneThatDrawsOrHasClosed) {
  RenderWatchdog pulse;
  EXPECT_TRUE(pulse.goesOn(1000, [&] { pulse.beat(); }));
  int queued = 2;
  EXPECT_FALSE(pulse.goesOn(0.2, [&] {
    if (queued-- > 0) pulse.beat();
  }));
  EXPECT_TRUE(pulse.goesOn(1000, [&] { pulse.retire(); }));
}

}  // namespace
}  // namespace kinegraph

// Posing, free simulation, edits to the physics, and what is drawn of tendons; all with no display.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "app/state/model_edit.hpp"
#include "app/state/sandbox.hpp"
#include "app/state/wording.hpp"
#include "app/state/worlds_sweep.hpp"
#include "render/props.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/task_file.hpp"
#include "tests/support/paths.hpp"

namespace kinegraph {
namespace {

std::shared_ptr<const Model> modelOf(const std::string& inside) {
  return std::make_shared<const Model>(loadModel("<mujoco>" + inside + "</mujoco>", "test.xml"));
}

Vec3d placeOf(const Scene& scene, const Posture& posture, int body, const Vec3d& local = {}) {
  return scene.placeBodies(posture.numbers())[body].as<double>() * local;
}

Posture endOf(const FreeSimulation& simulation, const Model& model) {
  return Posture::from(model, std::span(simulation.recent()->qpos).last(model.nq));
}

TEST(Posing, AFootFollowsTheGripWithinItsLimitsAndTheTrunkStays) {
  const Scene scene(loadTask(bundledTaskPath("quadruped")).model);
  const Model& model = scene.model();
  const int shin = static_cast<int>(model.bodies.size()) - 1;
  const Vec3d tip = model.geoms.back().pose.pos;
  Posture posture{model.qpos0};
  const Vec3d near = placeOf(scene, posture, shin, tip) + Vec3d{0.05, 0.03, 0.06};
  for (int frame = 0; frame < 3; ++frame) moveLimb(scene, {shin, tip, near}, posture);
  EXPECT_LT(norm(placeOf(scene, posture, shin, tip) - near), 1e-4);
  for (int frame = 0; frame < 30; ++frame) moveLimb(scene, {shin, tip, {0, 0, 3}}, posture);
  EXPECT_GT(placeOf(scene, posture, shin, tip).z, near.z + 0.05);
  EXPECT_EQ(clampedToLimits(model, posture.qpos), posture.qpos);
  EXPECT_TRUE(std::equal(posture.qpos.begin(), posture.qpos.begin() + 7, model.qpos0.begin()));

  for (int frame = 0; frame < 10; ++frame) moveLimb(scene, {1, {0.1, 0, 0}, {0.5, 0.2, 1}}, posture);
  EXPECT_LT(norm(placeOf(scene, posture, 1) - Vec3d{0.4, 0.2, 1}), 1e-3);
}

TEST(Posing, CoupledFingersMoveTogetherWhicheverIsSet) {
  const auto model = modelOf(R"(<worldbody><body><joint name="a"/><geom size="1"/></body>
    <body><joint name="b"/><geom size="1"/></body></worldbody>
    <equality><joint joint1="a" joint2="b" polycoef="0 -2 0 0 0"/></equality>)");
  std::vector<double> qpos{0, 0};
  setJoint(*model, 0, 1, qpos);
  EXPECT_EQ(qpos, (std::vector{1.0, -0.5}));
  setJoint(*model, 1, 1, qpos);
  EXPECT_EQ(qpos, (std::vector{-2.0, 1.0}));
}

TEST(FreeSimulation, AHeldForceAndTorqueAreTheOnesThatAreShown) {
  const Scene scene(
      modelOf(R"(<option gravity="0 0 0"/><default><joint stiffness="50" damping="10"/></default>
    <worldbody><body><joint type="slide" axis="1 0 0"/><joint axis="0 0 1" stiffness="5" damping="1"/>
    <geom size=".1" mass="1"/></body></worldbody>)"));
  FreeSimulation simulation(scene.sharedModel(), {{0, 0}}, {});
  simulation.advance(scene, 3, 60, Grip{1, {0, 0.05, 0}, {0.3, 0.05, 0}});
  std::vector<double> qpos = endOf(simulation, scene.model()).qpos;
  const Vec3d force = simulation.force(), lever = Quatd::aboutAxis({0, 0, 1}, qpos[1]) * Vec3d{0, 0.05, 0};
  EXPECT_GT(force.x, 5);
  EXPECT_NEAR(50 * qpos[0], force.x, 1e-2);
  EXPECT_NEAR(5 * qpos[1], cross(lever, force).z, 1e-3);

  simulation.advance(scene, 3, 60, Grip{1, {}, {}, Quatd::aboutAxis({0, 0, 1}, 1)});
  qpos = endOf(simulation, scene.model()).qpos;
  EXPECT_GT(simulation.torque().z, 0.5);
  EXPECT_NEAR(5 * qpos[1], simulation.torque().z, 1e-3);
  simulation.advance(scene, 3, 60, {});
  EXPECT_NEAR(endOf(simulation, scene.model()).qpos[1], 0, 1e-4);
}

TEST(FreeSimulation, APullWithinStaticFrictionMovesNothing) {
  const Scene scene(modelOf(R"(<worldbody><geom type="plane" size="1 1 1"/>
    <body pos="0 0 .02"><freejoint/><geom type="box" size=".2 .2 .02" mass="1"/></body></worldbody>)"));
  FreeSimulation simulation(scene.sharedModel(), {scene.model().qpos0}, {});
  simulation.advance(scene, 1, 60, Grip{1, {}, {0.04, 0, 0.02}});
  EXPECT_GT(simulation.force().x, 3.5);
  EXPECT_LT(endOf(simulation, scene.model()).qpos[0], 0.003);
}

TEST(ModelEdit, TheEditedFilesCompileToTheEditedModel) {
  Task bare;
  loadTaskModel("bundled:/robots/arm_and_box.xml", bare, false);
  const double mass = bare.model->bodies[2].mass;
  bare = withEditedModel(bare, {[](Model& model) { model.options.gravity.z = -1; }});
  bare = withEditedModel(bare, {[](Model& model) { model.bodies[2].mass *= 2; },
                                [](Model& model) { model.options.timestep = 0.001; }});
  ModelFiles files(bare.modelFiles->files);
  for (const Model& model : {*bare.model, loadModel(bare.modelFiles->mainFile, files)}) {
    EXPECT_NEAR(model.bodies[2].mass, 2 * mass, 1e-7);
    EXPECT_EQ(model.options.gravity.z, -1);
    EXPECT_EQ(model.options.timestep, 0.001);
  }
}

TEST(Props, ATendonIsDrawnAsLongAsThePhysicsHasIt) {
  const Scene scene(
      std::make_shared<const Model>(loadModel(test::sourceDir() / "tests/physics/models/tendons.xml")));
  for (const Tendon& tendon : scene.model().tendons) {
    double length = 0, share = 1;
    for (const auto& branch : branchesOf(scene.model(), tendon, scene.restingBodies())) {
      EXPECT_GT(branch.size(), 1);
      for (size_t i = 1; i < branch.size(); ++i) length += share * glm::distance(branch[i], branch[i - 1]);
      share = 0.5;  // that of its pulleys
    }
    EXPECT_NEAR(length, tendon.length0, 5e-4) << tendon.name;
  }
}

TEST(Props, ARobotThatHasOnlyAFootGetsBonesToBeSeenAndPickedBy) {
  const Scene scene(modelOf(R"(<worldbody><body><joint/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
    <body pos="1 0 0"><joint/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
    <body pos="1 0 0"><joint/><geom size=".05"/></body></body></body></worldbody>)"));
  const std::optional<Hit> hit = scene.pick({{1.5F, 0.001F, 1}, {0, 0, -1}}, std::vector<float>(3), {});
  ASSERT_TRUE(hit);
  EXPECT_EQ(hit->body, 2);
  EXPECT_GT(scene.size(), 1);
}

TEST(Scene, AMeshHasSimplerFormsThatKeepItsShape) {
  constexpr int kPoints = 3000;
  std::string points;
  for (int i = 0; i < kPoints; ++i) {
    const double z = (2 * i + 1.0) / kPoints - 1, radius = std::sqrt(1 - z * z);
    points += fmt::format("{} {} {} ", radius * std::cos(2.4 * i), radius * std::sin(2.4 * i), z);
  }
  const Scene scene(modelOf("<asset><mesh name='ball' vertex='" + points +
                            "'/></asset><worldbody><geom type='mesh' mesh='ball'/></worldbody>"));
  for (const bool colliders : {false, true}) {
    const Drawable& ball = scene.drawables(colliders).at(0);
    int before = scene.geometries()[ball.geometry].triangleCount();
    for (const auto& [index, error] : {std::pair{ball.coarseGeometry, 0.03F}, {ball.crowdGeometry, 0.25F}}) {
      const Geometry& simple = scene.geometries()[index];
      EXPECT_LT(2 * simple.triangleCount(), std::exchange(before, simple.triangleCount()));
      float volume = 0;
      for (size_t i = 0; i < simple.indices.size(); i += 3) {
        const auto corner = [&](size_t k) {
          return fromGlm(simple.vertices[simple.indices[i + k]].position);
        };
        volume += dot(corner(0), cross(corner(1), corner(2))) / 6;
      }
      EXPECT_NEAR(std::cbrt(volume / (4 * kPi<float> / 3)), 1, error);
    }
  }
}

TEST(Wording, FlagsBecomeControlsAndOtherDashesStay) {
  EXPECT_EQ(inWindowsWords("--goal forward needs more, or use --precision f64."),
            "Forward needs more, or use f64 (Compute tab).");
  EXPECT_EQ(inWindowsWords("--goal move needs --object BODY, and --target X Y Z or --turn W X Y Z"),
            "Move needs an object and a target");
  EXPECT_EQ(inWindowsWords("a--b.xml:3: '--x' (--seed) <!-- c --"), "a--b.xml:3: '--x' (seed) <!-- c --");
}

TEST(WorldsSweep, TheLessonNamesTheSizesAtWhichEachModePays) {
  WorldsSweep sweep;
  for (const auto& [worlds, off, on, fused] :
       {std::array{16, 30, 20, 20}, {64, 40, 30, 20}, {256, 103, 100, 99}}) {
    sweep.points.push_back(
        {worlds, {.times = {{TimingSummary{3, 1.0 * off}, {3, 1.0 * on}, {3, 1.0 * fused}}}}});
  }
  const std::string lesson = lessonOf(sweep);
  EXPECT_TRUE(lesson.starts_with("The graph gains a tenth or more up to 64 worlds.")) << lesson;
  EXPECT_NE(lesson.find("fusing gains a tenth or more at 64 worlds."), std::string::npos) << lesson;
}

}  // namespace
}  // namespace kinegraph

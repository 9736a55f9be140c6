// Whole scenes of convex solids. Their contact points depend on the algorithm, so they are held against
// MuJoCo by what becomes of them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <functional>
#include <numeric>

#include "sim/mjcf/load.hpp"
#include "sim/rollout/world_runner.hpp"
#include "tests/collide/shape_pair.hpp"

namespace kinegraph::test {
namespace {

constexpr double kDegree = kPi<double> / 180;
constexpr Execution kDoubles{kCpu, 1, Precision::F64}, kFloats{kCpu, 1, Precision::F32};

struct State {
  std::vector<double> qpos, qvel;

  /// Of a free body; those come first in every scene.
  Posed pose(int body = 0) const { return {Vec3d::load(&qpos[7 * body]), Quatd::load(&qpos[7 * body + 3])}; }
  double speed(int body = 0) const { return norm(Vec3d::load(&qvel[6 * body])); }
};

class Scene {
 public:
  /// `world` goes inside <worldbody>, and `rest` beside it.
  explicit Scene(const std::string& world, const std::string& rest = "")
      : xml_(fmt::format("<mujoco>{}{}<worldbody>{}</worldbody></mujoco>", rest, assetsFor(world), world)),
        model_(loadModel(xml_, "scene.xml")) {}

  const Model& model() const { return model_; }
  WorldInput start() const { return {model_.qpos0, std::vector<double>(model_.nv)}; }

  State ours(int steps, const Execution& execution) const {
    const WorldResult result = runWorlds(model_, {start()}, steps, Gradients::Off, execution).at(0);
    EXPECT_EQ(result.status.divergedAt, kNone);
    return last(result);
  }

  State mujoco(int steps) const {
    const MujocoModel model = compileInMujoco(xml_);
    const MujocoData data(mj_makeData(model.get()), mj_deleteData);
    for (int step = 0; step < steps; ++step) mj_step(model.get(), data.get());
    return {{data->qpos, data->qpos + model->nq}, {data->qvel, data->qvel + model->nv}};
  }

  State last(const WorldResult& result) const {
    return {{result.qpos.end() - model_.nq, result.qpos.end()},
            {result.qvel.end() - model_.nv, result.qvel.end()}};
  }

 private:
  std::string xml_;
  Model model_;
};

std::string freeBody(const std::string& solid, const Vec3d& pos, const Vec3d& degrees = {}) {
  return fmt::format(R"(<body pos="{} {} {}" euler="{} {} {}"><freejoint/><geom {}/></body>)", pos.x, pos.y,
                     pos.z, degrees.x, degrees.y, degrees.z, geomNamed(solid));
}

/// Something to stand on, with its top at z = 0.
std::string ground(const std::string& name) {
  if (name == "pedestal") return R"(<geom type="cylinder" size="1 0.1" pos="0 0 -0.1"/>)";
  const bool solid = name == "floor" || name == "slab";
  return fmt::format(R"(<geom {} pos="0 0 {}"/>)", geomNamed(name), solid ? -0.1 : 0);
}

struct Drop {
  std::string name, solid;
  double height;  // of its origin at rest
  Vec3d degrees;
  bool rolls = false;  // and so needs rolling friction to settle
};

class Dropped : public testing::TestWithParam<std::tuple<Drop, std::string>> {};

INSTANTIATE_TEST_SUITE_P(
    , Dropped,
    testing::Combine(testing::Values(Drop{"box", "box", 0.1, {3, 2, 20}},
                                     Drop{"cube", "cube", 0.05, {3, 2, 20}},
                                     Drop{"wedge", "wedge", 0, {3, 2, 20}},
                                     Drop{"drum", "drum", 0.04, {3, 2, 20}},
                                     Drop{"sole", "sole", 0.02, {3, 2, 20}},
                                     Drop{"standingCylinder", "cylinder", 0.09, {3, 2, 0}},
                                     Drop{"lyingCylinder", "cylinder", 0.07, {87, 0, 0}, true},
                                     Drop{"capsule", "capsule", 0.04, {87, 0, 0}, true},
                                     Drop{"ellipsoid", "ellipsoid", 0.05, {0, 90, 0}, true}),
                     testing::Values("plane", "floor", "slab", "pedestal", "plain")),
    [](const auto& test) { return std::get<0>(test.param).name + "_" + std::get<1>(test.param); });

TEST_P(Dropped, SettlesAsInMuJoCo) {
  constexpr int kSteps = 600;
  const auto& [drop, base] = GetParam();
  const Scene scene(ground(base) + freeBody(drop.solid, {0.013, 0.021, drop.height + 0.015}, drop.degrees),
                    drop.rolls ? R"(<default><geom condim="6" friction="1 0.005 0.005"/></default>)" : "");
  const State theirs = scene.mujoco(kSteps);
  for (const Execution& execution : {kDoubles, kFloats}) {
    const State ours = scene.ours(kSteps, execution);
    EXPECT_NEAR(ours.pose().pos.z, theirs.pose().pos.z, 2e-4);
    EXPECT_LT(norm(ours.pose().pos - theirs.pose().pos), 2e-3);
    EXPECT_LT(norm(ours.pose().quat.zAxis() - theirs.pose().quat.zAxis()), 0.2 * kDegree);
    EXPECT_LT(ours.speed(), theirs.speed() + 2e-3);
  }
}

/// The derivative, in degrees, on which a solid with a friction of 0.5 slides 2 cm in half a second.
double slipSlope(const std::string& solid, double height, const std::string& base,
                 const std::function<State(const Scene&)>& run) {
  double low = 20, high = 36;
  while (high - low > 0.1) {
    const double derivative = (low + high) / 2;
    const Scene scene(ground(base) + freeBody(solid, {0, 0, height}),
                      fmt::format(R"(<option gravity="0 {} {}"/><default><geom friction="0.5"/></default>)",
                                  9.81 * sin(derivative * kDegree), -9.81 * cos(derivative * kDegree)));
    (run(scene).pose().pos.y > 0.02 ? high : low) = derivative;
  }
  return low;
}

TEST(Column, SolidsSlipWhereTheyDoInMuJoCo) {
  const std::vector<std::tuple<std::string, double, std::string>> cases{
      {"box", 0.1, "floor"},      {"box", 0.1, "slab"},   {"cube", 0.05, "floor"},
      {"drum", 0.04, "plane"},    {"drum", 0.04, "slab"}, {"cylinder", 0.09, "floor"},
      {"cube", 0.05, "pedestal"}, {"cube", 0.05, "plane"}};
  for (const auto& [solid, height, base] : cases) {
    SCOPED_TRACE(fmt::format("{} on {}", solid, base));
    const double theirs =
        slipSlope(solid, height, base, [](const Scene& scene) { return scene.mujoco(250); });
    const double ours =
        slipSlope(solid, height, base, [](const Scene& scene) { return scene.ours(250, kFloats); });
    EXPECT_NEAR(ours, theirs, 0.5);
    EXPECT_NEAR(ours, atan(0.5) / kDegree, 1.5);
  }
}

/// The capsule's axis gives its friction pyramid no direction, and the one taken instead decides how it
/// slips.
TEST(Column, CapsuleOnEndSlipsAsInMuJoCo) {
  for (const char* degrees : {"35 30 0", "0 90 0"}) {
    const Scene scene(fmt::format(R"(<frame euler="{}">{}{}</frame>)", degrees, ground("plane"),
                                  freeBody("capsule", {0, 0, 0.149})),
                      R"(<default><geom friction="0.1"/></default>)");
    EXPECT_LT(
        norm(Vec3d::load(scene.ours(1, kDoubles).qvel.data()) - Vec3d::load(scene.mujoco(1).qvel.data())),
        1e-8)
        << degrees;
  }
}

/// Solids with their half heights, each `offset` from the axis and `twist` degrees from the one below.
Scene stack(const std::vector<std::pair<std::string, double>>& solids, double offset, double twist) {
  std::string world = ground("floor");
  double top = 0, level = 0;
  for (const auto& [solid, half] : solids) {
    world += freeBody(solid, {offset * cos(2 * level), offset * sin(2 * level), top + half},
                      {0, 0, twist * level});
    top += 2 * half;
    level += 1;
  }
  return Scene(world);
}

Scene mixedStack() {
  return stack({{"drum", 0.04}, {"cube", 0.05}, {"cylinder", 0.09}, {"cylinder", 0.09}, {"box", 0.1}}, 0.008,
               25);
}

TEST(Stack, Stands) {
  constexpr int kSteps = 1000, kLevels = 5;
  const std::vector<std::pair<std::string, double>> boxes(kLevels, {"box", 0.1}),
      cubes(kLevels, {"cube", 0.05});
  for (const Scene& scene : {stack(boxes, 0, 0), stack(boxes, 0.008, 25), stack(cubes, 0, 0),
                             stack(cubes, 0.008, 25), mixedStack()}) {
    const State theirs = scene.mujoco(kSteps);
    for (const Execution& execution : {kDoubles, kFloats}) {
      const State ours = scene.ours(kSteps, execution);
      const Vec3d top = ours.pose(kLevels - 1).pos;
      EXPECT_NEAR(top.z, theirs.pose(kLevels - 1).pos.z, 5e-4);
      EXPECT_LT(norm(top - theirs.pose(kLevels - 1).pos), 3e-3);
      EXPECT_LT(ours.speed(kLevels - 1), theirs.speed(kLevels - 1) + 2e-3);
    }
  }
}

/// Two fingers that slide along x press on a solid of 0.2 kg in the air, each with `force`.
Scene grasp(const std::string& finger, double fingerHalf, const std::string& solid, double half,
            double force) {
  std::string world = fmt::format(R"(<body><freejoint/><geom {} mass="0.2"/></body>)", geomNamed(solid));
  for (const int side : {-1, 1}) {
    world += fmt::format(
        R"(<body pos="{} 0 0"><joint type="slide" axis="{} 0 0" stiffness="{}" springref="1" damping="20"/>
             <geom {} mass="0.1"/></body>)",
        side * (fingerHalf + half), -side, force, geomNamed(finger));
  }
  return Scene(world, R"(<option cone="elliptic" impratio="10"/>)");
}

TEST(Grasp, HoldsWhenFirmAndDropsWhenWeak) {
  constexpr int kSteps = 500;
  const std::vector<std::tuple<std::string, double, std::string, double>> cases{
      {"box", 0.06, "box", 0.06},       {"cube", 0.09, "box", 0.06},     {"cube", 0.09, "cylinder", 0.07},
      {"box", 0.06, "ellipsoid", 0.05}, {"capsule", 0.04, "cube", 0.09}, {"cube", 0.09, "pebble", 0.1},
      {"cylinder", 0.07, "cube", 0.09}, {"cube", 0.09, "sphere", 0.07}};
  for (const auto& [finger, fingerHalf, solid, half] : cases) {
    SCOPED_TRACE(fmt::format("{} between two of {}", solid, finger));
    const Scene firm = grasp(finger, fingerHalf, solid, half, 5),
                weak = grasp(finger, fingerHalf, solid, half, 0.5);
    const Vec3d theirs = firm.mujoco(kSteps).pose().pos;
    for (const Execution& execution : {kDoubles, kFloats}) {
      const Vec3d ours = firm.ours(kSteps, execution).pose().pos;
      EXPECT_LT(norm(ours), 2e-3);
      EXPECT_LT(norm(ours - theirs), 5e-4);
      EXPECT_LT(weak.ours(kSteps, execution).pose().pos.z, -0.5);
    }
  }
}

/// Every kind of solid, falling on each other and on the ground.
Scene heap(const std::string& base) {
  std::string world = ground(base);
  double index = 0;
  for (const char* solid : {"box", "cylinder", "drum", "ellipsoid", "capsule", "pebble", "cube", "sphere"}) {
    world += freeBody(solid, {0.09 * cos(2.4 * index), 0.09 * sin(2.4 * index), 0.3 + 0.19 * index},
                      {40 * index, 25 * index, 10});
    index += 1;
  }
  return Scene(world);
}

/// States along a scene's own motion, each with random weights for a loss.
std::vector<WorldInput> statesOf(const Scene& scene, int count, int stride) {
  const Model& model = scene.model();
  const WorldResult run = runWorlds(model, {scene.start()}, count * stride, Gradients::Off, kDoubles).at(0);
  std::mt19937 random(1);
  const auto weights = [&](int size) {
    std::vector<double> values(size);
    for (double& value : values) value = std::normal_distribution<double>()(random);
    return values;
  };
  std::vector<WorldInput> inputs;
  for (int step = stride; step <= count * stride; step += stride) {
    const auto qpos = run.qpos.begin() + step * model.nq, qvel = run.qvel.begin() + step * model.nv;
    inputs.push_back(
        {{qpos, qpos + model.nq}, {qvel, qvel + model.nv}, {}, {}, weights(model.nq), weights(model.nv)});
  }
  return inputs;
}

double dotProduct(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Moves the free bodies along `direction`, in the tangent space of their positions.
WorldInput displaced(WorldInput input, const std::vector<double>& direction, double amount) {
  for (std::size_t body = 0; 7 * body < input.qpos.size(); ++body) {
    double* qpos = &input.qpos[7 * body];
    (Vec3d::load(qpos) + Vec3d::load(&direction[6 * body]) * amount).store(qpos);
    (Quatd::load(qpos + 3) * quatFromRotationVector(Vec3d::load(&direction[6 * body + 3]) * amount))
        .store(qpos + 3);
  }
  return input;
}

TEST(ConvexGradient, MatchesDifferencesOfTheForwardPass) {
  constexpr int kSteps = 8, kStates = 20;
  constexpr double kStep = 1e-8;
  for (const Scene& scene : {heap("floor"), heap("plane"), heap("hfield"), mixedStack()}) {
    int matching = 0, contacts = 0;
    for (const WorldInput& input : statesOf(scene, kStates, 30)) {
      const std::vector<double>& direction = input.qvelWeights;
      const std::vector<WorldResult> runs = runWorlds(
          scene.model(), {input, displaced(input, direction, kStep), displaced(input, direction, -kStep)},
          kSteps, Gradients::On, kDoubles);
      const auto loss = [&](int run) {
        const State end = scene.last(runs[run]);
        return dotProduct(end.qpos, input.qposWeights) + dotProduct(end.qvel, input.qvelWeights);
      };
      const double expected = (loss(1) - loss(2)) / (2 * kStep), ours = dotProduct(runs[0].byQpos, direction);
      EXPECT_TRUE(std::isfinite(ours));
      matching += abs(ours - expected) < 1e-5 * (abs(expected) + 1);
      contacts += static_cast<int>(runs[0].contacts.size());
    }
    EXPECT_GT(contacts, 3 * kStates);
    EXPECT_GE(matching, kStates - 1);  // a contact may begin or end between the two sides of a difference
  }
}

/// Edges that coincide and faces that are parallel are where a contact's derivatives could grow without
/// bound.
TEST(ConvexGradient, StaysModestInAnAlignedStack) {
  for (const auto& [solid, half] :
       {std::pair{"box", 0.1}, {"cube", 0.05}, {"drum", 0.04}, {"cylinder", 0.09}}) {
    const Scene scene = stack({3, {solid, half}}, 0, 0);
    for (const Execution& execution : {kDoubles, kFloats}) {
      WorldInput input = statesOf(scene, 1, 1).at(0);
      const State rest = scene.ours(500, execution);
      input.qpos = rest.qpos;
      input.qvel = rest.qvel;
      const std::vector<double> gradient =
          runWorlds(scene.model(), {input}, 20, Gradients::On, execution).at(0).byQpos;
      EXPECT_LT(sqrt(dotProduct(gradient, gradient)), 1e3) << solid;
    }
  }
}

double relativeError(const std::vector<double>& values, const std::vector<double>& expected) {
  double error = 0;
  for (std::size_t i = 0; i < values.size(); ++i) error += square(values[i] - expected.at(i));
  return sqrt(error / (dotProduct(expected, expected) + 1));
}

/// The share of a scene's states from which motion and gradient are those of the CPU in doubles.
double shareThatAgrees(const Scene& scene, const Execution& execution, double tolerance) {
  constexpr int kSteps = 4, kStates = 40;
  const std::vector<WorldInput> inputs = statesOf(scene, kStates, 15);
  const std::vector<WorldResult> expected = runWorlds(scene.model(), inputs, kSteps, Gradients::On, kDoubles);
  const std::vector<WorldResult> results = runWorlds(scene.model(), inputs, kSteps, Gradients::On, execution);
  int agreeing = 0;
  for (int i = 0; i < kStates; ++i) {
    const double motion = relativeError(results[i].qvel, expected[i].qvel);
    const double gradient = relativeError(results[i].byQpos, expected[i].byQpos);
    EXPECT_TRUE(std::isfinite(motion + gradient));
    agreeing += motion < tolerance && gradient < 10 * tolerance;
  }
  return double(agreeing) / kStates;
}

TEST(ConvexScenes, FloatsAgreeWithDoubles) {
  for (const char* base : {"floor", "plane", "hfield"})
    EXPECT_GE(shareThatAgrees(heap(base), kFloats, 1e-3), 0.9) << base;
}

class GpuConvexScenes : public testing::Test {
 protected:
  void SetUp() override {
    if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
  }
  static Execution onGpu(Precision precision) { return {availableDevices().devices[1].number, 0, precision}; }
};

TEST_F(GpuConvexScenes, AgreeWithTheCpu) {
  for (const char* base : {"floor", "plane", "hfield"}) {
    EXPECT_GE(shareThatAgrees(heap(base), onGpu(Precision::F64), 1e-7), 0.95) << base;
    EXPECT_GE(shareThatAgrees(heap(base), onGpu(Precision::F32), 1e-3), 0.9) << base;
  }
}

TEST_F(GpuConvexScenes, StackAndGraspEndAsOnTheCpu) {
  constexpr int kSteps = 500;
  const Scene tower = mixedStack(), hand = grasp("cube", 0.09, "cylinder", 0.07, 5);
  for (const Precision precision : {Precision::F32, Precision::F64}) {
    EXPECT_LT(
        norm(tower.ours(kSteps, onGpu(precision)).pose(4).pos - tower.ours(kSteps, kDoubles).pose(4).pos),
        1e-3);
    EXPECT_LT(norm(hand.ours(kSteps, onGpu(precision)).pose().pos - hand.ours(kSteps, kDoubles).pose().pos),
              1e-4);
  }
}

}  // namespace
}  // namespace kinegraph::test

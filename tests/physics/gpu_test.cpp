// The GPU against the CPU, and against itself under every way of launching.
#include <cstdlib>
#include <fstream>

#include "sim/mjcf/load.hpp"
#include "tests/physics/scenes.hpp"
#include "tests/support/paths.hpp"

namespace kinegraph::test {
namespace {

constexpr int kShortRollout = 8;

Execution onGpu(Precision precision, PipelineSettings settings = {}) {
  return {.device = availableDevices().devices[1].number, .precision = precision, .pipeline = settings};
}

template <class T>
std::vector<T> stateRowOf(const WorldInput& input, int size) {
  std::vector<T> state;
  for (const auto* part : {&input.qpos, &input.qvel, &input.act})
    state.insert(state.end(), part->begin(), part->end());
  state.resize(size);
  return state;
}

void expectAgreesWithCpu(const Model& model, const std::vector<WorldInput>& inputs) {
  const auto cpu = runWorlds(model, inputs, kShortRollout, Gradients::On, kExact);
  const auto gpu = runWorlds(model, inputs, kShortRollout, Gradients::On, onGpu(Precision::F64));
  for (size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_LT(relativeError(gpu[i].qpos, cpu[i].qpos), 1e-9);
    EXPECT_LT(relativeError(gpu[i].qvel, cpu[i].qvel), 1e-9);
    EXPECT_LT(relativeError(wholeGradient(gpu[i]), wholeGradient(cpu[i])), 1e-9);
    EXPECT_LT(relativeError(gpu[i].sensordata, cpu[i].sensordata), 1e-9);
    EXPECT_EQ(gpu[i].contacts.size(), cpu[i].contacts.size());
  }
}

class GpuPhysics : public testing::TestWithParam<Scene> {
 protected:
  void SetUp() override {
    if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
  }
  void TearDown() override { unsetenv("KINEGRAPH_SHARED_KB"); }

  const Model model_ = GetParam().load();
};

TEST_P(GpuPhysics, AgreesWithTheCpu) { expectAgreesWithCpu(model_, randomWorlds(model_, 5, kShortRollout)); }

TEST_P(GpuPhysics, FollowsTheCpuWithParametersOfEachWorldsOwn) {
  std::vector<WorldInput> inputs = randomWorlds(model_, 3, kShortRollout);
  for (size_t i = 0; i < inputs.size(); ++i) varyFields(model_, RandomKey{i}, inputs[i]);
  moveMocap(model_, kShortRollout, inputs[1]);
  expectAgreesWithCpu(model_, inputs);
}

TEST_P(GpuPhysics, AgreesWithTheCpuWhereSharedMemoryIsTooSmall) {
  setenv("KINEGRAPH_SHARED_KB", "2", 1);
  expectAgreesWithCpu(model_, randomWorlds(model_, 5, kShortRollout));
}

TEST_P(GpuPhysics, FollowsTheCpuInSinglePrecision) {
  const std::vector<WorldInput> inputs = randomWorlds(model_, 1, 3);
  const WorldResult cpu = runWorlds(model_, inputs, 3, Gradients::On, kExact).front();
  const WorldResult gpu = runWorlds(model_, inputs, 3, Gradients::On, onGpu(Precision::F32)).front();
  EXPECT_LT(relativeError(gpu.qvel, cpu.qvel), 1e-3);
  EXPECT_LT(relativeError(wholeGradient(gpu), wholeGradient(cpu)), 1e-2);
}

TEST_P(GpuPhysics, GivesTheSameBitsWhenFused) {
  const std::unique_ptr<Device> gpu = openDevice(onGpu(Precision::F32).device);
  const Simulator<float> simulator(*gpu, model_);
  const Rollout<float> rollout(simulator, 1, kShortRollout, Tape::Off);
  const WorldInput input = randomWorlds(model_, 1, kShortRollout).front();
  uploadWorld(*gpu, rollout.states(), 0, stateRowOf<float>(input, simulator.model().stateSize()));
  uploadWorld(*gpu, rollout.controls(), 0, std::vector<float>(input.ctrl.begin(), input.ctrl.end()));
  LaunchList list;
  rollout.enqueueForward(list);
  const auto statesIn = [&](LaunchMode mode) {
    EXPECT_EQ(gpu->prepare(list, {.mode = mode})->run().mode, mode);
    return downloadWorld(*gpu, rollout.states(), 0, kShortRollout + 1);
  };
  // Fused first, so that it cannot pass by leaving the other's states in place.
  const std::vector<float> fused = statesIn(LaunchMode::Fused);
  EXPECT_EQ(fused, statesIn(LaunchMode::Graph));
}

TEST_P(GpuPhysics, GivesTheSameJacobiansAsTheCpu) {
  const WorldInput input = randomWorlds(model_, 1, 1).front();
  const auto jacobianOn = [&](int number) {
    const std::unique_ptr<Device> device = openDevice(number, 1);
    const Simulator<double> simulator(*device, model_);
    const Linearization<double> linearization(simulator, 1, 1, model_.nv);
    uploadWorld(*device, linearization.states(), 0, stateRowOf<double>(input, simulator.model().stateSize()));
    uploadWorld(*device, linearization.controls(), 0, input.ctrl);
    LaunchList list;
    linearization.enqueue(list);
    device->prepare(list, {})->run();
    return downloadWorld(*device, linearization.jacobians(), 0, 1);
  };
  EXPECT_LT(relativeError(jacobianOn(onGpu(Precision::F64).device), jacobianOn(kCpu)), 1e-9);
}

TEST_P(GpuPhysics, GivesTheSameBitsWithAndWithoutTheGraphAtEveryBlockSize) {
  const std::vector<WorldInput> inputs = randomWorlds(model_, 11, 2);
  const auto bitsWith = [&](const PipelineSettings& settings) {
    std::vector<std::vector<double>> bits;
    for (const WorldResult& result :
         runWorlds(model_, inputs, 2, Gradients::On, onGpu(Precision::F32, settings))) {
      bits.insert(bits.end(), {result.qpos, result.qvel, wholeGradient(result)});
    }
    return bits;
  };
  const auto expected = bitsWith({.mode = LaunchMode::Eager});
  for (const Stage stage : {Stage::Collide, Stage::Integrate, Stage::Backward}) {
    PipelineSettings settings;
    try {
      for (int& size = settings.blockSize[stage] = kWarpSize; size <= kLargestBlock; size += kWarpSize) {
        ASSERT_EQ(bitsWith(settings), expected) << stageName(stage) << " in blocks of " << size;
      }
    } catch (const InputError& refusal) {
      EXPECT_GT(settings.blockSize[stage], kWarpSize) << refusal.what();
    }
  }
}

/// Many worlds run in branches of the graph, and share warps in the search for contacts.
TEST_P(GpuPhysics, GivesTheSameBitsAmongManyWorlds) {
  constexpr int kFew = 3, kMany = 2050;
  std::vector<WorldInput> inputs = randomWorlds(model_, kFew, 2);
  for (WorldInput& input : inputs) input.sensorWeights.clear();
  const auto few = runWorlds(model_, inputs, 2, Gradients::On, onGpu(Precision::F32));
  while (inputs.size() < kMany) inputs.push_back(inputs[inputs.size() % kFew]);
  const auto many =
      runWorlds(model_, inputs, 2, Gradients::On, onGpu(Precision::F32, {.mode = LaunchMode::Graph}));
  for (int world = 0; world < kMany; ++world) {
    ASSERT_EQ(many[world].qvel, few[world % kFew].qvel) << world;
    ASSERT_EQ(wholeGradient(many[world]), wholeGradient(few[world % kFew])) << world;
  }
}

class GpuPublicRobots : public GpuPhysics {};

TEST_P(GpuPublicRobots, AgreeWithTheCpuAlongAFall) {
  constexpr int kStarts = 6;
  const int stride = static_cast<int>(std::ceil(0.25 / model_.options.timestep)), steps = kStarts * stride;
  const WorldResult fall =
      runWorlds(model_, randomWorlds(model_, 1, steps), steps, Gradients::Off, kExact).front();
  std::vector<WorldInput> inputs = randomWorlds(model_, kStarts, kShortRollout);
  for (int i = 0; i < kStarts; ++i) {
    std::copy_n(fall.qpos.begin() + i * stride * model_.nq, model_.nq, inputs[i].qpos.begin());
    std::copy_n(fall.qvel.begin() + i * stride * model_.nv, model_.nv, inputs[i].qvel.begin());
  }
  expectAgreesWithCpu(model_, inputs);
}

/// Other people's models, of those lists that are present.
std::vector<Scene> publicRobots() {
  std::vector<Scene> scenes;
  for (const char* name : {"models.txt", "corner-cases/models.txt", "mesh-robots.txt"}) {
    const std::filesystem::path list = sharedModelsDir() / name;
    std::ifstream lines(list);
    for (std::string line; std::getline(lines, line);) {
      const std::filesystem::path file = list.parent_path() / line;
      if (std::filesystem::is_regular_file(file)) scenes.push_back({file});
    }
  }
  return scenes;
}

TEST(PublicRobots, AreThereForTheGpuTests) {
  if (!std::filesystem::exists(sharedModelsDir()))
    GTEST_SKIP() << "GpuPublicRobots needs " << sharedModelsDir();
  EXPECT_FALSE(publicRobots().empty());
}

INSTANTIATE_TEST_SUITE_P(Features, GpuPhysics, testing::ValuesIn(featureScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(NoSlip, GpuPhysics, testing::ValuesIn(noSlipScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(Bundled, GpuPhysics, testing::ValuesIn(bundledRobots()), sceneName);
INSTANTIATE_TEST_SUITE_P(Shared, GpuPublicRobots, testing::ValuesIn(publicRobots()));
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GpuPublicRobots);

}  // namespace
}  // namespace kinegraph::test

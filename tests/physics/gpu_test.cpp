// The GPU against the CPU, and against itself under every way of launching.
#include <cstdlib>

#include "sim/mjcf/load.hpp"
#include "tests/physics/scenes.hpp"
#include "tests/support/paths.hpp"

namespace kinegraph::test {
namespace {

constexpr int kShortRollout = 8;

Execution onGpu(Precision precision, PipelineSettings settings = {}) {
  return {.device = availableDevices().devices[1].number, .precision = precision, .pipeline = settings};
}

void expectAgreesWithCpu(const Model& model, int worlds) {
  const std::vector<Trial> trials = randomTrials(model, worlds, kShortRollout);
  const auto cpu = runTrials(model, trials, kShortRollout, Gradients::On, kExact);
  const auto gpu = runTrials(model, trials, kShortRollout, Gradients::On, onGpu(Precision::F64));
  for (int i = 0; i < worlds; ++i) {
    EXPECT_LT(relativeError(gpu[i].qpos, cpu[i].qpos), 1e-9);
    EXPECT_LT(relativeError(gpu[i].qvel, cpu[i].qvel), 1e-9);
    EXPECT_LT(relativeError(wholeGradient(gpu[i]), wholeGradient(cpu[i])), 1e-9);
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

TEST_P(GpuPhysics, AgreesWithTheCpu) { expectAgreesWithCpu(model_, 5); }

TEST_P(GpuPhysics, AgreesWithTheCpuWhereSharedMemoryIsTooSmall) {
  setenv("KINEGRAPH_SHARED_KB", "2", 1);
  expectAgreesWithCpu(model_, 5);
}

TEST_P(GpuPhysics, FollowsTheCpuInSinglePrecision) {
  const std::vector<Trial> trials = randomTrials(model_, 1, 3);
  const TrialResult cpu = runTrials(model_, trials, 3, Gradients::On, kExact).front();
  const TrialResult gpu = runTrials(model_, trials, 3, Gradients::On, onGpu(Precision::F32)).front();
  EXPECT_LT(relativeError(gpu.qvel, cpu.qvel), 1e-3);
  EXPECT_LT(relativeError(wholeGradient(gpu), wholeGradient(cpu)), 1e-2);
}

TEST_P(GpuPhysics, GivesTheSameJacobiansAsTheCpu) {
  const Trial trial = randomTrials(model_, 1, 1).front();
  const auto jacobianOn = [&](int number) {
    const std::unique_ptr<Device> device = openDevice(number, 1);
    const Simulator<double> simulator(*device, model_);
    const Linearization<double> linearization(simulator, 1);
    std::vector<double> state;
    for (const auto* part : {&trial.qpos, &trial.qvel, &trial.act})
      state.insert(state.end(), part->begin(), part->end());
    state.resize(simulator.model().stateSize());
    linearization.states().upload(*device, 0, state);
    linearization.controls().upload(*device, 0, trial.ctrl);
    LaunchList list;
    linearization.enqueue(list);
    device->prepare(list, {})->run();
    return linearization.jacobians().download(*device, 0, 1);
  };
  EXPECT_LT(relativeError(jacobianOn(onGpu(Precision::F64).device), jacobianOn(kCpu)), 1e-9);
}

TEST_P(GpuPhysics, GivesTheSameBitsWithAndWithoutTheGraphAtEveryBlockSize) {
  const std::vector<Trial> trials = randomTrials(model_, 11, 2);
  const auto bitsWith = [&](const PipelineSettings& settings) {
    std::vector<std::vector<double>> bits;
    for (const TrialResult& result :
         runTrials(model_, trials, 2, Gradients::On, onGpu(Precision::F32, settings))) {
      bits.insert(bits.end(), {result.qpos, result.qvel, wholeGradient(result)});
    }
    return bits;
  };
  const auto expected = bitsWith({.graph = false});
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

/// Other people's robots with round shapes only, where they are present.
std::vector<Scene> sharedRobots() {
  std::vector<Scene> scenes;
  for (const char* name :
       {"mujoco/humanoid/humanoid.xml", "gymnasium/ant.xml", "gymnasium/half_cheetah.xml"}) {
    const std::filesystem::path file = sharedModelsDir() / name;
    if (std::filesystem::exists(file)) scenes.push_back({file, loadModel(file).options.integrator});
  }
  return scenes;
}

INSTANTIATE_TEST_SUITE_P(Features, GpuPhysics, testing::ValuesIn(featureScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(Bundled, GpuPhysics, testing::ValuesIn(bundledRobots()), sceneName);
INSTANTIATE_TEST_SUITE_P(Shared, GpuPhysics, testing::ValuesIn(sharedRobots()), sceneName);

}  // namespace
}  // namespace kinegraph::test

// Rollouts on memory and streams that their caller owns.
#if KINEGRAPH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <atomic>

#include "sim/rollout/world_arrays.hpp"
#include "tests/physics/scenes.hpp"

namespace kinegraph::test {
namespace {

constexpr int kTapedSteps = 4;

/// Every bit set: NaN as a number, and -1 as a count.
Buffer<std::byte> poisoned(Device& device, size_t bytes) {
  return {device, std::vector(bytes, std::byte{0xFF})};
}

/// One world's rollout, which leaves nothing behind but its tape.
class Taped {
 public:
  Taped(const Simulator<double>& simulator, const WorldInput& input)
      : simulator_(simulator),
        device_(simulator.device()),
        m_(simulator.model()),
        qpos_(device_, input.qpos),
        qvel_(device_, input.qvel),
        act_(device_, input.act),
        ctrl_(device_, input.ctrl),
        byQpos_(device_, input.qposWeights),
        byQvel_(device_, input.qvelWeights),
        tape_(poisoned(device_, Rollout<double>::bytes(simulator, 1, kTapedSteps, Tape::On))) {}

  std::unique_ptr<Pipeline> forward(LaunchMode mode) const {
    const Rollout<double> rollout = overTape();
    LaunchList list;
    enqueueLoad<double>(list,
                        {{qpos_.data(), 1, m_.nq},
                         {qvel_.data(), 1, m_.nv},
                         {act_.data(), 1, m_.na},
                         {ctrl_.data(), kTapedSteps, m_.nu}},
                        rollout);
    rollout.enqueueForward(list);
    return device_.prepare(list, {.mode = mode});
  }

  void spoilTape() const { tape_.upload(poisoned(device_, tape_.size()).download()); }

  std::vector<double> byCtrl() const {
    const Rollout<double> rollout = overTape();
    const Buffer<std::byte> scratch = poisoned(device_, Gradient<double>::bytes(rollout));
    const Gradient<double> gradient(rollout, scratch.data());
    const Buffer<double> result(device_, ctrl_.size());
    LaunchList list;
    enqueueSeed<double>(list, {{byQpos_.data(), 1, m_.nq}, {byQvel_.data(), 1, m_.nv}}, kTapedSteps,
                        gradient);
    gradient.enqueueBackward(list);
    enqueueStore<double>(
        list, gradient,
        {{nullptr, 0, m_.nv}, {nullptr, 0, m_.nv}, {nullptr, 0, m_.na}, {result.data(), kTapedSteps, m_.nu}});
    device_.prepare(list, {})->run();
    return result.download();
  }

 private:
  Rollout<double> overTape() const {
    return {simulator_, 1, kTapedSteps, Tape::On, {.memory = tape_.data()}};
  }

  const Simulator<double>& simulator_;
  Device& device_;
  const Structure<double>& m_;
  Buffer<double> qpos_, qvel_, act_, ctrl_, byQpos_, byQvel_;
  Buffer<std::byte> tape_;
};

class CallersTape : public testing::TestWithParam<Scene> {};

TEST_P(CallersTape, SeveralWaitForTheirBackwardPasses) {
  const Model model = GetParam().load();
  std::vector<WorldInput> inputs = randomWorlds(model, 2, kTapedSteps);
  for (WorldInput& input : inputs) input.sensorWeights.clear();
  const std::vector<WorldResult> expected = runWorlds(model, inputs, kTapedSteps, Gradients::On, kExact);
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  const Simulator<double> simulator(*cpu, model, 64);
  const Taped first(simulator, inputs[0]), second(simulator, inputs[1]);
  first.forward(LaunchMode::Eager)->enqueue(nullptr);
  second.forward(LaunchMode::Eager)->enqueue(nullptr);
  EXPECT_EQ(first.byCtrl(), expected[0].byCtrl);
  EXPECT_EQ(second.byCtrl(), expected[1].byCtrl);
}

INSTANTIATE_TEST_SUITE_P(Features, CallersTape, testing::ValuesIn(featureScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(NoSlip, CallersTape, testing::ValuesIn(noSlipScenes()), sceneName);
INSTANTIATE_TEST_SUITE_P(Bundled, CallersTape, testing::ValuesIn(bundledRobots()), sceneName);

#if KINEGRAPH_CUDA
TEST(GpuCallersStream, TakesARolloutWhileItIsBlocked) {
  if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
  const Execution execution{.device = findDevice("cuda"), .precision = Precision::F64};
  const Model model = bundledRobots().back().load();
  const WorldInput input = randomWorlds(model, 1, kTapedSteps).front();
  const WorldResult expected = runWorlds(model, {input}, kTapedSteps, Gradients::On, execution).front();
  const std::unique_ptr<Device> gpu = openDevice(execution.device);
  const Simulator<double> simulator(*gpu, model, 64);
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  for (const LaunchMode mode : {LaunchMode::Eager, LaunchMode::Graph}) {
    const Taped taped(simulator, input);
    const std::unique_ptr<Pipeline> pipeline = taped.forward(mode);
    pipeline->enqueue(stream);  // the first loads the kernels and captures, for which the driver may wait
    ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    taped.spoilTape();
    std::atomic<bool> open = false;
    const auto wait = [](void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); };
    ASSERT_EQ(cudaLaunchHostFunc(stream, wait, &open), cudaSuccess);
    pipeline->enqueue(stream);  // were it to wait, it would never return
    EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
    open = true;
    open.notify_one();
    ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    EXPECT_EQ(taped.byCtrl(), expected.byCtrl);
  }
  cudaStreamDestroy(stream);
}
#endif

}  // namespace
}  // namespace kinegraph::test

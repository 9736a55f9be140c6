// The gradient of a policy's loss, and whole trainings.
#include <numeric>

#include "sim/policy/shac.hpp"
#include "tests/optim/fixtures.hpp"

namespace kinegraph::test {
namespace {

using testing::HasSubstr;

Task policyTask(const std::string& name) {
  Task task = openProblem(name).task;
  task.optimizer = {.method = Method::Policy, .refinements = 3, .worlds = 6};
  task.policy = {.actor = {24, 16}, .critic = {16}, .window = 0.1, .episode = 0.4};
  task.seconds = 0.4;
  for (Term& term : task.terms) term.span = {};
  return task;
}

/// Every kind of feature and of adjoint: a free joint, a gait, a spline, a remembered action and a command.
Task richTask() {
  Task task = policyTask("quadruped");
  task.terms.push_back({.name = "smooth", .residual = Residual::Smoothness});
  task.actionSpace.spline = true;
  task.policy.speeds = {0.5, 1.5};
  return task;
}

/// One step of training at a time.
template <class T>
class Stepper {
 public:
  Stepper(Task task, int device, ProductForm form)
      : task_(std::move(task)),
        device_(openDevice(device, 1)),
        simulator_(*device_, *task_.model),
        shac_(simulator_, task_, form, 6) {
    LaunchList list;
    shac_.enqueue(list);
    pipeline_ = device_->prepare(list, {});
  }

  double step(Training& training) {
    shac_.upload(task_, training, 100);
    pipeline_->run();
    return shac_.download(training).loss;
  }
  double loss(Training training) { return step(training); }
  std::vector<double> gradient(const Training& training) {
    loss(training);
    return shac_.actorGradient(training);
  }

 private:
  Task task_;
  std::unique_ptr<Device> device_;
  Simulator<T> simulator_;
  Shac<T> shac_;
  std::unique_ptr<Pipeline> pipeline_;
};

/// After which the critic has a derivative, and the worlds are in mid-episode.
Training afterSomeSteps(const Task& task) {
  Stepper<double> stepper(task, kCpu, ProductForm::Plain);
  Training training = newTraining(task);
  for (int i = 0; i < 12; ++i) stepper.step(training);
  return training;
}

TEST(PolicyGradient, MatchesDifferencesThroughNetworksContactsAndTheCritic) {
  for (Task task : {richTask(), policyTask("cartpole"), policyTask("runner")}) {
    const Training training = afterSomeSteps(task);
    task.policy.clip = 1e12;
    for (Term& term : task.terms) term.limit = kInfinity<double>;
    Stepper<double> stepper(task, kCpu, ProductForm::Plain);
    const std::vector<double> gradient = stepper.gradient(training);
    for (int probe = 0; probe < 3; ++probe) {
      constexpr double kStep = 1e-7;
      Training up = training, down = training;
      double derivative = 0;
      for (size_t i = 0; i < gradient.size(); ++i) {
        const double direction = RandomKey{7}[probe][i].normal();
        up.actor[i] += kStep * direction;
        down.actor[i] -= kStep * direction;
        derivative += gradient[i] * direction;
      }
      EXPECT_NEAR((stepper.loss(up) - stepper.loss(down)) / (2 * kStep * derivative), 1, 1e-5) << task.title;
    }
  }
}

TEST(PolicyTraining, AnEpisodeEndsAtATermsLimit) {
  Task task = policyTask("cartpole");
  task.policy.episode = 60;
  const auto endedEpisodes = [&](double limit) {
    task.terms[0].limit = limit;
    Training training = newTraining(task);
    Stepper<float>(task, kCpu, ProductForm::Plain).step(training);
    const size_t width = training.worlds.size() / 6;
    int ended = 0;
    for (size_t world = 1; world <= 6; ++world) ended += training.worlds[world * width - 1] == 0;
    return ended;
  };
  EXPECT_EQ(endedEpisodes(4), 0);
  EXPECT_GE(endedEpisodes(2.8), 3) << "half of the poles start hanging, 3.14 from their target";
  EXPECT_THAT([&] { endedEpisodes(1e-9); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("limit")));
}

TEST(PolicyTraining, RepeatsOnAnyNumberOfThreadsAndResumesToTheBit) {
  const ScratchFolder folder;
  Optimization whole({richTask()}, {.threads = 2}), first({richTask()}, kOneThread);
  whole.iterate();
  first.iterate();
  first.save(folder / "run.npz");
  EXPECT_EQ(Optimization(openProblem(folder / "run.npz"), kOneThread).iterate()->qpos, whole.iterate()->qpos);
}

TEST(PolicyTraining, GetsItsPolicyBackWhenAnEditIsUndone) {
  const Task task = richTask();
  Task wider = task;
  wider.policy.actor = {48};
  Optimization edited({task}, kOneThread), untouched({task}, kOneThread);
  edited.iterate();
  untouched.iterate();
  ASSERT_FALSE(edited.keepsProgress(wider));
  edited.setTask(wider);
  edited.setTask(task);
  EXPECT_EQ(edited.drive(0)->ctrl, untouched.drive(0)->ctrl);
}

TEST(PolicyTraining, TakesOverFromASearchAndDrivesTheLiveRobot) {
  Task task = policyTask("runner");
  task.optimizer.method = Method::Sampling;
  Optimization optimization({task}, kOneThread);
  optimization.iterate();
  task.optimizer.method = Method::Policy;
  optimization.setTask(task);
  const auto shown = finish(optimization);
  EXPECT_EQ(shown->steps, task.steps());
  EXPECT_EQ(optimization.ghosts(4).worlds, 4);
  const auto live = optimization.drive(0.1);
  EXPECT_TRUE(std::equal(shown->ctrl.begin(), shown->ctrl.end(), live->ctrl.begin()))
      << "the same policy acts";
}

TEST(PolicyTraining, ATaskThatNeedsAClockIsRefused) {
  EXPECT_THAT(refusal([] { Optimization(openProblem("quadrotor", {.method = Method::Policy}), kOneThread); }),
              HasSubstr("no clock"));
}

class GpuPolicy : public testing::TestWithParam<ProductForm> {
 protected:
  void SetUp() override {
    if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
    gpu_ = {.device = availableDevices().devices[1].number, .products = GetParam()};
    setenv("XDG_CACHE_HOME", (cache_ / "").c_str(), 1);
    try {
      chooseProductForm(availableDevices().devices[1], Precision::F32, GetParam());
    } catch (const InputError& reason) {
      GTEST_SKIP() << reason.what();
    }
  }

  Execution gpu_;
  ScratchFolder cache_;
};
INSTANTIATE_TEST_SUITE_P(, GpuPolicy,
                         testing::Values(ProductForm::Plain, ProductForm::Volta, ProductForm::Turing,
                                         ProductForm::Ampere),
                         [](const auto& form) { return infoOf(form.param).name; });

TEST_P(GpuPolicy, HasTheGradientOfTheCpu) {
  const Task task = richTask();
  const Training training = afterSomeSteps(task);
  const std::vector<double> exact = Stepper<double>(task, kCpu, ProductForm::Plain).gradient(training);
  const std::vector<double> found = Stepper<float>(task, gpu_.device, GetParam()).gradient(training);
  const auto dot = [](const auto& a, const auto& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const double error =
      std::sqrt(std::abs(dot(exact, exact) - 2 * dot(exact, found) + dot(found, found)) / dot(exact, exact));
  EXPECT_LT(error, GetParam() == ProductForm::Plain ? 0.01 : 0.05);
}

TEST_P(GpuPolicy, GivesTheSameBitsInEveryModeAndMovesToTheCpu) {
  Optimization calm({richTask()}, gpu_), meddled({richTask()}, gpu_);
  for (int i = 0; i < 3; ++i) {
    gpu_.pipeline.mode = kLaunchModes[i];
    gpu_.pipeline.blockSize.fill(kWarpSize * (i + 1));
    meddled.setExecution(gpu_);
    ASSERT_EQ(meddled.iterate()->qpos, calm.iterate()->qpos) << i;
  }
  meddled.setExecution(kOneThread);
  EXPECT_EQ(meddled.drive(0)->ctrl, calm.drive(0)->ctrl);
}

}  // namespace
}  // namespace kinegraph::test

// The gradient of a policy's loss, and whole trainings.
#include <numeric>

#include "sim/policy/ppo.hpp"
#include "sim/policy/shac.hpp"
#include "sim/task/simulated_model.hpp"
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

/// Observations with noise and a history, commands, delays and a mirror.
Task joystickTask(Learner learner) {
  Task task =
      openProblem("bundled:/robots/quadruped.xml", {.goal = {.kind = GoalKind::Joystick, .seconds = 0.4}})
          .task;
  task.optimizer.refinements = 3;
  task.optimizer.worlds = 6;
  task.policy.learner = learner;
  task.policy.actor = task.policy.critic = {16};
  task.policy.window = 0.1;
  task.policy.episode = 0.6;
  task.policy.epochs = 2;
  return task;
}

/// An expression among its observations, a spline, and no mirror, which would tie the weights' changes.
Task sensingTask() {
  Task task = joystickTask(Learner::Shac);
  task.policy.mirror = false;
  task.actionSpace.spline = true;
  task.observations.insert(task.observations.begin(),
                           {.name = "lift", .expression = "vel(torso).z * cos(phase)", .history = 4});
  return task;
}

Task guessingTask() {
  Task task = policyTask("cartpole");
  task.guess = {{0, 0.4}, {0.3, -0.2}};
  task.guessedPositions = {{0, 0.4}, {0, 3, 0.1, 2.5}};
  return task;
}

/// One step of training at a time.
template <class T, template <class> class Learning = Shac>
class Stepper {
 public:
  Stepper(Task task, int device, ProductForm form)
      : task_(std::move(task)),
        device_(openDevice(device, 1)),
        simulator_(*device_, *simulatedModel(task_), 0, variationOf(task_)),
        trainer_(simulator_, task_, form, 6) {
    LaunchList list;
    trainer_.enqueue(list);
    pipeline_ = device_->prepare(list, {});
  }

  double step(Training& training) {
    trainer_.upload(task_, training);
    trainer_.beginStep(task_, training, 100);
    pipeline_->run();
    const double loss = trainer_.endStep(task_, training).loss;
    trainer_.download(training);
    return loss;
  }
  double loss(Training training) { return step(training); }
  std::vector<double> gradient(const Training& training) {
    loss(training);
    std::vector<double> found = trainer_.actorGradient();
    for (double& entry : found) entry *= training.usualAdjoint;
    return found;
  }
  const Environment<T>& environment() const { return trainer_.environment(); }

 private:
  Task task_;
  std::unique_ptr<Device> device_;
  Simulator<T> simulator_;
  Learning<T> trainer_;
  std::unique_ptr<Pipeline> pipeline_;
};

/// After which the critic has a derivative, and the worlds are in mid-episode.
template <template <class> class Learning = Shac>
Training afterSomeSteps(const Task& task) {
  Stepper<double, Learning> stepper(task, kCpu, ProductForm::Plain);
  Training training = newTraining(task);
  for (int i = 0; i < 12; ++i) stepper.step(training);
  return training;
}

TEST(PolicyGradient, MatchesDifferencesThroughNetworksContactsAndTheCritic) {
  for (Task task :
       {richTask(), policyTask("cartpole"), policyTask("runner"), sensingTask(), guessingTask()}) {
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
    Stepper<float> stepper(task, kCpu, ProductForm::Plain);
    stepper.step(training);
    const EnvironmentView<float>& view = stepper.environment().view();
    int ended = 0;
    for (int world = 0; world < 6; ++world) {
      bool beyond = false;
      for (int k = 0; k <= view.horizon.intervals; ++k) {
        const float* qpos = view.plans.states(k * view.horizon.hold, world);
        beyond |= std::hypot(qpos[0], std::remainder(qpos[1], 2 * kPi<double>)) > limit;
      }
      EXPECT_EQ(view.episode(world).windowsLeft == 0, beyond) << world;
      ended += beyond;
    }
    return ended;
  };
  EXPECT_EQ(endedEpisodes(4), 0);
  EXPECT_GT(endedEpisodes(2.8), 0) << "half of the poles start hanging, 3.14 from their target";
  EXPECT_THAT([&] { endedEpisodes(1e-9); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("limit")));
}

TEST(PolicyTraining, RepeatsOnAnyNumberOfThreadsAndResumesToTheBit) {
  const ScratchFolder folder;
  for (const Task& task : {richTask(), joystickTask(Learner::Ppo), guessingTask()}) {
    Optimization whole({task}, {.threads = 2}), first({task}, kOneThread);
    whole.iterate();
    first.iterate();
    first.save(folder / "run.npz");
    EXPECT_EQ(Optimization(openProblem(folder / "run.npz"), kOneThread).iterate()->qpos,
              whole.iterate()->qpos)
        << task.title;
  }
}

TEST(PolicyTraining, AnotherLearnerGoesOnFromTheSameActor) {
  Task slow = joystickTask(Learner::Shac);
  Optimization optimization({slow}, kOneThread);
  optimization.iterate();
  const std::vector<double> before = optimization.policy()->actor;
  slow.policy.learner = Learner::Ppo;
  slow.policy.rate = 1e-9;
  ASSERT_TRUE(optimization.keepsProgress(slow));
  optimization.setTask(slow);
  optimization.iterate();
  EXPECT_EQ(optimization.policy()->learner, Learner::Ppo);
  EXPECT_THAT(optimization.policy()->actor, testing::Pointwise(testing::DoubleNear(1e-5), before));
}

TEST(PolicyTraining, TheLiveRobotRemembersItsObservationsFromPlanToPlan) {
  Task task = joystickTask(Learner::Ppo);
  const Twist command{0.5, 0.2, -0.4};
  task.commands->script = {.values = {command.begin(), command.end()}};
  Optimization optimization({task}, kOneThread);
  const std::vector<float> whole = optimization.iterate()->ctrl;
  std::vector<float> driven;
  for (int plan = 0; plan < 5; ++plan) {
    const auto live = optimization.drive(0.06, command);
    driven.insert(driven.end(), live->ctrl.begin(),
                  live->ctrl.begin() + std::ptrdiff_t{live->committedSteps} * task.model->nu());
  }
  ASSERT_GT(driven.size(), whole.size() / 2);
  EXPECT_TRUE(std::equal(driven.begin(), driven.end(), whole.begin()));
  EXPECT_NE(optimization.drive(0, command)->ctrl, optimization.drive(0, {})->ctrl);
}

TEST(PolicyTraining, AReadingKeepsItsNoiseAsItAgesAndFromWindowToWindow) {
  Task task = joystickTask(Learner::Ppo);
  task.policy.episode = 60;
  task.policy.push = 0;
  Stepper<double, Ppo> stepper(task, kCpu, ProductForm::Plain);
  Training training = newTraining(task);
  const EnvironmentView<double>& view = stepper.environment().view();
  // The gyro's three readings come first, the oldest first.
  constexpr int kOldest = 0, kLatest = 6;
  stepper.step(training);
  EXPECT_EQ(view.feature(kOldest, 0, 0), view.feature(kLatest, 0, 0))
      << "the first reading fills the history";
  const double late = view.feature(kLatest, 4, 0), exact = view.feature(view.actorFeatures, 4, 0);
  EXPECT_THAT(std::abs(late - exact),
              testing::AllOf(testing::Gt(0), testing::Le(task.observations[0].noise)));
  stepper.step(training);
  EXPECT_EQ(view.feature(kOldest, 1, 0), late);
}

TEST(PolicyTraining, AMirroredPolicyGoesLeftAsItGoesRightHalfAPeriodLater) {
  Task task = joystickTask(Learner::Ppo);
  ASSERT_TRUE(task.policy.mirror);
  task.period = 0.4;
  Optimization optimization({task}, {.threads = 1, .precision = Precision::F64});
  optimization.iterate();
  const Training& policy = *optimization.policy();
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  const Simulator<double> simulator(*cpu, *simulatedModel(task));
  Environment<double> environment(simulator, task, {.role = Role::Performance, .intervals = 10});
  Actor<double> actor(environment, task, ProductForm::Plain);
  LaunchList list;
  actor.enqueueRollout(list);
  const auto lastPlace = [&](double side, int firstInterval) {
    task.commands->script = {.values = {0.3, 0.4 * side, 0.5 * side}};
    environment.upload(task, firstInterval);
    environment.startFrom(task, startOf(task), false);
    actor.upload(policy.actor, policy.statistics);
    cpu->prepare(list, {})->run();
    const Plan plan = environment.downloadPlan();
    return Vec3d::load(plan.states[plan.steps()].data());
  };
  const Vec3d left = lastPlace(1, 0), right = lastPlace(-1, 10);
  EXPECT_GT(std::abs(left.y), 1e-5);
  EXPECT_LT(norm(left - Vec3d{right.x, -right.y, right.z}), 1e-8);

  task.observations.insert(task.observations.begin(),
                           {.name = "one_foot", .expression = "pos(front_left_foot).z"});
  EXPECT_THAT(refusal([&] { mirrorOf(task); }), HasSubstr("no image of the observation 'one_foot'"));
}

TEST(PolicyTraining, WorldsGoUpTheCourseAsTheySurviveAndDownAsTheyFail) {
  Task task = joystickTask(Learner::Ppo);
  task.policy.course = {0, 0, 0, 10, 0, 0, 20, 0, 0, 30, 0, 0, 40, 0, 0, 50, 0, 0};
  Training training = newTraining(task);
  const auto farthestAfter = [&](int steps) {
    Stepper<float, Ppo> stepper(task, kCpu, ProductForm::Plain);
    for (int i = 0; i < steps; ++i) stepper.step(training);
    float farthest = 0;
    for (int world = 0; world < 6; ++world)
      farthest = std::max(farthest, stepper.environment().view().plans.states(0, world)[0]);
    return std::lround(farthest / 10);
  };
  EXPECT_EQ(farthestAfter(2), 0);
  EXPECT_GE(farthestAfter(22), 3);
  std::ranges::find(task.terms, "upright", &Term::name)->limit = 1e-9;
  EXPECT_EQ(farthestAfter(7), 0);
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
  EXPECT_EQ(shown->field->worlds, 6);
  const auto live = optimization.drive(0.1);
  EXPECT_TRUE(std::equal(shown->ctrl.begin(), shown->ctrl.end(), live->ctrl.begin()))
      << "the same policy acts";
}

TEST(PolicyTraining, WhatEpisodesCannotHoldIsRefused) {
  const auto refusalOf = [](const char* name) {
    return refusal([&] { Optimization(openProblem(name, {.method = Method::Policy}), kOneThread); });
  };
  EXPECT_THAT(refusalOf("pick"), HasSubstr("stages"));
  EXPECT_THAT(refusalOf("loop"), HasSubstr("loop"));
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

template <template <class> class Learning>
double errorOfGradient(const Task& task, int gpu, ProductForm form) {
  const Training training = afterSomeSteps<Learning>(task);
  const std::vector<double> exact =
      Stepper<double, Learning>(task, kCpu, ProductForm::Plain).gradient(training);
  const std::vector<double> found = Stepper<float, Learning>(task, gpu, form).gradient(training);
  const auto dot = [](const auto& a, const auto& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  return std::sqrt(std::abs(dot(exact, exact) - 2 * dot(exact, found) + dot(found, found)) /
                   dot(exact, exact));
}

TEST_P(GpuPolicy, HasTheGradientOfTheCpu) {
  const double tolerance = GetParam() == ProductForm::Plain ? 0.01 : 0.05;
  EXPECT_LT(errorOfGradient<Shac>(richTask(), gpu_.device, GetParam()), tolerance);
  EXPECT_LT(errorOfGradient<Shac>(sensingTask(), gpu_.device, GetParam()), tolerance);
  EXPECT_LT(errorOfGradient<Ppo>(joystickTask(Learner::Ppo), gpu_.device, GetParam()), tolerance);
}

TEST_P(GpuPolicy, GivesTheSameBitsInEveryModeAndMovesToTheCpu) {
  for (const Task& task : {richTask(), joystickTask(Learner::Ppo)}) {
    Execution changed = gpu_;
    Optimization calm({task}, gpu_), meddled({task}, gpu_);
    for (int i = 0; i < 3; ++i) {
      changed.pipeline.mode = kLaunchModes[i];
      changed.pipeline.blockSize.fill(kWarpSize * (i + 1));
      meddled.setExecution(changed);
      ASSERT_EQ(meddled.iterate()->qpos, calm.iterate()->qpos) << i;
    }
    meddled.setExecution(kOneThread);
    EXPECT_EQ(meddled.drive(0)->ctrl, calm.drive(0)->ctrl);
  }
}

}  // namespace
}  // namespace kinegraph::test

// Whole optimisations: that they make progress, repeat to the bit, and survive changes in mid-run.
#include "sim/io/text_file.hpp"
#include "sim/rollout/world_runner.hpp"
#include "sim/run/analysis.hpp"
#include "sim/run/feedback.hpp"
#include "sim/run/optimizer_cache.hpp"
#include "sim/run/progress.hpp"
#include "sim/task/search_step.hpp"
#include "tests/optim/fixtures.hpp"
#include "tests/support/paths.hpp"

namespace kinegraph::test {
namespace {

using testing::HasSubstr;

constexpr std::array kMethods{Method::Hybrid, Method::Ilqg, Method::Sampling, Method::Ensemble, Method::Adam};

std::string nameOf(const testing::TestParamInfo<Method>& info) {
  return kMethodNames[static_cast<int>(info.param)];
}

void expectSameBits(const Iteration& a, const Iteration& b) {
  ASSERT_EQ(a.termLosses, b.termLosses) << "iteration " << a.index;
  ASSERT_TRUE(a.qpos == b.qpos && a.actions == b.actions) << "iteration " << a.index;
}

/// Holds an optimisation that `meddle` changes before each iteration against one that is left alone.
template <class Meddle>
void expectNoEffect(const Task& task, const Execution& execution, int iterations, const Meddle& meddle) {
  Optimization calm({task}, execution), meddled({task}, execution);
  for (int i = 0; i < iterations && !testing::Test::HasFailure(); ++i) {
    meddle(meddled, i);
    expectSameBits(*calm.iterate(), *meddled.iterate());
  }
}

double restingLoss(const Task& task) { return Optimization({task}, kOneThread).motion().cost(); }

class EachMethod : public testing::TestWithParam<Method> {};
INSTANTIATE_TEST_SUITE_P(, EachMethod, testing::ValuesIn(kMethods), nameOf);

TEST_P(EachMethod, BringsAnArmNearItsTargetUnderEitherHorizon) {
  for (const double window : {0.0, 0.4}) {
    Task task = briefTask("reach", GetParam());
    const bool newton = GetParam() == Method::Hybrid || GetParam() == Method::Ilqg;
    task.seconds = 1;
    task.optimizer.window = window;
    task.optimizer.iterations = newton ? 1 : 12;
    task.optimizer.refinements = window > 0 ? 1 : newton ? 6 : 80;
    task.optimizer.noise = 0.1;
    task.optimizer.worlds = GetParam() == Method::Sampling ? 48 : 8;
    task.optimizer.knotSpacing = 0.2;
    if (GetParam() == Method::Ensemble) task.uncertainty.variants = 3;
    Optimization optimization({task}, kOneThread);
    EXPECT_LT(finish(optimization)->loss, 0.65 * restingLoss(task)) << window;
  }
}

TEST_P(EachMethod, NeverLosesAFinishedMotion) {
  Optimization optimization({briefTask("hopper", GetParam())}, kOneThread);
  double best = finish(optimization)->loss;
  for (int i = 0; i < 25; ++i) {
    const auto iteration = optimization.iterate();
    EXPECT_LE(iteration->loss, best);
    EXPECT_EQ(iteration->steps, optimization.totalSteps());
    best = iteration->loss;
  }
  EXPECT_NEAR(optimization.motion().cost(), best, 1e-9);
}

TEST_P(EachMethod, TakesOverAFinishedMotion) {
  Task task = briefTask("hopper");
  Optimization optimization({task}, kOneThread);
  const double loss = finish(optimization)->loss;
  task.optimizer.method = GetParam();
  task.optimizer.refinements.reset();
  optimization.setTask(task);
  EXPECT_LE(optimization.iterate()->loss, loss * (1 + 1e-6));
}

TEST(Ensemble, RefinesTheMotionThatIsSavedHoweverItsVariantsFare) {
  Task task = ramTask(0);
  task.seconds = 0.3;
  task.optimizer = {.method = Method::Ensemble, .window = 0.2, .worlds = 6};
  task.uncertainty.variants = 3;
  Optimization optimization({task}, kOneThread);
  const double loss = finish(optimization)->loss;
  task.uncertainty.mass = task.uncertainty.gains = 0.9;
  optimization.setTask(task);
  EXPECT_LE(optimization.iterate()->loss, loss * (1 + 1e-6));
}

TEST_P(EachMethod, GivesTheSameBitsOnAnyNumberOfThreads) {
  expectNoEffect(briefTask("hopper", GetParam()), kOneThread, 12, [](Optimization& optimization, int i) {
    optimization.setExecution({.threads = 1 + i % 3});
  });
}

TEST_P(EachMethod, ResumesToTheBit) {
  const ScratchFolder folder;
  Optimization first({briefTask("hopper", GetParam())}, kOneThread);
  for (const int stop : {3, 11}) {
    while (std::ssize(first.losses()) < stop) first.iterate();
    first.save(folder / "run.npz");
    const Problem saved = openProblem(folder / "run.npz");
    ASSERT_EQ(std::ssize(saved.history), stop);
    EXPECT_EQ(saved.history.back()->loss, first.losses().back());
    Optimization second(saved, kOneThread);
    for (int i = 0; i < 4; ++i) expectSameBits(*first.iterate(), *second.iterate());
  }
}

TEST_P(EachMethod, DropsAndCountsWorldsThatDiverge) {
  // A control above 0 turns the damper into its opposite.
  Task task =
      taskOn(R"(<mujoco><option timestep="0.01"/><worldbody><body><joint name="j" type="slide" axis="1 0 0"/>
      <geom size="0.1" mass="1"/></body></worldbody><actuator>
      <general joint="j" gaintype="affine" gainprm="0 0 2000" ctrlrange="-0.05 1"/></actuator></mujoco>)",
             "seconds = 0.4\n[start]\nqvel = 1\n[actions]\nscale = 0.02\nrest = -0.04\n[[term]]\nresidual = "
             "'joint_speed'\njoints = 'j'");
  task.optimizer = {.method = GetParam(), .window = 0, .worlds = 16, .starts = 8, .noise = 30};
  Optimization optimization({task}, kOneThread);
  int diverged = 0;
  for (int i = 0; i < 5; ++i) diverged += optimization.iterate()->divergedWorlds;
  EXPECT_GT(diverged, 0);
  EXPECT_LE(optimization.losses().back(), restingLoss(task));
}

TEST(Optimization, AnotherSeedGivesAnotherMotion) {
  Task task = briefTask("hopper");
  const double loss = Optimization({task}, kOneThread).iterate()->loss;
  task.optimizer.seed = 1;
  EXPECT_NE(Optimization({task}, kOneThread).iterate()->loss, loss);
}

TEST(Optimization, RepeatsAnIterationWhoseContactsOverflow) {
  const Task task = briefTask("quadruped");
  const SearchShape budget = Schedule(task, false).window;
  const Plan plan = extended(task, startOf(task), budget.intervals, {});
  OptimizerCache tight(kOneThread, task, 1), roomy(kOneThread, task, 64);
  std::vector<Message> messages, none;
  EXPECT_TRUE(tight.improve(budget, {task, plan, {}, 0, {}}, messages).plan ==
              roomy.improve(budget, {task, plan, {}, 0, {}}, none).plan);
  ASSERT_FALSE(messages.empty());
  EXPECT_THAT(messages[0].text, HasSubstr("room for 1;"));
  EXPECT_TRUE(none.empty());
}

Task doomedTask() {
  Task task = taskOn(readTextFile(sourceDir() / "tests/support/doomed.xml"), "[[term]]\nresidual = 'effort'");
  task.optimizer = {.window = 0.3, .worlds = 4, .starts = 1};
  return task;
}

TEST(CheckedMode, PlacesTheStepAtWhichEveryWorldDiverged) {
  Optimization optimization({doomedTask()}, {.threads = 1, .pipeline = {.checked = true}});
  try {
    finish(optimization);
    FAIL() << "nothing diverged";
  } catch (const RunError& error) {
    const double time = optimization.timeOf(error).value_or(0);
    EXPECT_GT(time, 1) << "the window had moved on";
    EXPECT_THAT(error.what(), HasSubstr("step " + std::to_string(std::lround(time / 0.01)) + " ("));
  }
}

TEST(SavedRun, SavingAMotionWhoseRestDivergesChangesNoResult) {
  const ScratchFolder folder;
  expectNoEffect(doomedTask(), kOneThread, 3, [&](Optimization& optimization, int /*iteration*/) {
    EXPECT_THAT(optimization.save(folder / "run.npz"), testing::Optional(HasSubstr("the rest diverges")));
  });
}

TEST(CheckedMode, ChangesNoResultAndNamesTheFirstOverflow) {
  const Task task = briefTask("quadruped");
  const Execution checked{.threads = 1, .pipeline = {.checked = true}};
  expectNoEffect(task, kOneThread, 2,
                 [&](Optimization& optimization, int) { optimization.setExecution(checked); });

  const SearchShape budget = Schedule(task, false).window;
  const Plan plan = extended(task, startOf(task), budget.intervals, {});
  std::vector<Message> messages;
  OptimizerCache(checked, task, 1).improve(budget, {task, plan, {}, 0, {}}, messages);
  ASSERT_GE(messages.size(), 2);
  EXPECT_THAT(messages[0].text,
              testing::ContainsRegex("Kernel 'collide', step [0-9]+ .*, world [0-9]+: .*buffer's 1"));
}

TEST(CheckedMode, NamesACostThatOverflows) {
  Task task = briefTask("cartpole");
  task.terms[0].weight = 1e60;
  Optimization optimization({task}, {.threads = 1, .pipeline = {.checked = true}});
  EXPECT_THAT([&] { optimization.iterate(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("a cost term overflowed")));
}

TEST(GradientNorms, AlongAStoredMotionAreThoseOfItsRollout) {
  const Task task = briefTask("cartpole");
  Optimization optimization({task}, kOneThread);
  const GradientNorms norms = gradientNorms(task, *finish(optimization));
  const GradientCheck check = checkGradient(task, optimization.motion(), kOneThread);
  ASSERT_EQ(std::ssize(norms.byState), task.steps());
  for (int k = 0; k < task.intervals(); ++k) {
    EXPECT_NEAR(norms.byState[k * task.stepsPerInterval()] / check.byState[k], 1, 0.01) << k;
  }
}

TEST(Optimization, TakesNewTargetsTermsAndMethodsInMidRun) {
  Task task = briefTask("runner");
  Optimization optimization({task}, kOneThread);
  const auto lastX = [&](const Iteration& iteration) {
    return iteration.qpos[iteration.steps * task.model->nq];
  };
  for (int i = 0; i < 16; ++i) {
    task.optimizer.method = kMethods[i % 4];
    task.optimizer.window = i == 3 ? 0.3 : task.optimizer.window;
    if (i == 6) task.terms.push_back({.name = "smooth", .residual = Residual::Smoothness});
    optimization.setTask(task);
    optimization.iterate();
  }
  task.optimizer = briefTask("runner").optimizer;
  task.optimizer.refinements = 12;
  optimization.setTask(task);
  EXPECT_GT(lastX(*finish(optimization)), 0.05);
  const PipelineStatus* pipeline = &optimization.pipelineStatus();
  task.terms[0].target.values[0] = -3;
  optimization.setTask(task);
  optimization.iterate();
  EXPECT_EQ(&optimization.pipelineStatus(), pipeline);
  EXPECT_LT(lastX(*finish(optimization)), 0);
}

TEST(Optimization, KeepsItsMotionInAnotherPrecision) {
  Optimization optimization({briefTask("hopper")}, kOneThread);
  const double before = finish(optimization)->loss;
  optimization.setExecution({.threads = 1, .precision = Precision::F64});
  EXPECT_LE(optimization.iterate()->loss, before);
}

TEST(Optimization, GoesOnFromAPastIteration) {
  Optimization optimization({briefTask("hopper")}, kOneThread);
  for (int i = 0; i < 4; ++i) optimization.iterate();
  const auto past = optimization.iterate();
  finish(optimization);
  optimization.continueFrom(*past);
  const auto next = optimization.iterate();
  ASSERT_GT(past->committedSteps, 0);
  EXPECT_EQ(next->committedSteps, past->committedSteps);
  EXPECT_TRUE(
      std::equal(past->qpos.begin(), past->qpos.begin() + 6 * past->committedSteps, next->qpos.begin()));
  const Ghosts shown = optimization.ghosts(5);
  EXPECT_EQ(shown.qpos.size(), 5 * 11 * 6);
  EXPECT_EQ(shown.qpos[4 * 11 * 6 + 1], next->qpos[6 * next->committedSteps + 1]);
}

TEST(Optimization, RefusesToGoOnFromActionsForOtherActuators) {
  Task task = briefTask("hopper");
  Optimization optimization({task}, kOneThread);
  const auto past = optimization.iterate();
  std::ranges::reverse(task.actionSpace.actions);
  optimization.setTask(task);
  EXPECT_THAT(refusal([&] { optimization.continueFrom(*past); }), HasSubstr("other actuators"));
}

TEST(Optimization, GetsItsMotionBackWhenEditsAreUndone) {
  const Task task = briefTask("hopper");
  Optimization optimization({task}, kOneThread);
  finish(optimization);
  const Plan before = optimization.motion();
  for (Task longer = task; longer.seconds < 1;) {
    longer.seconds += 0.1;
    ASSERT_FALSE(optimization.keepsProgress(longer));
    optimization.setTask(longer);
    optimization.iterate();
  }
  const size_t iterations = optimization.losses().size();
  optimization.setTask(task);
  EXPECT_EQ(optimization.motion().controls.values, before.controls.values);
  const ScratchFolder folder;
  optimization.save(folder / "run.npz");
  EXPECT_GT(openProblem(folder / "run.npz").history.size(), 4);
  EXPECT_EQ(optimization.iterate()->index, iterations);
}

TEST(LiveControl, RecoversFromAShoveAndSlowsTheClockWhenLate) {
  Task task = openProblem("cartpole").task;
  task.start.qpos = {0, 0};
  for (Term& term : task.terms) term.span = {};
  Optimization optimization({task}, kOneThread);
  EXPECT_EQ(optimization.drive(0.015)->committedSteps, 0);
  EXPECT_EQ(optimization.drive(0.015)->committedSteps, 2);
  EXPECT_EQ(optimization.drive(5)->committedSteps, 10);
  optimization.shove(2, {0, -0.1, 1.6}, {0.1, 0, 0});
  float widest = 0, last = 0;
  for (int i = 0; i < 75; ++i) widest = std::max(widest, last = std::abs(optimization.drive(0.04)->qpos[1]));
  EXPECT_GT(widest, 0.02);
  EXPECT_LT(last, 0.01);
  EXPECT_NEAR(optimization.drive(0)->startTime, 3.12, 1e-9);
}

TEST(LiveControl, KeepsTheControlsThatAreOnTheirWay) {
  constexpr int kLag = 3;
  const ScratchFolder folder;
  const auto file = folder.write("late.xml", R"(<mujoco><option timestep="0.01"/>
      <worldbody><body><joint name="j" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body></worldbody>
      <actuator><motor name="m" joint="j" ctrlrange="-5 5" delay="0.03" nsample="3"/></actuator>
      <sensor><actuatorfrc actuator="m"/></sensor></mujoco>)");
  const Task task = openProblem(file, {.goal = {.qpos = {0.5}}}).task;
  Optimization optimization({task}, kOneThread);
  const SharedIteration before = optimization.drive(0.1), after = optimization.drive(0.1);
  ASSERT_GE(before->committedSteps, kLag);
  const std::vector<float> forces = sensorData(*task.model, *after);
  for (int step = 0; step < 2 * kLag; ++step) {
    const float sent =
        step < kLag ? before->ctrl[before->committedSteps + step - kLag] : after->ctrl[step - kLag];
    EXPECT_GT(std::abs(sent), 0.01);
    EXPECT_NEAR(forces[step], sent, 1e-5);
    EXPECT_NEAR(after->qvel[step + 1] - after->qvel[step], 0.01 * sent, 1e-5);
  }
}

TEST(SavedRun, DamageIsRefusedByName) {
  const ScratchFolder folder;
  Optimization optimization({briefTask("cartpole")}, kOneThread);
  optimization.iterate();
  optimization.save(folder / "run.npz");
  std::string bytes = readBinaryFile(folder / "run.npz", 1 << 24);
  EXPECT_THAT(refusal([&] { openProblem(folder.write("cut.npz", bytes.substr(0, bytes.size() / 2))); }),
              HasSubstr("cut off"));
  bytes[bytes.find("qpos.npy") + 60] ^= 0x55;
  EXPECT_THAT(refusal([&] { openProblem(folder.write("bad.npz", bytes)); }), HasSubstr("damaged"));
  EXPECT_THAT(refusal([&] { openProblem(folder / "run.npz", {.goal = {.seconds = 1}}); }),
              HasSubstr("--save-task"));
}

TEST_P(EachMethod, GivesTheSameBitsAfterAnIterationWasStopped) {
  expectNoEffect(briefTask("hopper", GetParam()), kOneThread, 12, [](Optimization& optimization, int i) {
    int launches = 0;
    EXPECT_EQ(optimization.iterate([&] { return ++launches > 20 * i; }), nullptr);
    EXPECT_EQ(launches, 20 * i + 1);
  });
}

/// A servo lifts a weight, with ten steps in an interval.
Task liftingTask(const std::string& actuator, const std::string& optimizer) {
  return taskOn(
      "<mujoco><worldbody><body name='arm'><joint name='j' axis='0 1 0' armature='0.1'/>"
      "<geom pos='0.3 0 0' size='0.05'/></body></worldbody><actuator><position joint='j' " +
          actuator + " ctrlrange='-2 2'/></actuator></mujoco>",
      "seconds = 0.4\n[optimizer]\nwindow = 0.2\n" + optimizer +
          "\n[[term]]\nresidual = 'joint_position'\ntarget = [-0.5]\n");
}

TEST(CoarseSearch, CommitsAndDrivesOnlyTheTrueModelsMotion) {
  const Task task = liftingTask("kp='20' kv='1'", "timestep = 0.01");
  const auto expectTrue = [&](const Iteration& iteration) {
    ASSERT_GT(iteration.committedSteps, 0);
    WorldInput input{{iteration.qpos[0]}, {iteration.qvel[0]}};
    input.ctrl.assign(iteration.ctrl.begin(), iteration.ctrl.begin() + iteration.committedSteps);
    const WorldResult replay =
        runWorlds(*task.model, {input}, iteration.committedSteps, Gradients::Off, kOneThread).front();
    for (int step = 0; step <= iteration.committedSteps; ++step)
      EXPECT_NEAR(replay.qpos[step], iteration.qpos[step], 1e-6);
  };
  Optimization coarse({task}, kOneThread), fine({liftingTask("kp='20' kv='1'", "")}, kOneThread);
  for (int i = 0; i < 6; ++i) EXPECT_NE(coarse.iterate()->loss, fine.iterate()->loss);
  expectTrue(*coarse.iterate());
  expectTrue(*coarse.drive(0.1));
  const auto last = finish(coarse);
  expectTrue(*last);
  EXPECT_NEAR(last->loss / finish(fine)->loss, 1, 0.05);
}

TEST(CoarseSearch, IsOfferedOnlyWhereItLeavesThePhysicsNearlyTheSame) {
  constexpr double kLongWindow = 1000;
  const auto offered = [](const std::string& actuator, double window) {
    return coarseTimestep(*liftingTask(actuator, "").model, window);
  };
  EXPECT_EQ(offered("kp='20'", kLongWindow), 0.005);
  EXPECT_EQ(offered("kp='20'", 1), std::nullopt);
  EXPECT_EQ(offered("kp='20000'", kLongWindow), 0.0027);  // sqrt(0.1476 kg m^2 / kp)
  EXPECT_EQ(offered("kp='20' kv='100'", kLongWindow), std::nullopt);
  EXPECT_EQ(offered("kp='20' timeconst='0.01'", kLongWindow), std::nullopt);
  EXPECT_THAT(refusal([] { liftingTask("delay='0.004' nsample='3'", "timestep = 0.01"); }),
              HasSubstr("delayed controls"));
}

TEST(Scenes, BodiesThatNothingTouchesChangeNeitherTheMotionNorItsGains) {
  constexpr Execution kExact{.threads = 1, .precision = Precision::F64};
  constexpr int kIdleDofs = 18, kDrivenDofs = 19;
  const Task alone = ramTask(0), beside = ramTask(kIdleDofs / 6);
  Optimization whole({alone}, kExact), reduced({beside}, kExact);
  for (int i = 0; i < 3; ++i) {
    const auto iteration = reduced.iterate();
    EXPECT_NEAR(iteration->loss / whole.iterate()->loss, 1, 1e-7);
    const auto grew = testing::Field(&Message::text, HasSubstr("moved 19 degrees of freedom"));
    EXPECT_THAT(iteration->messages, testing::Contains(grew).Times(i == 0 ? 1 : 0));
  }
  EXPECT_LT(reduced.losses().back(), 0.9 * restingLoss(beside));

  const Rows expected = trackingGains(alone, whole.motion()), gains = trackingGains(beside, reduced.motion());
  for (int j = 0; j < gains.width; ++j) {
    const int half = j / beside.model->nv, dof = j % beside.model->nv - kIdleDofs;
    EXPECT_NEAR(gains[0][j], dof < 0 ? 0 : expected[0][half * kDrivenDofs + dof], 1e-6) << j;
  }
}

TEST(GpuScenes, AgreeWithTheCpu) {
  if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
  const Task task = ramTask(30);
  Optimization onGpu({task}, {.device = availableDevices().devices[1].number, .precision = Precision::F64}),
      onCpu({task}, {.precision = Precision::F64});
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(onGpu.iterate()->loss / onCpu.iterate()->loss, 1, 1e-4);
}

/// Stages, expressions and a constraint; distances; servos that are late; and a loop.
TEST(GpuTasks, AgreeWithTheCpuAndAcrossGraphModes) {
  if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
  for (const std::string name : {"pick", "wall", "runner", "loop"}) {
    Task task = briefTask(name);
    task.outcomes.clear();
    task.optimizer.refinements = 1;
    task.uncertainty.variants = 3;
    task.uncertainty.delay = 0.01;
    for (Term& term : task.terms) {
      term.period = 0.2;
      term.span = {.final = term.span.final};
    }
    if (name == "runner") task = withAssignments(task, {"actions.servo=true"});
    Execution gpu{.device = availableDevices().devices[1].number, .precision = Precision::F64};
    Optimization onGpu({task}, gpu), onCpu({task}, {.precision = Precision::F64});
    for (int i = 0; i < 2; ++i) EXPECT_NEAR(onGpu.iterate()->loss / onCpu.iterate()->loss, 1, 1e-4) << name;
    gpu.precision = Precision::F32;
    expectNoEffect(task, gpu, 9, [&](Optimization& optimization, int i) {
      gpu.pipeline.mode = kLaunchModes[i % kLaunchModes.size()];
      optimization.setExecution(gpu);
    });

    finish(onGpu);
    const Plan motion = onGpu.motion();
    const auto drift = [&](int device) {
      return runTrials(task, motion, openLoop(task, motion), *openDevice(device, 1), Precision::F64, 2, {1})
          .all[1]
          .drift;
    };
    EXPECT_NEAR(drift(gpu.device) / drift(kCpu), 1, 1e-3) << name;
  }
}

class GpuOptimization : public testing::TestWithParam<Method> {
 protected:
  void SetUp() override {
    if (availableDevices().devices.size() < 2) GTEST_SKIP() << availableDevices().whyNoGpu;
    gpu_.device = availableDevices().devices[1].number;
    setenv("XDG_CACHE_HOME", (cache_ / "").c_str(), 1);
    task_.optimizer.worlds = 37;
    task_.optimizer.starts = 3;
    if (GetParam() == Method::Ensemble) task_.uncertainty.variants = 3;
  }

  Task task_ = briefTask("quadruped", GetParam());
  Execution gpu_;
  ScratchFolder cache_;
};
INSTANTIATE_TEST_SUITE_P(, GpuOptimization, testing::ValuesIn(kMethods), nameOf);

TEST_P(GpuOptimization, GivesTheSameBitsAcross200TogglesOfTheGraph) {
  expectNoEffect(task_, gpu_, 201, [&](Optimization& optimization, int i) {
    gpu_.pipeline.mode = kLaunchModes[i % kLaunchModes.size()];
    optimization.setExecution(gpu_);
  });
  for (const LaunchMode mode : kLaunchModes) {
    gpu_.pipeline.mode = mode;
    EXPECT_EQ(Optimization({task_}, gpu_).iterate()->timing.mode, mode);
  }
}

TEST_P(GpuOptimization, GivesTheSameBitsAfterAnIterationWasStopped) {
  expectNoEffect(task_, gpu_, 6, [&](Optimization& optimization, int i) {
    gpu_.pipeline.mode = kLaunchModes[i % kLaunchModes.size()];
    optimization.setExecution(gpu_);
    EXPECT_EQ(optimization.iterate([] { return true; }), nullptr);
  });
}

TEST_P(GpuOptimization, GivesTheSameBitsAtEveryBlockSize) {
  expectNoEffect(task_, gpu_, kLargestBlock / kWarpSize, [&](Optimization& optimization, int i) {
    for (const Stage stage : kStages) {
      const int largest = optimization.pipelineStatus().stages[stage].largestBlockSize;
      gpu_.pipeline.blockSize[stage] = std::min(kWarpSize * (i + 1), largest);
    }
    optimization.setExecution(gpu_);
  });
}

TEST_P(GpuOptimization, GivesTheSameBitsAfterASweepOrWhenChecked) {
  EXPECT_FALSE(Optimization({task_}, gpu_).pipelineStatus().swept);
  expectNoEffect(task_, gpu_, 4, [&](Optimization& optimization, int i) {
    const BlockSweep sweep = optimization.sweepBlockSizes();
    for (const Stage stage : kStages) {
      const StageStatus& status = optimization.pipelineStatus().stages[stage];
      EXPECT_EQ(std::ssize(sweep.times[stage]), status.largestBlockSize / kWarpSize);
      EXPECT_EQ(status.blockSize, sweep.fastest(stage));
    }
    gpu_.pipeline.checked = i % 2 == 1;
    optimization.setExecution(gpu_);
  });
  EXPECT_TRUE(Optimization({task_}, {.device = gpu_.device}).pipelineStatus().swept);
}

TEST_P(GpuOptimization, AgreesWithTheCpu) {
  gpu_.precision = Precision::F64;
  Optimization onGpu({task_}, gpu_), onCpu({task_}, {.precision = Precision::F64});
  // Noise is drawn in f32, whose functions round differently on the two.
  for (int i = 0; i < 2; ++i) EXPECT_NEAR(onGpu.iterate()->loss / onCpu.iterate()->loss, 1, 1e-4);
}

TEST_P(GpuOptimization, KeepsItsProgressAcrossDevices) {
  Optimization optimization({task_}, gpu_);
  std::shared_ptr<const Iteration> before = optimization.iterate();
  for (int i = 0; i < 16; ++i) {
    const bool wasFinished = optimization.finished();
    optimization.setExecution(i % 2 == 0 ? kOneThread : gpu_);
    const auto after = optimization.iterate();
    ASSERT_GE(after->committedSteps, before->committedSteps);
    if (before->committedSteps < optimization.totalSteps() &&
        after->committedSteps < optimization.totalSteps()) {
      EXPECT_TRUE(std::equal(before->qpos.begin(),
                             before->qpos.begin() + before->committedSteps * task_.model->nq,
                             after->qpos.begin()));
    }
    EXPECT_TRUE(!wasFinished || after->loss <= before->loss);
    before = after;
  }
  EXPECT_LT(before->loss, restingLoss(task_));
}

TEST_P(GpuOptimization, ChangesWeightsWithNoNewCapture) {
  Optimization optimization({task_}, gpu_);
  EXPECT_GT(optimization.iterate()->termLosses[0], 0);
  const double captureMs = optimization.pipelineStatus().captureMs;
  task_.terms[0].weight = 0;
  optimization.setTask(task_);
  EXPECT_EQ(optimization.iterate()->termLosses[0], 0);
  EXPECT_EQ(optimization.pipelineStatus().captureMs, captureMs);
}

}  // namespace
}  // namespace kinegraph::test

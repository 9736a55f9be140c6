// Planning for a wrong model: several tries, a window that coasts, and feedback on loose bodies.
#include "sim/run/feedback.hpp"
#include "sim/run/progress.hpp"
#include "tests/optim/fixtures.hpp"

namespace kinegraph::test {
namespace {

/// A servo, whose setpoint goes up to 0.2 m, is to bring a slider to the target.
Task sliderTask(const std::string& optimizer, double target = 0.1) {
  return taskOn(
      R"(<mujoco><option timestep="0.01"/><worldbody><body><joint name="x" type="slide" axis="1 0 0"/>
      <geom size="0.1" mass="1"/></body></worldbody>
      <actuator><position joint="x" kp="400" kv="40" ctrlrange="-0.2 0.2"/></actuator></mujoco>)",
      fmt::format("seconds = 3\n[optimizer]\nwindow = 0.4\nstarts = 1\n{}\n"
                  "[[term]]\nname = 'there'\nresidual = 'joint_position'\njoints = 'x'\ntarget = {}\n"
                  "weight = 100\n[[term]]\nresidual = 'effort'\nweight = 0.01\n"
                  "[[outcome]]\nterm = 'there'\nfrom = -0.2\nwithin = 0.02\n",
                  optimizer, target));
}

struct Finished {
  int iterations = 0;
  std::vector<int> passes;  // the iterations of each
  bool met = false;
};

Finished finished(const Task& task) {
  Optimization optimization({task}, kOneThread);
  Finished found;
  for (bool refining = true; !optimization.finished(); ++found.iterations) {
    const bool passing = optimization.iterate()->activity.find("refining") == std::string::npos;
    if (passing && refining) found.passes.push_back(0);
    found.passes.back() += passing;
    refining = !passing;
  }
  found.met = missedCount(optimization.verdicts()) == 0;
  return found;
}

TEST(Tries, EndWithTheFirstThatHolds) {
  const Finished one = finished(sliderTask("")), several = finished(sliderTask("tries = 3"));
  EXPECT_TRUE(several.met);
  EXPECT_EQ(several.passes, one.passes);
  EXPECT_EQ(several.iterations, one.iterations);
}

/// Its motion arrives just in time, and so not in every trial.
Task hurriedTask(const std::string& optimizer) {
  Task task = sliderTask(optimizer);
  task.outcomes[0].within = 1e-3;
  task.actionSpace.actions[0].high = 0.1;  // so no feedback makes up for a push that comes late
  task.uncertainty.gains = task.uncertainty.mass = 0.9;
  task.uncertainty.share = 1;
  task.seconds = 0.7;
  return task;
}

TEST(Tries, AreAllMadeWhileTheTrialsFailAndProgressNeverFallsBack) {
  const Task task = hurriedTask("tries = 3\nmethod = 'sampling'\nnoise = 0.05");
  EXPECT_EQ(finished(task).passes.size(), 3);
  Optimization optimization({task}, kOneThread);
  for (double done = 0; !optimization.finished();) {
    optimization.iterate();
    EXPECT_GE(optimization.completion(), std::exchange(done, optimization.completion()));
  }
}

TEST(Tries, EndWhenOneRepeatsTheBest) {
  const Finished found = finished(hurriedTask("tries = 9\nmethod = 'ilqg'"));
  EXPECT_TRUE(found.met);
  EXPECT_EQ(found.passes.size(), 2);
}

TEST(Tries, LeaveAFinishedMotionToBeRefinedFurther) {
  Task task = openProblem("cartpole").task;
  task.optimizer.refinements = 3;
  task.optimizer.tries = 2;
  Optimization optimization({task}, kOneThread);
  finish(optimization);
  ASSERT_GT(missedCount(optimization.verdicts()), 0);
  for (int i = 0; i < 40; ++i) optimization.iterate();
  EXPECT_EQ(missedCount(optimization.verdicts()), 0);
}

TEST(Tries, AreRankedByOutcomesThenTrialsThenCost) {
  const Task task = sliderTask("tries = 20");
  Progress progress;
  const auto wins = [&](double cost, std::optional<double> share) {
    Plan motion = extended(task, startOf(task), task.intervals(), {});
    motion.termCosts.values[0] = motion.actions.values.back() = cost;
    const bool won = endTry(task, {task, false}, {}, motion, share, progress);
    EXPECT_EQ(progress.best.cost() == cost, won);
    return won;
  };
  EXPECT_TRUE(wins(1, std::nullopt));
  EXPECT_TRUE(wins(2, 0));
  EXPECT_TRUE(wins(5, 0.85));
  EXPECT_FALSE(wins(3, 0.8));
  EXPECT_FALSE(wins(6, 0.85));
  EXPECT_TRUE(wins(4, 0.85));
  EXPECT_FALSE(progress.finished);
  EXPECT_TRUE(wins(7, 0.95));
  EXPECT_TRUE(progress.finished);
  EXPECT_FALSE(wins(0.5, std::nullopt));
  EXPECT_TRUE(progress.finished);
}

TEST(Tries, SettleForTheNeededShareOnceHalfAreSpent) {
  const Task task = sliderTask("tries = 5");
  Progress progress;
  for (Plan motion = extended(task, startOf(task), 1, {}); !progress.finished; ++motion.actions.values.back())
    endTry(task, {task, false}, {}, motion, 0.85, progress);
  EXPECT_EQ(progress.tries, 3);
}

TEST(Tries, ResumeToTheBitAndSurviveAStopInTheirTrials) {
  const ScratchFolder folder;
  Task task = briefTask("hopper", Method::Sampling);
  task.optimizer.tries = 3;
  task.outcomes = {{.term = task.terms[0].name, .within = 1e9}};
  Optimization calm({task}, kOneThread);
  std::optional<Optimization> broken(std::in_place, Problem{task}, kOneThread);
  int stopped = 0;
  for (int i = 0; i < 40; ++i) {
    // Ever later, until the iteration gets to its end.
    std::shared_ptr<const Iteration> next;
    for (int patience = 1; !next; patience *= 2) {
      const StopCheck stops = [&, asked = 0]() mutable { return ++asked > patience; };
      next = broken->iterate({}, stops);
      stopped += !next;
    }
    ASSERT_EQ(next->qpos, calm.iterate()->qpos) << i;
    ASSERT_EQ(broken->finished(), calm.finished()) << i;
    if (i % 5 != 0) continue;
    broken->save(folder / "run.npz");
    broken.emplace(openProblem(folder / "run.npz"), kOneThread);
  }
  EXPECT_GT(stopped, 0);
}

TEST(Coasting, ShortensAPassThatHasArrived) {
  const Finished coasting = finished(sliderTask("coast = 0.4"));
  EXPECT_TRUE(coasting.met);
  EXPECT_LT(2 * coasting.passes.at(0), finished(sliderTask("")).passes.at(0));
}

TEST(Coasting, NeverMovesLessThanACommit) {
  const Schedule schedule(sliderTask("coast = 1e-9"), false);
  EXPECT_EQ(schedule.coast, schedule.commit);
}

TEST(Coasting, GoesByTheMeasureOfEachOutcome) {
  Task task = sliderTask("coast = 0.4");
  Track& target = task.terms[0].target = {.times = {}};
  for (int i = 0; i <= 150; ++i) {  // too quick to follow, and 0.05 m to either side
    target.times.push_back(0.02 * i);
    target.values.push_back(i % 2 == 0 ? 0.05 : 0.15);
  }
  const int whole = finished(task).passes.at(0);
  task.outcomes[0].measure = Measure::SignedAverage;
  EXPECT_LT(2 * finished(task).passes.at(0), whole);
}

TEST(Coasting, GivesUpOnAPassThatIsStuckUnlessItIsTheLastHope) {
  const int whole = finished(sliderTask("", 0.5)).passes.at(0);
  const Finished found = finished(sliderTask("coast = 0.4\ntries = 2", 0.5));
  ASSERT_EQ(found.passes.size(), 2);
  EXPECT_LT(2 * found.passes[0], whole);
  EXPECT_EQ(found.passes[1], whole);
  EXPECT_FALSE(found.met);
}

/// A slider is to stand beneath a ball that floats, and which lies elsewhere in each variant.
Task shadowingTask() {
  return taskOn(R"(<mujoco><option timestep="0.01" gravity="0 0 0"/><worldbody>
      <body name="slider"><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
      <body name="ball" pos="0 0 1"><freejoint/><geom size="0.3"/></body></worldbody>
      <actuator><position joint="x" kp="400" kv="40" ctrlrange="-1 1"/></actuator></mujoco>)",
                "seconds = 1.5\n[optimizer]\nmethod = 'ensemble'\nwindow = 0.4\nnoise = 0.05\n"
                "[uncertainty]\nobjects = 0.1\n"
                "[[term]]\nname = 'beneath'\nexpression = 'pos(slider).x - pos(ball).x'\nweight = 100\n");
}

TEST(Ensemble, FindsTheGainThatVariantsOnOppositeSidesNeed) {
  const Task task = shadowingTask();
  Optimization optimization({task}, kOneThread);
  finish(optimization);
  const Plan motion = optimization.motion();
  // The setpoint should move as the ball does along x, and not as it does along y.
  const std::span<const double> gain = motion.gains[motion.intervals - 20];
  EXPECT_NEAR(gain[1] * task.actionSpace.actions[0].scale, 1, 0.25);
  EXPECT_NEAR(gain[2] * task.actionSpace.actions[0].scale, 0, 0.25);
}

TEST(MeanJacobians, LeaveOutStepsAtWhichALooseBodyHasStrayed) {
  const Task task = ramTask(0);
  Optimization optimization({task}, kOneThread);
  optimization.iterate();
  const Plan motion = optimization.motion();
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  const auto gainsWithFirstBallOffBy = [&](const std::vector<double>& shifts) {
    std::vector<Rows> ways;
    for (const double shift : shifts) {
      Rows& way = ways.emplace_back(motion.states);
      for (int step = 0; step < way.count(); ++step)
        way.values[static_cast<size_t>(step) * way.width + 1] += shift;
    }
    const std::unique_ptr<TrackingGains> regulator = TrackingGains::about(task, motion, *cpu, Precision::F64);
    regulator->heedLooseBodies();
    EXPECT_TRUE(regulator->averageOver(ways));
    return regulator->gains(1);
  };
  EXPECT_TRUE(gainsWithFirstBallOffBy({0.02, 0.04}) == gainsWithFirstBallOffBy({0.02}));
  EXPECT_FALSE(gainsWithFirstBallOffBy({0.02}) == gainsWithFirstBallOffBy({}));
}

}  // namespace
}  // namespace kinegraph::test

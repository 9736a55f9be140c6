// The window's state and the optimiser's thread, under thousands of random changes. The presets
// `thread-sanitizer` and `address-sanitizer` make the most of it.
#include <gtest/gtest.h>

#include <random>

#include "app/state/app_state.hpp"
#include "tests/optim/fixtures.hpp"

namespace kinegraph {
namespace {

class Meddler {
 public:
  Meddler() : state_(loadDocument("runner", small_), {.threads = 2}, {}, {}) {}

  /// One change, and one frame.
  void meddle() {
    constexpr std::array kChanges{&Meddler::changeExecution, &Meddler::changeTask, &Meddler::changePace,
                                  &Meddler::scrub};
    (this->*kChanges[below(kChanges.size())])();
    if (below(200) == 0) state_.open(std::array{"runner", "cartpole", "hopper"}[below(3)], small_);
    drawFrame();
  }

  void drawFrame() {
    state_.commit();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    state_.update(0.02);
  }

  AppState& state() { return state_; }

 private:
  int below(size_t count) { return static_cast<int>(random_() % count); }

  void changeExecution() {
    const std::vector<DeviceInfo>& devices = availableDevices().devices;
    OptimizerThread& optimizer = state_.optimizer;
    if (below(20) == 0) optimizer.setDevice(devices[below(devices.size())].number);
    optimizer.setLaunchMode(kLaunchModes[below(kLaunchModes.size())]);
    optimizer.setBlockSize(kStages[below(kStages.size())], kWarpSize * below(3));
    optimizer.setChecked(below(8) == 0);
  }

  void changeTask() {
    Task task = *state_.document.task();
    if (below(4) == 0) task.optimizer.method = static_cast<Method>(below(kMethodNames.size()));
    task.terms[below(task.terms.size())].weight = 1 + below(5);
    for (Term& term : task.terms) term.span = {};
    state_.document.edits.edit(task);
  }

  void changePace() {
    if (below(20) == 0) state_.setLive(!state_.wishes.live);
    if (below(30) == 0) state_.restart();
    state_.wishes.running = below(4) != 0;
    state_.settings.ghosts = 4 * below(2);
  }

  void scrub() {
    state_.playback.stepIteration(state_.document.history, below(7) - 3);
    state_.playback.time = 0.01 * below(30);
  }

  const ProblemOptions small_{.goal = {.seconds = 0.2},
                              .worlds = 4,
                              .assignments = {"optimizer.window=0.1", "optimizer.starts=2",
                                              "policy.window=0.04", "policy.actor=16", "policy.critic=16"}};
  std::mt19937 random_;
  AppState state_;
};

class Stress : public testing::Test {
 protected:
  Stress() {
    for (const char* home : {"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"})
      setenv(home, (folder_ / home).c_str(), 1);
  }

 private:
  test::ScratchFolder folder_;
};

TEST_F(Stress, ALimitThatTheWindowHasNotYetSeenPausesTheOptimiserButNotLiveControl) {
  for (const bool live : {false, true}) {
    AppState state(loadDocument("cartpole", {.goal = {.seconds = 0.2}}), {.threads = 1}, {.iterations = 1},
                   {});
    state.commit();
    for (std::vector<SharedIteration> unseen; state.optimizer.collect(unseen).halts == 0;)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (live) state.setLive(true);
    state.update(0);
    EXPECT_EQ(state.wishes.running, live);
  }
}

TEST_F(Stress, ThousandsOfRandomChangesRaiseNoErrorAndTheRunGoesOn) {
  Meddler meddler;
  AppState& state = meddler.state();
  for (int i = 0; i < 4000; ++i) {
    meddler.meddle();
    ASSERT_EQ(std::ssize(state.moment.qpos), state.document.model().nq);
  }
  while (!state.loading().empty()) meddler.drawFrame();
  state.setLive(false);
  const size_t kept = state.document.history.kept().size();
  while (state.document.history.kept().size() < kept + 3 && !state.status.failed) meddler.drawFrame();
  EXPECT_GT(state.documentNumber(), 5);
  for (const LogEntry& entry : state.log.entries()) EXPECT_NE(entry.severity, Severity::Error) << entry.text;
}

}  // namespace
}  // namespace kinegraph

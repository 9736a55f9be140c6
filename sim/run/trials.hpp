// A motion replayed with its feedback, just as a saved run gives them, or a policy; on models that are a
// little wrong.
#pragma once

#include "sim/device/device.hpp"
#include "sim/run/verdict.hpp"

namespace kinegraph {

/// At each physics step,  u = clip(ctrl + gain (x - the motion's x), low, high),  in the model's own
/// controls.
struct Replay {
  Rows ctrl;   // [steps][nu]
  Rows gains;  // [steps][nu by (2 nv + na)]
  std::vector<double> low, high;
};

struct Trial {
  std::vector<Verdict> verdicts;  // on all but loops and the outcomes about actions, which are the plan's own
  bool diverged = false;
  double drift = 0;  // the mean distance of qpos from the motion's

  bool met() const { return !diverged && missedCount(verdicts) == 0; }
  bool misses(const std::string& term) const;
};

struct Trials {
  std::vector<Trial> all;
  Ghosts ghosts;  // of the first few, at each interval

  int metCount() const;
  double share() const {
    return all.empty() ? 0 : static_cast<double>(metCount()) / static_cast<double>(all.size());
  }
};

/// Tries any feedback for one whole or cut motion, always in the same worlds.
class TrialRunner {
 public:
  /// The device and the motion must outlive it.
  TrialRunner(const Task& task, const Plan& motion, Device& device, Precision precision, int count,
              RandomKey key);
  ~TrialRunner();

  Trials run(const Replay& replay);
  /// [steps + 1], of each of the first trials of the latest run.
  std::vector<Rows> states(int trials) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// For any number of trials, a batch at a time.
Trials runTrials(const Task& task, const Plan& motion, const Replay& replay, Device& device,
                 Precision precision, int count, RandomKey key);

struct Training;
/// A policy from the task's start and under its script of commands, with the noise of its observations.
Trials runTrials(const Task& task, const Training& policy, Device& device, Precision precision, int count,
                 RandomKey key);

/// A line on the share that meets everything.
std::string summaryOf(const Task& task, const Trials& trials);
/// That, and a line for each outcome that some trial misses.
std::string describe(const Task& task, const Trials& trials);

}  // namespace kinegraph

// One optimisation of a motion, as the window and the commands see it.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/rollout/choose_precision.hpp"
#include "sim/run/iteration.hpp"
#include "sim/run/verdict.hpp"
#include "sim/task/goal.hpp"

namespace kinegraph {

struct Progress;
struct Training;
struct Trials;

/// What to optimise. A saved run brings its progress and some of its past iterations.
struct Problem {
  Task task;
  std::shared_ptr<const Progress> progress;
  std::vector<std::shared_ptr<const Iteration>> history;  // by rising index, with gaps in a long run
  std::optional<Precision> precision;                     // that it was saved in, or is asked for
  int firstRival = 0;  // the losses of iterations before this one are of another task or motion
};

/// What the command line changes in a file's task.
struct ProblemOptions {
  Goal goal;
  std::optional<Integrator> integrator;
  std::optional<std::uint64_t> seed;
  std::optional<int> worlds;
  std::optional<Method> method;
  std::vector<std::string> assignments;  // see withAssignments
  bool floating = false;                 // a URDF robot gets a free base and a floor
  std::string guess;                     // a saved run or a table, whose controls the search starts from
  bool beginningOnly = false;  // `goal.seconds` picks out a part of the motion, so later spans are no mistake
};

/// Opens a model, a task (.toml), a saved run (.npz) or the name of a bundled task; the default task
/// if `file` is empty. Throws InputError. Any thread may call it.
Problem openProblem(const std::string& file, const ProblemOptions& options = {});

PrecisionChoice choosePrecision(const Problem& problem);

/// Whether `openProblem` takes the file for a bare model.
bool isModelFile(const std::string& file);
bool isRunFile(const std::string& file);

/// The same choices on another device, but for those that belong to one card.
Execution movedTo(int device, Execution execution);

/// One thread at a time may use it. Whatever throws leaves it able to go on from its last iteration.
class Optimization {
 public:
  Optimization(Problem problem, const Execution& execution);
  ~Optimization();

  /// Null if `stops` cut it short, which only the CPU heeds; the next call then does the same iteration.
  /// The trials at the end of a try take long, and give way to `stopsTrials` as well.
  std::shared_ptr<const Iteration> iterate(const StopCheck& stops = {}, const StopCheck& stopsTrials = {});

  /// Whether the motion is whole and as good as `optimize` would leave it. Iterating further improves it.
  bool finished() const;
  /// On the best motion, once it is finished.
  const std::vector<Verdict>& verdicts() const;
  /// The best motion with its feedback, or the policy, on fresh variants of the model. Null until it is
  /// finished, or if `stops` cut them short; else valid until the next call that is not const.
  const Trials* trials(const StopCheck& stops = {});
  /// The same in `count` other worlds, which the key chooses.
  std::optional<Trials> trials(int count, RandomKey key, const StopCheck& stops);
  /// Null if none has been trained; else valid until the next call that is not const.
  const Training* policy() const;
  /// From 0 to 1, which is `finished`.
  double completion() const;
  int totalSteps() const;
  /// Of every iteration so far.
  const std::vector<double>& losses() const;
  /// The first iteration since the last change of task, restart or branch.
  int firstRival() const;

  /// Up to `most` worlds of the latest iteration.
  Ghosts ghosts(int most) const;

  const Task& task() const;
  /// Takes effect at the next iteration. Weights, targets, norms and spans change with no new capture; other
  /// terms or another optimiser keep the motion; another model, start, horizon or action space restarts.
  /// A motion or policy that is displaced comes back with the next task that it fits.
  void setTask(Task task);
  /// Whether `setTask` would go on from the present motion and policy.
  bool keepsProgress(const Task& task) const;
  /// Forgets the motion and plans it afresh. Iterations go on counting.
  void restart();
  /// Goes on from the motion of a past iteration of this task's shape, and forgets better ones.
  void continueFrom(const Iteration& past);

  /// Live control: plans once from the robot's present state, then moves the robot on by `wallSeconds`, the
  /// real time since the last call, but never by more than the optimiser's `commit`. The result's committed
  /// steps, which may be none, are what the robot did; the rest is its plan. `iterate`'s motion is untouched.
  /// `command` takes the place of the task's script.
  std::shared_ptr<const Iteration> drive(double wallSeconds, const Twist& command = {});
  /// Strikes the live robot at a point, with an impulse in N s; both in the world.
  void shove(int body, const Vec3d& point, const Vec3d& impulse);
  /// Moves a loose body beside the live robot, and leaves it at rest.
  void shift(int body, const Vec3d& by);
  /// Puts the live robot back at the task's start.
  void resetLiveRobot();

  /// The best motion (plan.hpp). Whatever is not yet planned is simulated with actuators at rest, or
  /// left out if it diverges.
  Plan motion();
  /// Writes the saved run of docs/formats.md; after a failure the file is as it was. Returns a warning if
  /// its motion is cut short.
  std::optional<std::string> save(const std::filesystem::path& file);

  /// Changes the graph mode and block sizes in place, or moves to another device with all progress.
  /// It works after a sticky error too, from a copy on the host.
  void setExecution(const Execution& execution);
  const Execution& execution() const;
  /// Gets round an error of `iterate`, `drive` or `provoke`: after a sticky one it moves to the CPU, and
  /// after another it switches the graph off. Returns what it did, as a sentence, or nothing if neither is
  /// left.
  std::optional<std::string> recover(const DeviceError& error);
  /// Commits a real fault (fault.hpp) on the optimisation's own device, and so throws DeviceError.
  [[noreturn]] void provoke(Fault fault);
  /// Where in the motion an error of `iterate` or `provoke` arose, in seconds, if it has a step.
  std::optional<double> timeOf(const RunError& error) const;
  /// What Auto has come to on this device.
  ProductForm products() const;
  const PipelineStatus& pipelineStatus() const;
  /// Milliseconds by stage of an iteration like the next, whose result is dropped.
  PerStage<double> timeStages();
  /// Times the kernels of the latest iteration at every block size; `auto` then takes the fastest.
  BlockSweep sweepBlockSizes();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinegraph

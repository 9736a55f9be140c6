// Motions on the host. All that an optimisation remembers is here rather than on a device, so an iteration
// can be repeated, moved to another device or saved with no further care.
#pragma once

#include <span>
#include <vector>

#include "sim/math/random.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

/// A table of numbers, by rows.
struct Rows {
  int width = 0;
  std::vector<double> values;

  int count() const { return width == 0 ? 0 : static_cast<int>(values.size() / width); }
  std::span<const double> operator[](int row) const {
    return std::span(values).subspan(static_cast<size_t>(row) * width, width);
  }
  void append(std::span<const double> rows) { values.insert(values.end(), rows.begin(), rows.end()); }
  Rows slice(int first, int rows) const;
  /// Of each row, the `count` numbers from `first` on.
  Rows columns(int first, int count) const;
  bool operator==(const Rows&) const = default;
};

/// A stretch of motion. f64 holds an f32 run's numbers exactly.
struct Plan {
  int intervals = 0, hold = 1;  // `hold` physics steps an interval
  Rows states;                  // [steps + 1], as the simulator's
  Rows controls;                // [steps], with those that steer mocap bodies
  Rows actions;                 // [intervals + 1]; the first is the one before the stretch
  Rows gains;                   // [intervals]: actions by Columns::states()
  Rows termCosts;               // [intervals + 1]
  Rows stages;    // [intervals + 1]: the stage and when it began; no columns if the task has none
  Rows variants;  // [intervals + 1]: the states of the other worlds that it was simulated in, if any
  Rows observed;  // [intervals + 1]: what a policy with a history remembers from before each instant

  int steps() const { return intervals * hold; }
  double cost() const;
  Plan slice(int first, int count) const;
  /// With more steps in an interval. The states within one are interpolated, and those at its ends exact.
  Plan resampled(int newHold) const;
  /// Adds a plan that starts where this one ends.
  void append(const Plan& next);
  bool operator==(const Plan&) const = default;
};

/// The task's first state, with no intervals yet.
Plan startOf(const Task& task);

/// [steps + 1][the model's mocap bodies][position, quaternion]; with no columns if none moves.
Rows mocapRows(const Task& task, const Plan& plan);

/// The plan, made `intervals` long by a guess that is yet to be simulated. Beyond the task's own guess,
/// servos stay where they are, and other actuators rest but for a little noise, which breaks symmetries. The
/// plan begins at the task's interval `first`.
Plan extended(const Task& task, Plan plan, int intervals, RandomKey key, int first = 0);

/// The task with what it takes from a plan that begins at its interval `first`: when the stages begin, and
/// the states that loops return to. `past` is the motion before that plan, if it is known.
Task along(Task task, const Plan& plan, int first, const Plan* past = nullptr);

/// [steps][nu]: what the model's own actuators get, whatever servos stand before them.
Rows modelControls(const Task& task, const Plan& plan);

/// The plan cut or extended for a task whose terms may differ. Its costs are to be found again.
Plan refitted(const Task& task, const Plan& plan, int intervals, RandomKey key);

/// Some of the worlds that the latest iteration tried.
struct Ghosts {
  int worlds = 0, rows = 0;
  double startTime = 0, interval = 0;  // of the rows, in seconds
  std::vector<float> qpos;             // [worlds][rows][nq]
  std::vector<float> mocap;            // [worlds][rows][mocap bodies][7]; empty if none moves
  std::vector<bool> failed;            // by world, if they are trials
};

/// What a method carries from one iteration to the next at one place of the window. Parts that are empty, or
/// sized for other settings, start afresh.
struct SearchMemory {
  int age = 0;                    // in iterations
  std::vector<double> centres;    // plans' actions: [intervals + 1][centres][actions]
  std::vector<double> dampings;   // iLQG's, by start
  std::vector<double> moments;    // Adam's
  std::vector<double> stiffness;  // by term: how much more a constraint weighs than its task says
};

}  // namespace kinegraph

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/device/pipeline.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

/// For the log: something that went wrong, or changed by itself.
struct Message {
  std::string text;
  std::string remedy;          // may be empty
  std::string topic;           // the same in messages that differ only in place; may be empty
  std::optional<double> time;  // in the task, in seconds
};

struct FitSnapshot;
struct Ghosts;

/// The outcome of one iteration. It never changes, so any thread may hold it.
struct Iteration {
  int index = 0;
  double loss = 0;
  std::vector<double> termLosses;  // by term; they add up to `loss`
  RunTiming timing;
  int steps = 0;                 // physics steps in the motion
  int committedSteps = 0;        // under a receding window, the steps before the window's plan; else `steps`
  double startTime = 0;          // of the first row, in seconds; 0 but under live control
  std::vector<float> qpos;       // [steps + 1][nq]
  std::vector<float> qvel, act;  // [steps + 1][nv], [steps + 1][na]
  std::vector<float> ctrl;       // [steps][nu]
  std::vector<float> history;    // of delayed controls, at the first row; empty for zeros
  std::vector<float> mocap;      // [steps + 1][mocap bodies][position, quaternion]; empty if none moves
  std::vector<float> steering;   // [steps + 1][the steering coordinates | their rates]
  std::vector<double> actions;   // as in a Plan, for `continueFrom`
  ActionSpace actionSpace;       // what those mean
  int divergedWorlds = 0;
  std::string activity;  // "planning 1.2 of 3 s", "refining"
  std::vector<Message> messages;
  std::shared_ptr<const Ghosts> field;     // of a policy in training; in no saved run
  std::shared_ptr<const FitSnapshot> fit;  // if it is one of a fit in the window
};

using SharedIteration = std::shared_ptr<const Iteration>;

}  // namespace kinegraph

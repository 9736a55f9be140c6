// One optimisation of a motion, as the window and the commands see it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/device/device.hpp"
#include "sim/model/model.hpp"
#include "sim/task/goal.hpp"

namespace kinegraph {

/// What to optimise.
struct Problem {
  std::shared_ptr<const Model> model;
  Goal goal;
  std::uint64_t seed = 0;
  std::optional<int> worlds;  // left out, it suits the device
};

/// The outcome of one iteration. It never changes, so any thread may hold it.
struct Iteration {
  int index = 0;
  double loss = 0;
  RunTiming timing;
  int steps = 0;            // physics steps in the motion
  int committedSteps = 0;   // under a receding window, the steps before the window's plan; else `steps`
  std::vector<float> qpos;  // [steps + 1][nq]
  int divergedWorlds = 0;
  std::vector<std::string> messages;  // for the log: what went wrong or changed by itself
};

/// One thread at a time may use it. Whatever throws leaves it able to go on from its last iteration.
class Optimization {
 public:
  /// Throws InputError for a goal that does not suit the model.
  Optimization(Problem problem, const Execution& execution);
  ~Optimization();

  std::shared_ptr<const Iteration> iterate();

  /// Whether the motion is whole and as good as `optimize` would leave it. Iterating further is allowed.
  bool finished() const;
  int totalSteps() const;

  /// Changes the graph mode and block sizes in place, or moves to another device with all progress.
  /// It works after a sticky error too, from a copy on the host.
  void setExecution(const Execution& execution);
  const Execution& execution() const;
  const PipelineStatus& pipelineStatus() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinegraph

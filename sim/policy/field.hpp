#pragma once

#include "sim/policy/environment.hpp"

namespace kinegraph {

/// Some worlds of a training through its latest windows, for people to look at. Robots with a free root stand
/// in rows around the task's start, where the ground is the same everywhere.
class TrainingField {
 public:
  explicit TrainingField(const Task& task);

  /// Of a round's last windows, so many make a few seconds.
  int windows() const { return windows_; }
  template <class T>
  void record(const Environment<T>& environment);
  Ghosts ghosts() const;

 private:
  struct Robot {
    std::vector<double> qpos, mocap;
    std::array<double, 2> shift{};
  };

  /// `afresh` if it is the first of its episode.
  void add(int world, std::span<const double> state, bool afresh);

  const Task& task_;
  int windows_, rootAddress_ = kNone;
  double spacing_ = 0;
  std::vector<Robot> robots_;
};

}  // namespace kinegraph

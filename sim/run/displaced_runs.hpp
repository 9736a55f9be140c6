// Motions and policies that an edit of the task has displaced, kept so that undoing it brings them back.
#pragma once

#include "sim/run/optimization.hpp"

namespace kinegraph {

/// Whether the motion, and the policy if there is one, can go on under the other task.
bool carriesOver(const Task& from, const Progress& progress, const Task& to);

class DisplacedRuns {
 public:
  /// It keeps a few; those with the shortest histories go first.
  void put(Problem work);
  /// The oldest work that can go on under the task. Any other such work is dropped.
  std::optional<Problem> take(const Task& task);

 private:
  std::vector<Problem> works_;
};

}  // namespace kinegraph

// Goals as the window offers them, and what becomes of a task's edits when its goal changes.
#pragma once

#include "sim/task/goal.hpp"

namespace kinegraph {

/// A sentence if the model can take no goal of this kind; else empty.
std::string whyUnsuited(const Model& model, GoalKind kind);

/// One that says no more than its kind, from the start of `former` and for as long as `task`, which may be
/// null.
Goal goalAfter(const Goal& former, const Task* task, GoalKind kind);

struct Rebased {
  Task task;
  std::vector<std::string> lost;  // the user's terms that counted only in stages which are gone
};

/// `edited` is `before` with the user's edits. Returns `after` with the same edits. Where both change one
/// thing the user has the last word, but for targets and expressions, which say what the goal is.
Rebased withEditsOf(const Task& edited, Task before, Task after);

/// The term that asks the robot to travel at a steady velocity, or null.
const Term* travelTerm(const Task& task);
/// Keeps a title true that names the speed, or the frame that reaches.
void followInTitle(const Task& before, Task& after);

}  // namespace kinegraph

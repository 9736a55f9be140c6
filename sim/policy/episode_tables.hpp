// A task by the age of an episode, since every world has a clock of its own.
#pragma once

#include "sim/motion/plan.hpp"

namespace kinegraph {

/// Whether what the task asks changes in time. An episode is then the task's own motion.
bool needsClock(const Task& task);

/// Without a clock, each term counts all the time. Throws InputError for a task that episodes cannot hold.
Task forEpisodes(Task task);

/// The first term on a velocity, whose x is what `policy.speeds` sets; else kNone.
int commandedTerm(const Task& task);
/// That term's own speed, or 0.
double defaultCommand(const Task& task);

/// action = the guess + middle + half tanh(the network's output).
struct ActionReach {
  double middle, half;
};
std::vector<ActionReach> actionReaches(const Task& task);

/// The task's intervals from `first` on. Beyond its horizon, a task with a clock stays as it ends.
struct Ages {
  int first, count;
};

/// A row of a Cost's schedule, then for each term 1 where it counts.
Rows scheduleByAge(const Task& task, Ages ages);
/// Actions; no columns if there is no guess.
Rows guessByAge(const Task& task, Ages ages);
/// qpos; no columns if the guess has none.
Rows guessedPositionsByAge(const Task& task, Ages ages);
/// The poses of the mocap bodies that follow waypoints, at each physics step.
Rows waypointsByStep(const Task& task, Ages ages);

}  // namespace kinegraph

// Where an optimisation stands, and how one iteration's result moves it on.
//
// Under a receding window, a pass plans the motion piece by piece, and refinement then improves it as a
// whole. When refinement stalls another pass begins, and the best motion of all is kept. Where the task
// allows several tries, each refined motion is put to trials, and those say which is best.
#pragma once

#include "sim/run/schedule.hpp"

namespace kinegraph {

struct Training;

struct Progress {
  std::vector<double> losses;  // one an iteration
  bool receding = false;       // a pass is under way
  bool finished = false;
  Plan committed;  // of this pass; only the first state while refining
  Plan plan;       // being improved; it starts where `committed` ends
  SearchMemory memory;
  Plan best;                                 // the best whole motion; no intervals until there is one
  int tries = 0;                             // motions that have been put to trials
  double standing = 0;                       // of `best` in them: see endTry
  std::shared_ptr<const Training> training;  // of a policy, if there is one; it outlives a change of method

  /// The loss by term of the motion so far, in which the time not yet planned costs as much as its start.
  std::vector<double> termLosses(const Task& task) const;
  /// The best whole motion, or else what is committed and planned.
  Plan motion(const Task& task) const;
};

/// Begins a pass, or the search over the whole horizon; `best` stays.
void beginMotion(const Task& task, const Schedule& schedule, RandomKey key, Progress& progress);

/// Whether a pass is under way, and its window has had its iterations. One that coasts needs only one.
bool isWindowDue(const Task& task, const Schedule& schedule, bool coasting, const Progress& progress);

/// Commits so many intervals of the window, and may end the pass.
void moveWindow(const Task& task, int intervals, RandomKey key, Progress& progress);

/// Takes in an iteration's result, and begins another pass if refinement has stalled.
void advance(const Task& task, const Schedule& schedule, RandomKey key, PlanResult result,
             Progress& progress);

/// The motion that is due for trials, if this result ends one of several tries; else null.
const Plan* dueForTrials(const Task& task, const Schedule& schedule, const PlanResult& result,
                         const Progress& progress);

/// Whether a later try has come to the best motion again, as it does where the search draws nothing.
bool repeatsBest(const Plan& motion, const Progress& progress);

/// In place of `advance`, for such a motion. `share` is that of the trials in which it holds, or nothing if
/// it misses an outcome on the model itself. Begins the next try, or
/// refines the best once that will do, and returns whether this one is the best.
bool endTry(const Task& task, const Schedule& schedule, RandomKey key, Plan motion,
            std::optional<double> share, Progress& progress);

/// Fits the progress to a task with other costs or optimiser settings.
void adapt(const Task& task, const Schedule& schedule, RandomKey key, Progress& progress);

/// Whether the progress of one task's optimisation means anything for the other.
bool sameMotionShape(const Task& a, const Task& b);

/// From 0 to 1.
double completion(const Task& task, const Schedule& schedule, const Progress& progress);

}  // namespace kinegraph

#include "sim/run/progress.hpp"

#include <algorithm>
#include <cmath>

#include "sim/policy/training.hpp"
#include "sim/run/constraints.hpp"
#include "sim/task/mocap_motion.hpp"

namespace kinegraph {
namespace {

/// Refinement of a whole motion goes on for as long as an iteration gains this share of the loss.
constexpr double kWorthwhileGain = 0.002;
constexpr int kPatienceInTrouble = 4;    // times a window's usual iterations
constexpr int kRefinementsToComply = 8;  // more, while the best motion breaks a constraint

/// Whether a plan crosses a one-sided term that has a limit, as that against falling, or a constraint.
bool foreseesTrouble(const Task& task, const Plan& plan) {
  for (size_t i = 0; i < plan.termCosts.values.size(); ++i) {
    const Term& term = task.terms[i % task.terms.size()];
    const bool oneSided = term.norm == Norm::Below || term.norm == Norm::Above;
    if (oneSided && isFinite(term.limit) && plan.termCosts.values[i] > 0) return true;
  }
  return violationOf(task, plan) > 0;
}

bool improvesOnBest(const Task& task, const Plan& plan, const Progress& progress) {
  return progress.best.intervals == 0 || isBetter(task, plan, progress.best);
}

bool hasStalled(const PlanResult& result, const Progress& progress) {
  const double before = progress.plan.cost();
  return result.memory.age > 1 && before - result.plan.cost() <= kWorthwhileGain * before;
}

/// Whether with this result a whole motion has had its refinements.
bool isRefined(const Task& task, const Schedule& schedule, const PlanResult& result,
               const Progress& progress) {
  if (progress.receding) return false;
  const bool infeasible =
      !task.trainsPolicy() && violationOf(task, result.plan) > 0 &&
      (progress.best.intervals == 0 || progress.tries > 0 || violationOf(task, progress.best) > 0);
  if (infeasible) return result.memory.age >= schedule.refinements + kRefinementsToComply;
  const bool polishes =
      schedule.receding && !task.optimizer.refinements && infoOf(task.optimizer.method).usesIlqg;
  return result.memory.age >= schedule.refinements || (polishes && hasStalled(result, progress));
}

void beginRefinement(const Task& task, Plan motion, Progress& progress) {
  progress.receding = false;
  progress.plan = std::move(motion);
  progress.committed = startOf(task);
  progress.memory = {};
}

}  // namespace

Plan Progress::motion(const Task& task) const {
  if (best.intervals > 0) return best;
  Plan whole = committed;
  whole.append(plan.slice(0, std::min(plan.intervals, task.intervals() - committed.intervals)));
  return whole;
}

std::vector<double> Progress::termLosses(const Task& task) const {
  const Plan shown = motion(task);
  const bool simulatedWhole = best.intervals > 0;
  std::vector<double> sums(task.terms.size());
  for (int k = 0; k < task.intervals() + simulatedWhole; ++k) {
    const auto costs = shown.termCosts[simulatedWhole || k < shown.intervals ? k : 0];
    for (size_t term = 0; term < sums.size(); ++term) sums[term] += costs[term];
  }
  return sums;
}

void beginMotion(const Task& task, const Schedule& schedule, RandomKey key, Progress& progress) {
  progress.receding = schedule.receding;
  progress.committed = startOf(task);
  progress.plan = extended(task, progress.committed,
                           (schedule.receding ? schedule.window : schedule.whole).intervals, key);
  progress.memory = {};
}

void advance(const Task& task, const Schedule& schedule, RandomKey key, PlanResult result,
             Progress& progress) {
  if (const auto* training = std::any_cast<std::shared_ptr<const Training>>(&result.learned)) {
    progress.training = *training;
    progress.best = result.plan;  // the motion is that of the policy that will be saved
    result.memory.age = (progress.training->steps - progress.training->firstStep) / kTrainingStepsInRound;
  }
  const bool refined = isRefined(task, schedule, result, progress), stalled = hasStalled(result, progress);
  progress.plan = std::move(result.plan);
  progress.memory = std::move(result.memory);
  if (progress.receding) return;
  if (progress.tries == 0 && improvesOnBest(task, progress.plan, progress)) progress.best = progress.plan;
  if (!refined) return;
  progress.finished = true;
  if (schedule.receding && stalled) beginMotion(task, schedule, key, progress);
}

const Plan* dueForTrials(const Task& task, const Schedule& schedule, const PlanResult& result,
                         const Progress& progress) {
  if (schedule.tries == 1 || !isRefined(task, schedule, result, progress)) return nullptr;
  if (progress.finished && !hasStalled(result, progress)) return nullptr;  // there is no hurry now
  return progress.tries > 0 || improvesOnBest(task, result.plan, progress) ? &result.plan : &progress.best;
}

bool repeatsBest(const Plan& motion, const Progress& progress) {
  return progress.tries > 0 && motion.actions == progress.best.actions;
}

bool endTry(const Task& task, const Schedule& schedule, RandomKey key, Plan motion,
            std::optional<double> share, Progress& progress) {
  const double standing = share.value_or(-1);
  const bool repeated = repeatsBest(motion, progress), wasFinished = progress.finished;
  const bool wins = progress.tries++ == 0 ||
                    (!repeated && (standing > progress.standing ||
                                   (standing == progress.standing && isBetter(task, motion, progress.best))));
  if (wins) {
    progress.best = std::move(motion);
    progress.standing = standing;
  }
  // These trials chose the feedback, and so they flatter it. While most tries remain, it must do better.
  const double needed = task.uncertainty.share;
  const double bar = 2 * progress.tries < schedule.tries ? (1 + needed) / 2 : needed;
  progress.finished |= progress.standing >= bar || progress.tries >= schedule.tries || repeated;
  if (progress.finished && !wasFinished) {
    beginRefinement(task, progress.best, progress);
  } else {
    beginMotion(task, schedule, key, progress);
  }
  return wins;
}

bool isWindowDue(const Task& task, const Schedule& schedule, bool coasting, const Progress& progress) {
  // The first window starts from nothing, so it gets longer; as does the first of a stage.
  const double began = progress.plan.stages.width > 0 ? progress.plan.stages[0][1] : 0;
  const bool first = task.intervalSeconds() * (progress.committed.intervals - 0.5) < began;
  const int due = schedule.iterationsPerWindow * (first ? 2 : 1);
  if (!progress.receding || progress.memory.age < (coasting && !first ? 1 : due)) return false;
  return progress.memory.age >= kPatienceInTrouble * due || !foreseesTrouble(task, progress.plan);
}

void moveWindow(const Task& task, int intervals, RandomKey key, Progress& progress) {
  const int length = progress.plan.intervals;
  const int count = std::min(intervals, task.intervals() - progress.committed.intervals);
  progress.committed.append(progress.plan.slice(0, count));
  if (progress.committed.intervals == task.intervals())
    return beginRefinement(task, progress.committed, progress);
  progress.plan =
      extended(task, progress.plan.slice(count, length - count), length, key, progress.committed.intervals);
  progress.memory = {};
}

void adapt(const Task& task, const Schedule& schedule, RandomKey key, Progress& progress) {
  progress.finished = false;
  progress.tries = 0;
  if (progress.training && progress.training->shape != policyShapeOf(task)) progress.training.reset();
  if (progress.training) {
    Training again = *progress.training;
    again.firstStep = again.steps;
    progress.training = std::make_shared<const Training>(std::move(again));
  }
  if (!task.stages.empty() && (progress.best.intervals > 0 || !progress.receding)) {
    // Only a pass of the window looks at the stages' conditions.
    progress.best = {};
    beginMotion(task, schedule, key, progress);
  } else if (progress.best.intervals > 0 || !progress.receding || !schedule.receding) {
    beginRefinement(task, refitted(task, progress.motion(task), task.intervals(), key), progress);
    progress.best = {};
  } else {
    progress.committed = refitted(task, progress.committed, progress.committed.intervals, key);
    progress.plan = refitted(task, progress.plan, schedule.window.intervals, key);
    progress.memory = {};
  }
}

bool sameMotionShape(const Task& a, const Task& b) {
  return a.model == b.model && a.start == b.start && a.actionSpace == b.actionSpace && sameMocapShape(a, b) &&
         a.stages.size() == b.stages.size() && a.intervals() == b.intervals() &&
         a.stepsPerInterval() == b.stepsPerInterval();
}

double completion(const Task& task, const Schedule& schedule, const Progress& progress) {
  if (progress.finished) return 1;
  const double passShare = schedule.receding ? 0.9 : 0;
  const double ofTry = progress.receding
                           ? passShare * progress.committed.intervals / task.intervals()
                           : passShare + (1 - passShare) *
                                             std::min(progress.memory.age, schedule.refinements - 1) /
                                             schedule.refinements;
  if (schedule.tries == 1) return ofTry;
  // Each try fills half of what is left, since any may be the last.
  return 1 - std::ldexp(2 - ofTry, -std::min(progress.tries + 1, 50));
}

}  // namespace kinegraph

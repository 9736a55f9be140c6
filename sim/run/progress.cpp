#include "sim/run/progress.hpp"

#include <algorithm>

#include "sim/policy/training.hpp"
#include "sim/run/constraints.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/search_step.hpp"

namespace kinegraph {
namespace {

/// Refinement of a whole motion goes on for as long as an iteration gains this share of the loss.
constexpr double kWorthwhileGain = 0.002;
constexpr double kLiveWindowSeconds = 1;    // for a task that has no window
constexpr double kAffordableWork = 60'000;  // evaluations of the dynamics times nv squared
constexpr int kPatienceInTrouble = 4;       // times a window's usual iterations
constexpr int kRefinementsToComply = 8;     // more, while the best motion breaks a constraint
constexpr int kCpuDrawsPerStart = 32;       // of the hybrid
/// In an iteration. A GPU's many starts make up for a step in each window.
constexpr int kIlqgSteps = 4, kWideIlqgSteps = 3;

constexpr ByDevice kVariants{.cpu = 3, .gpu = 9}, kOpenLoopVariants{.cpu = 3, .gpu = 13},
    kEnsembleVariants{.cpu = 15, .gpu = 61};
/// In all those variants, so many plans are about as many worlds as a GPU holds at once with their contacts.
constexpr ByDevice kOpenLoopPlans{.cpu = 48, .gpu = 96};

/// Of SHAC on a GPU. With four times as many, it finds ways to stand that more shoves knock over.
constexpr int kCommandedWorlds = 256;

/// How many iLQG starts a CPU can afford, by the size of a window's Jacobians. It must not depend on the
/// number of threads, which changes no result.
int affordableStarts(const Task& task) {
  const Model& model = *task.model;
  const double seconds = task.optimizer.window > 0 ? task.optimizer.window : kLiveWindowSeconds;
  const double evaluations =
      seconds / model.options.timestep * (model.options.integrator == Integrator::RK4 ? 4 : 1);
  return static_cast<int>(std::clamp(kAffordableWork / (evaluations * model.nv * model.nv), 1.0, 1e3));
}

/// Without feedback, a robot that can fall does so in every variant, and they tell nothing apart.
int variantsOf(const Task& task, bool onGpu, int starts) {
  if (task.trainsPolicy()) return 1;
  if (task.uncertainty.variants) return *task.uncertainty.variants;
  if (infoOf(task.optimizer.method).usesIlqg) return starts == 1 ? 1 : onGpu ? kVariants.gpu : kVariants.cpu;
  const Anatomy anatomy(*task.model);
  if (task.optimizer.method == Method::Ensemble)
    return anatomy.floating ? 1 : onGpu ? kEnsembleVariants.gpu : kEnsembleVariants.cpu;
  const bool handles = !anatomy.floating && anatomy.postureJoints.size() < task.model->joints.size();
  return !handles ? 1 : onGpu ? kOpenLoopVariants.gpu : kOpenLoopVariants.cpu;
}

SearchShape shapeOf(const Task& task, int intervals, bool onGpu) {
  const OptimizerSettings& settings = task.optimizer;
  const MethodInfo& defaults = infoOf(settings.method);
  SearchShape shape{
      .method = settings.method,
      .intervals = intervals,
      .worlds = onGpu ? defaults.worlds.gpu : defaults.worlds.cpu,
      .starts = onGpu ? defaults.starts.gpu : std::min(defaults.starts.cpu, affordableStarts(task)),
      .ilqgSteps =
          settings.ilqgSteps.value_or(onGpu && task.optimizer.window > 0 ? kWideIlqgSteps : kIlqgSteps),
      .knotSpacing = std::max(1.0, settings.knotSpacing / task.intervalSeconds())};
  if (task.trainsPolicy()) shape.policy = task.policy;
  if (task.trainsPolicy() && task.commands && onGpu) shape.worlds = kCommandedWorlds;
  if (task.trainsPolicy() && task.policy.learner == Learner::Ppo)
    shape.worlds = onGpu ? kPpoWorlds.gpu : kPpoWorlds.cpu;
  shape.starts = settings.starts.value_or(shape.starts);
  if (settings.method == Method::Hybrid && !onGpu) shape.worlds = kCpuDrawsPerStart * (shape.starts - 1);
  shape.variants = variantsOf(task, onGpu, shape.starts);
  if (settings.method == Method::Ensemble)
    shape.worlds /= shape.variants;
  else if (!defaults.usesIlqg && shape.variants > 1)
    shape.worlds = std::min(shape.worlds, onGpu ? kOpenLoopPlans.gpu : kOpenLoopPlans.cpu);
  shape.worlds = std::max(2, settings.worlds.value_or(shape.worlds));
  if (settings.method == Method::Ilqg) {
    shape.worlds = shape.starts = settings.starts.value_or(settings.worlds.value_or(shape.starts));
  }
  shape.starts = std::min(shape.starts, shape.worlds);
  return shape;
}

/// Whether a plan crosses a one-sided term that has a limit, as that against falling, or a constraint.
bool foreseesTrouble(const Task& task, const Plan& plan) {
  for (size_t i = 0; i < plan.termCosts.values.size(); ++i) {
    const Term& term = task.terms[i % task.terms.size()];
    const bool oneSided = term.norm == Norm::Below || term.norm == Norm::Above;
    if (oneSided && isFinite(term.limit) && plan.termCosts.values[i] > 0) return true;
  }
  return violationOf(task, plan) > 0;
}

void beginRefinement(const Task& task, Plan motion, Progress& progress) {
  progress.receding = false;
  progress.plan = std::move(motion);
  progress.committed = startOf(task);
  progress.memory = {};
}

}  // namespace

Schedule::Schedule(const Task& task, bool onGpu)
    : receding(task.optimizer.window > 0 && !task.trainsPolicy()) {
  const OptimizerSettings& settings = task.optimizer;
  const MethodInfo& defaults = infoOf(settings.method);
  window = shapeOf(task, task.intervalsIn(receding ? settings.window : kLiveWindowSeconds), onGpu);
  if (searchesAnotherModel(task) && !task.trainsPolicy()) window.coarseHold = searchStepsPerInterval(task);
  commit = std::min(task.intervalsIn(settings.commit), window.intervals);
  // A gait says where the feet go, and then one wide iteration is enough.
  const bool led = onGpu && settings.method == Method::Hybrid &&
                   std::ranges::count(task.terms, Residual::Gait, &Term::residual) > 0;
  iterationsPerWindow = settings.iterations.value_or(led ? 1 : defaults.iterationsPerWindow);
  refinements =
      settings.refinements.value_or(receding ? defaults.refinementsAfterPass : defaults.refinementsAlone);
  // Refined, a motion would start on a stage before its condition held.
  keepsPass = !task.stages.empty() || refinements == 0;

  whole = shapeOf(task, task.intervals(), onGpu);
  // No random change to a finished motion comes near it, so iLQG refines that one alone.
  if (receding && defaults.usesIlqg)
    whole = {.method = Method::Ilqg, .intervals = task.intervals(), .ilqgSteps = whole.ilqgSteps};

  // Under live control a fresh plan is worth more than a thorough one.
  live = window;
  live.ilqgSteps = std::min(live.ilqgSteps, 2);
  if (defaults.usesIlqg && !onGpu && !settings.worlds && !settings.starts) live.worlds = live.starts = 1;
  if (defaults.usesIlqg) live.variants = 1;
  if (task.trainsPolicy()) live.worlds = 0;
}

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
  const double before = progress.plan.cost(), after = result.plan.cost();
  progress.plan = std::move(result.plan);
  progress.memory = std::move(result.memory);
  if (const auto* training = std::any_cast<std::shared_ptr<const Training>>(&result.learned)) {
    progress.training = *training;
    progress.best = progress.plan;  // the motion is that of the policy that will be saved
    progress.memory.age = (progress.training->steps - progress.training->firstStep) / kTrainingStepsInRound;
  }
  if (progress.receding) return;
  if (progress.best.intervals == 0 || isBetter(task, progress.plan, progress.best))
    progress.best = progress.plan;
  const bool stalled = progress.memory.age > 1 && before - after <= kWorthwhileGain * before;
  const bool polishes =
      schedule.receding && !task.optimizer.refinements && infoOf(task.optimizer.method).usesIlqg;
  const bool infeasible = !task.trainsPolicy() && violationOf(task, progress.best) > 0;
  if (infeasible && progress.memory.age < schedule.refinements + kRefinementsToComply) return;
  if (progress.memory.age < schedule.refinements && !(stalled && polishes)) return;
  progress.finished = true;
  if (schedule.receding && stalled) beginMotion(task, schedule, key, progress);
}

bool isWindowDue(const Task& task, const Schedule& schedule, const Progress& progress) {
  // The first window starts from nothing, so it gets longer; as does the first of a stage.
  const double began = progress.plan.stages.width > 0 ? progress.plan.stages[0][1] : 0;
  const bool first = task.intervalSeconds() * (progress.committed.intervals - 0.5) < began;
  const int due = schedule.iterationsPerWindow * (first ? 2 : 1);
  if (!progress.receding || progress.memory.age < due) return false;
  return progress.memory.age >= kPatienceInTrouble * due || !foreseesTrouble(task, progress.plan);
}

void moveWindow(const Task& task, const Schedule& schedule, RandomKey key, Progress& progress) {
  const int length = progress.plan.intervals;
  const int count = std::min(schedule.commit, task.intervals() - progress.committed.intervals);
  progress.committed.append(progress.plan.slice(0, count));
  if (progress.committed.intervals == task.intervals())
    return beginRefinement(task, progress.committed, progress);
  progress.plan =
      extended(task, progress.plan.slice(count, length - count), length, key, progress.committed.intervals);
  progress.memory = {};
}

void adapt(const Task& task, const Schedule& schedule, RandomKey key, Progress& progress) {
  progress.finished = false;
  if (progress.training && progress.training->shape != policyShapeOf(task)) progress.training.reset();
  if (progress.training) {
    Training again = *progress.training;
    again.firstStep = again.steps;
    progress.training = std::make_shared<const Training>(std::move(again));
  }
  if (schedule.keepsPass && (progress.best.intervals > 0 || !progress.receding)) {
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
  if (progress.receding) return passShare * progress.committed.intervals / task.intervals();
  if (schedule.refinements == 0) return passShare;
  return passShare +
         (1 - passShare) * std::min(progress.memory.age, schedule.refinements - 1) / schedule.refinements;
}

}  // namespace kinegraph

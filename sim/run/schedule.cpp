#include "sim/run/schedule.hpp"

#include <algorithm>

#include "sim/task/anatomy.hpp"
#include "sim/task/search_step.hpp"

namespace kinegraph {
namespace {

constexpr double kLiveWindowSeconds = 1;    // for a task that has no window
constexpr double kAffordableWork = 60'000;  // evaluations of the dynamics times nv squared
constexpr int kCpuDrawsPerStart = 32;       // of the hybrid
/// In an iteration. A GPU's many starts make up for a step in each window.
constexpr int kIlqgSteps = 4, kWideIlqgSteps = 3;

constexpr ByDevice kVariants{.cpu = 3, .gpu = 9}, kOpenLoopVariants{.cpu = 3, .gpu = 13};
/// In all those variants, so many plans are about as many worlds as a GPU holds at once with their contacts.
constexpr ByDevice kOpenLoopPlans{.cpu = 48, .gpu = 96};
/// As many as leave each 13 draws or more. With ten or fewer, a hand often gets stuck short of its turn.
constexpr ByDevice kEnsembleVariants{.cpu = 15, .gpu = 95};

constexpr int kEnsembleRefiners = 4;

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
  if (infoOf(task.optimizer.method).usesIlqg) return starts == 1 ? 1 : kVariants.on(onGpu);
  const Anatomy anatomy(*task.model);
  if (task.optimizer.method == Method::Ensemble) return anatomy.floating ? 1 : kEnsembleVariants.on(onGpu);
  const bool handles = !anatomy.floating && anatomy.postureJoints.size() < task.model->joints.size();
  return !handles ? 1 : kOpenLoopVariants.on(onGpu);
}

/// For a shape that has its starts and its variants.
int usualWorlds(const Task& task, bool onGpu, const SearchShape& shape) {
  const MethodInfo& defaults = infoOf(shape.method);
  const int worlds = defaults.worlds.on(onGpu);
  if (task.trainsPolicy()) {
    if (task.policy.learner == Learner::Ppo) return kPpoWorlds.on(onGpu);
    return task.commands && onGpu ? kCommandedWorlds : worlds;
  }
  if (shape.method == Method::Hybrid && !onGpu) return kCpuDrawsPerStart * (shape.starts - 1);
  if (shape.method == Method::Ensemble) return worlds / shape.variants;
  return defaults.usesIlqg || shape.variants == 1 ? worlds : std::min(worlds, kOpenLoopPlans.on(onGpu));
}

SearchShape shapeOf(const Task& task, int intervals, bool onGpu) {
  const OptimizerSettings& settings = task.optimizer;
  const MethodInfo& defaults = infoOf(settings.method);
  SearchShape shape{
      .method = settings.method,
      .intervals = intervals,
      .starts = onGpu ? defaults.starts.gpu : std::min(defaults.starts.cpu, affordableStarts(task)),
      .ilqgSteps =
          settings.ilqgSteps.value_or(onGpu && task.optimizer.window > 0 ? kWideIlqgSteps : kIlqgSteps),
      .knotSpacing = std::max(1.0, settings.knotSpacing / task.intervalSeconds())};
  if (task.trainsPolicy()) shape.policy = task.policy;
  shape.starts = settings.starts.value_or(shape.starts);
  shape.variants = variantsOf(task, onGpu, shape.starts);
  shape.worlds = std::max(2, settings.worlds.value_or(usualWorlds(task, onGpu, shape)));
  if (settings.method == Method::Ilqg) {
    shape.worlds = shape.starts = settings.starts.value_or(settings.worlds.value_or(shape.starts));
  }
  shape.starts = std::min(shape.starts, shape.worlds);
  return shape;
}

}  // namespace

Schedule::Schedule(const Task& task, bool onGpu)
    : receding(task.optimizer.window > 0 && !task.trainsPolicy()),
      tries(task.trainsPolicy() ? 1 : task.optimizer.tries) {
  const OptimizerSettings& settings = task.optimizer;
  const MethodInfo& defaults = infoOf(settings.method);
  window = shapeOf(task, task.intervalsIn(receding ? settings.window : kLiveWindowSeconds), onGpu);
  if (searchesAnotherModel(task) && !task.trainsPolicy()) window.coarseHold = searchStepsPerInterval(task);
  commit = std::min(task.intervalsIn(settings.commit), window.intervals);
  coast = std::clamp(task.intervalsIn(settings.coast.value_or(0)), commit, window.intervals);
  // A gait says where the feet go, and then one wide iteration is enough.
  const bool led = onGpu && settings.method == Method::Hybrid &&
                   std::ranges::count(task.terms, Residual::Gait, &Term::residual) > 0;
  iterationsPerWindow = settings.iterations.value_or(led ? 1 : defaults.iterationsPerWindow);
  refinements =
      settings.refinements.value_or(receding ? defaults.refinementsAfterPass : defaults.refinementsAlone);

  whole = shapeOf(task, task.intervals(), onGpu);
  // No random change to a finished motion comes near it, so iLQG refines that one alone.
  if (receding && defaults.usesIlqg)
    whole = {.method = Method::Ilqg, .intervals = task.intervals(), .ilqgSteps = whole.ilqgSteps};
  // A change that helps the variants on the whole can ruin the model's own motion, which is the one that is
  // saved and that feedback steers to. It seldom gains there, so few draws will do.
  if (receding && settings.method == Method::Ensemble) {
    whole.variants = 1;
    whole.worlds = std::max(2, settings.worlds.value_or(kEnsembleRefiners));
  }

  // Under live control a fresh plan is worth more than a thorough one.
  live = window;
  live.ilqgSteps = std::min(live.ilqgSteps, 2);
  if (defaults.usesIlqg && !onGpu && !settings.worlds && !settings.starts) live.worlds = live.starts = 1;
  if (defaults.usesIlqg) live.variants = 1;
  if (task.trainsPolicy()) live.worlds = 0;
}

}  // namespace kinegraph

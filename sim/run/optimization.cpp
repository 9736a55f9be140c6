#include "sim/run/optimization.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/device/fault.hpp"
#include "sim/motion/plan_batch.hpp"
#include "sim/policy/training.hpp"
#include "sim/run/coasting.hpp"
#include "sim/run/constraints.hpp"
#include "sim/run/displaced_runs.hpp"
#include "sim/run/feedback.hpp"
#include "sim/run/history.hpp"
#include "sim/run/optimizer_cache.hpp"
#include "sim/run/progress.hpp"
#include "sim/run/report.hpp"
#include "sim/run/saved_run.hpp"
#include "sim/run/stages.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

constexpr size_t kMostHistoryBytes = size_t{32} << 20;
constexpr size_t kMostHistoryEntries = 400;
constexpr const char* kDivergenceRemedy =
    "The model may need a smaller timestep, or --integrator implicitfast";

void showMotion(const Task& task, const Plan& motion, Iteration& iteration) {
  iteration.loss = std::accumulate(iteration.termLosses.begin(), iteration.termLosses.end(), 0.0);
  iteration.steps = motion.steps();
  const Model& model = *task.model;
  iteration.qpos = converted<float>(motion.states.columns(0, model.nq).values);
  iteration.qvel = converted<float>(motion.states.columns(model.nq, model.nv).values);
  iteration.act = converted<float>(motion.states.columns(model.nq + model.nv, model.na).values);
  iteration.history =
      converted<float>(motion.states.slice(0, 1)
                           .columns(model.nq + model.nv + model.na + task.steeringCount(), model.historySize)
                           .values);
  iteration.actions = motion.actions.values;
  iteration.actionSpace = task.actionSpace;
  iteration.ctrl = converted<float>(modelControls(task, motion).values);
  iteration.mocap = converted<float>(mocapRows(task, motion).values);
  const int steered = task.steeringCount();
  for (int step = 0; steered > 0 && step <= motion.steps(); ++step) {
    for (const auto part : {motion.states[step].subspan(model.nq + model.nv + model.na, steered),
                            motion.controls[std::min(step, motion.steps() - 1)].last(steered)})
      iteration.steering.insert(iteration.steering.end(), part.begin(), part.end());
  }
}

std::string activityOf(const Task& task, const Progress& progress) {
  if (task.trainsPolicy()) return "training a policy";
  const bool numbered = progress.tries > 0 && !progress.finished;
  const std::string which =
      numbered ? fmt::format("try {} of {}, ", progress.tries + 1, task.optimizer.tries) : "";
  if (!progress.receding)
    return which + (task.optimizer.window > 0 ? "refining" : "planning the whole motion");
  const std::string stage =
      task.stages.empty() ? "" : ": " + task.stages[static_cast<int>(progress.plan.stages[0][0])].name;
  return fmt::format("{}{} {:.1f} of {:.3g} s{}", which,
                     progress.best.intervals > 0 && !numbered ? "planning another try," : "planning",
                     progress.committed.intervals * task.intervalSeconds(),
                     task.intervals() * task.intervalSeconds(), stage);
}

/// For its lifetime.
class ScopedStopCheck {
 public:
  ScopedStopCheck(Device& device, const StopCheck& stops) : device_(device) { device.stopCheck = stops; }
  ScopedStopCheck(const ScopedStopCheck&) = delete;
  ScopedStopCheck& operator=(const ScopedStopCheck&) = delete;
  ~ScopedStopCheck() { device_.stopCheck = nullptr; }

 private:
  Device& device_;
};

/// Of a size that suits a saved run.
History historyOf(const std::vector<SharedIteration>& iterations) {
  History history(kMostHistoryBytes, kMostHistoryEntries);
  for (const SharedIteration& iteration : iterations) history.add(iteration);
  return history;
}

}  // namespace

/// Separate streams of random numbers within one iteration.
enum RandomStream { kDraws, kGuess, kDesign, kTrials };

struct LiveRobot {
  Plan plan;  // from its present state
  int interval = 0;
  int iterations = 0;
  double secondsOwed = 0;  // of real time, less than an interval
  SearchMemory memory;
};

struct Optimization::Impl {
  Task task;
  Progress progress;
  History history;
  DisplacedRuns displaced;
  std::unique_ptr<OptimizerCache> cache;
  std::optional<LiveRobot> robot;
  Gauge gauge;
  /// What has been worked out about the best motion, once it was asked for.
  struct Findings {
    std::optional<std::vector<Verdict>> verdicts;
    std::optional<Replay> replay;
    std::optional<Trials> trials;
  } findings;
  std::optional<int> ghostsFrom;  // the first interval of what the current optimiser last tried
  int firstRival = 0;

  Problem work() const {
    return {task, std::make_shared<const Progress>(progress), history.kept(), {}, firstRival};
  }
  void reopenContest() {
    firstRival = static_cast<int>(progress.losses.size());
    history.reopenContest();
  }
  Schedule schedule() const { return {task, cache->execution().device != kCpu}; }
  RandomKey key(size_t iteration, RandomStream stream) const {
    return RandomKey{task.optimizer.seed}[iteration][stream];
  }
  RandomKey key(RandomStream stream) const { return key(progress.losses.size(), stream); }
  SearchShape nextShape() const {
    if (progress.receding) return schedule().window;
    const SearchShape whole = schedule().whole;
    // Refined, a motion would start on a stage before its condition held; so it is only simulated.
    const bool keeps = !task.stages.empty() && violationOf(task, progress.plan) == 0;
    return keeps ? SearchShape{.intervals = whole.intervals, .variants = whole.variants} : whole;
  }

  PlanResult runOptimizer(const SearchShape& shape, const PlanRequest& asked,
                          std::vector<Message>& messages) {
    ghostsFrom.reset();
    const bool continues = asked.firstInterval == progress.committed.intervals;
    const Task posed = stiffened(withLoopsSplit(along(asked.task, asked.plan, asked.firstInterval,
                                                      continues ? &progress.committed : nullptr),
                                                asked.plan, asked.firstInterval),
                                 asked.memory);
    PlanRequest request{posed, asked.plan, asked.memory, asked.firstInterval, asked.key, asked.stageTimes};
    if (progress.training) request.learned = progress.training;
    request.plannedIterations = schedule().refinements;
    PlanResult result = cache->improve(shape, request, messages);
    if (result.finite && !task.trainsPolicy())
      settleStiffness(task, asked.memory, result.plan, result.memory);
    return result;
  }

  PlanResult improve(const SearchShape& shape, const PlanRequest& request, Iteration& iteration) {
    PlanResult result = runOptimizer(shape, request, iteration.messages);
    if (!result.finite) {
      std::string said;
      for (const Message& message : iteration.messages) said += "\n" + message.text;
      const std::optional<Finding>& first = cache->current()->pipeline().status().finding;
      throw RunError(fmt::format("every world diverged after {:.3g} s. {}{}",
                                 request.firstInterval * task.intervalSeconds(), kDivergenceRemedy, said),
                     first ? first->step : 0);
    }
    ghostsFrom = request.firstInterval;
    iteration.timing = result.timing;
    iteration.divergedWorlds = result.divergedWorlds;
    iteration.field = result.field;
    return result;
  }

  /// A plan under its own feedback on the true model, from the task's interval `first`; nothing if it
  /// diverges.
  std::optional<Plan> follow(const Plan& plan, int first) {
    std::vector<Message> unused;
    const Optimizer* searching = cache->current();
    const std::optional<int> tried = ghostsFrom;
    PlanResult result =
        runOptimizer({.intervals = plan.intervals, .variants = 1 + plan.variants.width / plan.states.width},
                     {task, plan, {}, first, {}}, unused);
    const bool apart = cache->current() != searching;
    cache->restorePrevious();
    if (apart && cache->current() == searching) ghostsFrom = tried;  // its worlds are as it left them
    return result.finite ? std::optional(std::move(result.plan)) : std::nullopt;
  }

  /// The motion of that length that begins with a plan's actions.
  std::optional<Plan> simulate(const Plan& beginning, int intervals) {
    return follow(
        extended(task, beginning.slice(0, std::min(beginning.intervals, intervals)), intervals, key(kGuess)),
        0);
  }

  /// A window's plan, with the `count` intervals that may be committed of it made true.
  Plan settled(const Plan& plan, int first, int count) {
    if (schedule().window.coarseHold == 0) return plan;
    std::optional<Plan> head = follow(plan.slice(0, count), first);
    if (!head) {
      throw RunError(fmt::format("the plan diverges at the model's own timestep after {:.3g} s. {}",
                                 first * task.intervalSeconds(), kDivergenceRemedy),
                     0);
    }
    head->append(plan.slice(count, plan.intervals - count));
    return std::move(*head);
  }

  Design design(const Plan& motion, Care care) const {
    return designFeedback(task, motion, cache->device(), cache->execution().precision, key(0, kDesign), care);
  }
  Replay replayOf(const Plan& motion) const {
    const bool refined = progress.finished || progress.tries > 0;
    return design(motion, refined && !task.trainsPolicy() ? Care::Thorough : Care::Quick).replay;
  }

  /// Moves the progress on by an iteration's result. If the device is stopped, nothing has changed.
  void takeIn(PlanResult result) {
    const Plan* motion = dueForTrials(task, schedule(), result, progress);
    if (motion == nullptr) {
      const double judgedCost = progress.best.cost();
      advance(task, schedule(), key(kGuess), std::move(result), progress);
      if (progress.best.cost() != judgedCost) findings = {};
      return;
    }
    Findings found{judge(task, MotionErrors(task, *motion))};
    std::optional<double> share;
    if (missedCount(*found.verdicts) == 0 && !repeatsBest(*motion, progress)) {
      Design designed = design(*motion, Care::Thorough);
      found.replay = std::move(designed.replay);
      share = designed.share;
    }
    const bool costlier = progress.tries > 0 && motion->cost() > progress.best.cost();
    if (!endTry(task, schedule(), key(kGuess), *motion, share, progress)) return;
    findings = std::move(found);
    if (costlier) reopenContest();
  }

  LiveRobot& liveRobot() {
    if (!robot) robot = {.plan = extended(task, startOf(task), schedule().live.intervals, key(0, kGuess))};
    return *robot;
  }
};

Optimization::Optimization(Problem problem, const Execution& execution) : impl_(std::make_unique<Impl>()) {
  impl_->task = std::move(problem.task);
  if (impl_->task.trainsPolicy()) forEpisodes(impl_->task);
  impl_->history = historyOf(problem.history);
  impl_->cache = std::make_unique<OptimizerCache>(execution, impl_->task);
  if (problem.progress) {
    impl_->progress = *problem.progress;
    impl_->firstRival = problem.firstRival;
  } else {
    restart();
  }
  impl_->cache->select(impl_->task, impl_->nextShape());
}

Optimization::~Optimization() = default;

std::shared_ptr<const Iteration> Optimization::iterate(const StopCheck& stops, const StopCheck& stopsTrials) {
  const Task& task = impl_->task;
  Progress& progress = impl_->progress;
  const Schedule schedule = impl_->schedule();
  auto iteration = std::make_shared<Iteration>();
  iteration->index = static_cast<int>(progress.losses.size());

  const bool coasting = coasts(task, progress, impl_->gauge);
  if (isWindowDue(task, schedule, coasting, progress)) {
    const int count = coasting ? schedule.coast : schedule.commit;
    progress.plan = impl_->settled(progress.plan, progress.committed.intervals, count);
    moveWindow(task, count, impl_->key(kGuess), progress);
    if (progress.receding) changeStage(task, impl_->gauge, progress.committed.intervals, progress.plan);
  }
  iteration->activity = activityOf(task, progress);
  const PlanRequest request{task, progress.plan, progress.memory, progress.committed.intervals,
                            impl_->key(kDraws)};
  try {
    const ScopedStopCheck scope(impl_->cache->device(), stops);
    PlanResult result = impl_->improve(impl_->nextShape(), request, *iteration);
    if (stopsTrials) impl_->cache->device().stopCheck = [&] { return stopsTrials() || (stops && stops()); };
    impl_->takeIn(std::move(result));
  } catch (const Stopped&) {
    return nullptr;
  }

  iteration->termLosses = progress.termLosses(task);
  showMotion(task, progress.motion(task), *iteration);
  iteration->committedSteps = progress.best.intervals > 0 ? iteration->steps : progress.committed.steps();
  progress.losses.push_back(iteration->loss);
  impl_->history.add(iteration);
  return iteration;
}

bool Optimization::finished() const { return impl_->progress.finished; }

const std::vector<Verdict>& Optimization::verdicts() const {
  static const std::vector<Verdict> kNotYet;
  if (!finished()) return kNotYet;
  std::optional<std::vector<Verdict>>& verdicts = impl_->findings.verdicts;
  if (!verdicts) verdicts = judge(impl_->task, MotionErrors(impl_->task, impl_->progress.best));
  return *verdicts;
}

const Trials* Optimization::trials(const StopCheck& stops) {
  std::optional<Trials>& found = impl_->findings.trials;
  if (!found) found = trials(impl_->task.uncertainty.trials, impl_->key(0, kTrials), stops);
  return found ? &*found : nullptr;
}

std::optional<Trials> Optimization::trials(int count, RandomKey key, const StopCheck& stops) {
  if (!finished()) return std::nullopt;
  const Task& task = impl_->task;
  const Progress& progress = impl_->progress;
  Device& device = impl_->cache->device();
  try {
    const ScopedStopCheck scope(device, stops);
    if (task.trainsPolicy() && progress.training)
      return runTrials(task, *progress.training, device, execution().precision, count, key);
    std::optional<Replay>& replay = impl_->findings.replay;
    if (!replay) replay = impl_->replayOf(progress.best);
    return runTrials(task, progress.best, *replay, device, execution().precision, count, key);
  } catch (const Stopped&) {
    return std::nullopt;
  }
}

const Training* Optimization::policy() const { return impl_->progress.training.get(); }

double Optimization::completion() const {
  return kinegraph::completion(impl_->task, impl_->schedule(), impl_->progress);
}

int Optimization::totalSteps() const { return impl_->task.steps(); }

const std::vector<double>& Optimization::losses() const { return impl_->progress.losses; }

int Optimization::firstRival() const { return impl_->firstRival; }

Ghosts Optimization::ghosts(int most) const {
  if (!impl_->ghostsFrom || most <= 0) return {};
  Ghosts shown = impl_->cache->current()->ghosts(most);
  shown.mocap = converted<float>(withStillMocap(impl_->task, converted<double>(shown.mocap)));
  shown.interval = impl_->task.intervalSeconds();
  shown.startTime = *impl_->ghostsFrom * shown.interval;
  return shown;
}

const Task& Optimization::task() const { return impl_->task; }

bool Optimization::keepsProgress(const Task& task) const {
  return carriesOver(impl_->task, impl_->progress, task);
}

void Optimization::setTask(Task task) {
  checkTask(task);
  if (const auto reason = whyAnyIdle(task); reason && !whyAnyIdle(impl_->task)) throw InputError(*reason);
  if (task.trainsPolicy()) forEpisodes(task);
  const bool keepsMotion = sameMotionShape(task, impl_->task);
  if (!samePhysics(task, impl_->task)) {
    impl_->cache = std::make_unique<OptimizerCache>(execution(), task);
    impl_->ghostsFrom.reset();
    impl_->gauge = {};
  }
  impl_->findings = {};
  const bool keepsPolicy = keepsMotion && samePolicyShape(task, impl_->task);
  std::optional<Problem> earlier = impl_->displaced.take(task);
  if (!keepsProgress(task)) impl_->displaced.put(impl_->work());
  if (!keepsPolicy || !sameCostShape(task, impl_->task) ||
      commandedTerm(task) != commandedTerm(impl_->task)) {
    impl_->cache->clear();
    impl_->ghostsFrom.reset();
  }
  impl_->task = std::move(task);
  if (!keepsMotion) resetLiveRobot();
  if (earlier) {
    std::vector<double> losses = std::exchange(impl_->progress, *earlier->progress).losses;
    impl_->progress.losses = std::move(losses);
    impl_->history = historyOf(earlier->history);
  } else if (!keepsMotion) {
    impl_->history = historyOf({});
    return restart();
  }
  impl_->reopenContest();
  const Schedule schedule = impl_->schedule();
  adapt(impl_->task, schedule, impl_->key(kGuess), impl_->progress);
  if (impl_->robot) {
    impl_->robot->plan =
        refitted(impl_->task, impl_->robot->plan, schedule.live.intervals, impl_->key(kGuess));
  }
}

void Optimization::restart() {
  impl_->reopenContest();
  impl_->progress = {.losses = std::move(impl_->progress.losses)};
  impl_->findings = {};
  beginMotion(impl_->task, impl_->schedule(), impl_->key(kGuess), impl_->progress);
}

void Optimization::continueFrom(const Iteration& past) {
  const Task& task = impl_->task;
  if (task.trainsPolicy()) throw InputError("Only the latest policy is kept, so training cannot branch.");
  const int hold = task.stepsPerInterval(), intervals = past.steps / hold;
  Plan guess = extended(task, startOf(task), std::min(intervals, task.intervals()), {});
  if (past.startTime != 0 || past.actionSpace != task.actionSpace ||
      past.actions.size() != guess.actions.values.size()) {
    throw InputError("That iteration belongs to a motion with other actuators or another length.");
  }
  if (!task.stages.empty())
    throw InputError("A past iteration does not keep its stages, so this task cannot branch.");
  guess.actions.values = past.actions;
  const std::optional<Plan> motion = impl_->simulate(guess, task.intervals());
  if (!motion)
    throw InputError("That iteration's motion diverges before the task's end, so it cannot branch.");

  impl_->reopenContest();
  const Schedule schedule = impl_->schedule();
  const int committed = past.committedSteps / hold;
  Progress& progress = impl_->progress;
  progress = {.losses = std::move(progress.losses),
              .receding = schedule.receding && committed < task.intervals(),
              .training = progress.training};
  impl_->findings = {};
  const int first = progress.receding ? committed : 0;
  progress.committed = motion->slice(0, first);
  progress.plan = refitted(task, motion->slice(first, intervals - first), impl_->nextShape().intervals,
                           impl_->key(kGuess));
}

std::shared_ptr<const Iteration> Optimization::drive(double wallSeconds, const Twist& command) {
  Task task = impl_->task;
  if (task.commands) task.commands->script = {.values = {command.begin(), command.end()}};
  const Schedule schedule = impl_->schedule();
  LiveRobot& robot = impl_->liveRobot();
  auto iteration = std::make_shared<Iteration>();
  const PlanRequest request{task, robot.plan, robot.memory, robot.interval,
                            impl_->key(robot.iterations, kDraws)};
  PlanResult result = impl_->improve(schedule.live, request, *iteration);

  // Time beyond one commit is dropped, which slows the clock rather than letting the robot fall behind it.
  const double owed =
      std::min(robot.secondsOwed + std::max(wallSeconds, 0.0), schedule.commit * task.intervalSeconds());
  const int count = static_cast<int>(owed / task.intervalSeconds() + 1e-9);
  const Plan plan = count > 0 ? impl_->settled(result.plan, robot.interval, schedule.commit) : result.plan;
  iteration->index = robot.iterations;
  iteration->activity =
      task.stages.empty() ? "live" : "live: " + task.stages[static_cast<int>(plan.stages[0][0])].name;
  iteration->startTime = robot.interval * task.intervalSeconds();
  iteration->committedSteps = count * plan.hold;
  iteration->termLosses.resize(task.terms.size());
  for (size_t i = 0; i < plan.termCosts.values.size(); ++i) {
    iteration->termLosses[i % task.terms.size()] += plan.termCosts.values[i];
  }
  showMotion(task, plan, *iteration);

  robot.plan = extended(task, plan.slice(count, plan.intervals - count), plan.intervals,
                        impl_->key(robot.iterations, kGuess), robot.interval + count);
  if (count > 0) changeStage(task, impl_->gauge, robot.interval + count, robot.plan);
  robot.memory = std::move(result.memory);
  if (count > 0) {
    robot.memory = {.dampings = std::move(robot.memory.dampings)};
    for (double& damping : robot.memory.dampings) damping = std::min(damping, 1.0);
  }
  robot.secondsOwed = owed - count * task.intervalSeconds();
  robot.interval += count;
  ++robot.iterations;
  return iteration;
}

void Optimization::shove(int body, const Vec3d& point, const Vec3d& impulse) {
  const Model& model = *impl_->task.model;
  if (body < 0 || body >= std::ssize(model.bodies) || !isFinite(norm(point) + norm(impulse))) {
    throw InputError("A shove needs one of the model's bodies, and a finite point and impulse.");
  }
  std::vector<double>& state = impl_->liveRobot().plan.states.values;
  HostRobot robot(model);
  robot.place(std::span(state).first(model.nq));
  const std::vector<double> change = robot.velocityChange(body, point, impulse);
  for (int dof = 0; dof < model.nv; ++dof) state[model.nq + dof] += change[dof];
  impl_->robot->plan.variants = {};
}

void Optimization::shift(int body, const Vec3d& by) {
  const Model& model = *impl_->task.model;
  if (!isLoose(model, body) || !isFinite(norm(by)))
    throw InputError("Only a loose body can be moved, by a finite way.");
  Plan& plan = impl_->liveRobot().plan;
  const Joint& joint = model.joints[model.bodies[body].firstJoint];
  double* qpos = &plan.states.values[joint.qposAddress];
  (Vec3d::load(qpos) + by).store(qpos);
  std::fill_n(&plan.states.values[model.nq + joint.dofAddress], dofCount(joint.type), 0);
  plan.variants = {};
}

void Optimization::resetLiveRobot() { impl_->robot.reset(); }

Plan Optimization::motion() {
  const Progress& progress = impl_->progress;
  if (progress.best.intervals > 0) return progress.best;
  const Plan planned = progress.motion(impl_->task);
  for (const int intervals : {impl_->task.intervals(), planned.intervals, progress.committed.intervals}) {
    if (intervals == 0) break;
    if (std::optional<Plan> simulated = impl_->simulate(planned, intervals)) return std::move(*simulated);
  }
  throw std::runtime_error(fmt::format("the motion diverges in its first window. {}", kDivergenceRemedy));
}

std::optional<std::string> Optimization::save(const std::filesystem::path& file) {
  const Plan best = motion();
  std::optional<Replay> unfinished;
  std::optional<Replay>& replay =
      finished() || impl_->progress.tries > 0 ? impl_->findings.replay : unfinished;
  if (!replay) replay = impl_->replayOf(best);
  writeRun(file, impl_->work(), best, *replay, execution());
  return whyCutShort(impl_->task, best);
}

void Optimization::setExecution(const Execution& execution) {
  const Execution& now = impl_->cache->execution();
  if (execution.device == now.device && execution.precision == now.precision &&
      execution.threads == now.threads && execution.products == now.products) {
    return impl_->cache->configure(execution.pipeline);
  }
  auto moved = std::make_unique<OptimizerCache>(execution, impl_->task, impl_->cache->contactCapacity());
  const Schedule schedule(impl_->task, execution.device != kCpu);
  moved->select(impl_->task, impl_->progress.receding ? schedule.window : schedule.whole);
  impl_->cache = std::move(moved);
  impl_->ghostsFrom.reset();
}

const Execution& Optimization::execution() const { return impl_->cache->execution(); }

std::optional<std::string> Optimization::recover(const DeviceError& error) {
  Execution next = execution();
  if (next.device == kCpu) return std::nullopt;
  if (error.sticky()) {
    setExecution(movedTo(kCpu, next));
    return "CUDA is lost to this process, so the run goes on on the CPU.";
  }
  if (std::exchange(next.pipeline.mode, LaunchMode::Eager) == LaunchMode::Eager) return std::nullopt;
  setExecution(next);
  return "The run goes on with the graph off, which gives the same results.";
}

void Optimization::provoke(Fault fault) {
  OptimizerCache& cache = *impl_->cache;
  if (cache.current() == nullptr) cache.select(impl_->task, impl_->nextShape());
  commitFault(fault, cache.device(), cache.current()->pipeline(), execution().pipeline.checked);
}

std::optional<double> Optimization::timeOf(const RunError& error) const {
  const std::optional<int> step = error.step();
  if (!step) return std::nullopt;
  const int coarseHold = impl_->nextShape().coarseHold;
  const double intervals =
      static_cast<double>(*step) / (coarseHold != 0 ? coarseHold : impl_->task.stepsPerInterval());
  return (impl_->progress.committed.intervals + intervals) * impl_->task.intervalSeconds();
}

Execution movedTo(int device, Execution execution) {
  if (std::exchange(execution.device, device) == device) return execution;
  execution.pipeline.blockSize.fill(kAutoBlockSize);
  execution.products = ProductForm::Auto;
  return execution;
}

ProductForm Optimization::products() const { return impl_->cache->products(); }

PerStage<double> Optimization::timeStages() {
  const Progress& progress = impl_->progress;
  PerStage<double> times{};
  Iteration unused;
  impl_->improve(
      impl_->nextShape(),
      {impl_->task, progress.plan, progress.memory, progress.committed.intervals, impl_->key(kDraws), &times},
      unused);
  return times;
}

BlockSweep Optimization::sweepBlockSizes() {
  if (!impl_->ghostsFrom) timeStages();  // for real data in every buffer
  impl_->ghostsFrom.reset();
  return impl_->cache->current()->pipeline().sweep();
}

const PipelineStatus& Optimization::pipelineStatus() const {
  static const PipelineStatus kNothingPrepared;
  Optimizer* optimizer = impl_->cache->current();
  return optimizer != nullptr ? optimizer->pipeline().status() : kNothingPrepared;
}

}  // namespace kinegraph

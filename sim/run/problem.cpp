#include "sim/run/problem.hpp"

#include "sim/base/extension.hpp"
#include "sim/identify/xml_text.hpp"
#include "sim/policy/training.hpp"
#include "sim/run/saved_run.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/guess.hpp"
#include "sim/task/names.hpp"
#include "sim/task/task_file.hpp"
#include "sim/task/terrain.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

/// A bare word that is not a file can only mean a bundled task.
bool isTaskName(const std::string& file) {
  std::error_code ignored;
  return file.find_first_of("./") == std::string::npos &&
         (!fs::exists(file, ignored) || fs::is_directory(file, ignored));
}

Problem readProblem(const std::string& file, bool floating) {
  if (floating && !isModelFile(file))
    throw InputError({file},
                     "--floating goes with a URDF file; a task file says 'floating = true' beside its model");
  if (isTaskName(file)) {
    const std::string name = file.empty() ? kDefaultTask : file;
    findName(bundledTaskNames(), name, "file or bundled task", {});
    return {loadTask(bundledTaskPath(name))};
  }
  if (isRunFile(file)) return readRun(file);
  if (hasExtension(file, {".toml"})) return {loadTask(file)};
  Problem bare;
  loadTaskModel(file, bare.task, floating);
  return bare;
}

void addRoughGround(Task& task, const Goal& goal) {
  const bool inRange = goal.rough.value() >= kLeastBumps && goal.rough.value() <= kGreatestBumps;
  if (!task.modelFiles || !inRange)
    throw InputError(fmt::format("--rough takes {} to {} m, and a model that was read from MJCF or URDF",
                                 kLeastBumps, kGreatestBumps));
  const Task flat = taskForGoal(task.model, goal);
  const Joint& root = flat.model->joints[Anatomy(*flat.model).rootJoints[0]];
  XmlText text(task.modelFiles->files.at(task.modelFiles->mainFile));
  text.setLastChild(
      text.tags().front(),
      roughGroundXml(*task.model, Vec3d::load(&flat.start.qpos[root.qposAddress]), goal.rough.value()));
  const Integrator integrator = task.model->options.integrator;
  setModelText(task, text.text());
  setIntegrator(task, integrator);
}

/// What a task said that its new goal does not is kept, unless only one of them makes its own policy.
Task withGoal(Task task, Goal goal) {
  const GoalKind kind = kindOfGoal(*task.model, goal);
  if (goal.rough) addRoughGround(task, goal);
  const bool alike = !task.terms.empty() && !goal.rough && kind != GoalKind::Track &&
                     task.guessedPositions.values.empty() &&
                     (kind == GoalKind::Joystick) == task.commands.has_value();
  const bool keepsStart = alike && !requestedStart(*task.model, goal);
  if (alike) goal.seconds = goal.seconds.value_or(task.seconds);
  if (keepsStart) goal.startQpos = task.start.qpos;
  if (keepsStart) goal.mocap = task.mocap;
  Task built = taskForGoal(task.model, goal);
  if (keepsStart) {
    built.start = task.start;
    built.interval = task.interval;
  }
  // A goal's stages name the actions that it chose.
  if (keepsStart && built.stages.empty() && built.actionSpace.size() == task.actionSpace.size())
    built.actionSpace = task.actionSpace;
  if (alike) {
    built.uncertainty = task.uncertainty;
    built.policy = task.policy;
    built.observations = task.observations;
    if (task.trainsPolicy()) built.optimizer = task.optimizer;
  }
  built.modelFiles = task.modelFiles;
  std::ranges::copy(task.referenceFiles, std::back_inserter(built.referenceFiles));
  return built;
}

Task changed(Task task, const ProblemOptions& options) {
  if (options.integrator) setIntegrator(task, *options.integrator);
  if (task.terms.empty() || options.goal.named()) {
    Goal goal = options.goal;
    goal.forPolicy = infoOf(options.method.value_or(task.optimizer.method)).trainsPolicy;
    task = withGoal(task, goal);
  } else {
    task.seconds = options.goal.seconds.value_or(task.seconds);
    task.start = requestedStart(*task.model, options.goal).value_or(task.start);
    task.model = withRequestedMocap(task.model, options.goal);
  }
  for (Term& term : task.terms) {
    if (options.beginningOnly && term.residual == Residual::Loop)
      term.period = std::min(term.period, task.horizon());
  }
  task.optimizer.seed = options.seed.value_or(task.optimizer.seed);
  task.optimizer.method = options.method.value_or(task.optimizer.method);
  if (options.worlds) task.optimizer.worlds = options.worlds;
  checkTask(task);
  task = withAssignments(task, options.assignments);
  if (!options.guess.empty()) {
    task.guess = guessFrom(options.guess, task);
    task.referenceFiles.push_back(options.guess);
  }
  return task;
}

}  // namespace

bool isRunFile(const std::string& file) { return hasExtension(file, {".npz"}); }

bool isModelFile(const std::string& file) {
  return !isTaskName(file) && !isRunFile(file) && !hasExtension(file, {".toml"});
}

PrecisionChoice choosePrecision(const Problem& problem) {
  return choosePrecision(problem.precision, *problem.task.model, {problem.task.start.qpos});
}

Problem openProblem(const std::string& file, const ProblemOptions& options) {
  return withOptions(readProblem(file, options.floating), options, file);
}

Problem withOptions(Problem problem, const ProblemOptions& options, const std::string& file) {
  if (problem.progress && !options.guess.empty())
    throw InputError({file},
                     "a run goes on from its own motion, so it takes no guess; write its task with "
                     "--save-task and optimise that");
  ProblemOptions changes = options;
  if (problem.progress && kindOfGoal(*problem.task.model, options.goal) == GoalKind::Track) {
    // A policy begins afresh, on the run's own motion unless it is given another.
    if (changes.goal.motion.empty()) changes.goal.motion = file;
    problem = {problem.task};
  }
  const Task before = problem.task;
  if (options.beginningOnly && problem.progress) changes.goal.seconds.reset();
  problem.task = changed(before, changes);
  // A run from an earlier release may hold an idle span, and still opens.
  const bool excused = options.beginningOnly || (problem.progress && whyAnyIdle(before));
  if (const auto reason = whyAnyIdle(problem.task); reason && !excused) throw InputError({file}, *reason);
  if (!problem.progress) return problem;
  if (!sameMotionShape(before, problem.task)) {
    throw InputError({file},
                     "a run cannot go on with another integrator, start, length or action space; "
                     "write its task with --save-task and optimise that");
  }
  if (problem.progress->training && !samePolicyShape(before, problem.task)) {
    throw InputError({file},
                     "the run's policy would be lost, since it has other layers or observations; "
                     "write the run's task with --save-task and train that");
  }
  if (formatTask(before) != formatTask(problem.task)) {
    Progress progress = *problem.progress;
    adapt(problem.task, Schedule(problem.task, false), {problem.task.optimizer.seed}, progress);
    problem.firstRival = static_cast<int>(progress.losses.size());
    problem.progress = std::make_shared<const Progress>(std::move(progress));
  }
  return problem;
}

}  // namespace kinegraph

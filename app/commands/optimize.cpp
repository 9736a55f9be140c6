#include <fmt/ranges.h>
#include <unistd.h>

#include <functional>
#include <map>

#include "app/commands/commands.hpp"
#include "app/state/autosaves.hpp"
#include "app/state/inputs.hpp"
#include "app/state/interrupt.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/io/write_file.hpp"
#include "sim/policy/network/products.hpp"
#include "sim/run/analysis.hpp"
#include "sim/run/progress.hpp"
#include "sim/run/report.hpp"
#include "sim/run/trials.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

constexpr double kAutosaveSeconds = 60;

/// One line that is redrawn on a terminal; elsewhere, a new line every few seconds.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    clear();
    for (const auto& [topic, count] : repeats_) {
      if (count > 1) std::fprintf(stderr, "In %d iterations: %s.\n", count, topic.c_str());
    }
  }

  void show(const Iteration& iteration, double completion, double seconds) {
    for (const Message& message : iteration.messages) {
      if (message.topic.empty() || ++repeats_[message.topic] == 1)
        say(message.text + (message.remedy.empty() ? "" : " ") + message.remedy);
    }
    if (seconds < nextSeconds_) return;
    nextSeconds_ = seconds + (terminal_ ? 0.1 : 5);
    constexpr int kCells = 16;
    const std::string bar(static_cast<size_t>(kCells * completion), '#');
    const std::string line =
        fmt::format("[{:.<{}}] {:3.0f}%  iteration {}  loss {:.4g}  {}", bar, kCells, 100 * completion,
                    iteration.index + 1, iteration.loss, iteration.activity);
    clear();
    std::fputs((terminal_ ? line.substr(0, 79) : line + "\n").c_str(), stderr);
  }

  void say(const std::string& message) const {
    clear();
    std::fprintf(stderr, "%s\n", message.c_str());  // fmt would throw once the terminal has closed
  }

 private:
  void clear() const {
    if (terminal_) std::fputs("\r\033[K", stderr);
  }

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  double nextSeconds_ = 0;
  std::map<std::string, int> repeats_;  // by topic
};

struct Effort {
  int iterations = 0;
  int64_t divergedWorlds = 0;
  double seconds = 0;
};

/// Where the run goes: to --out, among the autosaves, or nowhere.
struct RunFile {
  std::filesystem::path path;
  bool isAutosave = false;

  /// Returns a warning if the motion is cut short.
  std::optional<std::string> save(Optimization& optimization, const Effort& effort) {
    if (path.empty()) return std::nullopt;
    if (!isAutosave) return optimization.save(path);
    const std::filesystem::path before = path;
    std::optional<std::string> warning = autosaveRun(optimization, effort.seconds, path);
    if (path != before) std::fprintf(stderr, "\nThe run now goes into %s\n", path.c_str());
    return warning;
  }
};

void saveOnTheWay(Optimization& optimization, const Effort& effort, RunFile& file, const ProgressBar& bar) {
  try {
    if (const auto warning = file.save(optimization, effort)) bar.say(*warning);
  } catch (const std::exception& error) {
    bar.say(fmt::format("Saving on the way failed: {}", error.what()));
  }
}

void showFault(Optimization& optimization, Fault fault, const ProgressBar& bar) {
  try {
    optimization.provoke(fault);
  } catch (const DeviceError& error) {
    bar.say(fmt::format("error: {}\n{}\n{}", error.what(), infoOf(fault).lesson,
                        optimization.recover(error).value_or("The run goes on as it was.")));
  }
}

std::shared_ptr<const Iteration> iterateOnce(Optimization& optimization, const StopCheck& stops,
                                             const ProgressBar& bar) {
  for (;;) {
    try {
      return optimization.iterate(stops);
    } catch (const DeviceError& error) {
      const std::optional<std::string> remedy = optimization.recover(error);
      if (!remedy) throw;
      bar.say(fmt::format("error: {}\n{}", error.what(), *remedy));
    }
  }
}

Effort iterate(Optimization& optimization, const Arguments& arguments, const Stopwatch& clock,
               RunFile& file) {
  const double firstLimit = std::max(arguments.timeLimit.value_or(0), clock.seconds() + kLeastFirstSeconds);
  Effort effort;
  const StopCheck stops = [&] {
    return interrupted() || (arguments.timeLimit &&
                             clock.seconds() >= (effort.iterations > 0 ? *arguments.timeLimit : firstLimit));
  };
  const auto wanted = [&](const Effort& done) {
    if (stops()) return false;
    return arguments.iterations ? done.iterations < *arguments.iterations
                                : arguments.keepGoing || !optimization.finished();
  };
  ProgressBar bar;
  for (double savedAt = 0; wanted(effort); ++effort.iterations) {
    std::shared_ptr<const Iteration> iteration;
    try {
      iteration = iterateOnce(optimization, stops, bar);
    } catch (const std::exception&) {
      if (effort.iterations > 0) saveOnTheWay(optimization, effort, file, bar);
      throw;
    }
    effort.seconds = clock.seconds();
    if (!iteration) break;
    effort.divergedWorlds += iteration->divergedWorlds;
    const double done =
        arguments.iterations ? (effort.iterations + 1.0) / *arguments.iterations : optimization.completion();
    const Execution& execution = optimization.execution();
    if (effort.iterations == 0 && execution.device != kCpu && execution.pipeline.mode == LaunchMode::Fused &&
        !optimization.pipelineStatus().fusible)
      bar.say(kWhyNotFusible);
    bar.show(*iteration, done, effort.seconds);
    if (effort.iterations == 0 && arguments.fault) showFault(optimization, *arguments.fault, bar);
    if (effort.seconds < savedAt + kAutosaveSeconds) continue;
    saveOnTheWay(optimization, effort, file, bar);
    savedAt = clock.seconds();
  }
  return effort;
}

void printEffort(const Optimization& optimization, const Effort& effort) {
  const Execution& execution = optimization.execution();
  const std::vector<double>& losses = optimization.losses();
  fmt::print("{}\n{} iteration{} of {} in {:.1f} s on {} in {}", optimization.task().title, effort.iterations,
             effort.iterations == 1 ? "" : "s",
             kMethodNames[static_cast<int>(optimization.task().optimizer.method)], effort.seconds,
             DeviceInfo{.number = execution.device}.flag(), precisionName(execution.precision));
  if (optimization.task().trainsPolicy()) fmt::print(" ({})", describeProductForm(optimization.products()));
  if (!losses.empty()) fmt::print("; the loss is {:.4g}", losses.back());
  fmt::print(".\n");
  if (effort.divergedWorlds > 0)
    fmt::print("Rollouts that diverged and were dropped: {}.\n", effort.divergedWorlds);
  if (effort.iterations == 0 && optimization.finished())
    fmt::print("The run was finished; --keep-going improves it further.\n");
  if (!optimization.finished()) {
    fmt::print("Stopped {:.0f}% of the way; optimise the saved run to go on.\n",
               100 * optimization.completion());
  }
}

Problem openWithGoal(const Arguments& arguments) {
  Problem problem = openProblem(arguments.file, problemOptions(arguments));
  for (const std::string& warning : warningsAbout(*problem.task.model, problem.task.start.qpos))
    fmt::print(stderr, "warning: {}\n", warning);
  if (!isModelFile(arguments.file) && arguments.goal.named()) {
    fmt::print(stderr, "The goal's flags replace the task's terms and outcomes; --set changes one key.\n");
  }
  if (isModelFile(arguments.file) && !arguments.goal.kind) {
    fmt::print(stderr, "No --goal was given, so: {}.\n", problem.task.title);
  }
  const auto& files = problem.task.modelFiles;
  if (arguments.goal.kind == GoalKind::Stand && files && files->fromUrdf &&
      !Anatomy(*problem.task.model).floating)
    fmt::print(stderr, "warning: the robot's base is fixed in the world; --floating sets it on a floor\n");
  return problem;
}

/// A window's run that found no display has no flag to say where it goes.
RunFile runFileFor(const Optimization& optimization, const Arguments& arguments) {
  if (arguments.command != Command::Window) return {arguments.out};
  const bool staysAsSaved = optimization.finished() && !arguments.iterations && !arguments.keepGoing;
  if (staysAsSaved) return {};
  try {
    const std::filesystem::path file = newAutosaveFile(optimization.task().title, Autosave::BriefRun);
    checkWritable(file);
    fmt::print(stderr, "The run goes into {}\n", file.string());
    return {.path = file, .isAutosave = true};
  } catch (const std::exception& error) {
    fmt::print(stderr, "warning: the run will not be saved: {}\n", error.what());
    return {};
  }
}

void checkResultFiles(const Arguments& arguments, const Task& task) {
  const Paths inputs = inputsOf(task, arguments.file);
  // A run may be resumed onto itself.
  checkOutputs({{"--out", arguments.out, {".npz"}, isRunFile(arguments.file) ? inputsOf(task) : inputs},
                {"--csv", arguments.csv, {".csv"}, inputs},
                {"--save-task", arguments.saveTask, {".toml"}, inputs}});
}

/// Lets the other outputs be written after one has failed.
class Failures {
 public:
  /// Returns whether it went well.
  bool attempt(const std::function<void()>& write) {
    try {
      write();
      return true;
    } catch (const std::exception& error) {
      reasons_.emplace_back(error.what());
      return false;
    }
  }

  void throwIfAny() const {
    std::fflush(stdout);
    if (!reasons_.empty()) throw std::runtime_error(fmt::format("{}", fmt::join(reasons_, "; ")));
  }

 private:
  std::vector<std::string> reasons_;
};

void writeTask(const Task& task, const std::string& file) {
  if (const auto warning = saveTask(task, file)) fmt::print(stderr, "{}\n", *warning);
}

/// For a run that cannot go where it was asked for.
void rescue(Optimization& optimization, const Effort& effort) {
  std::filesystem::path file;
  autosaveRun(optimization, effort.seconds, file);
  std::fprintf(stderr, "The run is kept in %s\n", file.c_str());
}

}  // namespace

void runOptimize(const Arguments& arguments) {
  const Stopwatch clock;
  const bool wantsMotion =
      arguments.command == Command::Window || !arguments.out.empty() || !arguments.csv.empty();
  if (!wantsMotion && arguments.saveTask.empty())
    throw InputError("Say where the result goes: --out RUN.npz, --csv FILE or --save-task FILE.");
  Problem problem = openWithGoal(arguments);
  checkResultFiles(arguments, problem.task);
  if (!wantsMotion) return writeTask(problem.task, arguments.saveTask);
  Failures failures;
  if (!arguments.saveTask.empty()) failures.attempt([&] { writeTask(problem.task, arguments.saveTask); });
  Execution execution = chooseExecution(arguments);
  if (arguments.precision) problem.precision = arguments.precision;
  execution.precision = announce(choosePrecision(problem));
  if (arguments.fault == Fault::Interop) throw InputError("--fault interop needs the window.");
  if (arguments.fault) checkFaultSuits(*arguments.fault, execution.device);
  Optimization optimization(std::move(problem), execution);
  RunFile file = runFileFor(optimization, arguments);

  catchInterrupts();
  const Effort effort = iterate(optimization, arguments, clock, file);
  if (interrupted()) std::fputs("Saving; a second Ctrl-C quits without it.\n", stderr);
  const Plan motion = optimization.motion();
  const bool saved = failures.attempt([&] { file.save(optimization, effort); });
  if (!saved && !file.isAutosave) failures.attempt([&] { rescue(optimization, effort); });
  if (!arguments.csv.empty())
    failures.attempt([&] { writeFile(arguments.csv, formatCsv(optimization.task(), motion)); });
  const Report report = describeMotion(optimization.task(), motion);
  printEffort(optimization, effort);
  fmt::print("{}", report.text);
  failures.throwIfAny();
  if (const Trials* trials = optimization.trials(interrupted))
    fmt::print("{}", describe(optimization.task(), *trials));
  std::fflush(stdout);
  const int missed = missedCount(report.verdicts);
  if (missed == 0 || !optimization.finished()) return;
  const auto broken =
      std::ranges::find_if(report.verdicts, [](const Verdict& it) { return it.slack && !it.met(); });
  if (broken != report.verdicts.end()) {
    throw std::runtime_error(
        fmt::format("no motion was found that holds the constraint {}; the best breaks it at {:.3g} s",
                    broken->asked.term, broken->time));
  }
  throw std::runtime_error(
      fmt::format("the {} misses {} of its task's {} outcomes; --keep-going or another --seed may do better",
                  optimization.task().trainsPolicy() ? "policy" : "motion", missed, report.verdicts.size()));
}

void runCheck(const Arguments& arguments) {
  const Problem problem = openWithGoal(arguments);
  const Task& task = problem.task;
  // Through contact a long motion is chaotic, and differences of it mean nothing.
  const double seconds =
      arguments.goal.seconds.value_or(task.optimizer.window > 0 ? task.optimizer.window : 1);
  const Plan known = problem.progress ? problem.progress->motion(task) : startOf(task);
  const Plan plan =
      refitted(task, known, std::min(task.intervalsIn(seconds), task.intervals()), {task.optimizer.seed});
  const GradientCheck check = checkGradient(task, plan, chooseExecution(arguments));

  fmt::print(
      "{}\nThe first {:g} s cost {:.6g}. The gradient's length, and its slope along a random change of "
      "action:\n",
      task.title, plan.intervals * task.intervalSeconds(), check.cost);
  fmt::print("{:>8}{:>12}{:>12}{:>15}{:>15}{:>10}\n", "time", "by state", "by action", "backward",
             "differences", "error");
  auto probe = check.probes.begin();
  for (int k = 0; k < plan.intervals; ++k) {
    fmt::print("{:8.3f}{:12.3e}{:12.3e}", k * task.intervalSeconds(), check.byState[k], check.byAction[k]);
    if (probe != check.probes.end() && probe->interval == k) {
      fmt::print("{:15.6e}{:15.6e}{:10.1e}", probe->analytic, probe->difference, probe->error);
      ++probe;
    }
    fmt::print("\n");
  }
  fmt::print("The median relative error is {:.1e}.\n", check.medianError());
  std::fflush(stdout);
  if (!check.passes()) {
    throw std::runtime_error(
        "the gradient and the differences disagree. Where the gradient grows steeply back in time, "
        "the motion is too sensitive for differences: try a shorter --seconds");
  }
}

}  // namespace kinegraph

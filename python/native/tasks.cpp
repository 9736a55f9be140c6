#include <algorithm>
#include <set>

#include "app/state/inputs.hpp"
#include "python/native/bindings.hpp"
#include "sim/run/problem.hpp"
#include "sim/run/progress.hpp"
#include "sim/run/report.hpp"
#include "sim/run/verification.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

/// Each attribute is named as a flag of the command line, and can only be set.
void bindOptions(nb::module_& module) {
  nb::class_<ProblemOptions> options(module, "Options");
  const auto add = [&]<class Value>(const char* name, void (*set)(ProblemOptions&, Value)) {
    options.def_prop_rw(name, [](const ProblemOptions&) { return nb::none(); }, set);
  };
  using Options = ProblemOptions;
  using Text = const std::string&;
  using Numbers = const std::vector<double>&;
  options.def(nb::init<>()).def_rw("floating", &Options::floating).def_rw("set", &Options::assignments);
  add("goal", +[](Options& o, Text name) { o.goal.kind = choiceOf<GoalKind>(kGoalNames, name, "goal"); });
  add("seconds", +[](Options& o, double seconds) { o.goal.seconds = seconds; });
  add("speed", +[](Options& o, double speed) { o.goal.speed = speed; });
  add("heading", +[](Options& o, double angle) { o.goal.heading = angle; });
  add("object", +[](Options& o, Text name) { o.goal.object = name; });
  add("turn", +[](Options& o, Numbers quat) { o.goal.turn = quat; });
  add("guess", +[](Options& o, const nb::bytes& file) { o.guess = bytesOf(file); });
  add("rough", +[](Options& o, double height) { o.goal.rough = height; });
  add("motion", +[](Options& o, const nb::bytes& file) { o.goal.motion = bytesOf(file); });
  add("frame", +[](Options& o, Text name) { o.goal.frame = name; });
  add("target", +[](Options& o, Numbers point) { o.goal.target = point; });
  add("qpos", +[](Options& o, Numbers qpos) { o.goal.qpos = qpos; });
  add("keyframe", +[](Options& o, Text name) { o.goal.keyframe = name; });
  add("start_qpos", +[](Options& o, Numbers qpos) { o.goal.startQpos = qpos; });
  add("start_keyframe", +[](Options& o, Text name) { o.goal.startKeyframe = name; });
  add("seed", +[](Options& o, std::uint64_t seed) { o.seed = seed; });
  add("worlds", +[](Options& o, int worlds) { o.worlds = worlds; });
  add(
      "optimizer",
      +[](Options& o, Text name) { o.method = choiceOf<Method>(kMethodNames, name, "optimizer"); });
  add(
      "integrator", +[](Options& o, Text name) {
        o.integrator = choiceOf<Integrator>(kIntegratorNames, name, "integrator");
      });
}

/// The report's text; and each outcome's term, sentence, error, bound and whether it is met.
auto reportOf(const Problem& problem) {
  if (!problem.progress) throw std::invalid_argument("only a run has a report");
  const Report report = describeMotion(problem.task, problem.progress->motion(problem.task));
  std::vector<std::tuple<std::string, std::string, double, double, bool>> verdicts;
  verdicts.reserve(report.verdicts.size());
  for (const Verdict& verdict : report.verdicts)
    verdicts.emplace_back(verdict.asked.term, describe(verdict), verdict.error, verdict.asked.within,
                          verdict.met());
  return std::pair(report.text, verdicts);
}

/// The share of trials that meet everything, the share needed, the number that diverged, each term's share,
/// and a sentence. `problem` is the run in that file.
auto verify(const Problem& problem, const nb::bytes& path, const std::vector<std::string>& assignments,
            int count, std::uint64_t seed, int number, int threads, bool f64) {
  const std::string file = bytesOf(path);
  SignalWatch watch;
  Verification verification;
  try {
    const nb::gil_scoped_release released;
    const KeptGpu kept(number != kCpu);
    const std::unique_ptr<Device> device = openDevice(number, threads);
    device->stopCheck = [&] { return watch(); };
    verification =
        verifyRun(file, problem, assignments, *device, f64 ? Precision::F64 : Precision::F32, count, seed);
  } catch (const Stopped&) {
    watch.throwIfRaised();
    throw;
  }
  watch.throwIfRaised();
  const auto& [task, trials] = verification;
  return std::tuple(trials.share(), task.uncertainty.share,
                    std::ranges::count_if(trials.all, &Trial::diverged), verification.sharesByTerm(),
                    describe(task, trials));
}

std::vector<std::string> warningsOf(const Problem& problem) {
  return validTexts(warningsAbout(*problem.task.model, problem.task.start.qpos));
}

void bindProblem(nb::module_& module) {
  module.def("open_problem", [](const nb::bytes& path, const ProblemOptions& options) {
    const std::string file = bytesOf(path);
    const nb::gil_scoped_release released;
    return openProblem(file, options);
  });
  module.def(
      "problem_for",
      [](const CompiledModel& model, const ProblemOptions& options) {
        return withOptions({model.bare}, options);
      },
      WithoutGil());
  module.def("parse_problem", [](const CompiledModel& model, const std::string& text) {
    return Problem{parseTask(text, "<task>", model.bare)};
  });
  nb::class_<Problem>(module, "Problem")
      .def(
          "with_options",
          [](const Problem& it, const ProblemOptions& options) { return withOptions(it, options); },
          WithoutGil())
      .def("without_progress", [](const Problem& it) { return Problem{it.task}; })
      .def("model",
           [](const Problem& it) {
             return CompiledModel{{.model = it.task.model, .modelFiles = it.task.modelFiles}};
           })
      .def("text", [](const Problem& it) { return validUtf8(formatTask(it.task)); })
      .def("title", [](const Problem& it) { return it.task.title; })
      .def("terms", [](const Problem& it) { return namesOf(it.task.terms); })
      .def("seconds", [](const Problem& it) { return it.task.horizon(); })
      .def("interval", [](const Problem& it) { return it.task.intervalSeconds(); })
      .def("start_qpos", [](const Problem& it) { return it.task.start.qpos; })
      .def("trials", [](const Problem& it) { return it.task.uncertainty.trials; })
      .def("warnings", warningsOf)
      .def("verify", verify)
      .def("report", reportOf, WithoutGil())
      .def("check_output",
           [](const Problem& it, const nb::bytes& file) { checkWritable(bytesOf(file), inputsOf(it.task)); })
      .def("save_task",
           [](const Problem& it, const nb::bytes& file) { return saveTask(it.task, bytesOf(file)); });
}

/// Its messages, index, loss and activity.
using IterationSummary = std::tuple<std::vector<std::string>, int, double, std::string>;

class PythonOptimization {
 public:
  PythonOptimization(const Problem& problem, int device, int threads, bool f64) : onGpu_(device != kCpu) {
    const KeptGpu kept(onGpu_);
    optimization_ = std::make_unique<Optimization>(
        problem, Execution{device, threads, f64 ? Precision::F64 : Precision::F32});
  }

  /// Nothing if the CPU gave it up after that many seconds.
  std::optional<IterationSummary> iterate(double seconds) {
    SignalWatch watch;
    const Stopwatch clock;
    SharedIteration iteration;
    {
      const nb::gil_scoped_release released;
      const KeptGpu kept(onGpu_);
      iteration = optimization_->iterate([&] { return watch() || clock.seconds() > seconds; });
    }
    watch.throwIfRaised();
    if (!iteration) return std::nullopt;
    std::vector<std::string> messages;
    for (const Message& message : iteration->messages) {
      if (message.topic.empty() || topics_.insert(message.topic).second)
        messages.push_back(message.text + (message.remedy.empty() ? "" : " ") + message.remedy);
    }
    return {{messages, iteration->index, iteration->loss, iteration->activity}};
  }

  std::optional<std::string> save(const nb::bytes& path) {
    const std::string file = bytesOf(path);
    const nb::gil_scoped_release released;
    const KeptGpu kept(onGpu_);
    return optimization_->save(file);
  }

  bool finished() const { return optimization_->finished(); }
  double completion() const { return optimization_->completion(); }

 private:
  bool onGpu_;
  std::set<std::string> topics_;  // of the messages so far
  std::unique_ptr<Optimization> optimization_;
};

}  // namespace

void bindTasks(nb::module_& module) {
  bindOptions(module);
  bindProblem(module);
  nb::class_<PythonOptimization>(module, "Optimization")
      .def(nb::init<const Problem&, int, int, bool>(), WithoutGil())
      .def("iterate", &PythonOptimization::iterate)
      .def("save", &PythonOptimization::save)
      .def("finished", &PythonOptimization::finished)
      .def("completion", &PythonOptimization::completion);
}

}  // namespace kinegraph

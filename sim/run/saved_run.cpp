#include "sim/run/saved_run.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "sim/base/utf8.hpp"
#include "sim/io/npz.hpp"
#include "sim/mjcf/document.hpp"
#include "sim/mjcf/first_release.hpp"
#include "sim/mjcf/load.hpp"
#include "sim/model/mocap.hpp"
#include "sim/policy/saved_policy.hpp"
#include "sim/rollout/sensor_batch.hpp"
#include "sim/run/feedback.hpp"
#include "sim/task/bundled.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/simulated_model.hpp"
#include "sim/task/task_file.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

constexpr int kMostCount = 1 << 30;

/// A Plan's tables, by their names in the file.
constexpr std::array<std::pair<const char*, Rows Plan::*>, 6> kPlanTables{{{"states", &Plan::states},
                                                                           {"controls", &Plan::controls},
                                                                           {"actions", &Plan::actions},
                                                                           {"gains", &Plan::gains},
                                                                           {"costs", &Plan::termCosts},
                                                                           {"stages", &Plan::stages}}};
constexpr std::array<std::pair<const char*, Plan Progress::*>, 3> kPlans{
    {{"committed", &Progress::committed}, {"plan", &Progress::plan}, {"best", &Progress::best}}};
constexpr std::array<std::pair<const char*, std::vector<double> SearchMemory::*>, 3> kMemories{
    {{"resume_centres", &SearchMemory::centres},
     {"resume_dampings", &SearchMemory::dampings},
     {"resume_moments", &SearchMemory::moments}}};

template <class T>
NpyArray table(const std::vector<T>& values, size_t rows, size_t columns) {
  return NpyArray::of(values, {rows, columns});
}

void putReplay(const Model& model, const Replay& replay, size_t steps, NpyArrays& arrays) {
  const size_t nu = model.nu();
  arrays["ctrl"] = table(replay.ctrl.values, steps, nu);
  arrays["ctrl_low"] = NpyArray::of(replay.low);
  arrays["ctrl_high"] = NpyArray::of(replay.high);
  arrays["gain"] =
      NpyArray::of(replay.gains.values, {steps, nu, static_cast<size_t>(2 * model.nv + model.na)});
}

/// With a row a step only if some body moves, which is how runs were before any could.
void putMocap(const Task& task, const Plan& motion, NpyArrays& arrays) {
  const size_t count = task.model->mocap0.size(), steps = motion.steps();
  const Rows poses{kMocapNumbers, task.mocap.empty()
                                      ? numbersOf(mocapPoses(*task.model))
                                      : mocapRows(task, motion).slice(0, motion.steps()).values};
  for (const auto& [name, part] :
       {std::pair{"mocap_pos", poses.columns(0, 3)}, std::pair{"mocap_quat", poses.columns(3, 4)}}) {
    const size_t width = part.width;
    arrays[name] = task.mocap.empty() ? table(part.values, count, width)
                                      : NpyArray::of(part.values, {steps, count, width});
  }
}

void putMotion(const Task& task, const Plan& motion, NpyArrays& arrays) {
  const Model& model = *task.model;
  const size_t steps = motion.steps();
  std::vector<double> time(steps + 1);
  for (size_t step = 0; step <= steps; ++step)
    time[step] = static_cast<double>(step) * model.options.timestep;
  arrays["time"] = NpyArray::of(time);
  arrays["qpos"] = table(motion.states.columns(0, model.nq).values, steps + 1, model.nq);
  arrays["qvel"] = table(motion.states.columns(model.nq, model.nv).values, steps + 1, model.nv);
  arrays["act"] = table(motion.states.columns(model.nq + model.nv, model.na).values, steps + 1, model.na);
  std::vector<double> sensed =
      senseMotion(*simulatedModel(task), motion.states.values, motion.controls.values);
  sensed.resize(steps * model.sensorDataSize());
  arrays["sensordata"] = table(sensed, steps, model.sensorDataSize());
  putMocap(task, motion, arrays);
}

void putModel(const Task& task, NpyArrays& arrays) {
  arrays["task"] = NpyArray::ofText(formatTask(task));
  arrays["integrator"] = NpyArray::ofText(kIntegratorNames[static_cast<int>(task.model->options.integrator)]);
  const fs::path modelPath = storedModelPath(task);
  arrays["model_path"] = NpyArray::ofText(modelPath);
  arrays["model_files"] = NpyArray::ofInteger(task.modelFiles ? std::ssize(task.modelFiles->files) : 0);
  if (!task.modelFiles) return;
  int index = 0;
  for (const auto& [path, bytes] : task.modelFiles->files) {
    arrays[fmt::format("model_file_{}_path", index)] = NpyArray::ofText(modelPath.parent_path() / path);
    arrays[fmt::format("model_file_{}", index++)] = {"|u1", {bytes.size()}, bytes};
  }
}

/// A run does not know where its model came from, so the only place to look for it is beside the run.
PortableModel lookedForIn(const fs::path& folder, PortableModel model) {
  if (isBundled(model.origin)) return model;
  model.origin = folder / model.origin;
  for (const auto& [file, hash] : std::exchange(model.sources, {})) model.sources[folder / file] = hash;
  return model;
}

Task getTask(const NpzFile& npz, const fs::path& file) {
  Task base;
  ModelFiles::Contents contents;
  for (int index = npz.count("model_files", kMostCount) - 1; index >= 0; --index) {
    std::string& bytes = contents[npz.text(fmt::format("model_file_{}_path", index))];
    bytes = npz.array(fmt::format("model_file_{}", index)).bytes;
    // The task of a run from the first release, which had no `ctrl_low`, spells names as that read them.
    if (!npz.has("ctrl_low")) bytes = mjcf::withEncodingUndeclared(bytes);
  }
  if (!contents.empty()) {
    const std::string path = npz.text("model_path");
    ModelFiles files(npz.has("ctrl_low") ? contents : mjcf::asFirstReleaseCompiled(path, contents));
    Model model = loadModel(path, files);
    if (files.contents() != contents) {
      model.warnings.push_back(
          file.string() +
          ": MuJoCo 4.2 reads this run's model otherwise than 3.12 did, so its copy in the "
          "run now spells out the actuators that it was made with");
    }
    base.model = std::make_shared<const Model>(std::move(model));
    base.modelFiles =
        std::make_shared<const PortableModel>(lookedForIn(file.parent_path(), portableModel(path, files)));
  }
  // The task of an older run holds the model's whole path, in any encoding.
  return parseTask(validUtf8(npz.text("task")), file.string() + "[task]", base);
}

void putProgress(const Progress& progress, NpyArrays& arrays) {
  arrays["loss"] = NpyArray::of(progress.losses);
  arrays["resume_sweeping"] = NpyArray::ofInteger(progress.receding);
  arrays["resume_finished"] = NpyArray::ofInteger(progress.finished);
  arrays["resume_tries"] = NpyArray::ofInteger(progress.tries);
  arrays["resume_standing"] = NpyArray::of(std::array{progress.standing}, {});
  arrays["resume_age"] = NpyArray::ofInteger(progress.memory.age);
  for (const auto& [name, memory] : kMemories) arrays[name] = NpyArray::of(progress.memory.*memory);
  arrays["resume_stiffness"] = NpyArray::of(progress.memory.stiffness);
  arrays["resume_plan_variants"] =
      table(progress.plan.variants.values, progress.plan.variants.count(), progress.plan.variants.width);
  for (const auto& [name, plan] : kPlans) {
    arrays[fmt::format("resume_{}_intervals", name)] = NpyArray::ofInteger((progress.*plan).intervals);
    for (const auto& [part, member] : kPlanTables) {
      const Rows& rows = progress.*plan.*member;
      arrays[fmt::format("resume_{}_{}", name, part)] = table(rows.values, rows.count(), rows.width);
    }
  }
}

Plan getPlan(const NpzFile& npz, const Task& task, const std::string& name, int intervals) {
  Plan plan = extended(task, startOf(task), intervals, {});
  for (const auto& [part, member] : kPlanTables) {
    const std::string array = fmt::format("resume_{}_{}", name, part);
    if (member == &Plan::stages && task.stages.empty()) continue;
    std::vector<double> values = npz.numbers(array);
    if (values.size() != (plan.*member).values.size())
      npz.fail(fmt::format("'{}' does not fit the run's task", array));
    (plan.*member).values = std::move(values);
  }
  for (int k = 0; k < plan.stages.count(); ++k) {
    const bool known = plan.stages[k][0] >= 0 && plan.stages[k][0] < static_cast<double>(task.stages.size());
    if (!known) npz.fail(fmt::format("'resume_{}_stages' names a stage that the run's task lacks", name));
  }
  return plan;
}

Progress getProgress(const NpzFile& npz, const Task& task) {
  Progress progress{.losses = npz.numbers("loss"),
                    .receding = npz.count("resume_sweeping", 1) == 1,
                    .finished = npz.count("resume_finished", 1) == 1,
                    .memory = {.age = npz.count("resume_age", kMostCount)}};
  for (const auto& [name, memory] : kMemories) progress.memory.*memory = npz.numbers(name);
  const Schedule schedule(task, false);
  const int planned = (progress.receding ? schedule.window : schedule.whole).intervals;
  const int committed = npz.count("resume_committed_intervals", progress.receding ? task.intervals() - 1 : 0);
  progress.committed = getPlan(npz, task, "committed", committed);
  progress.plan = getPlan(npz, task, "plan", planned);
  if (npz.has("resume_stiffness")) {
    progress.memory.stiffness = npz.numbers("resume_stiffness");
    std::vector<double> variants = npz.numbers("resume_plan_variants");
    if (variants.size() % (planned + 1) != 0) npz.fail("'resume_plan_variants' does not fit the run's task");
    progress.plan.variants = {static_cast<int>(variants.size() / (planned + 1)), std::move(variants)};
  }
  if (npz.count("resume_best_intervals", task.intervals()) > 0)
    progress.best = getPlan(npz, task, "best", task.intervals());
  if (npz.has("resume_tries")) {
    progress.tries = npz.count("resume_tries", progress.best.intervals > 0 ? kMostCount : 0);
    const std::vector<double> standing = npz.numbers("resume_standing");
    if (standing.size() != 1) npz.fail("'resume_standing' is not one number");
    progress.standing = standing[0];
  }
  if (progress.finished && progress.best.intervals == 0)
    npz.fail("the run is marked as finished, and has no motion");
  progress.training = getTraining(npz, task);
  return progress;
}

void putHistory(const Problem& problem, NpyArrays& arrays) {
  const Task& task = problem.task;
  std::vector<double> entries, termLosses, actions;
  std::vector<float> qpos, qvel, act, ctrl, mocap, steering;
  for (const auto& past : problem.history) {
    entries.insert(entries.end(), {1.0 * past->index, 1.0 * past->steps, 1.0 * past->committedSteps,
                                   past->loss, past->timing.totalMs});
    const bool sameTerms = past->termLosses.size() == task.terms.size();
    for (size_t term = 0; term < task.terms.size(); ++term)
      termLosses.push_back(sameTerms ? past->termLosses[term] : 0);
    qpos.insert(qpos.end(), past->qpos.begin(), past->qpos.end());
    qvel.insert(qvel.end(), past->qvel.begin(), past->qvel.end());
    act.insert(act.end(), past->act.begin(), past->act.end());
    ctrl.insert(ctrl.end(), past->ctrl.begin(), past->ctrl.end());
    mocap.insert(mocap.end(), past->mocap.begin(), past->mocap.end());
    steering.insert(steering.end(), past->steering.begin(), past->steering.end());
    actions.insert(actions.end(), past->actions.begin(), past->actions.end());
  }
  const auto byRows = [](const auto& values, size_t width) {
    return table(values, values.size() / std::max<size_t>(width, 1), width);
  };
  arrays["history"] = byRows(entries, 5);
  arrays["history_since"] = NpyArray::ofInteger(problem.firstRival);
  arrays["history_term_loss"] = byRows(termLosses, task.terms.size());
  arrays["history_qpos"] = byRows(qpos, task.model->nq);
  arrays["history_qvel"] = byRows(qvel, task.model->nv);
  arrays["history_act"] = table(act, qpos.size() / task.model->nq, task.model->na);
  arrays["history_ctrl"] = byRows(ctrl, task.model->nu());
  arrays["history_actions"] = byRows(actions, task.actionSpace.size());
  if (task.mocap.empty()) return;
  arrays["history_mocap"] = byRows(mocap, kMocapNumbers * task.model->mocap0.size());
  arrays["history_steering"] = byRows(steering, 2 * static_cast<size_t>(task.steeringCount()));
}

/// Hands out an array's numbers in order.
class Cursor {
 public:
  Cursor(const NpzFile& npz, std::string name, bool needed = true)
      : npz_(npz), name_(std::move(name)), values_(needed ? npz.numbers(name_) : std::vector<double>()) {}

  bool done() const { return next_ == values_.size(); }

  template <class T = double>
  std::vector<T> take(size_t count) {
    if (count > values_.size() - next_)
      npz_.fail(fmt::format("'{}' is too short for the run's history", name_));
    next_ += count;
    return {values_.data() + next_ - count, values_.data() + next_};
  }

 private:
  const NpzFile& npz_;
  std::string name_;
  std::vector<double> values_;
  size_t next_ = 0;
};

std::vector<std::shared_ptr<const Iteration>> getHistory(const NpzFile& npz, const Task& task,
                                                         size_t iterations) {
  Cursor entries(npz, "history"), termLosses(npz, "history_term_loss"), qpos(npz, "history_qpos"),
      qvel(npz, "history_qvel"), act(npz, "history_act"), ctrl(npz, "history_ctrl"),
      actions(npz, "history_actions"), mocap(npz, "history_mocap", !task.mocap.empty()),
      steering(npz, "history_steering", !task.mocap.empty());
  const size_t poses = task.mocap.empty() ? 0 : kMocapNumbers * task.model->mocap0.size();
  std::vector<std::shared_ptr<const Iteration>> history;
  while (!entries.done()) {
    const std::vector<double> entry = entries.take(5);
    const bool inOrder = entry[0] >= (history.empty() ? 0 : history.back()->index + 1) &&
                         entry[0] < static_cast<double>(iterations);
    if (!inOrder || entry[2] < 0 || entry[2] > entry[1] || entry[1] < 1 || entry[1] > task.steps()) {
      npz.fail("'history' does not fit the run's task");
    }
    const auto steps = static_cast<size_t>(entry[1]);
    history.push_back(std::make_shared<const Iteration>(
        Iteration{.index = static_cast<int>(entry[0]),
                  .loss = entry[3],
                  .termLosses = termLosses.take(task.terms.size()),
                  .timing = {.totalMs = entry[4]},
                  .steps = static_cast<int>(steps),
                  .committedSteps = static_cast<int>(entry[2]),
                  .qpos = qpos.take<float>((steps + 1) * task.model->nq),
                  .qvel = qvel.take<float>((steps + 1) * task.model->nv),
                  .act = act.take<float>((steps + 1) * task.model->na),
                  .ctrl = ctrl.take<float>(steps * task.model->nu()),
                  .mocap = mocap.take<float>((steps + 1) * poses),
                  .steering = steering.take<float>((steps + 1) * 2 * task.steeringCount()),
                  .actions = actions.take((steps / task.stepsPerInterval() + 1) * task.actionSpace.size()),
                  .actionSpace = task.actionSpace,
                  .activity = "saved"}));
  }
  return history;
}

}  // namespace

void writeRun(const std::filesystem::path& file, const Problem& problem, const Plan& motion,
              const Replay& replay, const Execution& execution) {
  NpyArrays arrays{
      {"format_version", NpyArray::ofInteger(problem.progress->training ? policyFormat(problem.task) : 1)},
      {"device", NpyArray::ofText(DeviceInfo{.number = execution.device}.flag())},
      {"precision", NpyArray::ofText(precisionName(execution.precision))}};
  putMotion(problem.task, motion, arrays);
  putReplay(*problem.task.model, replay, motion.steps(), arrays);
  putModel(problem.task, arrays);
  putProgress(*problem.progress, arrays);
  if (problem.progress->training) putTraining(problem.task, *problem.progress->training, arrays);
  putHistory(problem, arrays);
  writeNpz(file, arrays);
}

Problem readRun(const std::filesystem::path& file) {
  const NpzFile npz(file);
  if (!npz.has("format_version")) npz.fail("this is not a saved run: it has no 'format_version'");
  if (const int version = npz.count("format_version", kMostCount); version > kRunFormatVersion) {
    npz.fail(fmt::format("the run is of format {}, and this program reads up to {}; use a newer Kinegraph",
                         version, kRunFormatVersion));
  }
  Problem problem{getTask(npz, file)};
  problem.progress = std::make_shared<const Progress>(getProgress(npz, problem.task));
  problem.history = getHistory(npz, problem.task, problem.progress->losses.size());
  if (npz.has("history_since")) problem.firstRival = npz.count("history_since", kMostCount);
  problem.precision =
      npz.text("precision") == precisionName(Precision::F64) ? Precision::F64 : Precision::F32;
  return problem;
}

Replay readReplay(const std::filesystem::path& file, const Task& task, const Plan& motion) {
  const NpzFile npz(file);
  const int nu = task.model->nu();
  const auto read = [&](const char* name, int rows, int width) {
    Rows found{width, npz.anyNumbers(name)};
    if (std::ssize(found.values) != int64_t{rows} * width)
      npz.fail(fmt::format("'{}' does not fit the run's motion", name));
    return found;
  };
  Replay replay = openLoop(task, motion);
  replay.ctrl = read("ctrl", motion.steps(), nu);
  replay.gains = read("gain", motion.steps(), replay.gains.width);
  // A run of the first release has no bounds of its own.
  if (npz.has("ctrl_low")) replay.low = read("ctrl_low", 1, nu).values;
  if (npz.has("ctrl_high")) replay.high = read("ctrl_high", 1, nu).values;
  return replay;
}

}  // namespace kinegraph

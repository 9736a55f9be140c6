#include "sim/arrays/episodes.hpp"

#include <fmt/format.h>

#include <map>

#include "sim/arrays/episode_kernels.hpp"
#include "sim/arrays/given_fields.hpp"
#include "sim/base/limits.hpp"
#include "sim/model/mocap.hpp"
#include "sim/policy/environment.hpp"
#include "sim/policy/training.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/names.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

bool needsClock(const Task& task) {
  try {
    stationary(task);
    return false;
  } catch (const InputError&) {
    if (!task.policy.speeds.empty() && commandedTerm(task) == kNone) throw;
    return true;
  }
}

void refuseUnplayable(const Task& task) {
  if (!task.stages.empty()) throw InputError("an environment does not support a task with stages");
  const auto loop = std::ranges::find(task.terms, Residual::Loop, &Term::residual);
  if (loop != task.terms.end())
    throw InputError(fmt::format("an environment does not support the loop '{}'", loop->name));
}

/// A caller has the motors' gains, and the simulator has the servos' in their place.
void refuseGainsOfServos(const Task& task, const Variation& varied) {
  const auto servo = std::ranges::find_if(task.actionSpace.actions, &Action::hasServo);
  if (servo == task.actionSpace.actions.end()) return;
  if (!varied.has(Field::ActuatorGainprm) && !varied.has(Field::ActuatorBiasprm)) return;
  throw InputError(
      fmt::format("actuator_gainprm and actuator_biasprm by world are not supported for this task, which "
                  "puts a servo before the motor '{}'; set actions.servo to false",
                  namesOf(task.model->controls)[servo->actuator]));
}

/// As EpisodeRules has it.
std::vector<double> scheduleByAge(const Task& task, const EpisodeShape& shape) {
  std::vector<double> rows;
  for (int age = 0; age <= shape.intervals; ++age) {
    const double time = age * task.intervalSeconds();
    const double seconds =
        task.intervalSeconds() + (shape.clocked && age == shape.intervals ? task.finalSeconds : 0);
    const auto counts = [&](const Term& term) { return term.span.within(task.horizon()).contains(time); };
    for (const Term& term : task.terms)
      rows.push_back(!counts(term)         ? 0
                     : term.isConstraint() ? costOnBound(task, term)
                                           : term.weight * seconds);
    for (const Term& term : task.terms) std::ranges::copy(targetAt(term, time), std::back_inserter(rows));
    rows.insert(rows.end(), kClockCount, time);
    for (const Term& term : task.terms) rows.push_back(counts(term) ? 1 : 0);
  }
  return rows;
}

/// Where a schedule has the commanded speed.
int commandColumnOf(const Task& task) {
  if (task.policy.speeds.empty()) return kNone;
  int column = static_cast<int>(task.terms.size());
  for (int i = 0; i < commandedTerm(task); ++i) column += targetWidth(task, task.terms[i]);
  return column;
}

std::vector<double> waypointsByStep(const Task& task, int intervals) {
  std::vector<Posed> poses;
  for (int step = 0; step <= intervals * task.stepsPerInterval(); ++step) {
    for (const MocapMotion& motion : task.mocap) {
      if (motion.mode == MocapMode::Waypoints)
        poses.push_back(poseAt(*task.model, motion, step * task.model->options.timestep));
    }
  }
  return numbersOf(poses);
}

std::vector<double> reachesOf(const Task& task) {
  std::vector<double> numbers;
  for (const auto& [middle, half] : actionReaches(task)) numbers.insert(numbers.end(), {middle, half});
  return numbers;
}

std::vector<int> endsOf(const Task& task) {
  std::vector<int> ends;
  ends.reserve(task.terms.size());
  for (const Term& term : task.terms) ends.push_back(readsAction(task, term) ? 0 : 1);
  return ends;
}

/// A task on a device, for one contact capacity and one set of fields.
template <class T>
struct Arrangement {
  const Task& task;
  EpisodeShape shape;
  Simulator<T> simulator;
  Buffer<Feature> features;
  Buffer<T> start, reaches, schedule, waypoints;
  Buffer<StartSpread<T>> spreads;
  Buffer<int> ends;

  Arrangement(Device& device, const Task& given, const EpisodeShape& sizes, const Call& call)
      : task(given),
        shape(sizes),
        simulator(device, *simulatedModel(task), call.contactCapacity, variationOf(call)),
        features(device, featuresOf(task)),
        start(device, converted<T>(startOf(task).states.values)),
        reaches(device, converted<T>(reachesOf(task))),
        schedule(device, converted<T>(scheduleByAge(task, shape))),
        waypoints(device, converted<T>(waypointsByStep(task, shape.intervals))),
        spreads(device, startSpreads<T>(task)),
        ends(device, endsOf(task)) {}

  /// Pushes and commands come as often as in `train`.
  EpisodeRules<T> rules(Horizon<T> horizon) const {
    const PolicySettings& asked = task.policy;
    const double period = gaitPeriod(task);
    const auto windows = static_cast<float>(task.intervalsIn(asked.window));
    horizon.waypointPoses.data = waypoints.data();
    const size_t scheduleWidth = schedule.size() / (shape.intervals + 1);
    return {.m = simulator.model(),
            .horizon = horizon,
            .intervals = shape.intervals,
            .featureCount = static_cast<int>(features.size()),
            .clocked = shape.clocked,
            .features = features.data(),
            .start = start.data(),
            .spreads = spreads.data(),
            .reaches = reaches.data(),
            .schedule = {schedule.data(), static_cast<int>(scheduleWidth), scheduleWidth},
            .commandColumn = commandColumnOf(task),
            .spread = T(asked.spread),
            .push = T(asked.push),
            .slowest = T(asked.speeds.empty() ? 0 : asked.speeds.front()),
            .fastest = T(asked.speeds.empty() ? 0 : asked.speeds.back()),
            .pushChance = 0.25F / windows,
            .commandChance = 0.1F / windows,
            .turnsInInterval = T(period > 0 ? task.intervalSeconds() / period : 0),
            .failureFactor = T(1 / std::max(1 - asked.discount, 1.0 / shape.intervals))};
  }
};

/// A call's rows of some width, one a world.
template <class T>
Series<T> takeRows(ArrayCursor& arrays, int worlds, int width) {
  return {arrays.take<T>(size_t{1} * worlds * width), width};
}

template <class T>
Episodes<T> takeEpisodes(ArrayCursor& arrays, int worlds, const EpisodeShape& shape) {
  return {takeRows<T>(arrays, worlds, shape.row), arrays.take<int>(worlds)};
}

template <class T>
class BeginProgram final : public Program {
 public:
  BeginProgram(const Arrangement<T>& arrangement, int worlds)
      : shape_(arrangement.shape),
        rules_(arrangement.rules({.columns = columnsOf(arrangement.task)})),
        worlds_(worlds) {}

  void write(LaunchList& list, CallArguments& arguments) override {
    auto& [inputs, outputs, seed] = arguments;
    list.add(BeginEpisodesKernel<T>{rules_, RandomKey{seed}, takeEpisodes<T>(inputs, worlds_, shape_),
                                    takeEpisodes<T>(outputs, worlds_, shape_), inputs.take<bool>(worlds_),
                                    takeRows<T>(outputs, worlds_, shape_.observations)},
             {.items = worlds_, .lanes = kWarpSize});
  }

 private:
  EpisodeShape shape_;
  EpisodeRules<T> rules_;
  int worlds_;
};

template <class T>
class StepProgram final : public Program {
 public:
  StepProgram(const Arrangement<T>& arrangement, int worlds)
      : arrangement_(arrangement),
        worlds_(worlds),
        task_(arrangement.simulator, arrangement.task, 1),
        rules_(arrangement.rules(task_.horizon())),
        fields_(arrangement.simulator, *arrangement.task.model, worlds),
        rollout_(arrangement.simulator, worlds, rules_.horizon.hold, Tape::Off,
                 {.parameters = fields_.rows()}),
        actions_(atBothEnds(rules_.actionCount())),
        schedule_(atBothEnds(rules_.schedule.width)),
        termCosts_(atBothEnds(task_.termCount())),
        residuals_(atBothEnds(task_.cost().view().rowCount)) {
    task_.cost().update(arrangement.task, 0);
  }

  void write(LaunchList& list, CallArguments& arguments) override {
    auto& [inputs, outputs, seed] = arguments;
    const EpisodeShape& shape = arrangement_.shape;
    const JudgeKernel<T> judge{
        .rules = rules_,
        .seed = {seed},
        .from = takeEpisodes<T>(inputs, worlds_, shape),
        .to = takeEpisodes<T>(outputs, worlds_, shape),
        .plans = {worlds_, rollout_.states(), rollout_.controls(), actions_.view(), termCosts_.view()},
        .schedule = schedule_.view(),
        .residuals = residuals_.view(),
        .terms = task_.cost().view().terms,
        .ends = arrangement_.ends.data(),
        .status = rollout_.status().data(),
        .faults = fields_.faults(),
        .contactCapacity = task_.simulator().contactCapacity(),
        .observations = takeRows<T>(outputs, worlds_, shape.observations),
        .reports = outputs.take<WorldReport>(worlds_),
        .rewards = outputs.take<T>(worlds_),
        .costs = takeRows<T>(outputs, worlds_, task_.termCount()),
        .terminated = outputs.take<bool>(worlds_),
        .truncated = outputs.take<bool>(worlds_)};
    const LaunchShape byWorld{.items = worlds_, .lanes = kWarpSize};
    list.add(ActKernel<T>{rules_, judge.seed, judge.from, takeRows<T>(inputs, worlds_, shape.actions),
                          judge.plans, judge.schedule, judge.reports},
             byWorld);
    fields_.enqueueDerive(list, inputs);
    rollout_.enqueueForward(list);
    enqueueCosts(list, judge.plans);
    list.add(judge, byWorld);
  }

 private:
  SeriesBuffer<T> atBothEnds(int width) const { return {task_.device(), 2, worlds_, width}; }

  void enqueueCosts(LaunchList& list, const PlansView<T>& plans) const {
    CostInputs<T> in = task_.cost().enqueueInputs(
        list, {worlds_, plans.states, plans.controls, plans.actions, rollout_.parameters()}, CostUse::Values);
    in.cost.schedule = schedule_.view();
    in.ownSchedules = true;
    enqueueCost(list, EvaluateCost<T>{in, plans.termCosts, residuals_.view()}, task_.lanes());
  }

  const Arrangement<T>& arrangement_;
  int worlds_;
  DeviceTask<T> task_;
  EpisodeRules<T> rules_;
  GivenFields<T> fields_;
  Rollout<T> rollout_;
  SeriesBuffer<T> actions_, schedule_, termCosts_, residuals_;
};

template <class T>
class EpisodeSource final : public ProgramSource {
 public:
  EpisodeSource(Device& device, const Task& task)
      : device_(device), shape_(episodeShapeOf(task)), task_(shape_.clocked ? task : stationary(task)) {}

  std::unique_ptr<Program> make(const Call& call) override {
    refuseGainsOfServos(task_, variationOf(call));
    const Arrangement<T>& arrangement =
        arrangements_.try_emplace(simulatorKeyOf(call), device_, task_, shape_, call).first->second;
    if (call.operation == Operation::BeginEpisodes)
      return std::make_unique<BeginProgram<T>>(arrangement, call.worlds);
    if (call.operation == Operation::StepEpisodes)
      return std::make_unique<StepProgram<T>>(arrangement, call.worlds);
    throw std::invalid_argument("a task has only episodes");
  }

  int usualContactCapacity() override {
    return Simulator<T>(device_, *simulatedModel(task_)).contactCapacity();
  }
  size_t tapeBytes(const Call& /*call*/) override { return 0; }

 private:
  Device& device_;
  EpisodeShape shape_;
  Task task_;
  std::map<SimulatorKey, Arrangement<T>> arrangements_;
};

}  // namespace

EpisodeShape episodeShapeOf(const Task& task) {
  refuseUnplayable(task);
  const bool clocked = needsClock(task);
  const int intervals = clocked ? task.intervals() : task.intervalsIn(task.policy.episode);
  if (intervals > kMostSteps / task.stepsPerInterval())
    throw InputError(fmt::format("The policy's 'episode' may last {} physics steps at most.", kMostSteps));
  const int actions = task.actionSpace.size();
  return {.clocked = clocked,
          .intervals = intervals,
          .row = simulatedModel(task)->stateSize() + actions + 1,
          .observations = static_cast<int>(featuresOf(task).size()) + (clocked ? 1 : 0),
          .actions = actions};
}

std::unique_ptr<ProgramSource> episodePrograms(Device& device, const Task& task, Precision precision) {
  return withPrecision(precision, [&]<class T>(T) -> std::unique_ptr<ProgramSource> {
    return std::make_unique<EpisodeSource<T>>(device, task);
  });
}

}  // namespace kinegraph

#include "sim/arrays/episodes.hpp"

#include <fmt/format.h>

#include <map>

#include "sim/arrays/episode_kernels.hpp"
#include "sim/arrays/given_fields.hpp"
#include "sim/policy/environment.hpp"
#include "sim/task/names.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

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
class EpisodeProgram final : public Program {
 public:
  EpisodeProgram(const Simulator<T>& simulator, const Task& task, const Call& call)
      : shape_(episodeShapeOf(task)),
        worlds_(call.worlds),
        steps_(call.operation == Operation::StepEpisodes),
        failureFactor_(T(1 / std::max(1 - task.policy.discount, 1.0 / shape_.intervals))),
        fields_(simulator, *task.model, worlds_),
        environment_(simulator, task,
                     {.role = Role::Outside,
                      .worlds = worlds_,
                      .parameters = steps_ ? fields_.rows() : std::nullopt}) {
    environment_.upload(task);
  }

  void write(LaunchList& list, CallArguments& arguments) override {
    auto& [inputs, outputs, seed] = arguments;
    const EnvironmentView<T>& view = environment_.view();
    const LaunchShape byWorld{.items = worlds_, .lanes = kWarpSize};
    const Episodes<T> from = takeEpisodes<T>(inputs, worlds_, shape_);
    const ExportEpisodesKernel<T> publish{view, takeEpisodes<T>(outputs, worlds_, shape_),
                                          takeRows<T>(outputs, worlds_, shape_.observations)};
    WorldReport* reports = steps_ ? outputs.take<WorldReport>(worlds_) : nullptr;
    list.add(ImportEpisodesKernel<T>{view,
                                     {seed},
                                     from,
                                     shape_.intervals - (steps_ ? 1 : 0),
                                     steps_ ? nullptr : inputs.take<bool>(worlds_),
                                     reports},
             byWorld);
    if (steps_) enqueueInterval(list, arguments, reports);
    environment_.enqueueReset(list, false);
    environment_.enqueueSense(list, 0);
    list.add(publish, byWorld);
  }

 private:
  void enqueueInterval(LaunchList& list, CallArguments& arguments, WorldReport* reports) {
    auto& [inputs, outputs, seed] = arguments;
    const EnvironmentView<T>& view = environment_.view();
    const Series<T> actions = takeRows<T>(inputs, worlds_, shape_.actions);
    fields_.enqueueDerive(list, inputs);
    if (view.past > 0) {
      // The history gets what the caller was shown, which is from before any push.
      environment_.enqueueReset(list, false);
      environment_.enqueueSense(list, 0);
    }
    environment_.enqueueReset(list);
    list.add(ActKernel<T>{view, actions, reports}, {.items = worlds_, .lanes = kWarpSize});
    environment_.enqueueStep(list, 0);
    environment_.enqueueEnd(list);
    list.add(JudgeKernel<T>{.environment = view,
                            .intervals = shape_.intervals,
                            .failureFactor = failureFactor_,
                            .status = environment_.batch().rollout().status().data(),
                            .faults = fields_.faults(),
                            .contactCapacity = environment_.task().simulator().contactCapacity(),
                            .reports = reports,
                            .rewards = outputs.take<T>(worlds_),
                            .costs = takeRows<T>(outputs, worlds_, environment_.task().termCount()),
                            .terminated = outputs.take<bool>(worlds_),
                            .truncated = outputs.take<bool>(worlds_)},
             {.items = worlds_});
  }

  EpisodeShape shape_;
  int worlds_;
  bool steps_;
  T failureFactor_;
  GivenFields<T> fields_;
  Environment<T> environment_;
};

template <class T>
class EpisodeSource final : public ProgramSource {
 public:
  EpisodeSource(Device& device, const Task& task) : device_(device), task_(forEpisodes(task)) {}

  std::unique_ptr<Program> make(const Call& call) override {
    refuseGainsOfServos(task_, variationOf(call));
    if (call.operation != Operation::BeginEpisodes && call.operation != Operation::StepEpisodes)
      throw std::invalid_argument("a task has only episodes");
    const auto made = simulators_.try_emplace(simulatorKeyOf(call), device_, *simulatedModel(task_),
                                              call.contactCapacity, variationOf(call));
    return std::make_unique<EpisodeProgram<T>>(made.first->second, task_, call);
  }

  int usualContactCapacity() override {
    return Simulator<T>(device_, *simulatedModel(task_)).contactCapacity();
  }
  size_t tapeBytes(const Call& /*call*/) override { return 0; }

 private:
  Device& device_;
  Task task_;
  std::map<SimulatorKey, Simulator<T>> simulators_;
};

}  // namespace

EpisodeShape episodeShapeOf(const Task& task) {
  return {.intervals = episodeLength(forEpisodes(task)),
          .row = episodeWidth(task),
          .observations = static_cast<int>(featuresOf(task).size()),
          .actions = task.actionSpace.size()};
}

std::unique_ptr<ProgramSource> episodePrograms(Device& device, const Task& task, Precision precision) {
  return withPrecision(precision, [&]<class T>(T) -> std::unique_ptr<ProgramSource> {
    return std::make_unique<EpisodeSource<T>>(device, task);
  });
}

}  // namespace kinegraph

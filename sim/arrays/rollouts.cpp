#include "sim/arrays/rollouts.hpp"

#include <map>

#include "sim/arrays/given_fields.hpp"
#include "sim/arrays/sensor_tables.hpp"
#include "sim/rollout/parameter_gradient.hpp"
#include "sim/rollout/sensor_batch.hpp"
#include "sim/rollout/step_jacobians.hpp"

namespace kinegraph {
namespace {

/// A model on a device, for one contact capacity and one set of fields.
template <class T>
struct Setup {
  const Model& model;
  Simulator<T> simulator;
  std::optional<SensorSet<T>> sensors;

  Setup(Device& device, const Model& compiled, const Call& call)
      : model(compiled), simulator(device, compiled, call.contactCapacity, variationOf(call)) {}

  const SensorSet<T>& sensorSet() {
    if (!sensors)
      sensors.emplace(simulator.device(), model, simulatedSensors(model), simulator.contactCapacity(),
                      simulator.varied());
    return *sensors;
  }
};

/// What the three programs share: the inputs that a tape does not hold, and the sensors.
template <class T>
class Worlds {
 public:
  Worlds(Setup<T>& setup, const Call& call)
      : simulator(setup.simulator),
        m(simulator.model()),
        count(call.worlds),
        steps(call.steps),
        lastOnly(call.has(Call::kLastOnly)),
        firstSensed(lastOnly ? steps - 1 : 0),
        sensorWidth(call.has(Call::kSensors) ? setup.model.sensorDataSize() : 0),
        fields(simulator, setup.model, count),
        poses_(device(), steps, count,
               call.has(Call::kMocap) ? kMocapNumbers * static_cast<int>(setup.model.mocap0.size()) : 0) {
    if (sensorWidth == 0) return;
    RolloutOptions<T> sensed = options(nullptr);
    if (sensed.mocap.data != nullptr) sensed.mocap = sensed.mocap.fromStep(firstSensed);
    sensors.emplace(setup.sensorSet(), instants(), count, 1, sensed);
    const bool pullsBack = call.operation == Operation::Backward;
    tables.emplace(device(), setup.model, instants(),
                   pullsBack ? SensorTables<T>::kPullBack : SensorTables<T>::kReport);
  }

  Device& device() const { return simulator.device(); }
  int instants() const { return steps - firstSensed; }
  LaunchShape teams(int rows = 1) const { return {.items = rows * count, .lanes = kWarpSize}; }

  RolloutOptions<T> options(std::byte* memory) const {
    return {.parameters = fields.rows(),
            .mocap = poses_.size() > 0 ? poses_.view() : Series<T>{},
            .memory = memory};
  }

  template <class Number>
  WorldArray<Number> take(ArrayCursor& arrays, int rows, int width) const {
    return {arrays.take<Number>(size_t{1} * count * rows * width), rows, width};
  }
  template <class Number>
  WorldArray<Number> takeOptional(ArrayCursor& arrays, int rows, int width) const {
    return {arrays.takeOptional<Number>(size_t{1} * count * rows * width), rows, width};
  }
  template <class Number>
  StateArrays<Number> takeStates(ArrayCursor& arrays, int rows) const {
    if (lastOnly) return {take<Number>(arrays, rows, m.stateSize())};
    const auto part = [&](int width) { return takeOptional<Number>(arrays, rows, width); };
    return {part(m.nq), part(m.nv), part(m.na), part(m.memorySize - m.na)};
  }

  /// Takes the mocap poses and the fields. The caller adds the kernel.
  AdmitKernel<T> admitSurroundings(LaunchList& list, ArrayCursor& inputs) {
    const AdmitKernel<T> admit{.mocap = take<const T>(inputs, steps, poses_.view().width),
                               .poses = poses_.view()};
    fields.enqueueDerive(list, inputs);
    return admit;
  }

  /// From the inputs of Forward to its reports.
  WorldReport* simulate(LaunchList& list, CallArguments& arguments, const Rollout<T>& rollout) {
    AdmitKernel<T> admit = admitSurroundings(list, arguments.inputs);
    admit.start = takeStates<const T>(arguments.inputs, 1);
    admit.ctrl = take<const T>(arguments.inputs, steps, m.nu);
    admit.states = rollout.states();
    admit.controls = rollout.controls();
    admit.reports = arguments.outputs.take<WorldReport>(count);
    list.add(admit, teams());
    rollout.enqueueForward(list);
    list.add(
        ReportKernel{rollout.status().data(), fields.faults(), simulator.contactCapacity(), admit.reports},
        {.items = count, .chained = true});
    return admit.reports;
  }

  void sense(LaunchList& list, const Rollout<T>& rollout) const {
    sensors->enqueueValues(list, rollout.states().fromStep(firstSensed),
                           rollout.controls().fromStep(firstSensed), instants());
  }

  void publishSensors(LaunchList& list, const Series<T>& values, const WorldReport* reports,
                      const WorldArray<T>& to) const {
    list.add(PublishSensorsKernel<T>{values, count, firstSensed, to.width / sensorWidth, tables->columns(),
                                     tables->blends(), reports, to},
             teams(instants()));
  }

  const Simulator<T>& simulator;
  const Structure<T>& m;
  const int count, steps;
  const bool lastOnly;
  const int firstSensed, sensorWidth;
  GivenFields<T> fields;
  std::optional<SensorBatch<T>> sensors;
  std::optional<SensorTables<T>> tables;

 private:
  SeriesBuffer<T> poses_;
};

template <class T>
class ForwardProgram final : public Program {
 public:
  ForwardProgram(Setup<T>& setup, const Call& call)
      : worlds_(setup, call),
        tape_(call.has(Call::kTape) ? Tape::On : Tape::Off),
        bytes_(Rollout<T>::bytes(setup.simulator, call.worlds, call.steps, tape_)),
        scratch_(worlds_.device(), tape_ == Tape::On ? 0 : bytes_) {}

  void write(LaunchList& list, CallArguments& arguments) override {
    Worlds<T>& w = worlds_;
    ArrayCursor outputs = arguments.outputs;
    outputs.take<WorldReport>(w.count);
    const int rows = w.lastOnly ? 1 : w.steps + 1;
    const StateArrays<T> states = w.template takeStates<T>(outputs, rows);
    const WorldArray<T> sensordata = w.template take<T>(outputs, w.instants(), w.sensorWidth);
    std::byte* memory = tape_ == Tape::On ? outputs.take<std::byte>(bytes_) : scratch_.data();

    const Rollout<T> rollout(w.simulator, w.count, w.steps, tape_, w.options(memory));
    const WorldReport* reports = w.simulate(list, arguments, rollout);
    list.add(PublishKernel<T>{rollout.states(), w.count, w.steps + 1 - rows, reports, states}, w.teams(rows));
    if (!w.sensors) return;
    w.sense(list, rollout);
    w.publishSensors(list, w.sensors->values(), reports, sensordata);
  }

 private:
  Worlds<T> worlds_;
  Tape tape_;
  size_t bytes_;
  Buffer<std::byte> scratch_;
};

template <class T>
class BackwardProgram final : public Program {
 public:
  BackwardProgram(Setup<T>& setup, const Call& call)
      : worlds_(setup, call),
        byFields_(call.has(Call::kByFields)),
        sensorWeights_(worlds_.device(), call.steps, call.worlds,
                       worlds_.sensors ? setup.sensorSet().view().width : 0) {}

  void write(LaunchList& list, CallArguments& arguments) override {
    Worlds<T>& w = worlds_;
    ArrayCursor &inputs = arguments.inputs, &outputs = arguments.outputs;
    const AdmitKernel<T> admit = w.admitSurroundings(list, inputs);
    if (admit.mocap.width > 0) list.add(admit, w.teams());
    PublishGradientKernel<T> publish{.m = w.m, .reports = inputs.take<const WorldReport>(w.count)};
    std::byte* tape = inputs.take<std::byte>(Rollout<T>::bytes(w.simulator, w.count, w.steps, Tape::On));
    publish.weights = w.template takeStates<const T>(inputs, w.steps + 1);
    publish.sensorWeights = w.template take<const T>(inputs, w.steps, w.sensorWidth);
    std::vector<typename ParameterGradient<T>::Output> byFields;
    for (const auto& given : w.fields.values()) {
      const WorldArray<T> array = w.template takeOptional<T>(outputs, 1, given.width);
      publish.byFields[static_cast<int>(given.field)] = array;
      if (array.data != nullptr) byFields.push_back({given.field, array.data, array.width});
    }
    publish.byStart = w.template takeStates<T>(outputs, 1);
    publish.byCtrl = w.template takeOptional<T>(outputs, w.steps, w.m.nu);

    const Rollout<T> rollout(w.simulator, w.count, w.steps, Tape::On, w.options(tape));
    const Gradient<T> gradient(rollout, roomFor(rowMemory_, Gradient<T>::bytes(rollout)));
    publish.states = rollout.states();
    publish.rows = gradient.rows();
    list.add(SeedStatesKernel<T>{w.m, publish.weights, w.count, publish.states, publish.rows},
             w.teams(w.steps + 1));
    if (byFields_) {
      pullBackToFields(list, gradient, publish, byFields);
    } else {
      pullBackSensors(list, rollout, publish, {});
      gradient.enqueueBackward(list);
    }
    list.add(publish, byWorld(rollout));
  }

 private:
  std::byte* roomFor(Buffer<std::byte>& buffer, size_t bytes) const {
    if (buffer.size() < bytes) buffer = Buffer<std::byte>(worlds_.device(), bytes);
    return buffer.data();
  }

  void pullBackSensors(LaunchList& list, const Rollout<T>& rollout, const PublishGradientKernel<T>& publish,
                       const Series<T>& sums) {
    Worlds<T>& w = worlds_;
    if (!w.sensors) return;
    list.add(SeedSensorsKernel<T>{publish.sensorWeights, w.count, w.tables->columns(), w.tables->blends(),
                                  sensorWeights_.view()},
             w.teams(w.steps));
    w.sense(list, rollout);
    w.sensors->enqueueGradient(list, sensorWeights_.view(), publish.rows, sums);
  }

  void pullBackToFields(LaunchList& list, const Gradient<T>& gradient,
                        const PublishGradientKernel<T>& publish,
                        std::span<const typename ParameterGradient<T>::Output> places) {
    const ParameterGradient<T> byFields(
        gradient, roomFor(fieldMemory_, ParameterGradient<T>::bytes(gradient.rollout())));
    byFields.enqueueClear(list);
    pullBackSensors(list, gradient.rollout(), publish, byFields.sums());
    byFields.enqueueBackward(list);
    byFields.enqueueStore(list, places);
  }

  Worlds<T> worlds_;
  bool byFields_;
  SeriesBuffer<T> sensorWeights_;
  Buffer<std::byte> rowMemory_, fieldMemory_;
};

/// Unlike a Linearization, it has the rows of every dof, whether or not a control can move it.
template <class T>
class LinearizeProgram final : public Program {
 public:
  LinearizeProgram(Setup<T>& setup, const Call& call)
      : worlds_(setup, call),
        width_(worlds_.m.tangentSize() * worlds_.m.gradientSize()),
        rollout_(setup.simulator, call.worlds, call.steps, Tape::On, worlds_.options(nullptr)),
        stageRows_(worlds_.device(), worlds_.m.evaluations() - 1, call.worlds, width_),
        unitRows_(worlds_.device(), unitRows(worlds_.m)),
        contactJacobians_(worlds_.device(), size_t{1} * call.worlds * setup.simulator.contactCapacity()) {
    if (call.steps != 1) throw std::invalid_argument("a Jacobian is that of one step");
  }

  void write(LaunchList& list, CallArguments& arguments) override {
    Worlds<T>& w = worlds_;
    const Structure<T>& m = w.m;
    const WorldReport* reports = w.simulate(list, arguments, rollout_);
    const Seeds<T> seeds =
        unitSeeds(rollout_, unitRows_, {w.template take<T>(arguments.outputs, 1, width_).data, width_},
                  stageRows_.view());
    enqueueStepJacobians(list, rollout_, contactJacobians_.data(), seeds);
    list.add(SpoilKernel<T>{reports, seeds.own}, w.teams());
    if (!w.sensors) return;
    w.sense(list, rollout_);
    const Series<T> jacobians = w.sensors->enqueueJacobians(list);
    w.publishSensors(list, jacobians, reports,
                     w.template take<T>(arguments.outputs, 1, w.sensorWidth * m.gradientSize()));
  }

 private:
  Worlds<T> worlds_;
  int width_;
  Rollout<T> rollout_;
  SeriesBuffer<T> stageRows_;
  Buffer<T> unitRows_;
  Buffer<ContactJacobian<T>> contactJacobians_;
};

template <class T>
class RolloutSource final : public ProgramSource {
 public:
  RolloutSource(Device& device, std::shared_ptr<const Model> model)
      : device_(device), model_(std::move(model)) {}

  std::unique_ptr<Program> make(const Call& call) override {
    switch (call.operation) {
      case Operation::Forward:
        return std::make_unique<ForwardProgram<T>>(setupFor(call), call);
      case Operation::Backward:
        return std::make_unique<BackwardProgram<T>>(setupFor(call), call);
      case Operation::Linearize:
        return std::make_unique<LinearizeProgram<T>>(setupFor(call), call);
      default:
        throw std::invalid_argument("a model has no episodes");
    }
  }

  int usualContactCapacity() override { return Simulator<T>(device_, *model_).contactCapacity(); }

  size_t tapeBytes(const Call& call) override {
    return Rollout<T>::bytes(setupFor(call).simulator, call.worlds, call.steps, Tape::On);
  }

 private:
  Setup<T>& setupFor(const Call& call) {
    return setups_.try_emplace(simulatorKeyOf(call), device_, *model_, call).first->second;
  }

  Device& device_;
  std::shared_ptr<const Model> model_;
  std::map<SimulatorKey, Setup<T>> setups_;
};

}  // namespace

std::unique_ptr<ProgramSource> rolloutPrograms(Device& device, std::shared_ptr<const Model> model,
                                               Precision precision) {
  return withPrecision(precision, [&]<class T>(T) -> std::unique_ptr<ProgramSource> {
    return std::make_unique<RolloutSource<T>>(device, std::move(model));
  });
}

}  // namespace kinegraph

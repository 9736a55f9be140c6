#include "sim/rollout/world_runner.hpp"

#include <algorithm>
#include <utility>

#include "sim/model/mocap.hpp"
#include "sim/rollout/sensor_batch.hpp"
#include "sim/rollout/transfers.hpp"
#include "sim/sense/sensor_history.hpp"

namespace kinegraph {

/// Hides the precision.
class WorldRunner::Batch {
 public:
  virtual ~Batch() = default;

  /// Leaves `results` alone if contacts overflow.
  virtual ContactUse simulate(const std::vector<WorldStart>& starts, std::vector<WorldResult>& results) = 0;
  virtual std::vector<ParameterFault> faults() const = 0;
  virtual void listContacts(std::vector<WorldResult>& results) const = 0;
  virtual void sense(std::vector<WorldResult>& results) = 0;
  virtual void differentiate(const std::vector<StateWeights>& weights, std::vector<WorldResult>& results) = 0;
};

namespace {

/// Copying is bound by memory, so more gain nothing.
constexpr int kMostHostThreads = 16;

template <class T>
class BatchOf final : public WorldRunner::Batch {
 public:
  /// A rollout has at least one step, which finds the first state's contacts.
  BatchOf(Device& device, ThreadPool& threads, const Model& model, Variation varied, bool movesMocap,
          int capacity, int worlds, int steps, const PipelineSettings& settings)
      : device_(device),
        model_(model),
        threads_(threads),
        settings_(settings),
        worlds_(worlds),
        steps_(steps),
        simulator_(device, model, capacity, varied),
        m_(simulator_.model()),
        fields_(simulator_, model, worlds),
        mocap_(device, std::max(steps, 1), worlds,
               movesMocap ? kMocapNumbers * static_cast<int>(model.mocap0.size()) : 0),
        options_{.parameters = fields_.rows(), .mocap = movesMocap ? mocap_.device : Series<T>{}},
        rollout_(simulator_, worlds, std::max(steps, 1), Tape::On, options_),
        start_(device, worlds, shapes(m_.nq, {1, 1, 1}, rollout_.steps())),
        trajectory_(device, worlds, shapes(m_.nq, {steps + 1, steps + 1, steps + 1}, 0)) {
    LaunchList list;
    fields_.enqueueDerive(list);
    enqueueLoad(list, start_.device, rollout_);
    rollout_.enqueueForward(list);
    enqueueStore(list, rollout_, trajectory_.device);
    forward_ = device.prepare(list, settings);
  }

  ContactUse simulate(const std::vector<WorldStart>& starts, std::vector<WorldResult>& results) override {
    threads_.forEach(worlds_, [&](int world, int /*thread*/) {
      fields_.put(starts[world], world);
      putMocap(starts[world].mocap, world);
      putWorld(starts[world].qpos, start_.host.qpos, world);
      putWorld(starts[world].qvel, start_.host.qvel, world);
      putWorld(starts[world].act, start_.host.act, world);
      putWorld(starts[world].ctrl, start_.host.ctrl, world);
    });
    fields_.upload();
    mocap_.upload();
    start_.upload();
    forward_->run();
    const ContactUse use = rollout_.contactUse();
    if (!use.fits()) return use;
    const std::vector<WorldStatus> status = rollout_.status().download();
    trajectory_.download();
    threads_.forEach(worlds_, [&](int world, int /*thread*/) {
      results[world] = {.qpos = getWorld(trajectory_.host.qpos, world),
                        .qvel = getWorld(trajectory_.host.qvel, world),
                        .act = getWorld(trajectory_.host.act, world),
                        .status = steps_ > 0 ? status[world] : WorldStatus{0, kNone, 0}};
    });
    return use;
  }

  std::vector<ParameterFault> faults() const override { return fields_.faults(); }

  void listContacts(std::vector<WorldResult>& results) const override {
    if (m_.pairCount == 0) return;
    const ContactTape<T> tape = rollout_.contacts();
    const auto contacts = fetch(tape.contacts.data, tape.contacts.stepStride);
    const auto counts = fetch(tape.counts.data, worlds_);
    const auto pairs = fetch(m_.pairs, m_.pairCount);
    const auto colliders = fetch(m_.colliders, m_.colliderCount);
    for (size_t world = 0; world < results.size(); ++world) {
      for (const Contact<T>& contact :
           std::span(contacts).subspan(world * tape.contacts.width, counts[world])) {
        const GeomPair<T>& pair = pairs[contact.pair];
        results[world].contacts.push_back(
            {{colliders[pair.first].geom, colliders[pair.second].geom}, contact.dist});
      }
    }
  }

  void sense(std::vector<WorldResult>& results) override {
    if (model_.sensors.empty() || steps_ == 0) return;
    LaunchList list;
    enqueueSensors(list);
    device_.prepare(list, {.mode = LaunchMode::Eager})->run();
    const Series<T> values = sensors_->values();
    const std::vector<T> numbers = fetch<T>(values.data, steps_ * values.stepStride);
    threads_.forEach(worlds_, [&](int world, int /*thread*/) {
      for (int step = 0; step < steps_; ++step)
        appendSensorData(model_, numbers.data() + (values(step, world) - values.data),
                         results[world].sensordata);
      reportFromHistory(model_, results[world].sensordata);
    });
  }

  void differentiate(const std::vector<StateWeights>& weights, std::vector<WorldResult>& results) override {
    const bool senses =
        std::ranges::any_of(weights, [](const StateWeights& it) { return !it.sensordata.empty(); });
    prepareBackward(rowsOf(weights), senses);
    threads_.forEach(worlds_, [&](int world, int /*thread*/) {
      if (senses) putSensorWeights(weights[world].sensordata, world);
      putWorld(weights[world].qpos, seeds_->host.qpos, world);
      putWorld(weights[world].qvel, seeds_->host.qvel, world);
      putWorld(weights[world].act, seeds_->host.act, world);
    });
    seeds_->upload();
    if (senses) sensorWeights_->upload();
    backward_->run();
    byStart_->download();
    fields_.download();
    threads_.forEach(worlds_, [&](int world, int /*thread*/) {
      results[world].byQpos = getWorld(byStart_->host.qpos, world);
      results[world].byQvel = getWorld(byStart_->host.qvel, world);
      results[world].byAct = getWorld(byStart_->host.act, world);
      results[world].byCtrl = getWorld(byStart_->host.ctrl, world);
      fields_.get(world, results[world]);
    });
  }

 private:
  using StateRows = std::array<int, 3>;  // of qpos, qvel and act

  WorldArrays<T> shapes(int qposWidth, const StateRows& rows, int ctrlRows) const {
    return {{nullptr, rows[0], qposWidth},
            {nullptr, rows[1], m_.nv},
            {nullptr, rows[2], m_.na},
            {nullptr, ctrlRows, m_.nu}};
  }

  template <class Item>
  std::vector<Item> fetch(const Item* items, size_t count) const {
    std::vector<Item> copy(count);
    device_.copy(copy.data(), items, count * sizeof(Item));
    return copy;
  }

  /// The most that any world has.
  StateRows rowsOf(const std::vector<StateWeights>& weights) const {
    StateRows rows{};
    for (const StateWeights& world : weights) {
      const auto atLeast = [](int& count, std::span<const double> numbers, int width) {
        if (width > 0) count = std::max(count, static_cast<int>(numbers.size() / width));
      };
      atLeast(rows[0], world.qpos, m_.nq);
      atLeast(rows[1], world.qvel, m_.nv);
      atLeast(rows[2], world.act, m_.na);
    }
    return rows;
  }

  void putMocap(std::span<const double> poses, int world) const {
    const Series<T>& rows = mocap_.host;
    for (int step = 0; step < rollout_.steps() && rows.width > 0; ++step) {
      T* row = rows(step, world);
      if (!poses.empty())
        std::ranges::copy(poses.subspan(static_cast<size_t>(step) * rows.width, rows.width), row);
      for (int body = 0; poses.empty() && body < std::ssize(ownMocap_); ++body) {
        ownMocap_[body].pos.template as<T>().store(row + kMocapNumbers * body);
        ownMocap_[body].quat.template as<T>().store(row + kMocapNumbers * body + 3);
      }
    }
  }

  /// The steps had room for their contacts, so the sensors have too.
  void enqueueSensors(LaunchList& list) {
    if (!sensorSet_)
      sensorSet_.emplace(device_, model_, simulatedSensors(model_), simulator_.contactCapacity(),
                         simulator_.varied());
    if (!sensors_) sensors_.emplace(*sensorSet_, steps_, worlds_, 1, options_);
    sensors_->enqueueValues(list, rollout_.states(), rollout_.controls(), steps_);
  }

  void putSensorWeights(std::span<const double> onReports, int world) const {
    std::vector<double> weights(onReports.begin(), onReports.end());
    pullBackHistory(model_, weights);
    for (size_t step = 0; std::cmp_less(step, steps_); ++step) {
      T* row = sensorWeights_->host(static_cast<int>(step), world);
      for (const Sensor& sensor : model_.sensors) {
        for (int i = 0; i < sensor.size && sensor.whyNotSimulated.empty(); ++i)
          *row++ = weights.empty() ? 0 : T(weights[step * model_.sensorDataSize() + sensor.address + i]);
      }
    }
  }

  void prepareBackward(const StateRows& seedRows, bool senses) {
    if (backward_ && seedRows == seedRows_ && senses == sensorWeights_.has_value()) return;
    backward_.reset();
    if (!gradient_) gradient_.emplace(rollout_);
    if (!byFields_ && simulator_.varied().any()) byFields_.emplace(*gradient_);
    if (!byStart_) byStart_.emplace(device_, worlds_, shapes(m_.nv, {1, 1, 1}, steps_));
    seeds_.emplace(device_, worlds_, shapes(m_.nq, seedRows, 0));
    seedRows_ = seedRows;
    LaunchList list;
    enqueueSeed(list, seeds_->device, steps_, *gradient_);
    if (byFields_) byFields_->enqueueClear(list);
    sensorWeights_.reset();
    if (senses) {
      enqueueSensors(list);
      sensorWeights_.emplace(device_, steps_, worlds_, sensorSet_->view().width);
      sensors_->enqueueGradient(list, sensorWeights_->device, gradient_->rows(),
                                byFields_ ? byFields_->sums() : Series<T>{});
    }
    if (byFields_) {
      byFields_->enqueueSteps(list, 0, steps_);
      fields_.enqueueStore(list, *byFields_);
    } else {
      gradient_->enqueueSteps(list, 0, steps_);
    }
    enqueueStore(list, *gradient_, byStart_->device);
    backward_ = device_.prepare(list, settings_);
  }

  Device& device_;
  const Model& model_;
  ThreadPool& threads_;
  PipelineSettings settings_;
  int worlds_, steps_;
  Simulator<T> simulator_;
  const Structure<T>& m_;
  FieldTransfer<T> fields_;
  SeriesTransfer<T> mocap_;
  RolloutOptions<T> options_;
  Rollout<T> rollout_;
  Transfer<T> start_, trajectory_;
  std::optional<Gradient<T>> gradient_;
  std::optional<ParameterGradient<T>> byFields_;
  std::optional<Transfer<T>> seeds_, byStart_;
  StateRows seedRows_{};
  std::vector<Posed> ownMocap_ = mocapPoses(model_);
  std::optional<SensorSet<T>> sensorSet_;
  std::optional<SensorBatch<T>> sensors_;
  std::optional<SeriesTransfer<T>> sensorWeights_;
  std::unique_ptr<Pipeline> forward_, backward_;
};

}  // namespace

WorldRunner::WorldRunner(const Model& model, const Execution& execution)
    : model_(model),
      execution_(execution),
      device_(openDevice(execution.device, execution.threads)),
      threads_(std::min(threadCount(execution.threads), kMostHostThreads)) {}

WorldRunner::~WorldRunner() = default;

std::vector<WorldResult> WorldRunner::simulate(const std::vector<WorldStart>& starts, int steps) {
  Variation varied;
  varied.gripping = gripping_;
  for (const WorldStart& start : starts) {
    for (int i = 0; i < kFieldCount; ++i) {
      if (!start.fields[static_cast<Field>(i)].empty()) varied.add(static_cast<Field>(i));
    }
  }
  const bool movesMocap = std::ranges::any_of(starts, [](const WorldStart& it) { return !it.mocap.empty(); });
  if (std::exchange(movesMocap_, movesMocap) != movesMocap) batch_.reset();
  if (std::ssize(starts) != worlds_ || steps != steps_ || varied != varied_) batch_.reset();
  varied_ = varied;
  worlds_ = static_cast<int>(starts.size());
  steps_ = steps;
  std::vector<WorldResult> results(worlds_);
  retryOnOverflow(capacity_, [&](int capacity) {
    if (std::exchange(capacity_, capacity) != capacity) batch_.reset();
    if (!batch_) {
      batch_ = withPrecision(execution_.precision, [&]<class T>(T) -> std::unique_ptr<Batch> {
        return std::make_unique<BatchOf<T>>(*device_, threads_, model_, varied, movesMocap, capacity, worlds_,
                                            steps, execution_.pipeline);
      });
    }
    return batch_->simulate(starts, results);
  });
  bool slippery = false;
  for (int world = 0; const ParameterFault& fault : batch_->faults()) {
    if (fault.cause == ParameterFault::kSlippery && gripping_) {
      slippery = true;
    } else if (fault.cause != ParameterFault::kSound) {
      throw ParameterError(model_, world, fault);
    }
    ++world;
  }
  if (!slippery) return results;
  gripping_ = false;
  return simulate(starts, steps);
}

void WorldRunner::listContacts(std::vector<WorldResult>& results) const { batch_->listContacts(results); }

void WorldRunner::sense(std::vector<WorldResult>& results) { batch_->sense(results); }

void WorldRunner::differentiate(const std::vector<StateWeights>& weights, std::vector<WorldResult>& results) {
  batch_->differentiate(weights, results);
}

std::vector<WorldResult> runWorlds(const Model& model, const std::vector<WorldInput>& inputs, int steps,
                                   Gradients gradients, const Execution& execution) {
  if (inputs.empty()) return {};
  std::vector<WorldStart> starts;
  std::vector<StateWeights> weights;
  for (const WorldInput& input : inputs) {
    starts.push_back({input.qpos, input.qvel, input.act, input.ctrl, input.mocap});
    std::ranges::copy(input.fields, starts.back().fields.begin());
    weights.push_back(
        {.qpos = input.qposWeights, .qvel = input.qvelWeights, .sensordata = input.sensorWeights});
  }
  WorldRunner runner(model, execution);
  std::vector<WorldResult> results = runner.simulate(starts, steps);
  runner.listContacts(results);
  runner.sense(results);
  if (gradients == Gradients::On) runner.differentiate(weights, results);
  return results;
}

}  // namespace kinegraph

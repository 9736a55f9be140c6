#include "sim/rollout/world_runner.hpp"

#include <algorithm>
#include <utility>

#include "sim/rollout/world_parameters.hpp"

namespace kinegraph {

/// Hides the precision.
class WorldRunner::Batch {
 public:
  virtual ~Batch() = default;

  /// Leaves `results` alone if contacts overflow.
  virtual ContactUse simulate(const std::vector<WorldStart>& starts, std::vector<WorldResult>& results) = 0;
  virtual void listContacts(std::vector<WorldResult>& results) const = 0;
  virtual void differentiate(const std::vector<StateWeights>& weights, std::vector<WorldResult>& results) = 0;
};

namespace {

/// Copying is bound by memory, so more gain nothing.
constexpr int kMostHostThreads = 16;

/// WorldArrays in one buffer, on the host and on the device.
template <class T>
class Transfer {
 public:
  /// `shapes` has no pointers.
  Transfer(Device& where, int worlds, const WorldArrays<T>& shapes)
      : buffer_(where, worlds * (shapes.qpos.perWorld() + shapes.qvel.perWorld() + shapes.act.perWorld() +
                                 shapes.ctrl.perWorld())),
        host(placed(shapes, worlds, buffer_.onHost())),
        device(placed(shapes, worlds, buffer_.onDevice())) {}

  void upload() const { buffer_.upload(); }
  void download() const { buffer_.download(); }

 private:
  static WorldArrays<T> placed(WorldArrays<T> arrays, int worlds, T* next) {
    for (WorldArray<T>* array : {&arrays.qpos, &arrays.qvel, &arrays.act, &arrays.ctrl}) {
      array->data = next;
      next += worlds * array->perWorld();
    }
    return arrays;
  }

  MirroredBuffer<T> buffer_;

 public:
  const WorldArrays<T> host, device;
};

/// The numbers go at the end of the world's rows, after zeros.
template <class T>
void put(std::span<const double> numbers, const WorldArray<T>& array, int world) {
  std::ranges::copy(numbers, std::fill_n(array(world), array.perWorld() - numbers.size(), T(0)));
}

template <class T>
std::vector<double> get(const WorldArray<T>& array, int world) {
  return {array(world), array(world + 1)};
}

/// The fields that a simulator varies, on their way from the host into rows of parameters.
template <class T>
class FieldTransfer {
 public:
  FieldTransfer(const Simulator<T>& simulator, const Model& model, int worlds) {
    for (int i = 0; i < kFieldCount; ++i) {
      const auto field = static_cast<Field>(i);
      if (!simulator.varied().has(field)) continue;
      const std::vector<double> own = fieldOf(model, field);
      parts_.push_back({field, own, {simulator.device(), worlds * own.size()}});
    }
    if (!parts_.empty()) parameters_.emplace(simulator, worlds);
  }

  std::optional<ParameterRows<T>> rows() const {
    return parameters_ ? std::optional(parameters_->rows()) : std::nullopt;
  }

  void put(const WorldStart& start, int world) const {
    for (const Part& part : parts_) {
      const std::span<const double> given = start.fields[part.field];
      std::ranges::copy(given.empty() ? part.own : given, part.buffer.onHost() + world * part.own.size());
    }
  }
  void upload() const {
    for (const Part& part : parts_) part.buffer.upload();
  }
  void enqueueDerive(LaunchList& list) const {
    std::vector<typename WorldParameters<T>::Values> given;
    given.reserve(parts_.size());
    for (const Part& part : parts_)
      given.push_back({part.field, part.buffer.onDevice(), static_cast<int>(part.own.size())});
    if (parameters_) parameters_->enqueueDerive(list, given);
  }

 private:
  struct Part {
    Field field;
    std::vector<double> own;
    MirroredBuffer<T> buffer;
  };

  std::vector<Part> parts_;
  std::optional<WorldParameters<T>> parameters_;
};

template <class T>
class BatchOf final : public WorldRunner::Batch {
 public:
  /// A rollout has at least one step, which finds the first state's contacts.
  BatchOf(Device& device, ThreadPool& threads, const Model& model, Variation varied, int capacity, int worlds,
          int steps, const PipelineSettings& settings)
      : device_(device),
        threads_(threads),
        settings_(settings),
        worlds_(worlds),
        steps_(steps),
        simulator_(device, model, capacity, varied),
        m_(simulator_.model()),
        fields_(simulator_, model, worlds),
        rollout_(simulator_, worlds, std::max(steps, 1), Tape::On, {.parameters = fields_.rows()}),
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
      put(starts[world].qpos, start_.host.qpos, world);
      put(starts[world].qvel, start_.host.qvel, world);
      put(starts[world].act, start_.host.act, world);
      put(starts[world].ctrl, start_.host.ctrl, world);
    });
    fields_.upload();
    start_.upload();
    forward_->run();
    const ContactUse use = rollout_.contactUse();
    if (!use.fits()) return use;
    const std::vector<WorldStatus> status = rollout_.status().download();
    trajectory_.download();
    threads_.forEach(worlds_, [&](int world, int /*thread*/) {
      results[world] = {.qpos = get(trajectory_.host.qpos, world),
                        .qvel = get(trajectory_.host.qvel, world),
                        .act = get(trajectory_.host.act, world),
                        .status = steps_ > 0 ? status[world] : WorldStatus{0, kNone, 0}};
    });
    return use;
  }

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

  void differentiate(const std::vector<StateWeights>& weights, std::vector<WorldResult>& results) override {
    prepareBackward(rowsOf(weights));
    threads_.forEach(worlds_, [&](int world, int /*thread*/) {
      put(weights[world].qpos, seeds_->host.qpos, world);
      put(weights[world].qvel, seeds_->host.qvel, world);
      put(weights[world].act, seeds_->host.act, world);
    });
    seeds_->upload();
    backward_->run();
    byStart_->download();
    threads_.forEach(worlds_, [&](int world, int /*thread*/) {
      results[world].byQpos = get(byStart_->host.qpos, world);
      results[world].byQvel = get(byStart_->host.qvel, world);
      results[world].byAct = get(byStart_->host.act, world);
      results[world].byCtrl = get(byStart_->host.ctrl, world);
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

  void prepareBackward(const StateRows& seedRows) {
    if (backward_ && seedRows == seedRows_) return;
    backward_.reset();
    if (!gradient_) gradient_.emplace(rollout_);
    if (!byStart_) byStart_.emplace(device_, worlds_, shapes(m_.nv, {1, 1, 1}, steps_));
    seeds_.emplace(device_, worlds_, shapes(m_.nq, seedRows, 0));
    seedRows_ = seedRows;
    LaunchList list;
    enqueueSeed(list, seeds_->device, steps_, *gradient_);
    gradient_->enqueueSteps(list, 0, steps_);
    enqueueStore(list, *gradient_, byStart_->device);
    backward_ = device_.prepare(list, settings_);
  }

  Device& device_;
  ThreadPool& threads_;
  PipelineSettings settings_;
  int worlds_, steps_;
  Simulator<T> simulator_;
  const Structure<T>& m_;
  FieldTransfer<T> fields_;
  Rollout<T> rollout_;
  Transfer<T> start_, trajectory_;
  std::optional<Gradient<T>> gradient_;
  std::optional<Transfer<T>> seeds_, byStart_;
  StateRows seedRows_{};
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
  for (const WorldStart& start : starts) {
    for (int i = 0; i < kFieldCount; ++i) {
      if (!start.fields[static_cast<Field>(i)].empty()) varied.add(static_cast<Field>(i));
    }
  }
  if (std::ssize(starts) != worlds_ || steps != steps_ || varied != varied_) batch_.reset();
  varied_ = varied;
  worlds_ = static_cast<int>(starts.size());
  steps_ = steps;
  std::vector<WorldResult> results(worlds_);
  retryOnOverflow(capacity_, [&](int capacity) {
    if (std::exchange(capacity_, capacity) != capacity) batch_.reset();
    if (!batch_) {
      batch_ = withPrecision(execution_.precision, [&]<class T>(T) -> std::unique_ptr<Batch> {
        return std::make_unique<BatchOf<T>>(*device_, threads_, model_, varied, capacity, worlds_, steps,
                                            execution_.pipeline);
      });
    }
    return batch_->simulate(starts, results);
  });
  return results;
}

void WorldRunner::listContacts(std::vector<WorldResult>& results) const { batch_->listContacts(results); }

void WorldRunner::differentiate(const std::vector<StateWeights>& weights, std::vector<WorldResult>& results) {
  batch_->differentiate(weights, results);
}

std::vector<WorldResult> runWorlds(const Model& model, const std::vector<WorldInput>& inputs, int steps,
                                   Gradients gradients, const Execution& execution) {
  if (inputs.empty()) return {};
  std::vector<WorldStart> starts;
  std::vector<StateWeights> weights;
  for (const WorldInput& input : inputs) {
    starts.push_back({input.qpos, input.qvel, input.act, input.ctrl});
    std::ranges::copy(input.fields, starts.back().fields.begin());
    weights.push_back({input.qposWeights, input.qvelWeights});
  }
  WorldRunner runner(model, execution);
  std::vector<WorldResult> results = runner.simulate(starts, steps);
  runner.listContacts(results);
  if (gradients == Gradients::On) runner.differentiate(weights, results);
  return results;
}

}  // namespace kinegraph

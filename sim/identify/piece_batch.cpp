#include "sim/identify/piece_batch.hpp"

#include "sim/identify/sensitivity_kernels.hpp"
#include "sim/rollout/parameter_kernels.hpp"
#include "sim/rollout/sensor_batch.hpp"
#include "sim/rollout/step_jacobians.hpp"
#include "sim/rollout/transfers.hpp"

namespace kinegraph {
namespace {

Variation variationOf(const std::vector<Unknown>& unknowns) {
  Variation varied;
  for (const Unknown& unknown : unknowns) {
    if (unknown.field) varied.add(*unknown.field);
  }
  return varied;
}

}  // namespace

struct PieceBatch::Buffers {
  Buffers(const PieceBatch& batch, int capacity)
      : device(batch.device_),
        pieces(static_cast<int>(batch.pieces_.list.size())),
        steps(batch.pieces_.mostSteps),
        unknowns(static_cast<int>(batch.unknowns_.size())),
        simulator(device, batch.model_, capacity, variationOf(batch.unknowns_)),
        m(simulator.model()),
        columns(unknowns + 2 * m.nv + m.na),
        derived(m.layout.size - m.layout.bodyInvWeights),
        fields(simulator, batch.model_, 1),
        options{.parameters = fields.rows()},
        rollout(simulator, pieces, steps, Tape::On, options),
        sensorSet(device, batch.model_, batch.pieces_.sensors, simulator.contactCapacity(),
                  simulator.varied()),
        sensorWidth(sensorSet.view().width),
        states(device, steps + 1, pieces, m.stateSize()),
        controls(device, steps, pieces, m.nu),
        controlSlopes(device, steps, pieces, m.nu),
        sensed(device, steps, pieces, sensorWidth),
        residuals(device, steps, pieces, 2 * m.nv + sensorWidth),
        normals(device, 1, pieces, square(columns + 1)),
        derivedRows(device, 1, derived, m.layout.size),
        weights(device, residuals.host.width),
        places(device, 1 + m.layout.size),
        placeSlopes(device, static_cast<size_t>(m.layout.size) * unknowns) {
    LaunchList list;
    fields.enqueueDerive(list);
    rollout.enqueueForward(list);
    if (sensorWidth > 0) {
      allSensors.emplace(sensorSet, steps, pieces, 1, options);
      allSensors->enqueueValues(list, rollout.states(), rollout.controls(), steps);
    }
    forward = device.prepare(list, batch.settings_);
    list = {};
    enqueueDeriveBack<double>(list, simulator,
                              {m, rollout.parameters(), derivedRows.device, simulator.varied()}, derived);
    deriveBack = device.prepare(list, batch.settings_);
    linearize = device.prepare(linearization(batch.pieces_, delayAmong(batch.unknowns_)), batch.settings_);
  }

  /// Zeros, which last as long as the rest.
  Series<double> room(int rows, int width) {
    return scratch.emplace_back(device, rows, pieces, width).view();
  }

  Seeds<double> stepSeeds() {
    const int tangent = m.tangentSize(), width = tangent * m.gradientSize();
    identity = {device, unitRows(m)};
    Seeds<double> seeds = unitSeeds(rollout, identity, room(1, width), room(m.evaluations() - 1, width));
    seeds.byParameters = room(1, tangent * m.layout.size);
    return seeds;
  }

  LaunchList linearization(const Pieces& cut, int delayColumn) {
    const Seeds<double> seeds = stepSeeds();
    contactJacobians = {device, static_cast<size_t>(pieces) * simulator.contactCapacity()};
    ObserveKernel observe{.m = m,
                          .s = {unknowns, columns, delayColumn, places.data(), placeSlopes.data(),
                                controlSlopes.device, room(2, m.tangentSize() * columns)},
                          .weights = weights.data(),
                          .sensorParameters = room(1, sensorWidth * m.layout.size),
                          .normals = normals.device};
    observe.residuals = residuals.device;
    const LaunchShape byPiece{.items = pieces, .lanes = kWarpSize, .chained = true};
    LaunchList list;
    for (const Series<double>& rows : {seeds.own, seeds.byParameters, observe.sensorParameters})
      list.add(ClearRowsKernel<double>{rows}, byPiece);
    if (!cut.sensors.empty()) stepSensors.emplace(sensorSet, 1, pieces, 1, options);
    for (int step = 0; step < steps; ++step) {
      if (stepSensors) {
        stepSensors->enqueueValues(list, rollout.states().fromStep(step), rollout.controls().fromStep(step),
                                   1);
        observe.sensorRows = stepSensors->enqueueJacobians(list, observe.sensorParameters);
      }
      observe.s.step = step;
      LaunchShape shape = byPiece;
      shape.workspaceBytes = roundUp((columns + 1) * static_cast<int>(sizeof(double)), Arena::kAlignment);
      list.add(observe, shape);
      if (step + 1 == steps) break;
      enqueueStepBackward(list, rollout, step, contactJacobians.data(), seeds, true);
      list.add(PropagateKernel{slotOf(rollout, step * m.evaluations()), seeds, observe.s}, byPiece);
    }
    return list;
  }

  /// `derive` run backward from each derived number gives that number's derivatives by the fields.
  void findPlaceSlopes(const std::vector<Unknown>& list) const {
    const int firstDerived = m.layout.bodyInvWeights;
    std::fill_n(derivedRows.onHost(), derivedRows.host.stepStride, 0);
    for (int i = 0; i < derived; ++i) derivedRows.host(0, i)[firstDerived + i] = 1;
    derivedRows.upload();
    deriveBack->run();
    derivedRows.download();
    std::vector<int> changing{0};
    std::vector<double> slopes;
    for (int place = 0; place < m.layout.size; ++place) {
      std::vector<double> row(unknowns);
      for (int k = 0; k < unknowns; ++k) {
        const int first = list[k].field ? m.layout.fields[static_cast<int>(*list[k].field)] : 0;
        for (const int i : list[k].numbers)
          row[k] +=
              list[k].spread * (place < firstDerived ? first + i == place
                                                     : derivedRows.host(0, place - firstDerived)[first + i]);
      }
      if (std::ranges::count(row, 0.0) == unknowns) continue;
      changing.push_back(place);
      ++changing[0];
      slopes.insert(slopes.end(), row.begin(), row.end());
    }
    places.upload(changing);
    placeSlopes.upload(slopes);
  }

  /// Between the host and a Series whose steps may lie apart.
  void copy(const Series<double>& to, const Series<double>& from, int rows) const {
    const size_t bytes = sizeof(double) * pieces * from.width;
    if (bytes > 0)
      device.copy(to.data, to.stepStride * sizeof(double), from.data, from.stepStride * sizeof(double), bytes,
                  rows);
  }

  Device& device;
  int pieces, steps, unknowns;
  Simulator<double> simulator;
  const Structure<double>& m;
  int columns, derived;
  FieldTransfer<double> fields;
  RolloutOptions<double> options;
  Rollout<double> rollout;
  SensorSet<double> sensorSet;
  int sensorWidth;
  SeriesTransfer<double> states, controls, controlSlopes, sensed, residuals, normals, derivedRows;
  Buffer<double> weights;
  Buffer<int> places;
  Buffer<double> placeSlopes, identity;
  Buffer<ContactJacobian<double>> contactJacobians;
  std::vector<SeriesBuffer<double>> scratch;
  std::optional<SensorBatch<double>> allSensors, stepSensors;
  std::unique_ptr<Pipeline> forward, deriveBack, linearize;
};

PieceBatch::PieceBatch(Device& device, const PipelineSettings& settings, const Model& model,
                       const std::vector<RobotLog>& logs, const Pieces& pieces,
                       const std::vector<Unknown>& unknowns)
    : device_(device),
      settings_(settings),
      model_(model),
      logs_(logs),
      pieces_(pieces),
      unknowns_(unknowns),
      buffers_(std::make_unique<Buffers>(*this, 0)) {}

PieceBatch::~PieceBatch() = default;

void PieceBatch::simulate(const std::vector<double>& values, const std::vector<State>& starts) {
  const PerField<std::vector<double>> fields = fieldsWith(model_, unknowns_, values);
  WorldStart world;
  std::ranges::copy(fields, world.fields.begin());
  const int delay = delayAmong(unknowns_);
  const double h = model_.options.timestep;
  retryOnOverflow(buffers_->simulator.contactCapacity(), [&](int capacity) {
    if (capacity != buffers_->simulator.contactCapacity()) {
      buffers_.reset();
      buffers_ = std::make_unique<Buffers>(*this, capacity);
    }
    const Buffers& b = *buffers_;
    for (int i = 0; i < b.pieces; ++i) {
      const Piece& piece = pieces_.list[i];
      const auto control = [&](int step, double* ctrl, double* byDelay) {
        meanControl(logs_[piece.log], piece.begin + step * h - (delay == kNone ? 0 : values[delay]), h, ctrl,
                    byDelay);
        for (int u = 0; u < b.m.nu && delay != kNone; ++u) byDelay[u] *= unknowns_[delay].spread;
      };
      for (int step = 0; step < b.steps; ++step)
        control(step, b.controls.host(step, i), b.controlSlopes.host(step, i));
      double* state = b.states.host(0, i);
      std::fill_n(state, b.m.stateSize(), 0);
      for (const auto* part : {&starts[i].qpos, &starts[i].qvel, &starts[i].act})
        state = std::ranges::copy(*part, state).out;
      std::vector<double> earlier(size_t{2} * b.m.nu);
      for (int u = 0; u < b.m.nu; ++u) {
        for (int age = 1; age <= model_.controls[u].historyLength; ++age) {
          control(-age, earlier.data(), earlier.data() + b.m.nu);
          *state++ = earlier[u];
        }
      }
    }
    b.fields.put(world, 0);
    b.fields.upload();
    b.copy(b.rollout.states(), b.states.host, 1);
    b.copy(b.rollout.controls(), b.controls.host, b.steps);
    b.forward->run();
    const ContactUse use = b.rollout.contactUse();
    return ContactUse{std::max(use.most, b.allSensors ? b.allSensors->contactUse().most : 0), use.capacity};
  });
  const Buffers& b = *buffers_;
  for (const ParameterFault& fault : b.fields.faults()) {
    if (fault.cause != ParameterFault::kSound)
      throw InputError("within its bounds, " + describe(model_, fault));
  }
  status_ = b.rollout.status().download();
  b.copy(b.states.host, b.rollout.states(), b.steps + 1);
  if (b.allSensors) b.copy(b.sensed.host, b.allSensors->values(), b.steps);
}

Series<double> PieceBatch::states() const { return buffers_->states.host; }
Series<double> PieceBatch::controls() const { return buffers_->controls.host; }
Series<double> PieceBatch::sensed() const { return buffers_->sensed.host; }
Series<double> PieceBatch::residuals() const { return buffers_->residuals.host; }

bool PieceBatch::diverged(int piece) const {
  return status_[piece].divergedAt != kNone && status_[piece].divergedAt < pieces_.list[piece].steps;
}

Series<double> PieceBatch::normalEquations(const std::vector<double>& weights) {
  const Buffers& b = *buffers_;
  b.findPlaceSlopes(unknowns_);
  b.weights.upload(weights);
  b.residuals.upload();
  b.controlSlopes.upload();
  b.linearize->run();
  b.normals.download();
  return b.normals.host;
}

}  // namespace kinegraph

#include "sim/rollout/sensor_batch.hpp"

#include "sim/rollout/parameter_kernels.hpp"
#include "sim/rollout/sensor_kernels.hpp"
#include "sim/sense/sensor_history.hpp"

namespace kinegraph {
namespace {

Model withExplicitEuler(Model model) {
  model.options.integrator = Integrator::Euler;
  model.options.flags.eulerDamp = false;
  return model;
}

}  // namespace

template <class T>
SensorSet<T>::SensorSet(Device& device, const Model& model, const std::vector<int>& chosen,
                        int contactCapacity, Variation varied)
    : simulator_(device, withExplicitEuler(model), contactCapacity, varied),
      sensors_(device, model, chosen, simulator_.shapeAssets()) {}

template <class T>
SensorBatch<T>::SensorBatch(const SensorSet<T>& set, int instants, int worlds, int stride,
                            const RolloutOptions<T>& options)
    : set_(&set),
      instants_(instants),
      worlds_(worlds),
      stride_(stride),
      points_(set.simulator(), instants * worlds, 1, Tape::On,
              {.parameters = options.parameters, .mocap = options.mocap, .worldsPerStep = worlds}),
      values_(set.simulator().device(), instants, worlds, set.view().width) {}

template <class T>
LaunchShape SensorBatch<T>::shape() const {
  const Simulator<T>& simulator = set_->simulator();
  return {.items = points_.worlds(),
          .lanes = simulator.lanes(),
          .workspaceBytes = workspaceBytes<SenseWorkspace<T>>(simulator.model(),
                                                              solves() ? simulator.contactCapacity() : 0)};
}

template <class T>
void SensorBatch<T>::enqueueValues(LaunchList& list, const Series<T>& states, const Series<T>& controls,
                                   int steps) const {
  list.add(
      GatherPointsKernel<T>{states, controls, worlds_, stride_, steps, points_.states(), points_.controls()},
      {.items = points_.worlds(), .lanes = kWarpSize});
  if (solves()) points_.enqueueForward(list);
  list.add(SenseKernel<T>{.slots = slotOf(points_, 0),
                          .sensors = set_->view(),
                          .worlds = worlds_,
                          .seconds = T(stride_) * set_->simulator().model().timestep,
                          .values = values()},
           shape());
}

template <class T>
ContactUse SensorBatch<T>::contactUse() const {
  return solves() ? points_.contactUse() : ContactUse{0, set_->simulator().contactCapacity()};
}

template <class T>
void SensorBatch<T>::enqueueGradient(LaunchList& list, const Series<T>& weights, const Series<T>& rows,
                                     const Series<T>& sums) {
  if (sums.data == nullptr) return enqueueDerivatives(list, weights, rows, {}, ofGradient_);
  if (!byParameters_) byParameters_.emplace(set_->simulator().device(), instants_, worlds_, sums.width);
  list.add(ClearRowsKernel<T>{byParameters_->view()}, {.items = points_.worlds(), .lanes = kWarpSize});
  enqueueDerivatives(list, weights, rows, byParameters_->view(), ofGradient_);
  list.add(SumStepsKernel<T>{byParameters_->view(), sums, instants_}, {.items = worlds_, .lanes = kWarpSize});
}

template <class T>
Series<T> SensorBatch<T>::enqueueJacobians(LaunchList& list, const Series<T>& byParameters) {
  const Simulator<T>& simulator = set_->simulator();
  if (!jacobians_)
    jacobians_.emplace(simulator.device(), instants_, worlds_,
                       set_->view().width * simulator.model().gradientSize());
  list.add(ClearRowsKernel<T>{jacobians_->view()}, {.items = points_.worlds(), .lanes = kWarpSize});
  enqueueDerivatives(list, {}, jacobians_->view(), byParameters, ofJacobians_);
  return jacobians_->view();
}

template <class T>
void SensorBatch<T>::enqueueDerivatives(LaunchList& list, const Series<T>& weights, const Series<T>& rows,
                                        const Series<T>& byParameters,
                                        std::optional<Derivatives>& room) const {
  const Simulator<T>& simulator = set_->simulator();
  const Structure<T>& m = simulator.model();
  SenseKernel<T> kernel{.slots = slotOf(points_, 0),
                        .sensors = set_->view(),
                        .worlds = worlds_,
                        .weights = weights,
                        .rows = rows,
                        .byParameters = byParameters,
                        .varied = simulator.varied()};
  if (!solves()) return list.add(kernel, shape());

  Device& device = simulator.device();
  const int seeds = rows.width / m.gradientSize();
  if (!room) {
    room = {{device, instants_, worlds_, seeds * (m.noSlip ? 2 : 1) * m.nv},
            Buffer<T>(device, rows.width),
            Buffer<ContactJacobian<T>>(device,
                                       static_cast<size_t>(points_.worlds()) * simulator.contactCapacity())};
  }
  kernel.contactJacobians = room->contactJacobians.data();
  kernel.byQacc = room->byQacc.view();
  enqueueContactJacobians(list, points_, 0, room->contactJacobians.data(), false);
  list.add(kernel, shape());
  enqueueSlotBackward<T>(list, points_, 0, kernel.contactJacobians,
                         {.own = rows,
                          .next = {room->zeros.data()},
                          .range = {0, seeds},
                          .teams = 1,
                          .byQacc = kernel.byQacc,
                          .byParameters = byParameters},
                         false);
}

std::vector<double> senseMotion(const Model& model, const std::vector<double>& states,
                                const std::vector<double>& controls) {
  std::vector<double> rows;
  if (model.sensors.empty()) return rows;
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  const int width = model.stateSize(), instants = static_cast<int>(states.size() / width);
  const SeriesBuffer<double> onStates(*cpu, instants, 1, width),
      onControls(*cpu, instants - 1, 1, model.nu());
  onStates.upload(states);
  onControls.upload(controls);
  retryOnOverflow(0, [&](int capacity) {
    const SensorSet<double> set(*cpu, model, simulatedSensors(model), capacity);
    const SensorBatch<double> batch(set, instants, 1, 1);
    LaunchList list;
    batch.enqueueValues(list, onStates.view(), onControls.view(), instants - 1);
    cpu->prepare(list, {})->run();
    rows.clear();
    for (int k = 0; k < instants; ++k) appendSensorData(model, batch.values()(k, 0), rows);
    return batch.contactUse();
  });
  reportFromHistory(model, rows);
  return rows;
}

template class SensorSet<float>;
template class SensorSet<double>;
template class SensorBatch<float>;
template class SensorBatch<double>;

}  // namespace kinegraph

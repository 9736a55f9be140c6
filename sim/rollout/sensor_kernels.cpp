#include "sim/rollout/sensor_kernels.hpp"

#include "sim/device/define_kernel.hpp"
#include "sim/dynamics/forward.hpp"
#include "sim/kinematics/steering.hpp"
#include "sim/sense/parameter_readers.hpp"
#include "sim/sense/sensors.hpp"

namespace kinegraph {

template <class T>
template <class Team>
KG_HD void SenseKernel<T>::operator()(const Team& team, int point, std::byte* workspace) const {
  const Slot<T> slot = slots[0];
  const Structure<T>& m = slot.m;
  const bool solved = sensors.need == SensorNeed::Solution;
  Inputs<T> in = slot.inputs(point);
  if (!solved) in.contactCount = 0;
  Arena arena(workspace);
  const SenseWorkspace<T> work(arena, m, solved ? slot.capacity() : 0, in);
  const auto& e = work.e;
  if (solved) {
    prepareEvaluation(team, e);
    for (const int solve : each(e.solves())) {
      const auto now = e.atSolve(solve);
      const T* qacc = now.isHeld() ? slot.softQacc(point) : StateRow<T>(m, slot.states(1, point)).warmStart;
      restoreSolve(team, e, now, qacc, work.ofQacc[solve]);
    }
  } else {
    forwardKinematics(team, m, in.qpos, e.k, LinkPoses::Unplaced, in.mocap);
    computeVelocities(team, m, e.k, in.qvel, m.gravity, e.velocities, e.accelerations);
  }
  placeSteeringAxes(team, m, in.mocap, e.k);
  for (const int i : team.share(byQacc.width)) byQacc(0, point)[i] = 0;
  team.sync();

  // Lanes share out the sensors for values, and the columns for derivatives.
  const bool forValues = values.data != nullptr, summed = weights.data != nullptr;
  const int qaccColumns = solved ? e.solves() * m.nv : 0, instant = point / worlds;
  const ContactJacobian<T>* jacobians =
      contactJacobians == nullptr ? nullptr : contactJacobians + static_cast<size_t>(point) * slot.capacity();
  const int firstParameter = m.gradientSize() + qaccColumns;
  const int parameterColumns = byParameters.data == nullptr ? 0 : m.layout.size;
  for (const int item : team.share(forValues ? sensors.count : firstParameter + parameterColumns)) {
    const int place = forValues ? kNone : item - firstParameter;
    const ForceView<T> robot(e, work.ofQacc, jacobians,
                             forValues   ? kNone
                             : place < 0 ? item
                                         : kFirstParameterColumn + place);
    const ParameterReaders<T> readers(m, varied, place);
    const SensorNeed least = forValues || m.axisOfColumn(item) != kNone ? SensorNeed::State
                             : item < m.gradientSize()                  ? SensorNeed::Controls
                                                                        : SensorNeed::Solution;
    for (const int index : forValues ? each(item, item + 1) : each(sensors.count)) {
      const PackedSensor<T>& sensor = sensors.sensors[index];
      const int first = sensor.columns.begin;
      SensorWriter<T> out{.values = forValues ? values(0, point) + first : nullptr};
      bool counts = place < 0 ? sensor.need >= least : readers.include(sensor);
      if (!counts) continue;
      if (!forValues) {
        const bool ofQacc = item >= m.gradientSize();
        out.stride = summed ? 0 : place >= 0 ? parameterColumns : ofQacc ? qaccColumns : m.gradientSize();
        out.derivatives = place >= 0 ? byParameters(0, point) + place
                          : ofQacc   ? byQacc(0, point) + (item - m.gradientSize())
                                     : rows(0, point) + item;
        out.derivatives += first * out.stride;
      }
      if (summed) {
        out.weights = weights(0, point) + first;
        bool weighs = false;
        for (const int i : each(sensor.columns.size())) weighs |= out.weights[i] != 0;
        counts &= weighs;
      }
      if (counts) SensorReading<T>(robot, sensors, sensor, T(instant) * seconds).write(out);
    }
  }
}

KG_DEFINE_BOTH(GatherPointsKernel);
KG_DEFINE_BOTH(SenseKernel);

}  // namespace kinegraph

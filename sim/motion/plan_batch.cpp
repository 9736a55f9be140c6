#include "sim/motion/plan_batch.hpp"

#include <algorithm>

#include "sim/model/mocap.hpp"
#include "sim/rollout/inspections.hpp"
#include "sim/task/mocap_motion.hpp"

namespace kinegraph {
namespace {

template <class T>
std::vector<ActuatorMap<T>> mapActuators(const ActionSpace& space) {
  std::vector<ActuatorMap<T>> map;
  map.reserve(space.rest.size());
  for (const double rest : space.rest) map.push_back({kNone, static_cast<T>(rest), 0});
  for (int i = 0; i < space.size(); ++i) {
    map[space.actions[i].actuator].action = i;
    map[space.actions[i].actuator].scale = static_cast<T>(space.actions[i].scale);
  }
  return map;
}

template <class T>
std::vector<ActionMap<T>> mapActions(const ActionSpace& space) {
  std::vector<ActionMap<T>> map;
  for (const Action& action : space.actions) {
    const double rest = space.rest[action.actuator];
    // The simulator clamps a control on its limit, which hides its derivative; so actions stop just short.
    const auto inside = [&](double limit, double inwards) {
      if (!isFinite(limit)) return static_cast<T>(limit);
      const double margin =
          std::min(2e-6 * (std::abs(limit) + std::abs(rest) + action.scale), (action.high - action.low) / 4);
      return static_cast<T>((limit + inwards * margin - rest) / action.scale);
    };
    map.push_back(
        {action.actuator, static_cast<T>(action.scale), {inside(action.low, 1), inside(action.high, -1)}});
  }
  return map;
}

}  // namespace

template <class T>
DeviceTask<T>::DeviceTask(const Simulator<T>& simulator, const Task& task, int intervals, Costed costed)
    : simulator_(&simulator),
      actuators_(device(), mapActuators<T>(task.actionSpace)),
      actions_(device(), mapActions<T>(task.actionSpace)),
      waypointPoses_(device(), intervals * task.stepsPerInterval() + 1, 1,
                     kMocapNumbers * static_cast<int>(std::ranges::count(task.mocap, 0, &MocapMotion::axes))),
      horizon_{columnsOf(task),   intervals,       task.stepsPerInterval(), task.actionSpace.spline,
               actuators_.data(), actions_.data(), waypointPoses_.view()},
      cost_(simulator, task, intervals, costed) {}

template <class T>
void DeviceTask<T>::update(const Task& task, int first) {
  cost_.update(task, first);
  if (waypointPoses_.size() == 0) return;
  std::vector<Posed> poses;
  for (int step = 0; step <= horizon_.steps(); ++step) {
    const double time = (static_cast<double>(first) * horizon_.hold + step) * task.model->options.timestep;
    for (const MocapMotion& motion : task.mocap) {
      if (motion.mode == MocapMode::Waypoints) poses.push_back(poseAt(*task.model, motion, time));
    }
  }
  waypointPoses_.upload(converted<T>(numbersOf(poses)));
}

template <class T>
Plan DeviceTask<T>::download(const PlansView<T>& plans, int world) const {
  const int gainSize = columns().actions * columns().states();
  return {intervals(),
          horizon_.hold,
          downloadRows(device(), plans.states, world, horizon_.steps() + 1),
          downloadRows(device(), plans.controls, world, horizon_.steps()),
          downloadRows(device(), plans.actions, world, intervals() + 1),
          {gainSize, std::vector<double>(static_cast<size_t>(gainSize) * intervals())},
          downloadRows(device(), plans.termCosts, world, intervals() + 1)};
}

template <class T>
Incumbent<T>::Incumbent(const DeviceTask<T>& deviceTask)
    : states_(deviceTask.device(), deviceTask.intervals(), 1, deviceTask.model().stateSize()),
      actions_(deviceTask.device(), deviceTask.intervals() + 1, 1, deviceTask.columns().actions),
      gains_(deviceTask.device(), deviceTask.intervals(), 1,
             deviceTask.columns().actions * deviceTask.columns().states()) {}

template <class T>
void Incumbent<T>::upload(const Plan& plan) {
  Rows instants;
  for (int k = 0; k < plan.intervals; ++k) instants.append(plan.states[k * plan.hold]);
  states_.upload(converted<T>(instants.values));
  actions_.upload(converted<T>(plan.actions.values));
  gains_.upload(converted<T>(plan.gains.values));
}

template <class T>
Feedback<T> Incumbent<T>::feedback(int worlds, int trackingWorlds) const {
  return {states_.view(), actions_.view(), gains_.view(), {}, worlds, trackingWorlds};
}

template <class T>
PlanBatch<T>::PlanBatch(const DeviceTask<T>& deviceTask, int worlds, Tape tape, const Variants<T>* variants)
    : PlanBatch(deviceTask, worlds, tape,
                variants != nullptr ? variants->parameters() : deviceTask.simulator().parameters()) {
  variants_ = variants;
}

template <class T>
PlanBatch<T>::PlanBatch(const DeviceTask<T>& deviceTask, int worlds, Tape tape, ParameterRows<T> parameters)
    : deviceTask_(&deviceTask),
      rollout_(deviceTask.simulator(), worlds, deviceTask.horizon().steps(), tape,
               {.parameters = parameters}),
      actions_(deviceTask.device(), deviceTask.intervals() + 1, worlds, deviceTask.columns().actions),
      termCosts_(deviceTask.device(), deviceTask.intervals() + 1, worlds, deviceTask.termCount()),
      costs_(deviceTask.device(), worlds),
      tallies_(deviceTask.device(), worlds) {}

template <class T>
PlansView<T> PlanBatch<T>::plans() const {
  return {worlds(),        rollout_.states(), rollout_.controls(),
          actions_.view(), termCosts_.view(), costs_.data()};
}

template <class T>
void PlanBatch<T>::enqueueRollout(LaunchList& list, const Feedback<T>& feedback, bool firstRollout) const {
  enqueueSteps(list, feedback);
  enqueueCosts(list, firstRollout);
  if (variants() == 1) return;
  list.add(
      AverageVariants<T>{plans(), deviceTask_->cost().view().terms, deviceTask_->intervals(), variants()},
      {worlds() / variants(), kWarpSize});
}

template <class T>
void PlanBatch<T>::enqueueSteps(LaunchList& list, const Feedback<T>& feedback) const {
  rollout_.enqueueControlled(list, {deviceTask_->model(), deviceTask_->horizon(), plans(), feedback,
                                    variants_ != nullptr ? variants_->view() : VariantsView<T>{}});
}

template <class T>
CostedMotions<T> PlanBatch<T>::costed() const {
  return {worlds(), rollout_.states(), rollout_.controls(), actions_.view(), rollout_.parameters()};
}

template <class T>
Plan PlanBatch<T>::download(int world) const {
  Plan plan = deviceTask_->download(plans(), world);
  const Series<T> states = plans().states.strided(plan.hold);
  if (variants() > 1) {
    const Series<T> others{states(0, world + 1), (variants() - 1) * states.width, states.stepStride};
    plan.variants = downloadRows(deviceTask_->device(), others, 0, plan.intervals + 1);
  }
  return plan;
}

template <class T>
void PlanBatch<T>::enqueueCosts(LaunchList& list, bool firstRollout) const {
  const Horizon<T>& horizon = deviceTask_->horizon();
  enqueueCost(list,
              EvaluateCost<T>{
                  deviceTask_->cost().enqueueInputs(list, costed(), CostUse::Values), termCosts_.view(), {}});
  list.add(SumCost<T>{plans(), horizon.intervals, rollout_.status().data(), tallies_.data(), firstRollout},
           {worlds(), kWarpSize},
           rollout_.inspected(kNone).costs(termCosts_.view(), horizon.intervals + 1, horizon.hold));
}

template <class T>
Ghosts PlanBatch<T>::ghosts(int most) const {
  const int nq = deviceTask_->model().nq, width = deviceTask_->model().stateSize();
  Ghosts shown{.rows = deviceTask_->intervals() + 1};
  const Series<T> states = plans().states.strided(deviceTask_->horizon().hold);
  // One copy brings all the worlds, since those of an instant lie side by side.
  const int worlds = std::min(most * variants(), this->worlds());
  const std::vector<T> rows = downloadWorld(
      deviceTask_->device(), Series<T>{states.data, worlds * width, states.stepStride}, 0, shown.rows);
  const std::vector<T> costs = costs_.download();
  for (int world = 0; world < worlds; world += variants()) {
    if (!isFinite(costs[world])) continue;
    ++shown.worlds;
    for (int row = 0; row < shown.rows; ++row) {
      const T* state = rows.data() + (static_cast<size_t>(row) * worlds + world) * width;
      shown.qpos.insert(shown.qpos.end(), state, state + nq);
      shown.mocap.insert(shown.mocap.end(), state + deviceTask_->model().mocapAddress(), state + width);
    }
  }
  return shown;
}

template <class T>
Tally PlanBatch<T>::tally() const {
  // Sensors look at the last state too, which no step has collided.
  Tally all{.mostContacts = deviceTask_->cost().mostContacts()};
  for (const Tally& one : tallies_.download()) {
    all = {std::max(all.mostContacts, one.mostContacts), all.diverged + one.diverged};
  }
  return all;
}

template class DeviceTask<float>;
template class DeviceTask<double>;
template class Incumbent<float>;
template class Incumbent<double>;
template class PlanBatch<float>;
template class PlanBatch<double>;

}  // namespace kinegraph

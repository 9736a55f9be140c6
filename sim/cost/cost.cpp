#include "sim/cost/cost.hpp"

#include "sim/task/mocap_motion.hpp"

namespace kinegraph {
namespace {

struct CostShape {
  int terms = 0, rows = 0, targets = 0, feet = 0, dofs = 0, remembered = 0;
  std::vector<int> sensors;  // one for each term that reads one

  explicit CostShape(const Task& task) : remembered(columnsOf(task).remembered) {
    for (const Term& term : task.terms) {
      ++terms;
      if (term.residual == Residual::Sensor) sensors.push_back(term.sensor);
      rows += rowCount(task, term);
      targets += targetWidth(task, term);
      feet += static_cast<int>(term.feet.size());
      for (const int joint : term.joints) dofs += dofCount(task.model->joints[joint].type);
    }
  }
  bool operator==(const CostShape&) const = default;
};

/// The seconds for which a term counts at instant `k` of a horizon.
double durationAt(const Task& task, const Term& term, int k, int intervals) {
  if (k < intervals) return task.intervalSeconds();
  return readsAction(task, term) ? 0 : task.intervalSeconds() + task.finalSeconds;
}

template <class T>
std::vector<T> makeSchedule(const Task& task, int first, int intervals) {
  std::vector<T> schedule;
  for (int k = 0; k <= intervals; ++k) {
    const double time = (first + k) * task.intervalSeconds();
    for (const Term& term : task.terms) {
      const double seconds =
          term.span.within(task.horizon()).contains(time) ? durationAt(task, term, k, intervals) : 0;
      schedule.push_back(static_cast<T>(term.weight * seconds));
    }
    for (const Term& term : task.terms) {
      for (const double value : targetAt(term, time)) schedule.push_back(static_cast<T>(value));
    }
  }
  return schedule;
}

template <class T>
std::vector<ActionControl<T>> actionControls(const Task& task) {
  const double blend = task.actionSpace.spline ? 1.0 / task.stepsPerInterval() : 1;
  std::vector<ActionControl<T>> controls;
  controls.reserve(task.actionSpace.actions.size());
  for (const Action& action : task.actionSpace.actions)
    controls.push_back({action.actuator, T(action.scale * (1 - blend)), T(action.scale * blend)});
  return controls;
}

void appendDofs(const Model& model, const Term& term, std::vector<TermDof>& dofs) {
  for (const int index : term.joints) {
    const Joint& joint = model.joints[index];
    const bool wraps = term.wrap && joint.type == JointType::Hinge && !joint.range.limited;
    for (int i = 0; i < dofCount(joint.type); ++i) dofs.push_back({joint.dofAddress + i, wraps});
  }
}

}  // namespace

Columns columnsOf(const Task& task) {
  const int actions = task.actionSpace.size();
  return {task.model->tangentSize() + task.steeringCount(), task.remembersAction() ? actions : 0, actions};
}

bool sameCostShape(const Task& a, const Task& b) { return CostShape(a) == CostShape(b); }

bool readsAction(const Task& task, const Term& term) {
  if (term.residual == Residual::Sensor)
    return needOf(*task.model, task.model->sensors[term.sensor]) != SensorNeed::State;
  return infoOf(term.residual).subject == Subject::Actions;
}

template <class T>
Cost<T>::Cost(const Simulator<T>& simulator, const Task& task, int intervals)
    : simulator_(&simulator),
      intervals_(intervals),
      terms_(simulator.device(), task.terms.size()),
      scales_(simulator.device(), CostShape(task).rows),
      feet_(simulator.device(), CostShape(task).feet),
      dofs_(simulator.device(), CostShape(task).dofs),
      controls_(simulator.device(), actionControls<T>(task)),
      schedule_(simulator.device(), intervals + 1, 1, CostShape(task).terms + CostShape(task).targets),
      view_{columnsOf(task), CostShape(task).terms, CostShape(task).rows, terms_.data(),
            scales_.data(),  schedule_.view(),      controls_.data()} {
  if (const std::vector<int> chosen = CostShape(task).sensors; !chosen.empty())
    sensors_.emplace(simulator.device(), *simulatedModel(task), chosen, simulator.contactCapacity(),
                     simulator.varied());
}

template <class T>
CostInputs<T> Cost<T>::enqueueInputs(LaunchList& list, const CostedMotions<T>& motions, CostUse use) const {
  CostInputs<T> inputs{simulator_->model(),
                       motions.parameters.value_or(simulator_->parameters()),
                       view_,
                       motions.worlds,
                       intervals_,
                       motions.states.strided(motions.hold),
                       motions.actions};
  if (!sensors_) return inputs;
  SensorBatch<T>& batch = sensorBatches_
                              .try_emplace(motions.worlds, *sensors_, intervals_ + 1, motions.worlds,
                                           motions.hold, RolloutOptions<T>{.parameters = motions.parameters})
                              .first->second;
  batch.enqueueValues(list, motions.states, motions.controls, intervals_ * motions.hold);
  inputs.sensorValues = batch.values();
  if (use == CostUse::Derivatives) inputs.sensorJacobians = batch.enqueueJacobians(list);
  return inputs;
}

template <class T>
int Cost<T>::mostContacts() const {
  int most = 0;
  for (const auto& [worlds, batch] : sensorBatches_) most = std::max(most, batch.contactUse().most);
  return most;
}

template <class T>
void Cost<T>::update(const Task& task, int first) {
  std::vector<TermView<T>> terms;
  std::vector<T> scales;
  std::vector<FrameId> feet;
  std::vector<TermDof> dofs;
  int target = view_.termCount, number = 0;
  for (const Term& term : task.terms) {
    const int firstRow = static_cast<int>(scales.size()), rows = rowCount(task, term);
    terms.push_back({.residual = term.residual,
                     .norm = term.norm,
                     .softness = static_cast<T>(term.softness),
                     .limit = static_cast<T>(term.limit),
                     .rows = {firstRow, firstRow + rows},
                     .target = target,
                     .frame = term.frame,
                     .base = term.relativeTo.value_or(FrameId{}),
                     .axis = term.axis.as<T>(),
                     .lookahead = static_cast<T>(term.lookahead),
                     .itemCount = term.feet.empty() ? rows : static_cast<int>(term.feet.size()),
                     .feet = feet_.data() + feet.size(),
                     .dofs = dofs_.data() + dofs.size(),
                     .firstNumber = number});
    if (term.residual == Residual::Sensor) number += rows;
    for (int row = 0; row < rows; ++row)
      scales.push_back(term.scale.empty() ? 1 : static_cast<T>(term.scale[row]));
    feet.insert(feet.end(), term.feet.begin(), term.feet.end());
    appendDofs(*task.model, term, dofs);
    target += targetWidth(task, term);
  }
  terms_.upload(terms);
  scales_.upload(scales);
  feet_.upload(feet);
  dofs_.upload(dofs);
  schedule_.upload(makeSchedule<T>(task, first, intervals_));
}

template class Cost<float>;
template class Cost<double>;

}  // namespace kinegraph

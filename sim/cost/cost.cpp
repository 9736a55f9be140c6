#include "sim/cost/cost.hpp"

#include "sim/cost/read_columns.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

/// A constraint weighs this much more than a term; one on the final state counts for so many seconds.
constexpr double kConstraintWeight = 10, kFinalConstraintSeconds = 0.5;
/// Room for code comes in these steps, so that most edits of an expression need no new launches.
constexpr int kCodeBlock = 512;

/// All that a sensor's kernel is built from.
auto shapeOf(const Sensor& s) {
  return std::tuple(s.name, s.kind, s.size, s.object.kind, s.object.id, s.reference.kind, s.reference.id,
                    s.data, s.address);
}

struct CostShape {
  int terms = 0, rows = 0, targets = 0, feet = 0, dofs = 0, code = 0, remembered = 0;
  bool readsFrames = false;
  std::vector<decltype(shapeOf({}))> sensors;
  std::vector<Gap> gaps;

  explicit CostShape(const Task& task) : remembered(columnsOf(task).remembered) {
    for (const Term& term : task.terms) {
      ++terms;
      for (const Sensor& sensor : sensorsOf(task, term)) sensors.push_back(shapeOf(sensor));
      rows += rowCount(task, term);
      targets += targetWidth(task, term);
      feet += static_cast<int>(term.feet.size());
      for (const int joint : term.joints) dofs += dofCount(task.model->joints[joint].type);
      const Subject subject = infoOf(term.residual).subject;
      readsFrames |= subject == Subject::Frame || subject == Subject::FramePair || subject == Subject::Feet;
      if (subject != Subject::Expression) continue;
      code += static_cast<int>(term.expression->code.size());
      std::ranges::copy(term.expression->gaps, std::back_inserter(gaps));
      for (const Instruction<double>& step : term.expression->code) readsFrames |= step.op < Op::Turn;
    }
    code = roundUp(code, kCodeBlock);
  }
  bool operator==(const CostShape&) const = default;
};

Task constraintsOf(Task task) {
  std::erase_if(task.terms, [](const Term& term) { return !term.isConstraint(); });
  return task;
}

/// The seconds for which a term counts at an instant of a horizon.
double durationAt(const Task& task, const Term& term, bool last) {
  if (!last) return task.intervalSeconds();
  return readsAction(task, term) ? 0 : task.intervalSeconds() + task.finalSeconds;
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

template <class T>
RowBounds<T> boundsOf(const Term& term, int row) {
  if (!term.isConstraint()) return {};
  const double margin = marginOf(term, row);
  return {{T(term.low[row] + margin), T(term.high[row] - margin)}, T(1 / margin)};
}

}  // namespace

Columns columnsOf(const Task& task) {
  const int actions = task.actionSpace.size();
  return {task.model->tangentSize() + task.steeringCount(), task.remembersAction() ? actions : 0, actions};
}

bool sameCostShape(const Task& a, const Task& b) {
  return CostShape(a) == CostShape(b) && CostShape(constraintsOf(a)) == CostShape(constraintsOf(b));
}

double costOnBound(const Task& task, const Term& constraint) {
  return kConstraintWeight * constraint.weight *
         (constraint.span.final ? kFinalConstraintSeconds : task.intervalSeconds());
}

template <class T>
Cost<T>::Cost(const Simulator<T>& simulator, const Task& task, int intervals, Costed costed)
    : simulator_(&simulator),
      stride_(costed == Costed::AtSteps ? 1 : task.stepsPerInterval()),
      last_(intervals * task.stepsPerInterval() / stride_),
      hold_(task.stepsPerInterval()),
      controls_(simulator.device(), actionControls<T>(task)),
      schedule_(simulator.device(), last_ + 1, 1,
                CostShape(task).terms + CostShape(task).targets + kClockCount) {
  Device& device = simulator.device();
  const CostShape shape(task);
  terms_ = Buffer<TermView<T>>(device, shape.terms);
  reads_ = Buffer<unsigned char>(device, static_cast<size_t>(shape.terms) * columnsOf(task).count());
  scales_ = Buffer<T>(device, shape.rows);
  bounds_ = Buffer<RowBounds<T>>(device, shape.rows);
  feet_ = Buffer<FrameId>(device, shape.feet);
  dofs_ = Buffer<TermDof>(device, shape.dofs);
  code_ = Buffer<Instruction<T>>(device, shape.code);
  view_ = {.columns = columnsOf(task),
           .termCount = shape.terms,
           .rowCount = shape.rows,
           .terms = terms_.data(),
           .reads = reads_.data(),
           .scales = scales_.data(),
           .bounds = bounds_.data(),
           .schedule = schedule_.view(),
           .controls = controls_.data(),
           .firstClock = shape.terms + shape.targets,
           .instantsInInterval = hold_ / stride_,
           .readsFrames = shape.readsFrames};
  if (!shape.gaps.empty()) gaps_.emplace(simulator, *simulatedModel(task), shape.gaps);
  if (!shape.sensors.empty()) {
    Model sensed = *simulatedModel(task);
    sensed.sensors.clear();
    for (const Term& term : task.terms)
      std::ranges::copy(sensorsOf(task, term), std::back_inserter(sensed.sensors));
    sensors_.emplace(device, sensed, simulatedSensors(sensed), simulator.contactCapacity(),
                     simulator.varied());
  }
  if (costed == Costed::AtIntervalsAndWorstSteps && std::ranges::any_of(task.terms, &Term::isConstraint))
    steps_ = std::make_unique<Cost>(simulator, constraintsOf(task), intervals, Costed::AtSteps);
}

template <class T>
CostInputs<T> Cost<T>::enqueueInputs(LaunchList& list, const CostedMotions<T>& motions, CostUse use) const {
  CostInputs<T> inputs{
      simulator_->model(), motions.parameters, view_, motions.worlds, last_, motions.states.strided(stride_),
      motions.actions};
  if (gaps_) inputs.gaps = gaps_->enqueue(list, inputs.states, last_ + 1, motions.worlds);
  if (steps_)
    inputs.steps = {steps_->enqueueRows(list, motions), steps_->view_.schedule, steps_->view_.termCount,
                    hold_};
  if (!sensors_) return inputs;
  SensorBatch<T>& batch =
      sensorBatches_
          .try_emplace({motions.worlds, motions.parameters.data}, *sensors_, last_ + 1, motions.worlds,
                       stride_, RolloutOptions<T>{.parameters = motions.parameters})
          .first->second;
  batch.enqueueValues(list, motions.states, motions.controls, last_ * stride_);
  inputs.sensorValues = batch.values();
  if (use == CostUse::Derivatives) inputs.sensorJacobians = batch.enqueueJacobians(list);
  return inputs;
}

template <class T>
Series<T> Cost<T>::enqueueRows(LaunchList& list, const CostedMotions<T>& motions) const {
  const Series<T> rows =
      rows_.try_emplace(motions.worlds, simulator_->device(), last_ + 1, motions.worlds, view_.rowCount)
          .first->second.view();
  enqueueCost(list, EvaluateCost<T>{enqueueInputs(list, motions, CostUse::Values), {}, rows});
  return rows;
}

template <class T>
int Cost<T>::mostContacts() const {
  int most = steps_ ? steps_->mostContacts() : 0;
  for (const auto& [key, batch] : sensorBatches_) most = std::max(most, batch.contactUse().most);
  return most;
}

template <class T>
void Cost<T>::update(const Task& task, int first) {
  std::vector<TermView<T>> terms;
  std::vector<unsigned char> reads;
  std::vector<T> scales;
  std::vector<RowBounds<T>> bounds;
  std::vector<FrameId> feet;
  std::vector<TermDof> dofs;
  std::vector<Instruction<T>> code;
  int target = view_.termCount, number = 0, gap = 0;
  for (const Term& term : task.terms) {
    const int firstRow = static_cast<int>(scales.size()), rows = rowCount(task, term);
    const size_t firstStep = code.size(), firstDof = dofs.size();
    for (size_t i = 0; term.expression && i < term.expression->code.size(); ++i) {
      const auto& [op, to, a, b, item, constant] = term.expression->code[i];
      code.push_back({op, to, a, b, item, T(constant)});
    }
    appendDofs(*task.model, term, dofs);
    const size_t items = term.feet.size() + (dofs.size() - firstDof) + (code.size() - firstStep);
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
                     .itemCount = items > 0 ? static_cast<int>(items) : rows,
                     .feet = feet_.data() + feet.size(),
                     .dofs = dofs_.data() + firstDof,
                     .code = code_.data() + firstStep,
                     .firstNumber = number,
                     .firstGap = gap,
                     .readsAction = readsAction(task, term)});
    for (const Sensor& sensor : sensorsOf(task, term)) number += sensor.size;
    if (term.expression) gap += static_cast<int>(term.expression->gaps.size());
    for (int row = 0; row < rows; ++row) {
      scales.push_back(term.scale.empty() ? 1 : static_cast<T>(term.scale[row]));
      bounds.push_back(boundsOf<T>(term, row));
    }
    std::ranges::copy(columnsReadBy(*task.model, view_.columns, term), std::back_inserter(reads));
    feet.insert(feet.end(), term.feet.begin(), term.feet.end());
    target += targetWidth(task, term);
  }
  code.resize(code_.size());
  terms_.upload(terms);
  reads_.upload(reads);
  scales_.upload(scales);
  bounds_.upload(bounds);
  feet_.upload(feet);
  dofs_.upload(dofs);
  code_.upload(code);

  std::vector<T> schedule;
  for (int k = 0; k <= last_; ++k) {
    const double time = (first + static_cast<double>(k) / view_.instantsInInterval) * task.intervalSeconds();
    for (const Term& term : task.terms) {
      // With the steps' own schedule, a constraint is there at every instant.
      const bool counts = (steps_ && term.isConstraint()) || task.counts(term, time);
      const double weight =
          term.isConstraint() ? costOnBound(task, term) : term.weight * durationAt(task, term, k == last_);
      schedule.push_back(counts ? static_cast<T>(weight) : 0);
    }
    for (const Term& term : task.terms) {
      for (const double value : targetAt(term, time)) schedule.push_back(static_cast<T>(value));
    }
    for (const double clock : task.clocksAt(time)) schedule.push_back(static_cast<T>(clock));
  }
  schedule_.upload(schedule);
  if (steps_) steps_->update(constraintsOf(task), first);
}

template class Cost<float>;
template class Cost<double>;

}  // namespace kinegraph

#include "sim/motion/plan.hpp"

#include <algorithm>
#include <numeric>

#include "sim/cost/cost.hpp"
#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

constexpr double kGuessNoise = 0.1;

}  // namespace

Rows Rows::slice(int first, int rows) const {
  const auto begin = values.begin() + static_cast<std::ptrdiff_t>(first) * width;
  return {width, {begin, begin + static_cast<std::ptrdiff_t>(rows) * width}};
}

Rows Rows::columns(int first, int count) const {
  Rows part{count};
  for (int row = 0; row < this->count(); ++row) part.append((*this)[row].subspan(first, count));
  return part;
}

double Plan::cost() const { return std::accumulate(termCosts.values.begin(), termCosts.values.end(), 0.0); }

Plan Plan::slice(int first, int count) const {
  return {count,
          hold,
          states.slice(first * hold, count * hold + 1),
          controls.slice(first * hold, count * hold),
          actions.slice(first, count + 1),
          gains.slice(first, count),
          termCosts.slice(first, count + 1),
          stages.slice(first, count + 1),
          variants.slice(first, count + 1),
          observed.slice(first, count + 1)};
}

Plan Plan::resampled(int newHold) const {
  Plan plan{intervals, newHold,   {states.width}, {controls.width}, actions,
            gains,     termCosts, stages,         variants,         observed};
  for (int64_t step = 0; step <= plan.steps(); ++step) {
    const int before = static_cast<int>(step * hold / newHold), after = std::min(before + 1, steps());
    const double share = static_cast<double>(step * hold % newHold) / newHold;
    for (int i = 0; i < states.width; ++i)
      plan.states.values.push_back(std::lerp(states[before][i], states[after][i], share));
    if (step < plan.steps()) plan.controls.append(controls[before]);
  }
  return plan;
}

void Plan::append(const Plan& next) {
  states.append(std::span(next.states.values).subspan(states.width));
  controls.append(next.controls.values);
  actions.append(std::span(next.actions.values).subspan(actions.width));
  gains.append(next.gains.values);
  for (const auto table : {&Plan::termCosts, &Plan::stages}) {
    (this->*table).values.resize((this->*table).values.size() - (this->*table).width);
    (this->*table).append((next.*table).values);
  }
  for (const auto table : {&Plan::variants, &Plan::observed}) {
    Rows& rows = this->*table;
    if (rows.width != (next.*table).width) rows = {};
    if (rows.width > 0) rows.append(std::span((next.*table).values).subspan(rows.width));
  }
  intervals += next.intervals;
}

Plan startOf(const Task& task) {
  const Model& model = *task.model;
  const Columns columns = columnsOf(task);
  Plan plan{.hold = task.stepsPerInterval(),
            .states = {model.stateSize() + task.steeringCount(), task.start.qpos},
            .controls = {model.nu() + task.steeringCount()},
            .actions = {columns.actions},
            .gains = {columns.actions * columns.states()},
            .termCosts = {static_cast<int>(task.terms.size()), std::vector<double>(task.terms.size())}};
  if (!task.stages.empty()) plan.stages = {2, {0, 0}};
  plan.states.append(task.start.qvel);
  plan.states.append(task.start.act);
  plan.states.values.resize(plan.states.width);
  for (const MocapMotion& motion : task.mocap) {
    plan.states.append(numbersOf(std::array{poseAt(model, motion, 0)}));
    plan.states.width += kMocapNumbers;
  }
  for (const Action& action : task.actionSpace.actions) {
    const double rest = task.actionSpace.rest[action.actuator];
    const double ctrl = holdingControl(model, action, task.start.qpos).value_or(rest);
    plan.actions.values.push_back((std::clamp(ctrl, action.low, action.high) - rest) / action.scale);
  }
  return plan;
}

Rows mocapRows(const Task& task, const Plan& plan) {
  if (task.mocap.empty()) return {};
  const int moving = kMocapNumbers * static_cast<int>(task.mocap.size());
  return {kMocapNumbers * static_cast<int>(task.model->mocap0.size()),
          withStillMocap(task, plan.states.columns(plan.states.width - moving, moving).values)};
}

Plan extended(const Task& task, Plan plan, int intervals, RandomKey key, int first) {
  const Rows state = plan.states.slice(plan.steps(), 1);
  for (; plan.intervals < intervals; ++plan.intervals) {
    for (int step = 0; step < plan.hold; ++step) {
      plan.states.append(state.values);
      plan.controls.append(task.actionSpace.rest);
    }
    const double time = (first + plan.intervals) * task.intervalSeconds();
    const bool guessed = !task.guess.values.empty() && time < task.guess.times.back() + 1e-9;
    std::vector<double> action = guessed ? task.guess.at(time) : plan.actions.slice(plan.intervals, 1).values;
    for (size_t i = 0; i < action.size() && !guessed; ++i) {
      if (!isSetpoint(*task.model, task.actionSpace.actions[i]))
        action[i] = kGuessNoise * key[plan.intervals][i].normal();
    }
    plan.actions.append(action);
    for (Rows* table : {&plan.stages, &plan.variants, &plan.observed})
      table->append(table->slice(plan.intervals, 1).values);
    // The ensemble's variants would jump to the model's action where its gains ended.
    const bool holdsGains = task.optimizer.method == Method::Ensemble && plan.intervals > 0;
    plan.gains.append(holdsGains ? plan.gains.slice(plan.intervals - 1, 1).values
                                 : std::vector<double>(plan.gains.width));
    plan.termCosts.append(std::vector<double>(plan.termCosts.width));
  }
  return plan;
}

Task along(Task task, const Plan& plan, int first, const Plan* past) {
  task.timetable.clear();
  for (int k = 0; k < plan.stages.count(); ++k) {
    const StageStart start{static_cast<int>(plan.stages[k][0]), plan.stages[k][1]};
    if (k == 0 || start != task.timetable.back()) task.timetable.push_back(start);
  }
  const Model& model = *task.model;
  for (Term& term : task.terms) {
    if (term.residual != Residual::Loop) continue;
    const int at = std::max(task.intervals() - task.intervalsIn(term.period), 0);
    const std::span<const double> state =
        at < first && past != nullptr ? past->states[at * past->hold]
                                      : plan.states[std::clamp(at - first, 0, plan.intervals) * plan.hold];
    term.target = {.values = jointStatesOf(model, term.joints, state)};
  }
  return task;
}

Rows modelControls(const Task& task, const Plan& plan) {
  Rows controls = plan.controls.columns(0, task.model->nu());
  for (const Action& action : task.actionSpace.actions) {
    for (int step = 0; action.hasServo() && step < plan.steps(); ++step) {
      double& control = controls.values[static_cast<size_t>(step) * controls.width + action.actuator];
      control = motorControl(*task.model, action, control, plan.states[step]);
    }
  }
  return controls;
}

Plan refitted(const Task& task, const Plan& plan, int intervals, RandomKey key) {
  const auto fit = [](Rows& rows, int width, int count) {
    if (rows.width != width) rows = {width, std::vector<double>(static_cast<size_t>(width) * count)};
  };
  const Plan empty = startOf(task);
  Plan kept = plan.slice(0, std::min(plan.intervals, intervals));
  fit(kept.gains, empty.gains.width, kept.intervals);
  fit(kept.termCosts, empty.termCosts.width, kept.intervals + 1);
  return extended(task, std::move(kept), intervals, key);
}

}  // namespace kinegraph

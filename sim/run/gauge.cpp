#include "sim/run/gauge.hpp"

#include "sim/cost/cost.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {

Rows Gauge::residuals(const Task& task, const Plan& plan, int first) {
  if (!cpu_) cpu_ = openDevice(kCpu, 1);
  const auto onDevice = [&](const Rows& rows, int count) {
    SeriesBuffer<double> buffer(*cpu_, count, 1, rows.width);
    buffer.upload(rows.values);
    return buffer;
  };
  const SeriesBuffer<double> states = onDevice(plan.states, plan.steps() + 1),
                             controls = onDevice(plan.controls, plan.steps()),
                             actions = onDevice(plan.actions, plan.intervals + 1);
  Rows found;
  retryOnOverflow(0, [&](int capacity) {
    if (!simulator_ || capacity > 0)
      simulator_ = std::make_shared<Simulator<double>>(*cpu_, *simulatedModel(task), capacity);
    Cost<double> cost(*simulator_, task, plan.intervals, Costed::AtSteps);
    cost.update(task, first);
    LaunchList list;
    const Series<double> rows =
        cost.enqueueRows(list, {1, states.view(), controls.view(), actions.view(), simulator_->parameters()});
    cpu_->prepare(list, {})->run();
    found = {rows.width, downloadWorld(*cpu_, rows, 0, cost.instants())};
    return ContactUse{cost.mostContacts(), simulator_->contactCapacity()};
  });
  return found;
}

}  // namespace kinegraph

#include "sim/run/analysis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/model/delay.hpp"
#include "sim/model/mocap.hpp"
#include "sim/search/action_gradient.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/servo.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

constexpr int kMostProbes = 64;
constexpr double kDifferenceStep = 1e-6, kProbeTolerance = 1e-4, kShareToPass = 0.9;

void run(Device& device, const LaunchList& list, const PipelineSettings& settings = {}) {
  device.prepare(list, settings)->run();
}

double length(std::span<const double> values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

/// World 0 has the plan's actions; each later pair has them moved both ways along one direction.
class Differences {
 public:
  Differences(const Task& task, const Plan& plan)
      : count_(std::min(plan.intervals, kMostProbes)),
        actions_(task.actionSpace.actions),
        plan_(plan),
        key_{task.optimizer.seed} {}

  int worlds() const { return 1 + 2 * count_; }

  std::vector<double> actions(int world) const {
    std::vector<double> values = plan_.actions.values;
    const int probe = (world - 1) / 2, width = plan_.actions.width;
    for (int i = 0; world > 0 && i < width; ++i) {
      values[(intervalOf(probe) + 1) * width + i] +=
          (world % 2 == 1 ? 1 : -1) * kDifferenceStep * direction(probe, i);
    }
    return values;
  }

  std::vector<GradientCheck::Probe> compare(const std::vector<double>& costs, const Rows& gradient) const {
    // Below this, a difference is mostly rounding.
    const double floor = 1e-5 * std::abs(costs[0]) + kTiny<double>;
    std::vector<GradientCheck::Probe> probes;
    for (int probe = 0; probe < count_; ++probe) {
      double derivative = 0;
      for (int i = 0; i < gradient.width; ++i)
        derivative += gradient[intervalOf(probe)][i] * direction(probe, i);
      const double difference = (costs[1 + 2 * probe] - costs[2 + 2 * probe]) / (2 * kDifferenceStep);
      const double error =
          std::abs(derivative - difference) / std::max({std::abs(derivative), std::abs(difference), floor});
      probes.push_back(
          {intervalOf(probe), derivative, difference, isFinite(error) ? error : kInfinity<double>});
    }
    return probes;
  }

 private:
  int intervalOf(int probe) const { return static_cast<int>(int64_t{probe} * plan_.intervals / count_); }
  double direction(int probe, int i) const { return actions_[i].isFixed() ? 0 : key_[probe][i].normal(); }

  int count_;
  const std::vector<Action>& actions_;
  const Plan& plan_;
  RandomKey key_;
};

/// Differences need room on both sides of each action.
Plan offLimits(const Task& task, Plan plan) {
  for (size_t entry = plan.actions.width; entry < plan.actions.values.size(); ++entry) {
    const Action& action = task.actionSpace.actions[entry % plan.actions.width];
    const double rest = task.actionSpace.rest[action.actuator];
    const double low = (action.low - rest) / action.scale, high = (action.high - rest) / action.scale;
    const double margin = std::min(1e-3, (high - low) / 4);
    plan.actions.values[entry] = std::clamp(plan.actions.values[entry], low + margin, high - margin);
  }
  return plan;
}

}  // namespace

GradientNorms gradientNorms(const Task& task, const Iteration& iteration) {
  const Model& model = *task.model;
  const int steps = iteration.steps, intervals = steps / task.stepsPerInterval();
  const size_t steered = task.steeringCount();
  if (steps % task.stepsPerInterval() != 0 || iteration.steering.size() != 2 * steered * (steps + 1) ||
      iteration.mocap.empty() != task.mocap.empty() ||
      std::ssize(iteration.actions) != int64_t{intervals + 1} * task.actionSpace.size()) {
    return {};
  }
  const std::unique_ptr<Device> cpu = openDevice(kCpu, 1);
  GradientNorms norms;
  retryOnOverflow(0, [&](int capacity) {
    const Simulator<double> simulator(*cpu, *simulatedModel(task), capacity);
    DeviceTask<double> deviceTask(simulator, task, intervals);
    deviceTask.cost().update(task,
                             static_cast<int>(std::lround(iteration.startTime / task.intervalSeconds())));
    const PlanBatch<double> batch(deviceTask, 1, Tape::On);
    const ActionGradient<double> gradient(deviceTask, batch);
    const PlansView<double> plans = batch.plans();
    uploadWorld(*cpu, plans.actions, 0, iteration.actions);
    const std::vector<int> bodies = mocapBodies(model);
    for (size_t step = 0; std::cmp_less_equal(step, steps); ++step) {
      double* row = plans.states(static_cast<int>(step), 0);
      row = std::copy_n(iteration.qpos.data() + step * model.nq, model.nq, row);
      row = std::copy_n(iteration.qvel.data() + step * model.nv, model.nv, row);
      row = std::copy_n(iteration.act.data() + step * model.na, model.na, row);
      const float* steering = iteration.steering.data() + 2 * steered * step;
      row = std::copy_n(steering, steered, row);
      const std::vector<float> history =
          historyAt(model.controls, iteration.history, iteration.ctrl, static_cast<int>(step));
      row = std::ranges::copy(history, row).out + model.nv;
      for (const MocapMotion& motion : task.mocap) {
        const size_t place = std::ranges::find(bodies, motion.body) - bodies.begin();
        row =
            std::copy_n(&iteration.mocap[kMocapNumbers * (step * bodies.size() + place)], kMocapNumbers, row);
      }
      if (std::cmp_equal(step, steps)) break;
      double* controls = plans.controls(static_cast<int>(step), 0);
      std::copy_n(steering + steered, steered,
                  std::copy_n(iteration.ctrl.data() + step * model.nu(), model.nu(), controls));
    }
    // An iteration keeps the motors' controls, and servos take setpoints.
    for (int k = 0; k < intervals && hasServos(task); ++k)
      writeControls(SerialTeam{}, deviceTask.horizon(), plans, k, 0);
    // Last step first, so that each starts from its stored state: simulated afresh, a chaotic motion would
    // stray.
    LaunchList list;
    for (int step = steps - 1; step >= 0; --step) batch.rollout().enqueueSteps(list, step, 1);
    gradient.enqueueBackward(list);
    run(*cpu, list);

    const Rows rows{gradient.byStep().width, downloadWorld(*cpu, gradient.byStep(), 0, steps)};
    norms = {};
    for (int step = 0; step < steps; ++step) {
      norms.byState.push_back(length(rows[step].first(deviceTask.columns().tangent)));
      norms.byControl.push_back(length(rows[step].subspan(deviceTask.columns().tangent)));
    }
    const int* counts = batch.rollout().contacts().counts.data;
    return ContactUse{*std::max_element(counts, counts + steps * simulator.model().evaluations()),
                      simulator.contactCapacity()};
  });
  return norms;
}

std::vector<float> sensorData(const Model& model, const Iteration& iteration) {
  std::vector<double> states;
  for (size_t step = 0; std::cmp_less_equal(step, iteration.steps); ++step) {
    for (const auto& [rows, width] :
         {std::pair{&iteration.qpos, model.nq}, {&iteration.qvel, model.nv}, {&iteration.act, model.na}})
      std::ranges::copy(std::span(*rows).subspan(step * width, width), std::back_inserter(states));
    std::ranges::copy(historyAt(model.controls, iteration.history, iteration.ctrl, static_cast<int>(step)),
                      std::back_inserter(states));
    states.resize(states.size() + model.nv);  // the warm start
    const size_t poses = iteration.mocap.size() / (iteration.steps + 1);
    std::ranges::copy(std::span(iteration.mocap).subspan(step * poses, poses), std::back_inserter(states));
  }
  return converted<float>(senseMotion(iteration.mocap.empty() ? model : withMovingMocap(model), states,
                                      converted<double>(iteration.ctrl)));
}

double GradientCheck::medianError() const {
  std::vector<Probe> sorted = probes;
  std::ranges::sort(sorted, {}, &Probe::error);
  return sorted[sorted.size() / 2].error;
}

bool GradientCheck::passes() const {
  const auto close =
      std::ranges::count_if(probes, [](const Probe& probe) { return probe.error < kProbeTolerance; });
  return static_cast<double>(close) >= kShareToPass * static_cast<double>(probes.size());
}

GradientCheck checkGradient(const Task& task, const Plan& plan, const Execution& execution) {
  const Plan about = offLimits(task, plan);
  const Differences differences(task, about);
  const std::unique_ptr<Device> device = openDevice(execution.device, execution.threads);
  GradientCheck check;
  retryOnOverflow(0, [&](int capacity) {
    const Simulator<double> simulator(*device, *simulatedModel(task), capacity);
    DeviceTask<double> deviceTask(simulator, task, about.intervals);
    deviceTask.update(along(task, about, 0), 0);
    Incumbent<double> start(deviceTask);
    start.upload(about);
    const PlanBatch<double> taped(deviceTask, 1, Tape::On),
        moved(deviceTask, differences.worlds(), Tape::Off);
    const ActionGradient<double> gradient(deviceTask, taped);
    uploadWorld(*device, taped.plans().actions, 0, about.actions.values);
    for (int world = 0; world < moved.worlds(); ++world)
      uploadWorld(*device, moved.plans().actions, world, differences.actions(world));
    LaunchList list;
    taped.enqueueRollout(list, start.feedback(1, 0));
    gradient.enqueueBackward(list);
    moved.enqueueRollout(list, start.feedback(moved.worlds(), 0));
    run(*device, list, execution.pipeline);

    const Rows byAction{about.actions.width, downloadWorld(*device, gradient.byAction(), 0, about.intervals)};
    const Rows byStep{gradient.byStep().width, downloadWorld(*device, gradient.byStep(), 0, about.steps())};
    check = {.cost = taped.costs()[0], .probes = differences.compare(moved.costs(), byAction)};
    for (int k = 0; k < about.intervals; ++k) {
      check.byState.push_back(length(byStep[k * about.hold].first(deviceTask.columns().tangent)));
      check.byAction.push_back(length(byAction[k]));
    }
    return ContactUse{moved.tally().mostContacts, simulator.contactCapacity()};
  });
  return check;
}

}  // namespace kinegraph

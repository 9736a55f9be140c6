#include "sim/run/tracking_gains.hpp"

#include <numeric>

#include "sim/run/delayed_feedback.hpp"
#include "sim/search/ilqg_solver.hpp"
#include "sim/search/mean_transitions.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/load.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

/// Actions for each radian, metre or unit of speed. More comes only from a step at which a contact begins.
constexpr double kMostGain = 100;
/// Radii and radians. A loose body that is farther from the motion's lies against other things, and its
/// Jacobians mislead. Much nearer, and the mean misses contacts that are about to begin.
constexpr double kFarthestHeeded = 0.35;
constexpr double kTurnScale = 2;

/// Stay near the motion, with actions at every step. The gains need only the cost's Hessian.
Task trackingTask(const Task& task, const Plan& motion) {
  const Model& model = *task.model;
  Task tracking{
      .model = model.historySize > 0 ? std::make_shared<const Model>(withoutDelays(model)) : task.model,
      .interval = model.options.timestep,
      .actionSpace = task.actionSpace,
      .mocap = task.mocap};
  tracking.actionSpace.actions.resize(task.actionSpace.size() - task.steeringCount());
  tracking.actionSpace.spline = false;
  for (Action& action : tracking.actionSpace.actions) {
    action.low = -kInfinity<double>;
    action.high = kInfinity<double>;
  }
  std::vector<int> joints(model.joints.size());
  std::iota(joints.begin(), joints.end(), 0);
  Track path{{}, motion.states.columns(0, model.nq).values};
  for (int step = 0; step <= motion.steps(); ++step) path.times.push_back(step * model.options.timestep);
  // What lies on the ground chatters, and an arm that answered its speed would shake.
  std::erase_if(joints, [&](int joint) { return isLoose(model, model.joints[joint].body); });
  tracking.terms = {{.residual = Residual::JointPosition, .weight = 10, .target = path},
                    {.residual = Residual::JointSpeed, .weight = 0.1, .joints = joints},
                    {.residual = Residual::Effort}};
  tracking.terms[0].joints.resize(model.joints.size());
  std::iota(tracking.terms[0].joints.begin(), tracking.terms[0].joints.end(), 0);
  for (Term& term : std::span(tracking.terms).subspan(1))
    term.target.values.resize(targetWidth(tracking, term));
  return tracking;
}

/// From actions to controls. A gain for an actuator that is not driven stays zero.
Rows controlGains(const Task& task, const Rows& actionGains) {
  const int stride = columnsOf(task).tangent, tangent = stride - task.steeringCount();
  Rows gains{task.model->nu() * tangent};
  gains.values.resize(static_cast<size_t>(gains.width) * actionGains.count());
  for (int step = 0; step < actionGains.count(); ++step) {
    for (int i = 0; i < task.actionSpace.size(); ++i) {
      const Action& action = task.actionSpace.actions[i];
      const std::span<const double> own = actionGains[step].subspan(static_cast<size_t>(i) * stride, tangent);
      double largest = kMostGain;
      for (const double gain : own) largest = std::max(largest, std::abs(gain));
      double* row = &gains.values[static_cast<size_t>(step) * gains.width + action.actuator * tangent];
      for (int j = 0; j < tangent; ++j) row[j] = action.scale * own[j] * (kMostGain / largest);
    }
  }
  return gains;
}

template <class T>
class Regulator final : public TrackingGains {
 public:
  Regulator(const Task& task, const Plan& motion, Device& device, std::unique_ptr<Device> ownDevice = nullptr)
      : ownDevice_(std::move(ownDevice)),
        device_(device),
        task_(task),
        tracking_(trackingTask(task, motion)),
        motion_(withoutDelays(*simulatedModel(task), motion)) {
    retryOnOverflow(0, [&](int capacity) {
      retryOnOverflow(0, [&](int drivenCapacity) {
        parts_.emplace(device_, tracking_, motion_.steps(), capacity, drivenCapacity);
        linearize(motion_.states);
        return parts_->solver.linearization().drivenUse();
      });
      return parts_->solver.linearization().contactUse();
    });
  }

  bool averageOver(const std::vector<Rows>& others) override {
    if (parts_->simulator.model().hasIslands() || task_.model->historySize > 0) return false;
    const SeriesBuffer<T>& transitions = parts_->solver.transitions();
    const int steps = motion_.steps();
    const SeriesBuffer<T> means(device_, steps, 1, transitions.view().width);
    const Buffer<int> wanted(device_, std::vector<int>(steps, 1)), counts(device_, steps);
    LaunchList list;
    list.add(AverageTransitions<T>{transitions.view(), means.view(), wanted.data(), counts.data()},
             {steps, kWarpSize});
    const std::unique_ptr<Pipeline> average = device_.prepare(list, {.mode = LaunchMode::Eager});
    linearize(motion_.states);  // in place of an earlier mean
    device_.copy(means.data(), transitions.data(), means.size() * sizeof(T));
    average->run();
    for (const Rows& states : others) {
      linearize(states);
      if (!parts_->solver.linearization().contactUse().fits()) continue;
      wanted.upload(stepsNearMotion(states));
      average->run();
    }
    device_.copy(transitions.data(), means.data(), means.size() * sizeof(T));
    uploadWorld(device_, parts_->solver.plans().states, 0, converted<T>(motion_.states.values));
    return true;
  }

  void heedLooseBodies() override {
    heeded_ = looseBodiesOf(*task_.model);
    std::vector<double>& scale = tracking_.terms.front().scale;
    scale.assign(task_.model->nv, 1);
    for (const LooseBody& body : heeded_) {
      std::fill_n(&scale[body.dofAddress], 3, 1 / body.radius);
      std::fill_n(&scale[body.dofAddress + 3], 3, kTurnScale);
    }
  }

  Rows gains(double effort) override {
    tracking_.terms.back().weight = effort;
    parts_->deviceTask.cost().update(tracking_, 0);
    parts_->riccati->run();
    Rows found = controlGains(tracking_, parts_->solver.gains(0));
    if constexpr (std::is_same_v<T, double>)
      return allowForDelays(*task_.model, found, parts_->solver.linearization());
    return found;
  }

 private:
  struct Parts {
    Simulator<T> simulator;
    DeviceTask<T> deviceTask;
    IlqgSolver<T> solver;
    Buffer<int> itself;
    std::unique_ptr<Pipeline> jacobians, riccati;

    Parts(Device& device, const Task& tracking, int steps, int capacity, int drivenCapacity)
        : simulator(device, *simulatedModel(tracking), capacity),
          deviceTask(simulator, tracking, steps),
          solver(deviceTask, 1, tracking.interval, drivenCapacity),
          itself(device, 1) {
      solver.dampings().upload(std::array{T(1e-3)});
      LaunchList first, second;
      solver.enqueueAdopt(first, solver.plans(), itself.data());
      solver.enqueueTransitions(first);
      solver.enqueueRiccati(second);
      jacobians = device.prepare(first, {.mode = LaunchMode::Eager});
      riccati = device.prepare(second, {.mode = LaunchMode::Eager});
    }
  };

  /// 1 at each step where no heeded body has strayed.
  std::vector<int> stepsNearMotion(const Rows& states) const {
    std::vector<int> near(motion_.steps());
    for (int step = 0; step < motion_.steps(); ++step) {
      near[step] = std::ranges::all_of(heeded_, [&](const LooseBody& body) {
        return body.distance(motion_.states[step], states[step]) < kFarthestHeeded;
      });
    }
    return near;
  }

  void linearize(const Rows& states) {
    uploadWorld(device_, parts_->solver.plans().states, 0, converted<T>(states.values));
    uploadWorld(device_, parts_->solver.plans().controls, 0, converted<T>(motion_.controls.values));
    parts_->jacobians->run();
  }

  std::unique_ptr<Device> ownDevice_;
  Device& device_;
  const Task& task_;
  Task tracking_;
  Plan motion_;
  std::vector<LooseBody> heeded_;
  std::optional<Parts> parts_;
};

}  // namespace

std::unique_ptr<TrackingGains> TrackingGains::about(const Task& task, const Plan& motion, Device& device,
                                                    Precision precision) {
  if (task.model->historySize > 0) {
    std::unique_ptr<Device> cpu = openDevice(kCpu);  // allowForDelays reads its Jacobians
    Device& host = *cpu;
    return std::make_unique<Regulator<double>>(task, motion, host, std::move(cpu));
  }
  return withPrecision(precision, [&]<class T>(T) -> std::unique_ptr<TrackingGains> {
    return std::make_unique<Regulator<T>>(task, motion, device);
  });
}

}  // namespace kinegraph

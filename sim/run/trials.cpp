#include "sim/run/trials.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "sim/run/trial_worlds.hpp"
#include "sim/task/servo.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

constexpr int kMostInBatch = 256;

/// The model's own controls as actions, one a step, with only the terms that are judged.
Task replayTask(const Task& task, const Plan& motion, const Replay& replay) {
  Task plain = along(task, motion, 0);
  plain.seconds = task.horizon();
  plain.interval = task.model->options.timestep;
  plain.guess = {};
  ActionSpace& space = plain.actionSpace = {.rest = std::vector<double>(task.actionSpace.rest.size())};
  for (int u = 0; u < task.model->nu(); ++u) space.actions.push_back({u, replay.low[u], replay.high[u]});
  for (int u = task.model->nu(); u < std::ssize(space.rest); ++u)
    space.actions.push_back({u, -kInfinity<double>, kInfinity<double>});
  // A servo runs on its drive: what is late is the setpoint, and not its own loop.
  for (const Action& action : task.actionSpace.actions) {
    if (action.hasServo() && task.uncertainty.delay > 0)
      space.actions[action.actuator] = {action.actuator,  -kInfinity<double>, kInfinity<double>, 1,
                                        action.stiffness, action.damping};
  }
  return withJudgedTerms(std::move(plain));
}

/// The same law, said in the setpoints of the servos that the replay's task has.
Replay inSetpoints(const Task& plain, const Plan& motion, Replay replay) {
  const Model& model = *plain.model;
  const size_t nu = model.nu(), width = 2 * model.nv + model.na;
  for (const Action& action : plain.actionSpace.actions) {
    if (!action.hasServo()) continue;
    const Joint& joint = jointOf(model, action);
    for (int step = 0; step < motion.steps(); ++step) {
      const size_t row = step * nu + action.actuator;
      const std::span<const double> state = motion.states[step];
      double& control = replay.ctrl.values[row];
      control =
          setpointFor(model, action, control, state[joint.qposAddress], state[model.nq + joint.dofAddress]);
      const std::span<double> gain(&replay.gains.values[row * width], width);
      for (double& entry : gain) entry *= forcePerControl(model, action) / action.stiffness;
      gain[joint.dofAddress] += 1;
      gain[model.nv + joint.dofAddress] += action.damping / action.stiffness;
    }
  }
  return replay;
}

Plan replayPlan(const Task& plain, const Plan& motion, const Replay& replay) {
  const Columns columns = columnsOf(plain);
  const int nu = plain.model->nu(), given = nu == 0 ? 0 : replay.gains.width / nu;
  Plan plan{.intervals = motion.steps(), .states = motion.states, .actions = {columns.actions}};
  plan.gains.values.resize(static_cast<size_t>(motion.steps()) * columns.actions * columns.states());
  // A control that is yet to arrive is taken to be the first.
  for (int step = -1; step < motion.steps(); ++step) {
    plan.actions.append(replay.ctrl[std::max(step, 0)]);
    plan.actions.append(motion.controls[std::max(step, 0)].subspan(nu));
    for (int u = 0; u < nu && step >= 0; ++u) {
      std::ranges::copy(
          replay.gains[step].subspan(static_cast<size_t>(u) * given, given),
          &plan.gains.values[(static_cast<size_t>(step) * columns.actions + u) * columns.states()]);
    }
  }
  return plan;
}

}  // namespace

/// The worlds of some trials on a device, with room for so many contacts.
template <class T>
class TrialBatch {
 public:
  TrialBatch(const Task& plain, const Plan& motion, Device& device, int count, RandomKey key, int capacity)
      : simulator_(device, *simulatedModel(plain), capacity, variationOf(plain)),
        variants_(simulator_, plain, count, Draws::Independent, key),
        deviceTask_(simulator_, plain, motion.steps()),
        followed_(deviceTask_),
        batch_(deviceTask_, count, Tape::Off, &variants_) {
    deviceTask_.update(plain, 0);
    variants_.start({.states = motion.states.slice(0, 1)});
    Feedback<T> feedback = followed_.feedback(count, count);
    feedback.replays = true;
    LaunchList list;
    batch_.enqueueSteps(list, feedback);
    if (!plain.terms.empty()) rows_ = deviceTask_.cost().enqueueRows(list, batch_.costed());
    pipeline_ = device.prepare(list, {});
  }

  ContactUse run(const Plan& plan) {
    followed_.upload(plan);
    pipeline_->run();
    const ContactUse use = batch_.rollout().contactUse();
    return {std::max(use.most, deviceTask_.cost().mostContacts()), use.capacity};
  }

  std::vector<Rows> states(int worlds) const {
    return downloadWorlds(simulator_.device(), batch_.plans().states, worlds, deviceTask_.intervals() + 1);
  }

  Trials judged(const Task& plain, const Plan& motion) const {
    return judgeWorlds(plain, batch_, rows_, motion.hold, &motion);
  }

 private:
  Simulator<T> simulator_;
  Variants<T> variants_;
  DeviceTask<T> deviceTask_;
  Incumbent<T> followed_;
  PlanBatch<T> batch_;
  Series<T> rows_;
  std::unique_ptr<Pipeline> pipeline_;
};

struct TrialRunner::Impl {
  Task task;
  const Plan& motion;
  Device& device;
  Precision precision;
  int count;
  RandomKey key;
  std::tuple<std::optional<TrialBatch<float>>, std::optional<TrialBatch<double>>> batches;
};

TrialRunner::TrialRunner(const Task& task, const Plan& motion, Device& device, Precision precision, int count,
                         RandomKey key)
    : impl_(new Impl{task, motion, device, precision, count, key}) {}

TrialRunner::~TrialRunner() = default;

Trials TrialRunner::run(const Replay& replay) {
  const Task plain = replayTask(impl_->task, impl_->motion, replay);
  const Plan plan = replayPlan(plain, impl_->motion, inSetpoints(plain, impl_->motion, replay));
  return withPrecision(impl_->precision, [&]<class T>(T) {
    auto& batch = std::get<std::optional<TrialBatch<T>>>(impl_->batches);
    retryOnOverflow(0, [&](int capacity) {
      if (!batch || capacity > 0)
        batch.emplace(plain, impl_->motion, impl_->device, impl_->count, impl_->key, capacity);
      return batch->run(plan);
    });
    return batch->judged(plain, impl_->motion);
  });
}

std::vector<Rows> TrialRunner::states(int trials) const {
  return withPrecision(impl_->precision, [&]<class T>(T) {
    return std::get<std::optional<TrialBatch<T>>>(impl_->batches).value().states(trials);
  });
}

Trials runTrials(const Task& task, const Plan& motion, const Replay& replay, Device& device,
                 Precision precision, int count, RandomKey key) {
  return inBatches(count, kMostInBatch, [&](int first, int worlds) {
    return TrialRunner(task, motion, device, precision, worlds, key[first]).run(replay);
  });
}

bool Trial::misses(const std::string& term) const {
  return std::ranges::any_of(
      verdicts, [&](const Verdict& it) { return it.asked.term == term && (diverged || !it.met()); });
}

int Trials::metCount() const { return static_cast<int>(std::ranges::count_if(all, &Trial::met)); }

std::string summaryOf(const Task& task, const Trials& trials) {
  const Uncertainty& ranges = task.uncertainty;
  const std::vector<Verdict>& judged = trials.all.front().verdicts;
  std::vector<std::string> errors{
      fmt::format("masses off by up to {:g}%", 100 * ranges.mass),
      ranges.frictions.empty()
          ? fmt::format("friction by {:g}%", 100 * ranges.friction)
          : fmt::format("friction from {:g} to {:g}", ranges.frictions[0], ranges.frictions[1]),
      fmt::format("gains by {:g}%", 100 * ranges.gains)};
  if (ranges.damping > 0) errors.push_back(fmt::format("damping by {:g}%", 100 * ranges.damping));
  if (ranges.payload > 0) errors.push_back(fmt::format("a payload of up to {:g}%", 100 * ranges.payload));
  if (ranges.delay > 0) errors.push_back(fmt::format("controls up to {:g} ms late", 1e3 * ranges.delay));
  return fmt::format("It {} in {} of {} trials, with {} and {}.\n", judged.empty() ? "stays finite" : "holds",
                     trials.metCount(), trials.all.size(), fmt::join(errors.begin(), errors.end() - 1, ", "),
                     errors.back());
}

std::string describe(const Task& task, const Trials& trials) {
  std::string text = summaryOf(task, trials);
  for (const Term& term : task.terms) {
    const auto missed =
        std::ranges::count_if(trials.all, [&](const Trial& trial) { return trial.misses(term.name); });
    if (missed > 0) text += fmt::format("  {} missed {}.\n", missed, term.name);
  }
  if (const auto lost = std::ranges::count_if(trials.all, &Trial::diverged); lost > 0)
    text += fmt::format("  {} diverged.\n", lost);
  return text;
}

}  // namespace kinegraph

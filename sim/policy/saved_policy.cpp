#include "sim/policy/saved_policy.hpp"

#include <fmt/format.h>

#include "sim/model/mocap.hpp"
#include "sim/motion/plan.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

/// Those whose size the task fixes, by their names in the file.
constexpr std::array<std::pair<const char*, std::vector<double> Training::*>, 5> kTrainingArrays{{
    {"policy_weights", &Training::actor},
    {"resume_critic", &Training::critic},
    {"resume_slow_critic", &Training::slowCritic},
    {"resume_actor_moments", &Training::actorMoments},
    {"resume_critic_moments", &Training::criticMoments},
}};

/// For each body that moves: its place among the mocap bodies, its number of actions, its first pose and its
/// box.
NpyArray steeredBodies(const Task& task) {
  const std::vector<int> bodies = mocapBodies(*task.model);
  std::vector<double> rows;
  for (const MocapMotion& motion : task.mocap) {
    rows.push_back(static_cast<double>(std::ranges::find(bodies, motion.body) - bodies.begin()));
    rows.push_back(motion.axes());
    std::ranges::copy(numbersOf(std::array{task.model->bodies[motion.body].pose}), std::back_inserter(rows));
    rows.insert(rows.end(), motion.low.begin(), motion.low.end());
    rows.insert(rows.end(), motion.high.begin(), motion.high.end());
  }
  return NpyArray::of(rows, {task.mocap.size(), rows.size() / task.mocap.size()});
}

/// For each servo: its control, its joint's places in qpos and qvel, and its gains in units of the control.
NpyArray servosOf(const Task& task) {
  std::vector<double> rows;
  for (const Action& action : task.actionSpace.actions) {
    if (!action.hasServo()) continue;
    const Joint& joint = jointOf(*task.model, action);
    const double force = forcePerControl(*task.model, action);
    rows.insert(rows.end(), {1.0 * action.actuator, 1.0 * joint.qposAddress, 1.0 * joint.dofAddress,
                             action.stiffness / force, action.damping / force});
  }
  return NpyArray::of(rows, {rows.size() / 5, 5});
}

/// What the standard observations read: the root's body, then for each servo its joint's places in qpos and
/// qvel, and its rest.
void putObserved(const Task& task, NpyArrays& arrays) {
  arrays["policy_root"] = NpyArray::ofInteger(Anatomy(*task.model).root);
  std::vector<double> rows;
  for (const JointServo& servo : jointServosOf(task)) {
    const Joint& joint = task.model->joints[servo.joint];
    rows.insert(rows.end(), {1.0 * joint.qposAddress, 1.0 * joint.dofAddress, servo.rest});
  }
  arrays["policy_joints"] = NpyArray::of(rows, {rows.size() / 3, 3});
}

void putByAge(const Task& task, NpyArrays& arrays) {
  const Ages all{0, task.intervals() + 1};
  arrays["policy_seconds"] = NpyArray::of(std::vector{task.horizon()});
  for (const auto& [name, rows] : {std::pair{"policy_guess", guessByAge(task, all)},
                                   std::pair{"policy_waypoints", waypointsByStep(task, all)}}) {
    if (rows.width > 0)
      arrays[name] =
          NpyArray::of(rows.values, {static_cast<size_t>(rows.count()), static_cast<size_t>(rows.width)});
  }
}

/// The first release kept a state, an action, a speed and the windows left.
std::vector<double> fromFirstRelease(const Task& task, const std::vector<double>& worlds) {
  const Rows rows{startOf(task).states.width + task.actionSpace.size() + 2, worlds};
  std::vector<double> command(3), episodes;
  if (!task.policy.speeds.empty() && commandedTerm(task) != kNone)
    command = task.terms[commandedTerm(task)].target.at(0);
  for (int world = 0; world < rows.count(); ++world) {
    const std::span<const double> row = rows[world];
    episodes.insert(episodes.end(), row.begin(), row.end() - 2);
    episodes.insert(episodes.end(), {row.back(), 0, 0, 0, 0, row[row.size() - 2], command[1], command[2]});
  }
  return episodes;
}

void getLearner(const NpzFile& npz, Training& training) {
  const std::vector<double> pace = npz.numbers("resume_pace");
  if (pace.size() != 2 || pace[0] <= 0) npz.fail("'resume_pace' must hold a positive number and one more");
  training.rateShare = pace[0];
  training.baseline = pace[1];
  training.learner = static_cast<Learner>(npz.count("resume_learner", static_cast<int>(Learner::Ppo)));
  training.learnerStep = npz.count("resume_learner_step", training.steps);
  training.worlds = npz.numbers("resume_episodes");
}

}  // namespace

int policyFormat(const Task& task) {
  return !task.observations.empty() || task.commands || needsClock(task) || hasServos(task) ? 2 : 1;
}

void putTraining(const Task& task, const Training& training, NpyArrays& arrays) {
  for (const auto& [name, member] : kTrainingArrays) arrays[name] = NpyArray::of(training.*member);
  const std::span<const double> statistics = training.statistics;
  arrays["policy_statistics"] = NpyArray::of(statistics.first(2 * training.shape.features.size()));
  arrays["resume_critic_statistics"] =
      NpyArray::of(statistics.last(2 * training.shape.criticFeatures.size()));
  arrays["resume_episodes"] = NpyArray::of(training.worlds);
  arrays["resume_pace"] = NpyArray::of(std::vector{training.rateShare, training.baseline});
  arrays["resume_learner"] = NpyArray::ofInteger(static_cast<int>(training.learner));
  arrays["resume_learner_step"] = NpyArray::ofInteger(training.learnerStep);
  arrays["resume_usual"] = NpyArray::of(std::vector{training.usualCost, training.usualAdjoint});
  arrays["policy_steps"] = NpyArray::ofInteger(training.steps);
  arrays["resume_first_step"] = NpyArray::ofInteger(training.firstStep);

  std::vector<double> features, actions, bounds;
  for (const Feature& f : training.shape.features) {
    features.insert(features.end(), {1.0 * static_cast<int>(f.kind), 1.0 * f.address, 1.0 * f.part});
  }
  const std::vector<ActionReach> reaches = actionReaches(task);
  for (size_t i = 0; i < reaches.size(); ++i) {
    const Action& action = task.actionSpace.actions[i];
    actions.insert(actions.end(), {1.0 * action.actuator, action.scale, reaches[i].middle, reaches[i].half});
    for (const double limit : {action.low, action.high})
      bounds.push_back((limit - task.actionSpace.rest[action.actuator]) / action.scale);
  }
  arrays["policy_widths"] =
      NpyArray::of(std::vector<double>(training.shape.actor.begin(), training.shape.actor.end()));
  arrays["policy_features"] = NpyArray::of(features, {features.size() / 3, 3});
  arrays["policy_actions"] = NpyArray::of(actions, {reaches.size(), 4});
  arrays["policy_bounds"] = NpyArray::of(bounds, {reaches.size(), 2});
  arrays["policy_rest"] = NpyArray::of(task.actionSpace.rest);
  arrays["policy_first_action"] = NpyArray::of(startOf(task).actions.values);
  if (hasServos(task)) arrays["policy_servos"] = servosOf(task);
  if (!task.observations.empty()) putObserved(task, arrays);
  if (needsClock(task)) putByAge(task, arrays);
  if (!task.mocap.empty()) arrays["policy_mocap"] = steeredBodies(task);
  arrays["policy_timing"] = NpyArray::of(
      std::vector{task.intervalSeconds(), training.gaitPeriod, task.actionSpace.spline ? 1.0 : 0.0});
  arrays["policy_speed"] = NpyArray::of(std::vector{training.speed});
}

std::shared_ptr<const Training> getTraining(const NpzFile& npz, const Task& task) {
  if (!npz.has("policy_weights")) return nullptr;
  Training training = newTraining(task);
  for (const auto& [name, member] : kTrainingArrays) {
    std::vector<double> values = npz.numbers(name);
    if (values.size() != (training.*member).size())
      npz.fail(fmt::format("'{}' does not fit the run's task", name));
    training.*member = std::move(values);
  }
  const bool firstRelease = npz.has("resume_worlds");
  std::vector<double> statistics = npz.numbers("policy_statistics");
  if (!firstRelease)
    std::ranges::copy(npz.numbers("resume_critic_statistics"), std::back_inserter(statistics));
  if (statistics.size() != training.statistics.size())
    npz.fail("'policy_statistics' does not fit the run's task");
  training.statistics = std::move(statistics);
  training.steps = npz.count("policy_steps", 1 << 30);
  training.firstStep = npz.count("resume_first_step", training.steps);
  if (firstRelease) {
    training.worlds = fromFirstRelease(task, npz.numbers("resume_worlds"));
  } else {
    getLearner(npz, training);
  }
  const std::vector<double> timing = npz.numbers("policy_timing"), speed = npz.numbers("policy_speed");
  if (timing.size() != 3 || speed.size() != 1)
    npz.fail("'policy_timing' must hold three numbers, and 'policy_speed' one");
  training.gaitPeriod = timing[1];
  training.speed = speed[0];
  const std::vector<double> usual = npz.numbers("resume_usual");
  if (usual.size() != 2 || usual[0] <= 0 || usual[1] <= 0)
    npz.fail("'resume_usual' must hold two positive numbers");
  training.usualCost = usual[0];
  training.usualAdjoint = usual[1];
  return std::make_shared<const Training>(std::move(training));
}

}  // namespace kinegraph

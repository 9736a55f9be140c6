// The goal of a policy that follows a given motion: a saved run's, or a clip.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/kinematics/tangent.hpp"
#include "sim/packed/packing.hpp"
#include "sim/task/goal_builder.hpp"
#include "sim/task/guess.hpp"
#include "sim/task/observations.hpp"
#include "sim/task/reference.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

/// Digits that a file of the task can do without.
double tidy(double value) { return std::round(1e5 * value) / 1e5; }

/// At each of the task's instants, with each quaternion on the side of the one before and of length 1.
Track resampled(const Task& task, const Term& joints, Track given) {
  const std::vector<int> quaternions = quaternionColumns(task, joints);
  for (const int column : quaternions) alignQuaternions(given, column);
  Track track{.times = {}};
  for (int k = 0; k <= task.intervals(); ++k) {
    track.times.push_back(tidy(k * task.intervalSeconds()));
    std::vector<double> qpos = given.at(track.times.back());
    for (const int column : quaternions) normalized(Quatd::load(&qpos[column])).store(&qpos[column]);
    std::ranges::transform(qpos, std::back_inserter(track.values), tidy);
  }
  return track;
}

/// At its first row, with the file's speeds or else moving towards its second row.
State firstState(const Task& task, const std::string& file, Term joints, const Track& positions) {
  const Model& model = *task.model;
  State state = restState(model);
  state.qpos = positions.at(0);
  if (hasReferenceArray(file, "qvel")) {
    joints.residual = Residual::JointSpeed;
    state.qvel = readReference(file, "", task, joints, state.qvel).at(0);
    return state;
  }
  const std::vector<double> next = positions.at(positions.times[1]);
  const PackedModel<double> packed = packModel<double>(model, Contacts::Off);
  for (int dof = 0; dof < model.nv; ++dof)
    state.qvel[dof] =
        tidy(positionDifference(packed.view, dof, state.qpos.data(), next.data()) / positions.times[1]);
  return state;
}

}  // namespace

void GoalBuilder::track() {
  if (goal_.motion.empty())
    throw InputError("--goal track needs --motion FILE: a saved run, a clip or a table");
  task_.title =
      fmt::format("{} follows {}", model_.name, std::filesystem::path(goal_.motion).stem().string());
  task_.referenceFiles.push_back(goal_.motion);
  Term all{.name = "joints",
           .residual = Residual::JointPosition,
           .joints = std::vector<int>(model_.joints.size())};
  std::iota(all.joints.begin(), all.joints.end(), 0);
  task_.seconds = goal_.seconds.value_or(referenceSeconds(goal_.motion));
  const Track positions =
      resampled(task_, all, readReference(goal_.motion, "", task_, all, task_.start.qpos));

  const Stance stance(robot_, anatomy_, task_.start.qpos);
  const bool walks = anatomy_.floating && turnsFreely() && stance.feet.size() >= 2;
  const std::vector<double> rest = task_.start.qpos;
  if (!requestedStart(model_, goal_)) task_.start = firstState(task_, goal_.motion, all, positions);
  chooseActions(task_.start.qpos);
  addServos(model_, task_.start.qpos, task_.actionSpace);
  task_.guess = guessAlong(goal_.motion, task_, positions);
  task_.guessedPositions = positions;

  if (walks) all.joints = anatomy_.postureJoints;
  all.target.times = positions.times;
  for (const double time : positions.times)
    std::ranges::copy(positionsOf(model_, all.joints, positions.at(time)),
                      std::back_inserter(all.target.values));
  const double rows = rowCount(task_, all);
  all.weight = roundedToTwoDigits(30 / rows);
  all.limit = roundedToTwoDigits(0.7 * std::sqrt(rows));
  add(all);
  task_.outcomes.push_back({"joints", {}, 0.2 * std::sqrt(rows), Measure::Average});
  add({.name = "smoothness",
       .residual = Residual::Smoothness,
       .weight = roundedToTwoDigits(0.5 / task_.actionSpace.size())});
  task_.optimizer.method = Method::Policy;
  task_.policy = {.actor = {128, 128}, .critic = {128, 128}, .window = 0.48, .discount = 0.98, .noise = 0.1};
  if (walks && !jointServosOf(task_).empty()) {
    robot_.place(rest);
    trainForAMachine(stance);
    task_.observations.insert(
        std::ranges::find_if(task_.observations, &Observation::criticOnly),
        {observationOf(StandardObservation::Heading, 0.05), observationOf(StandardObservation::Clock)});
  }
  task_.policy.spread = 0.03;
  if (walks) trackRoot(positions, stance);
}

/// By its velocity in place of its position, which a robot cannot measure.
void GoalBuilder::trackRoot(const Track& positions, const Stance& stance) {
  const auto poseAt = [&](size_t k) {
    robot_.place(positions.at(positions.times[k]));
    return robot_.pose(anatomy_.rootFrame());
  };
  Track turn{positions.times}, height = turn, velocity = turn, turning = turn;
  const auto append = [](Track& track, const Vec3d& v) {
    track.values.insert(track.values.end(), {tidy(v.x), tidy(v.y), tidy(v.z)});
  };
  for (size_t k = 0; k < positions.times.size(); ++k) {
    const size_t first = std::max<size_t>(k, 1) - 1, last = std::min(k + 1, positions.times.size() - 1);
    const Posed before = poseAt(first), after = poseAt(last), now = poseAt(k);
    const double seconds = positions.times[last] - positions.times[first];
    turn.values.push_back(tidy(now.quat.w));
    append(turn, now.quat.v);
    height.values.push_back(tidy(now.pos.z));
    append(velocity, now.quat.inverse() * (after.pos - before.pos) / seconds);
    append(turning, rotationVector(before.quat.inverse() * after.quat) / seconds);
  }
  const std::string root = nameOf(anatomy_.rootFrame());
  add({.name = "orientation",
       .residual = Residual::Orientation,
       .weight = 10,
       .limit = 0.8,
       .target = turn,
       .frame = anatomy_.rootFrame()});
  add({.name = "height",
       .residual = Residual::Height,
       .weight = roundedToTwoDigits(30 / square(size(stance))),
       .limit = roundedToTwoDigits(0.3 * size(stance)),
       .target = height,
       .frame = anatomy_.rootFrame()});
  add({.name = "velocity",
       .weight = roundedToTwoDigits(20 / square(naturalPace(stance))),
       .target = velocity,
       .unit = "m/s"},
      fmt::format("local({0}, vel({0}))", root));
  add({.name = "turning",
       .weight = roundedToTwoDigits(2 * square(naturalTime(stance))),
       .target = turning,
       .unit = "rad/s"},
      fmt::format("local({0}, angvel({0}))", root));
}

}  // namespace kinegraph

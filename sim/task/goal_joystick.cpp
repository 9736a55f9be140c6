// The goal of a legged robot that follows a joystick, seeing only what its own sensors would.
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/task/geom_sets.hpp"
#include "sim/task/goal_builder.hpp"
#include "sim/task/names.hpp"
#include "sim/task/observations.hpp"
#include "sim/task/resting_start.hpp"
#include "sim/task/search_step.hpp"
#include "sim/task/servo.hpp"
#include "sim/task/simulated_model.hpp"
#include "sim/task/symmetry.hpp"
#include "sim/task/terrain.hpp"

namespace kinegraph {
namespace {

/// Radians for one unit of action, of a leg's joint and of any other.
constexpr double kLegScale = 0.5, kOtherScale = 0.15;
/// The most that one unit may ask of a leg's hinge, as the robot's weight at a lever of its size. The noise
/// on a stiffer servo would kick.
constexpr double kLegTorque = 0.75;
/// A limb with no foot and less than this share of the robot's mass is held still.
constexpr double kLightLimb = 0.15;

/// What suits a number of legs. Speeds are in the natural pace, and turns in the natural time.
struct Habits {
  double ahead, aside, turn, push;
  double back;                        // of `ahead`
  double speedWeight;                 // per pace
  double speedSoftness, jointWeight;  // factors
};
/// On more legs, a robot would creep as it stands, and fling its knees.
constexpr Habits kBiped{0.42, 0.18, 0.28, 0.22, 0.55, 6.9, 1, 1},
    kManyLegged{0.72, 0.37, 0.2, 0.7, 1, 4.6, 0.5, 2};

const Habits& habitsOf(const Stance& stance) { return isBiped(stance) ? kBiped : kManyLegged; }

/// One of the script's commands, which holds for up to the share `until` of the task.
struct Errand {
  Twist command;
  double until;
};

int movingActions(const ActionSpace& space) {
  return static_cast<int>(std::ranges::count(space.actions, false, &Action::isFixed));
}

}  // namespace

std::optional<std::string> whatJoystickLacks(const Model& model, const std::vector<double>& start) {
  const Anatomy anatomy(model);
  if (!anatomy.floating || model.joints[anatomy.rootJoints[0]].type != JointType::Free)
    return "a robot whose root has a free joint";
  HostRobot robot(model);
  const Stance stance(robot, anatomy, holdablePose(model, start));
  if (stance.feet.size() < 2) return "a robot that stands on two feet or more";
  if (std::ranges::any_of(anatomy.postureJoints, [&](int joint) { return isWheel(model, stance, joint); }))
    return "feet, and this robot has wheels";
  if (robot.pose(anatomy.rootFrame()).quat.zAxis().z < 0.95)
    return "a root body whose z axis points up, since commands are in its axes";
  return std::nullopt;
}

void GoalBuilder::joystick() {
  const auto refuse = [&](const std::string& need) {
    throw InputError({model_.path}, fmt::format("--goal joystick needs {}", need));
  };
  if (const auto keyframe = standingKeyframe(model_); keyframe && !requestedStart(model_, goal_))
    task_.start = {keyframe->qpos, std::vector<double>(model_.nv), keyframe->act};
  if (const auto need = whatJoystickLacks(model_, task_.start.qpos)) refuse(*need);
  if (goal_.speed && *goal_.speed <= 0) refuse("a fastest speed above 0");
  const std::vector<double> qpos = holdablePose(model_, task_.start.qpos);
  const Stance stance(robot_, anatomy_, qpos);

  task_.title = model_.name + " follows a joystick";
  chooseActions(qpos);
  addServos(model_, qpos, task_.actionSpace);
  const std::vector<JointServo> servos = jointServosOf(task_);
  if (servos.empty())
    refuse("every actuator to be a position servo, or a motor with a limited force, on a joint of its own");
  const double weight = massBelow(model_, anatomy_.root) * norm(model_.options.gravity);
  for (size_t i = 0; i < servos.size(); ++i) {
    const Joint& joint = model_.joints[servos[i].joint];
    const bool ofLeg = bearsFoot(stance, joint.body);
    double reach = ofLeg ? kLegScale : kOtherScale;
    if (joint.type == JointType::Slide)
      reach *= size(stance) / 2;
    else if (ofLeg)  // with less than half, it could not step
      reach = std::clamp(kLegTorque * weight * size(stance) / servos[i].gains.stiffness, reach / 2, reach);
    Action& action = task_.actionSpace.actions[i];
    action.scale = roundedToTwoDigits(action.scale * reach / std::abs(servos[i].scale));
    // Its cost is so small a part of the whole that it would wander, and slow the learning of the legs.
    if (!ofLeg && massBelow(model_, joint.body) < kLightLimb * massBelow(model_, anatomy_.root))
      action.low = action.high = task_.actionSpace.rest[action.actuator];
  }
  task_.period = roundedToTwoDigits(2.5 * naturalTime(stance));

  followCommands(stance);
  stepInTime(stance);
  if (isBiped(stance)) {
    bendKnees(stance, qpos);
    placeSteps(stance);
  }
  moveCalmly(stance);
  if (!isBiped(stance)) keepQuiet(stance);
  trainForAMachine(stance);
  task_.observations.insert(task_.observations.begin() + 2, observationOf(StandardObservation::Command));
  task_.observations.insert(std::ranges::find_if(task_.observations, &Observation::criticOnly),
                            observationOf(StandardObservation::Phase));
  task_.policy.push = roundedToTwoDigits(habitsOf(stance).push * naturalPace(stance));
  if (isBiped(stance)) {
    // Its gradient is mostly that of falling, and blind to a step that would catch it.
    task_.policy.learner = Learner::Ppo;
    task_.policy.rate = 1e-3;
    task_.policy.noise = 0.12;
  } else {
    task_.optimizer.refinements = 100;  // it walks within 20, and then learns to take a shove
  }
  task_.policy.episode = 20;
  task_.policy.mirror = !actionTwins(task_).empty() && areSymmetric(task_, footFrames(stance));
  task_.policy.course = courseOver(model_, robot_.pose(anatomy_.rootFrame()).pos, stance);
  task_.uncertainty.payload = 0.12;
  // Where they differ, a policy cannot take its speed for granted from its actions.
  task_.uncertainty.damping = 0.3;
  task_.uncertainty.delay = std::min(0.02, task_.intervalSeconds());
}

void GoalBuilder::trainForAMachine(const Stance& stance) {
  using enum StandardObservation;
  // The noise is that of the sensors of today's legged robots. A history stands in for the unmeasured speed.
  task_.observations = {observationOf(BaseAngularVelocity, 0.2, 3),
                        observationOf(ProjectedGravity, 0.05, 3),
                        observationOf(JointPositions, 0.03, 3),
                        observationOf(JointSpeeds, 1.5, 2),
                        observationOf(Actions, 0, 2),
                        observationOf(BaseLinearVelocity)};
  task_.observations.back().criticOnly = true;
  task_.observations.push_back(
      {.name = "foot_depths",
       .expression = fmt::format("pos({}).z - {}", nameOf(anatomy_.rootFrame()), footLifts(stance)),
       .criticOnly = true});

  task_.optimizer.method = Method::Policy;
  task_.optimizer.timestep = coarseTimestep(*simulatedModel(task_), task_.seconds, kLongestTrainingStep);
  if (const Feet feet = feetOf(stance); feet.soles.size() < anatomy_.geoms.size() && model_.historySize == 0)
    searchOnSoles(feet);
  const bool large = movingActions(task_.actionSpace) > 16;
  const std::vector<int> widths = large ? std::vector{256, 128} : std::vector{128, 128};
  task_.policy = {.actor = widths,
                  .critic = widths,
                  .window = 0.48,
                  .discount = 0.98,
                  .rate = large ? 1e-3 : 2e-3,
                  .noise = 0.1,
                  .divergence = 0.04};
  task_.uncertainty = {
      .frictions = {0.4, 1.4}, .centre = roundedToTwoDigits(0.03 * size(stance)), .gains = 0.1};
}

/// The script goes through each kind of command, and an outcome looks at each once the robot has taken it up.
void GoalBuilder::followCommands(const Stance& stance) {
  const double pace = naturalPace(stance), time = naturalTime(stance);
  const Habits& habits = habitsOf(stance);
  const double ahead = goal_.speed.value_or(roundedToTwoDigits(habits.ahead * pace));
  const double aside = roundedToTwoDigits(std::min(habits.aside * pace, ahead));
  const double turn = roundedToTwoDigits(habits.turn / time);
  const double back = -roundedToTwoDigits(habits.back * ahead);
  Commands& commands = task_.commands.emplace(
      Commands{.low = {back, -aside, -turn}, .high = {ahead, aside, turn}, .still = 0.25});

  const std::string root = nameOf(anatomy_.rootFrame());
  add({.name = "speed",
       .norm = Norm::L2,
       .weight = roundedToTwoDigits(habits.speedWeight / pace),
       .softness = habits.speedSoftness * roundedToTwoDigits(0.06 * pace),
       .unit = "m/s"},
      fmt::format("(local({0}, vel({0})) - command).xy", root));
  add({.name = "turning",
       .norm = Norm::L2,
       .weight = roundedToTwoDigits(6 * time),
       .softness = roundedToTwoDigits(0.035 / time),
       .unit = "rad/s"},
      fmt::format("(local({0}, angvel({0})) - command).z", root));

  task_.seconds = goal_.seconds.value_or(10);
  const auto most = [](double limit) { return roundedToTwoDigits(0.8 * limit); };
  const std::array<Errand, 5> errands{{{{most(ahead), 0, 0}, 0.2},
                                       {{0, most(aside), 0}, 0.4},
                                       {{0, 0, most(turn)}, 0.6},
                                       {{most(back), 0, 0}, 0.8},
                                       {{0, 0, 0}, 1}}};
  commands.script = {.values = {0, 0, 0}};
  double from = 0;
  for (const auto& [command, until] : errands) {
    const auto at = [&](double share) {
      return std::round(1e4 * std::lerp(from, until, share) * task_.seconds) / 1e4;
    };
    for (const double share : {0.1, 1.0}) {
      commands.script.times.push_back(at(share));
      std::ranges::copy(command, std::back_inserter(commands.script.values));
    }
    const double speed = std::hypot(command[0], command[1]);
    task_.outcomes.push_back({command[2] != 0 ? "turning" : "speed",
                              {at(0.5), at(1)},
                              command[2] != 0 ? 0.25 * command[2] : std::max(0.25 * speed, 0.04 * pace),
                              Measure::SignedAverage});
    from = until;
  }
}

void GoalBuilder::moveCalmly(const Stance& stance) {
  const FrameId root = anatomy_.rootFrame();
  const Vec3d across = robot_.pose(root).quat.yAxis();
  add({.name = "upright", .residual = Residual::Upright, .weight = 8, .limit = 0.8, .frame = root});
  add({.name = "bounce", .weight = roundedToTwoDigits(2.5 / square(naturalPace(stance))), .unit = "m/s"},
      fmt::format("vel({}).z", nameOf(root)));
  add({.name = "sway", .weight = roundedToTwoDigits(1.5 * square(naturalTime(stance))), .unit = "rad/s"},
      fmt::format("angvel({}).xy", nameOf(root)));

  // The joints that swing a leg to and fro are the freest.
  Term posture{.name = "posture", .residual = Residual::JointPosition, .weight = 0.1};
  for (const JointServo& servo : jointServosOf(task_)) {
    const Joint& joint = model_.joints[servo.joint];
    const bool swings =
        std::abs(dot(robot_.pose({FrameKind::Body, joint.body}).quat * joint.axis, across)) > 0.8;
    posture.joints.push_back(servo.joint);
    posture.target.values.push_back(servo.rest);
    posture.scale.push_back(swings && bearsFoot(stance, joint.body) ? 1 : 2.5);
  }
  add({.name = "joint_speed",
       .residual = Residual::JointSpeed,
       .weight = habitsOf(stance).jointWeight * roundedToTwoDigits(0.012 * square(naturalTime(stance))),
       .joints = posture.joints});
  add(std::move(posture));
  add({.name = "smoothness",
       .residual = Residual::Smoothness,
       .weight = roundedToTwoDigits(1.0 / movingActions(task_.actionSpace))});
}

/// A robot on many legs can afford to fling them, and to fidget as it stands.
void GoalBuilder::keepQuiet(const Stance& stance) {
  const double time = naturalTime(stance);
  add({.name = "peak_speed",
       .norm = Norm::Above,
       .weight = roundedToTwoDigits(square(time)),
       .unit = "rad/s"},
      fmt::format("abs(qvel()) - {}", roundedToTwoDigits(1.8 / time)));
  // So sharp a cost on the turning of a walk would drown that on its speed.
  add({.name = "stand_still",
       .norm = Norm::L2,
       .weight = roundedToTwoDigits(4 * time),
       .softness = roundedToTwoDigits(0.008 / time),
       .unit = "rad/s"},
      fmt::format("(1 - {}) * angvel({}).z", whileSent(0), nameOf(anatomy_.rootFrame())));
}

}  // namespace kinegraph

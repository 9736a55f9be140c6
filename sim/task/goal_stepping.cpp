// The terms that have a legged robot step in time with its phase, wherever its command sends it.
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/task/geom_sets.hpp"
#include "sim/task/goal_builder.hpp"
#include "sim/task/names.hpp"
#include "sim/task/observations.hpp"
#include "sim/task/resting_start.hpp"

namespace kinegraph {
namespace {

/// Of a swinging foot, as a share of the standing height.
constexpr double kBipedLift = 0.1, kQuadrupedLift = 0.22;

/// The joint of a leg that shortens it by a length with the least turn, and that turn.
struct Knee {
  int joint = kNone;
  double bend = kInfinity<double>;
};

Knee kneeOf(HostRobot& robot, const Anatomy& anatomy, const std::vector<double>& qpos, FrameId foot,
            double length) {
  constexpr double kStep = 0.02;
  constexpr int kFarthest = 75;
  const Model& model = robot.model();
  const auto reach = [&](const std::vector<double>& pose) {
    robot.place(pose);
    return norm(robot.pose(foot).pos - robot.pose(anatomy.rootFrame()).pos);
  };
  const double wanted = reach(qpos) - length;
  Knee knee;
  for (const int index : anatomy.postureJoints) {
    const Joint& joint = model.joints[index];
    if (joint.type != JointType::Hinge || !isBelow(model, bodyOf(model, foot), joint.body)) continue;
    // A hip swings the whole leg past the root, and so would seem to shorten it.
    robot.place(qpos);
    if (norm(robot.pose({FrameKind::Body, joint.body}) * joint.pos - robot.pose(foot).pos) > 0.7 * wanted)
      continue;
    for (int step = -kFarthest; step <= kFarthest; ++step) {
      std::vector<double> bent = qpos;
      bent[joint.qposAddress] += kStep * step;
      if (kStep * std::abs(step) < std::abs(knee.bend) && withinLimits(model, bent) == bent &&
          reach(bent) <= wanted)
        knee = {index, kStep * step};
    }
  }
  robot.place(qpos);
  return knee;
}

/// For each foot, from 0 on the ground to 1 at the top of its swing.
std::string swingsOf(const Stance& stance) {
  std::vector<std::string> offsets;
  for (const double phase : alternatingPhases(stance)) offsets.emplace_back(phase == 0 ? "0" : "pi");
  return fmt::format("{} * max(sin(phase + [{}]), 0)", whileSent(0), fmt::join(offsets, ", "));
}

}  // namespace

std::string whileSent(double still) {
  return fmt::format("clamp(1000 * (norm(command) - {}), {}, 1)", kLeastCommand, still);
}

/// A foot with several geoms in its sole goes by its body, which lies between them.
std::vector<FrameId> GoalBuilder::footFrames(const Stance& stance) const {
  const std::vector<int> soles = feetOf(stance).soles;
  std::vector<FrameId> frames = stance.feet;
  for (FrameId& foot : frames) {
    const int body = model_.geoms[foot.id].body;
    const auto isBeside = [&](int geom) {
      return model_.geoms[geom].body == body &&
             robot_.bottom(geom) - robot_.bottom(foot.id) < 0.02 * size(stance);
    };
    if (std::ranges::count_if(soles, isBeside) > 1) foot = {FrameKind::Body, body};
  }
  return frames;
}

std::string GoalBuilder::footLifts(const Stance& stance) const {
  const std::vector<FrameId> feet = footFrames(stance);
  std::vector<std::string> lifts;
  lifts.reserve(feet.size());
  for (size_t i = 0; i < feet.size(); ++i)
    lifts.push_back(fmt::format("pos({}).z - {:.3f}", nameOf(feet[i]),
                                robot_.pose(feet[i]).pos.z - robot_.bottom(stance.feet[i].id)));
  return fmt::format("[{}]", fmt::join(lifts, ", "));
}

/// Heights count from the lowest foot, so that any ground will do.
void GoalBuilder::stepInTime(const Stance& stance) {
  const std::string lifts = footLifts(stance);
  const double lift = roundedToTwoDigits((isBiped(stance) ? kBipedLift : kQuadrupedLift) * size(stance));
  const double feet = static_cast<double>(stance.feet.size());
  std::vector<std::string> speeds, soles;
  for (const FrameId foot : footFrames(stance)) {
    speeds.push_back(fmt::format("norm(vel({}).xy)", nameOf(foot)));
    const Vec3d up = robot_.pose(foot).quat.inverse() * Vec3d{0, 0, 1};
    soles.push_back(
        fmt::format("rotate(quat({}), [{:.2f}, {:.2f}, {:.2f}]).xy", nameOf(foot), up.x, up.y, up.z));
  }
  const std::string gait = fmt::format("{0} - min({0}) - {1} * {2}", lifts, lift, swingsOf(stance));
  // A biped that is shoved as it stands has to take a step.
  add({.name = "gait", .weight = roundedToTwoDigits(3.2 / feet / square(lift)), .unit = "m"},
      isBiped(stance) ? fmt::format("{} * ({})", whileSent(0.3), gait) : gait);
  add({.name = "slip", .weight = roundedToTwoDigits(8 / feet / square(naturalPace(stance))), .unit = "m/s"},
      fmt::format("[{1}] * exp((min({0}) - {0}) / {2:.2g})", lifts, fmt::join(speeds, ", "), 0.15 * lift));
  const std::string height = fmt::format("pos({}).z - min({})", nameOf(anatomy_.rootFrame()), lifts);
  add({.name = "height",
       .weight = roundedToTwoDigits(6 / square(size(stance))),
       .limit = roundedToTwoDigits(0.35 * size(stance)),
       .target = constant({std::round(970 * stance.height) / 1000}),
       .unit = "m"},
      height);
  // SHAC's gradient does not see an episode's end coming, and would stop a shove by sinking to the knees.
  if (!isBiped(stance)) {
    add({.name = "no_falling",
         .norm = Norm::Below,
         .weight = roundedToTwoDigits(400 / square(size(stance))),
         .target = constant({std::round(850 * stance.height) / 1000}),
         .unit = "m"},
        height);
  }
  keepFeetApart(stance, footFrames(stance), 40);
  // With fewer joints a leg cannot both place its foot and hold it level.
  constexpr size_t kJointsWithAnkle = 5;
  const auto legJoints = std::ranges::count_if(
      anatomy_.postureJoints, [&](int joint) { return bearsFoot(stance, model_.joints[joint].body); });
  if (static_cast<size_t>(legJoints) >= kJointsWithAnkle * stance.feet.size())
    add({.name = "flat_feet", .weight = 1, .unit = "rad"}, fmt::format("[{}]", fmt::join(soles, ", ")));
}

/// A foot that bears weight does not rise for any small change, so a biped would never find its first step.
/// A knee does bend.
void GoalBuilder::bendKnees(const Stance& stance, const std::vector<double>& qpos) {
  const std::vector<std::string> joints = kinegraph::namesOf(model_.joints);
  std::vector<std::string> shares;
  for (const FrameId foot : footFrames(stance)) {
    const auto [joint, bend] = kneeOf(robot_, anatomy_, qpos, foot, kBipedLift * size(stance));
    if (joint == kNone) return;
    shares.push_back(fmt::format("(qpos({}) - {:.3f}) / {:.2f}", spelled(joints[joint]),
                                 qpos[model_.joints[joint].qposAddress], bend));
  }
  add({.name = "knees", .norm = Norm::Below, .weight = 3},
      fmt::format("[{}] - {}", fmt::join(shares, ", "), swingsOf(stance)));
}

/// A step is as long as the command asks for. The speed alone would teach that only after many falls.
void GoalBuilder::placeSteps(const Stance& stance) {
  std::vector<FrameId> feet = footFrames(stance);
  if (alternatingPhases(stance)[0] != 0) std::swap(feet[0], feet[1]);  // the first lands at half a period
  const Vec3d apart = robot_.pose(anatomy_.rootFrame()).quat.inverse() *
                      (robot_.pose(feet[0]).pos - robot_.pose(feet[1]).pos);
  // To go sideways the feet part further, so that they need not cross.
  add({.name = "stride",
       .weight = roundedToTwoDigits(18 / square(size(stance))),
       .target = constant({std::round(1000 * apart.x) / 1000, std::round(1000 * apart.y) / 1000}),
       .scale = {1, 0.7},
       .unit = "m"},
      fmt::format(
          "local({}, pos({}) - pos({})).xy + {:g} * cos(phase) * command.xy - [0, {:.2g} * abs(command.y)]",
          nameOf(anatomy_.rootFrame()), nameOf(feet[0]), nameOf(feet[1]), task_.period / 2,
          std::copysign(0.35 * task_.period, apart.y)));
}

}  // namespace kinegraph

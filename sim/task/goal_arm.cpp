// The goals of reaching a point and of taking a pose.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/model/mocap.hpp"
#include "sim/task/clearances.hpp"
#include "sim/task/free_path.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/goal_builder.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/names.hpp"
#include "sim/task/resting_start.hpp"

namespace kinegraph {
namespace {

/// One that keeps the gap beyond its reach. It is empty if the straight way does, or none was found.
Path detour(Clearances& gauge, const Gap& gap, const Qpos& start, FrameId frame, const Vec3d& target) {
  HostRobot& robot = gauge.robot();
  const int body = bodyOf(robot.model(), frame);
  Planner planner(robot, body, start, 0.05 * gap.reach);
  const Posed pose = planner.poseAt(start);
  const Grip grip{body, pose.inverse() * robot.pose(frame).pos, target};
  const IsFree isFree = [&](const Qpos& qpos) { return gauge.least(gap, gauge.bodiesAt(qpos)) >= gap.reach; };
  const Qpos nearest = planner.towards(grip, start);
  if (planner.reaches(grip, nearest) && isFreeAlong({start, nearest}, isFree)) return {};
  return planner.connect(start, planner.posesFor(grip, start, isFree), isFree);
}

}  // namespace

/// The last site beyond the last joint, since sites mark tool tips; else that joint's body. A hand
/// that is welded to a mocap body is the end, whatever fingers it has.
FrameId GoalBuilder::farEnd() const {
  if (carried_ != kNone) return {FrameKind::Body, carried_};
  const int body =
      (anatomy_.postureJoints.empty() ? model_.joints.back() : model_.joints[anatomy_.postureJoints.back()])
          .body;
  for (int site = static_cast<int>(model_.sites.size()) - 1; site >= 0; --site) {
    int carrier = model_.sites[site].body;
    while (carrier > body) carrier = model_.bodies[carrier].parent;
    if (carrier == body) return {FrameKind::Site, site};
  }
  return {FrameKind::Body, body};
}

/// Where a bend of every joint takes the frame.
Vec3d GoalBuilder::someTarget(const FrameId& frame) {
  std::vector<double> bent = holdablePose(model_, task_.start.qpos);
  for (const int index : anatomy_.postureJoints) {
    const Joint& joint = model_.joints[index];
    if (dofCount(joint.type) > 1) continue;
    double& position = bent[joint.qposAddress];
    const bool bounded = joint.range.limited && std::isfinite(joint.range.high);
    position = bounded ? std::lerp(position, joint.range.high, 0.25) : position + 0.5;
  }
  robot_.place(bent);
  const bool flies = carried_ != kNone && std::isinf(reachOfArm(model_, carried_));
  return robot_.pose(frame).pos + (flies ? Vec3d{0.1, 0, 0.1} : Vec3d{});
}

void GoalBuilder::reach() {
  const bool unasked = !goal_.kind && goal_.frame.empty() && goal_.target.empty();
  if (!unasked && !goal_.improvise && (goal_.frame.empty() || goal_.target.size() != 3)) {
    throw InputError("--goal reach needs --frame NAME and --target X Y Z");
  }

  const FrameId frame = goal_.frame.empty() ? farEnd() : findFrame(model_, goal_.frame, {model_.path});
  const Vec3d target = goal_.target.size() == 3 ? Vec3d::load(goal_.target.data()) : someTarget(frame);
  const std::string name = frameName(model_, frame);
  if (!robot_.moves(frame) &&
      std::ranges::count(mocap_, mocapCarrying(model_, bodyOf(model_, frame)), &MocapMotion::body) == 0)
    throw InputError({model_.path}, fmt::format("no joint moves '{}'", name));
  task_.title = fmt::format("{} reaches with {}", model_.name, name);

  // Errors count against the way that there is to go, so that a finger and a crane behave alike.
  robot_.place(task_.start.qpos);
  const Vec3d from = robot_.pose(frame).pos;
  const double length =
      std::max({norm(target - from), norm(from - robot_.pose(anatomy_.rootFrame()).pos) / 2, 1e-3});
  add({.name = "reach",
       .residual = Residual::Position,
       .norm = Norm::L2,
       .weight = 5 / length,
       .softness = 0.02 * length,
       .target = constant({target.x, target.y, target.z}),
       .frame = frame});
  // One that must also keep its balance gives up a little of its aim for that.
  expectAtEnd("reach", (anatomy_.floating ? 0.05 : 0.02) * length);
  if (anatomy_.floating) return reachStanding();
  for (MocapMotion& motion : mocap_) {
    if (!goal_.mocap)
      motion.speed = std::max(motion.speed, roundedToTwoDigits(3 * norm(target - from) / task_.seconds));
  }
  chooseActions(task_.start.qpos);
  add({.name = "joint_speed",
       .residual = Residual::JointSpeed,
       .weight = 0.1,
       .joints = anatomy_.postureJoints});
  spareEffort();
  task_.optimizer.window = 0.4;
  keepClear(frame, target, length);
}

/// Of all that the robot does not touch at the start; and if that bars the straight way, along another.
void GoalBuilder::keepClear(FrameId frame, const Vec3d& target, double length) {
  if (goal_.forPolicy) return;
  const double clearance = roundedToTwoDigits(0.02 * length);
  const GeomPairs pairs(model_);
  Clearances gauge(model_);
  std::vector<FrameId> bodies, obstacles = nearSurroundings();
  for (const int geom : anatomy_.geoms) {
    const FrameId body{FrameKind::Body, model_.geoms[geom].body};
    if (bodies.empty() || bodies.back() != body) bodies.push_back(body);
  }
  // What the target lies on is there to be touched.
  std::erase_if(obstacles, [&](FrameId geom) {
    return gauge.distanceTo(geom.id, target, task_.start.qpos) < 3 * clearance;
  });
  const std::vector<Posed> atStart = gauge.bodiesAt(task_.start.qpos);
  Gap kept{.reach = clearance};
  for (const auto& [name, against] :
       {std::pair{"clear_of_scene", obstacles}, std::pair{"clear_of_itself", bodies}}) {
    std::vector<int> others;
    for (const FrameId part : against) std::ranges::copy(geomsOf(model_, part), std::back_inserter(others));
    std::vector<FrameId> rows;
    double least = clearance;
    for (const FrameId body : bodies) {
      const Gap gap{pairs.between(geomsOf(model_, body), others), 4 * clearance};
      const double now = gauge.least(gap, atStart);
      if (gap.pairs.empty() || now < clearance) continue;
      rows.push_back(body);
      std::ranges::copy(gap.pairs, std::back_inserter(kept.pairs));
      least = std::min(least, now / 2.5);
    }
    if (rows.empty()) continue;
    add({.name = name, .unit = "m"},
        fmt::format("distance({}, {}, {:.2g})", namesOf(rows), namesOf(against), 3 * least));
    bound(name, roundedToTwoDigits(least), kInfinity<double>, least);
  }
  if (kept.pairs.empty() || !mocap_.empty()) return;
  const Path path = detour(gauge, kept, task_.start.qpos, frame, target);
  if (path.empty()) return;

  // The way round takes the first part of the time, and the aim the rest.
  Term way{
      .name = "detour", .residual = Residual::JointPosition, .weight = 100, .joints = anatomy_.postureJoints};
  const std::vector<double> lengths = lengthsAlong(path);
  way.span.until = roundedToTwoDigits(0.65 * task_.seconds);
  way.target.times.clear();
  for (size_t i = 0; i < path.size(); ++i) {
    way.target.times.push_back(way.span.until * lengths[i] / lengths.back());
    std::ranges::copy(positionsOf(model_, way.joints, path[i]), std::back_inserter(way.target.values));
  }
  task_.terms[0].span.from = way.span.until;
  add(way);
}

void GoalBuilder::pose() {
  if (goal_.qpos.empty() && goal_.keyframe.empty())
    throw InputError("--goal pose needs --qpos V... or --keyframe NAME");
  const std::vector<double> qpos =
      goal_.keyframe.empty() ? goal_.qpos : findKeyframe(model_, goal_.keyframe, {model_.path}).qpos;
  checkPositions(model_, qpos, "--qpos");
  for (const Joint& joint : model_.joints) {
    const double value = qpos[joint.qposAddress];
    const bool checked =
        goal_.keyframe.empty() && qpos != model_.qpos0 && joint.range.limited && dofCount(joint.type) == 1;
    if (!checked || (value > joint.range.low - 1e-3 && value < joint.range.high + 1e-3)) continue;
    throw InputError(fmt::format(
        "--qpos: {:g} is outside the range of joint '{}', {:.4g} to {:.4g}; angles are in radians", value,
        joint.name, joint.range.low, joint.range.high));
  }
  task_.title = model_.name + " takes a pose";
  holdPose(qpos);
}

/// A twentieth of the way that there is to go, and a little for each joint that only has to stay.
double GoalBuilder::poseTolerance(const std::vector<double>& qpos) const {
  double way = 0, play = 0;  // squared
  for (const Joint& joint : model_.joints) {
    const double *from = &task_.start.qpos[joint.qposAddress], *to = &qpos[joint.qposAddress];
    const bool slides = joint.type == JointType::Slide;
    if (dofCount(joint.type) == 1) {
      way +=
          square(slides || joint.range.limited ? *to - *from : std::remainder(*to - *from, 2 * kPi<double>));
    } else {
      const int quat = positionCount(joint.type) - 4;
      way += square(norm(rotationVector(normalized(Quatd::load(from + quat)).inverse() *
                                        normalized(Quatd::load(to + quat)))));
      if (quat > 0) way += square(norm(Vec3d::load(to) - Vec3d::load(from)));
    }
    const double range = joint.range.limited ? joint.range.high - joint.range.low : kInfinity<double>;
    play += dofCount(joint.type) * square(std::min(slides ? 0.005 : 0.02, 0.02 * range));
  }
  return std::max(0.05 * std::sqrt(way), (anatomy_.floating ? 3 : 1) * std::sqrt(play));
}

void GoalBuilder::holdPose(const std::vector<double>& qpos) {
  chooseActions(qpos);
  expectAtEnd("pose", poseTolerance(qpos));
  std::vector<int> joints(model_.joints.size());
  std::iota(joints.begin(), joints.end(), 0);
  Term near{.name = "pose",
            .residual = Residual::JointPosition,
            .target = constant(qpos),
            .joints = joints,
            .wrap = true};
  Term calm{.name = "joint_speed", .residual = Residual::JointSpeed, .weight = 0.01, .joints = joints};
  if (anatomy_.floating) {
    near.weight = 10;
    task_.terms = {near, calm, {.name = "effort", .residual = Residual::Effort, .weight = 0.1}};
    return;
  }
  // A swing-up must first move away from its goal, which only the whole horizon shows to pay.
  task_.optimizer.window = 0;
  Term held = near, still = calm;
  near.weight = 0.1;
  held.name = "hold";
  held.weight = 30;
  still.name = "still";
  still.weight = 1;
  held.span.from = still.span.from = -std::min(task_.seconds / 4, 1.0);
  task_.terms = {near, calm, held, still};
  spareEffort();
  keepOffStops(qpos);
}

/// A stop is a free brake, so a search would settle on a motion that slams into it. The cost begins a margin
/// inside each limit, but no nearer than that to the start or to `qpos`: a joint that rests on a stop gives
/// a little under load. It is stiff, since a fast joint crosses the margin in one interval.
void GoalBuilder::keepOffStops(const std::vector<double>& qpos) {
  Term low{.name = "lower_stops", .residual = Residual::JointPosition, .norm = Norm::Below, .weight = 1000};
  std::vector<double> lows, highs;
  for (const int id : anatomy_.postureJoints) {
    const Joint& joint = model_.joints[id];
    const double margin = 0.05 * (joint.range.high - joint.range.low);
    if (dofCount(joint.type) != 1 || !joint.range.limited || !std::isfinite(margin) || margin <= 0) continue;
    const double from = task_.start.qpos[joint.qposAddress], to = qpos[joint.qposAddress];
    low.joints.push_back(id);
    low.scale.push_back(roundedToTwoDigits(1 / margin));
    lows.push_back(std::min({joint.range.low + margin, from - margin, to - margin}));
    highs.push_back(std::max({joint.range.high - margin, from + margin, to + margin}));
  }
  if (low.joints.empty()) return;
  Term high = low;
  high.name = "upper_stops";
  high.norm = Norm::Above;
  low.target = constant(lows);
  high.target = constant(highs);
  add(low);
  add(high);
}

}  // namespace kinegraph

// The goal of moving a loose object: by grasping it, by pushing it, or in the hand.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/task/free_path.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/goal_builder.hpp"
#include "sim/task/hand.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {

/// The object, in the box around it that lies along its own axes.
struct Load {
  FrameId body;
  std::vector<int> geoms;
  Posed pose;          // at the start
  Vec3d centre, half;  // of that box, in the body
  Vec3d target;
  int upward;          // the axis that is nearest to vertical
  std::string middle;  // an expression for the centre

  double halfHeight() const { return half[upward]; }
  /// Of the circle around it on the ground.
  double radius() const { return std::hypot(half[(upward + 1) % 3], half[(upward + 2) % 3]); }
  double tolerance() const { return std::min(0.02, norm(half)); }
};

namespace {

/// Rad/s: the joints of arms that work beside people are rated at 2 to 3.
constexpr double kArmSpeed = 2.5;
constexpr double kWindow = 0.4, kTurnTolerance = 0.3;
/// Of a distance, for each metre and second.
constexpr double kPull = 30;
/// From the middle of an object, in half its height: a push that is low does not rock it.
constexpr double kPushHeight = -0.35;
/// Radians by which fingertips lead. Flat against the object, their contacts would come and go by chance.
constexpr double kPushLean = 0.35;

std::string listOf(const Vec3d& v) {
  const auto rounded = [](double x) { return std::round(x * 1e4) / 1e4 + 0.0; };
  return fmt::format("[{}, {}, {}]", rounded(v.x), rounded(v.y), rounded(v.z));
}

Term pull(const char* name, std::vector<int> stages, double weight = kPull) {
  return {.name = name,
          .norm = Norm::L2,
          .weight = weight,
          .softness = 0.005,
          .unit = "m",
          .stages = std::move(stages)};
}

Load loadOf(HostRobot& robot, int body, const Goal& goal) {
  const Model& model = robot.model();
  Load load{.body = {FrameKind::Body, body}, .pose = robot.pose({FrameKind::Body, body})};
  for (int part = body; part < std::ssize(model.bodies) && isBelow(model, part, body); ++part)
    std::ranges::copy(geomsOf(model, {FrameKind::Body, part}), std::back_inserter(load.geoms));
  if (load.geoms.empty())
    throw InputError({model.path},
                     fmt::format("'{}' has no geom that can collide, so nothing can move it", goal.object));
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3d along = load.pose.quat * Vec3d::unit(axis);
    double high = -kInfinity<double>, low = kInfinity<double>;
    for (const int geom : load.geoms) {
      high = std::max(high, robot.extent(geom, along));
      low = std::min(low, -robot.extent(geom, -along));
    }
    load.centre[axis] = (high + low) / 2 - dot(load.pose.pos, along);
    load.half[axis] = (high - low) / 2;
  }
  load.upward = largestAxis(absolute(load.pose.quat.inverse() * Vec3d{0, 0, 1}));
  load.target = goal.target.empty() ? load.pose.pos : Vec3d::load(goal.target.data());
  return load;
}

/// Of the load's level axes that fit between the fingers, that to which they have to turn least.
std::optional<int> graspAxis(const Hand& hand, const Quatd& handTurn, const Load& load) {
  std::optional<int> best;
  const auto alignment = [&](int axis) {
    return std::abs(dot(handTurn * hand.gripper->across, load.pose.quat * Vec3d::unit(axis)));
  };
  for (int axis = 0; axis < 3 && hand.gripper; ++axis) {
    const bool fits = axis != load.upward && 2 * load.half[axis] < 0.9 * hand.gripper->opening;
    if (fits && (!best || alignment(axis) > alignment(*best))) best = axis;
  }
  return best;
}

}  // namespace

void GoalBuilder::move() {
  if (goal_.object.empty() || (goal_.target.empty() && goal_.turn.empty()))
    throw InputError("--goal move needs --object BODY, and --target X Y Z or --turn W X Y Z");
  const int body = findName(kinegraph::namesOf(model_.bodies), goal_.object, "body", {model_.path});
  robot_.place(task_.start.qpos);
  if (!robot_.moves({FrameKind::Body, body}) || isBelow(model_, body, anatomy_.root))
    throw InputError(
        {model_.path},
        fmt::format("'{}' is not loose: it needs joints of its own, apart from the robot's", goal_.object));
  if (anatomy_.floating)
    throw InputError({model_.path}, "--goal move is not supported for a robot that has to keep its balance");
  if (goal_.forPolicy) throw InputError("--goal move is not supported for a policy, which has no stages");
  Load load = loadOf(robot_, body, goal_);
  load.middle = norm(load.centre) < 1e-4
                    ? fmt::format("pos({})", nameOf(load.body))
                    : fmt::format("point({}, {})", nameOf(load.body), listOf(load.centre));
  chooseActions(task_.start.qpos);
  useServos(task_.start.qpos);
  const FrameId frame = goal_.frame.empty() ? findPalm(task_, anatomy_.root, load.pose.pos).value_or(farEnd())
                                            : findFrame(model_, goal_.frame, {model_.path});
  if (!isBelow(model_, bodyOf(model_, frame), anatomy_.root))
    throw InputError({model_.path}, fmt::format("the hand '{}' is no part of the robot", goal_.frame));
  const Hand hand = handAt(task_, frame);

  Term place = pull("place", {});
  place.residual = Residual::Position;
  place.frame = load.body;
  place.target = constant({load.target.x, load.target.y, load.target.z});
  add(place);
  if (!goal_.turn.empty()) {
    add({.name = "turn",
         .residual = Residual::Orientation,
         .norm = Norm::L2,
         .weight = roundedToTwoDigits(kPull * load.radius()),
         .softness = 0.05,
         .target = constant(goal_.turn),
         .frame = load.body});
    expectAtEnd("turn", kTurnTolerance);
  }
  task_.optimizer.window = kWindow;
  const Gap touch{GeomPairs(model_).between(load.geoms, hand.geoms), 1};
  const bool inHand = !hand.gripper && !hand.controls.empty() &&
                      Clearances(model_).least({touch}, task_.start.qpos) < load.halfHeight() / 2;
  expectAtEnd("place", inHand && goal_.target.empty() ? norm(load.half) * 0.9 : load.tolerance());
  if (inHand) return handle(hand, load);
  if (graspAxis(hand, robot_.pose(frame).quat, load)) return carry(hand, load);
  push(hand, load);
}

void GoalBuilder::addStage(const std::string& name, const std::string& until, const std::string& during,
                           int otherwise) {
  const auto compiled = [&](const std::string& text) {
    return text.empty() ? nullptr : compileExpression(text, task_, ExpressionKind::Condition);
  };
  task_.stages.push_back({name, compiled(until), compiled(during), otherwise});
}

void GoalBuilder::setFingers(const Hand& hand, const std::string& name, const std::vector<double>& controls,
                             std::vector<int> stages) {
  const std::vector<std::string> all = kinegraph::namesOf(model_.controls);
  std::vector<std::string> names;
  Term term{.name = name, .weight = 100, .unit = "actions", .stages = std::move(stages)};
  for (size_t i = 0; i < controls.size(); ++i) {
    const int control = hand.controls[i];
    names.push_back(spelled(all[control]));
    term.target.values.push_back((controls[i] - task_.actionSpace.rest[control]) /
                                 task_.actionSpace.actions[control].scale);
  }
  add(term, fmt::format("action({})", fmt::join(names, ", ")));
}

/// Against a steady pull, a cost on the hand's speed sets its pace.
void GoalBuilder::moveGently(const Hand& hand, const Load& load) {
  const double way =
      norm(robot_.pose(hand.frame) * hand.tip - load.pose.pos) + norm(load.target - load.pose.pos);
  const double pace = std::max(3 * way / task_.seconds, 0.05);
  add({.name = "pace",
       .residual = Residual::Velocity,
       .weight = roundedToTwoDigits(kPull * kWindow / (2 * pace)),
       .frame = hand.frame});
  add({.name = "joint_speed",
       .residual = Residual::JointSpeed,
       .weight = 0.1,
       .joints = anatomy_.postureJoints});
  add({.name = "spin", .residual = Residual::AngularVelocity, .frame = hand.frame});
  spareEffort();
  // The terms lead the way, and random plans would only find tricks that work in one world.
  task_.optimizer.method = Method::Ilqg;
  task_.optimizer.starts = 1;
  task_.actionSpace.spline = true;
  // A servo at its limit loses its implicit damping, and chatters.
  std::vector<std::string> names;
  std::vector<double> limits;
  for (int u = 0; u < model_.nu(); ++u) {
    const int index = model_.controls[u].actuator;
    const Range& range = model_.actuators[index].forceRange;
    if (!isPositionServo(model_, u) || !range.limited || std::ranges::count(hand.controls, u) > 0) continue;
    names.push_back(spelled(kinegraph::namesOf(model_.actuators)[index]));
    limits.push_back(std::max(range.high, -range.low));
  }
  if (!names.empty()) {
    add({.name = "spare_force",
         .norm = Norm::Above,
         .weight = 300,
         .target = constant(std::vector(names.size(), 0.6)),
         .unit = "of its limit"},
        fmt::format("abs(force({})) / [{}]", fmt::join(names, ", "), fmt::join(limits, ", ")));
  }
  std::vector<int> hinges = anatomy_.postureJoints;
  std::erase_if(hinges, [&](int index) {
    const Joint& joint = model_.joints[index];
    return joint.type != JointType::Hinge || !isBelow(model_, bodyOf(model_, hand.frame), joint.body);
  });
  if (hinges.empty()) return;
  add({.name = "motor_speed", .residual = Residual::JointSpeed, .joints = hinges});
  bound("motor_speed", -kArmSpeed, kArmSpeed, 0.3 * kArmSpeed);
}

/// From above, with the fingers square on two of its faces.
void GoalBuilder::carry(const Hand& hand, const Load& load) {
  enum { kApproach, kDescend, kClose, kLift, kCarry };
  const Gripper& gripper = *hand.gripper;
  const int axis = *graspAxis(hand, robot_.pose(hand.frame).quat, load);
  task_.title = fmt::format("{} carries {}", model_.name, goal_.object);
  // The fingers reach past its centre, unless it is so tall that it would meet the palm.
  const double depth = std::min(0.65 * load.halfHeight(), 0.3 * gripper.length);
  const double above = std::max(load.halfHeight() + depth - 0.8 * gripper.length, 0.0);
  const double hover = load.halfHeight() + depth + 0.3 * gripper.length,
               slack = gripper.opening / 2 - load.half[axis];
  const std::string name = nameOf(hand.frame);
  const auto offset = [&](double height) {
    const std::string text =
        fmt::format("point({}, {}) - {}", name, listOf(hand.tip - hand.ahead * depth), load.middle);
    return height == 0 ? text : fmt::format("{} - {}", text, listOf({0, 0, height}));
  };
  const auto direction = [&](FrameId frame, const Vec3d& v) {
    return fmt::format("rotate(quat({}), {})", nameOf(frame), listOf(v));
  };
  const std::string tilt = direction(hand.frame, hand.ahead) + " - [0, 0, -1]";
  const std::string twist = fmt::format("dot({}, {})", direction(hand.frame, gripper.across),
                                        direction(load.body, Vec3d::unit(3 - axis - load.upward)));
  const std::string held = fmt::format("norm({}) < {:.2g}", offset(above), gripper.opening / 2);
  addStage("approach", fmt::format("norm({}) < {:.2g} and norm({}) < 0.1 and abs({}) < 0.1", offset(hover),
                                   slack / 2, tilt, twist));
  addStage("descend", fmt::format("norm({}) < {:.2g}", offset(above), std::min(slack, load.halfHeight()) / 5),
           fmt::format("norm(({}).xy) < {:.2g}", offset(0), gripper.opening / 2));
  addStage("close", fmt::format("stage_time > 0.25 and norm(qvel()) < 0.1 or stage_time > 0.5"), held);
  // The straight way to the top of something leads into its side, so the load first rises above that.
  Clearances gauge(model_);
  const bool setDown = std::ranges::any_of(surroundings(), [&](FrameId geom) {
    return gauge.distanceTo(geom.id, load.target, task_.start.qpos) < norm(load.half);
  });
  const double level = setDown ? std::max(load.pose.pos.z, load.target.z) : load.pose.pos.z;
  addStage("lift", fmt::format("pos({}).z > {:.3g}", nameOf(load.body), level + load.halfHeight()), held);
  addStage("carry", "", held);

  for (Term& term : task_.terms) term.stages = {kCarry};
  add(pull("hover", {kApproach}), offset(hover));
  add(pull("grasp", {kDescend, kClose, kLift, kCarry}), offset(above));
  add({.name = "line_up",
       .weight = roundedToTwoDigits(3 / square(slack)),
       .unit = "m",
       .stages = {kDescend, kClose}},
      fmt::format("({}).xy", offset(0)));
  add({.name = "leave_be",
       .residual = Residual::Velocity,
       .weight = 300,
       .frame = load.body,
       .stages = {kApproach, kDescend, kClose}});
  add({.name = "no_slip", .weight = 3000, .unit = "m/s", .stages = {kLift, kCarry}},
      fmt::format("vel({0}) - vel({1}) - cross(angvel({1}), pos({0}) - pos({1}))", nameOf(load.body), name));
  Term rise = pull("rise", {kLift});
  rise.target = constant({roundedToTwoDigits(level + 2 * load.halfHeight() + hover)});
  add(rise, fmt::format("pos({}).z", nameOf(load.body)));
  Term down{.name = "point_down", .weight = 50, .unit = "rad"};
  if (!goal_.turn.empty()) down.stages = {kApproach, kDescend, kClose, kLift};
  add(down, tilt);
  add({.name = "square_up", .weight = 50, .unit = "rad", .stages = {kApproach, kDescend, kClose}}, twist);
  setFingers(hand, "open", gripper.open, {kApproach, kDescend});
  setFingers(hand, "close", gripper.closed, {kClose, kLift, kCarry});
  moveGently(hand, load);
}

void GoalBuilder::push(const Hand& hand, const Load& load) {
  task_.title = fmt::format("{} pushes {}", model_.name, goal_.object);
  const Vec3d tipAtStart = robot_.pose(hand.frame) * hand.tip;
  const bool lifts = std::ranges::any_of(anatomy_.postureJoints, [&](int index) {
    std::vector<double> qpos = task_.start.qpos;
    qpos[model_.joints[index].qposAddress] += 0.1;
    robot_.place(qpos);
    return std::abs((robot_.pose(hand.frame) * hand.tip).z - tipAtStart.z) > 1e-3;
  });
  robot_.place(task_.start.qpos);
  if (std::abs(load.target.z - load.pose.pos.z) >
      load.tolerance() + 0.3 * norm(load.target - load.pose.pos)) {
    throw InputError({model_.path},
                     fmt::format("'{}' would have to be lifted, and the hand '{}' {}", goal_.object,
                                 frameName(model_, hand.frame),
                                 hand.gripper ? fmt::format("opens by only {:.3g} m", hand.gripper->opening)
                                              : "has no fingers that close on it"));
  }
  const std::string tip = fmt::format("point({}, {})", nameOf(hand.frame), listOf(hand.tip));
  if (!lifts || !goal_.turn.empty()) {
    // It has to find its way round, which takes a longer look ahead and no more than a hint.
    add(pull("near", {}, kPull / 10), fmt::format("({} - {}).{}", tip, load.middle, lifts ? "xyz" : "xy"));
    add({.name = "calm", .residual = Residual::Velocity, .weight = 10, .frame = load.body});
    spareEffort();
    task_.optimizer.window = 1;
    task_.optimizer.method = Method::Sampling;
    return;
  }
  // Sliding chatters, so its gradient says little. The terms steer the hand, and the object goes before it.
  enum { kApproach, kDescend, kPush, kHold };
  const std::string name = nameOf(hand.frame),
                    miss = fmt::format("({} - pos({})).xy", listOf(load.target), nameOf(load.body));
  const std::string ahead = fmt::format("unit(({} - {}).xy)", load.middle, tip);
  const double behind = 1.2 * load.radius(), hover = 2 * load.halfHeight(),
               low = kPushHeight * load.halfHeight();
  const auto offset = [&](double height) {
    return fmt::format("{} - {} + [{:.2g} * unit({}), {:.2g}]", tip, load.middle, behind, miss, -height);
  };
  const auto skew = [&](const std::string& direction) {
    return fmt::format("dot(rotate(quat({}), {}).xy, unit({}))", name, listOf(hand.gripper->across),
                       direction);
  };
  // Two fingertips side by side push straight, where one lets the object veer.
  const bool forked = hand.gripper && hand.gripper->opening < 2 * load.radius();
  addStage("approach", fmt::format("norm({}) < {:.2g}", offset(hover), 0.3 * load.radius()));
  addStage("descend", fmt::format("norm({}) < {:.2g}{}", offset(low), 0.3 * load.halfHeight(),
                                  forked ? fmt::format(" and abs({}) < 0.05", skew(miss)) : ""));
  addStage("push", fmt::format("dot({}, {}) < {:.2g}", miss, ahead, load.tolerance() / 10),
           fmt::format("norm({} - {}) < {:.2g}", tip, load.middle, 1.5 * behind));
  addStage("hold", "", fmt::format("norm({}) < {:.2g}", miss, load.tolerance()));
  for (Term& term : task_.terms) {
    term.stages = {kPush};
    if (term.name == "place") term.weight = 0;
  }
  add(pull("hover", {kApproach}), offset(hover));
  add(pull("get_behind", {kDescend}), offset(low));
  const double speed = std::max(2.4 * norm(load.target - load.pose.pos) / task_.seconds, 0.02);
  add({.name = "drive", .weight = 300, .unit = "m/s", .stages = {kPush}},
      fmt::format("vel({0}).xy - {1:.2g} * {2} / norm([{2}, {3:.2g}])", name, speed, miss, 0.12 * speed));
  add({.name = "keep_low",
       .weight = roundedToTwoDigits(3 / square(load.halfHeight())),
       .target = constant({std::round(1e4 * ((load.pose * load.centre).z + low)) / 1e4}),
       .unit = "m",
       .stages = {kPush, kHold}},
      tip + ".z");
  const Vec3d way = load.target - load.pose.pos;
  const double lean = hand.gripper ? kPushLean : 0, bearing = std::atan2(way.y, way.x);
  const Vec3d down{std::sin(lean) * std::cos(bearing), std::sin(lean) * std::sin(bearing), -std::cos(lean)};
  add({.name = "point_down", .weight = 50, .unit = "rad"},
      fmt::format("rotate(quat({}), {}) - {}", name, listOf(hand.ahead), listOf(down)));
  if (hand.gripper) setFingers(hand, "fingers", forked ? hand.gripper->open : hand.gripper->closed, {});
  if (forked) {
    add({.name = "square_up", .weight = 20, .unit = "rad", .stages = {kApproach, kDescend}}, skew(miss));
    add({.name = "stay_square", .weight = 20, .unit = "rad", .stages = {kPush}},
        skew(fmt::format("{} + {:.2g} * {}", miss, behind, ahead)));
  } else {
    add({.name = "steer", .weight = 30, .unit = "rad", .stages = {kPush}},
        fmt::format("{0} - unit({1} + {2:.2g} * {0})", ahead, miss, load.tolerance()));
  }
  moveGently(hand, load);
  std::ranges::find(task_.terms, "pace", &Term::name)->stages = {kApproach, kDescend, kHold};
}

/// Fingers that stay near the load can work on it, and hem it in. Their last knuckles are drawn to it, which
/// leaves their tips free.
void GoalBuilder::cup(const Hand& hand, const Load& load) {
  if (hand.fingertips.empty()) return;
  std::vector<std::string> ways;
  ways.reserve(hand.fingertips.size());
  for (const FrameId tip : hand.fingertips)
    ways.push_back(fmt::format("pos({}) - {}", nameOf(tip), load.middle));
  const double size = norm(load.half), gap = roundedToTwoDigits(0.04 * size);
  add({.name = "cup", .weight = roundedToTwoDigits(0.11 / square(size)), .unit = "m"},
      fmt::format("[{}]", fmt::join(ways, ", ")));
  // That alone would jam them against each other, where the model lets them touch.
  const GeomPairs pairs(model_);
  std::vector<FrameId> tips;
  for (const int geom : hand.geoms) {
    const FrameId body{FrameKind::Body, model_.geoms[geom].body};
    const auto bears = [&](FrameId tip) { return isBelow(model_, body.id, tip.id); };
    if (std::ranges::any_of(hand.fingertips, bears) && !pairs.between({geom}, hand.geoms).empty() &&
        std::ranges::count(tips, body) == 0)
      tips.push_back(body);
  }
  if (tips.empty()) return;
  add({.name = "fingers_apart",
       .norm = Norm::Below,
       .weight = roundedToTwoDigits(4 / square(gap)),
       .unit = "m"},
      fmt::format("distance({0}, tree({1}), {2}) - {2}", namesOf(tips),
                  spelled(kinegraph::namesOf(model_.bodies)[hand.link]), gap));
}

/// No gradient finds the next finger to use, so this samples.
void GoalBuilder::handle(const Hand& hand, const Load& load) {
  task_.title = fmt::format("{} turns {}", model_.name, goal_.object);
  task_.terms[0].norm = Norm::Quadratic;
  task_.terms[0].weight = roundedToTwoDigits(3 / dot(load.half, load.half));
  const double size = norm(load.half);
  add({.name = "no_dropping",
       .norm = Norm::Above,
       .weight = roundedToTwoDigits(56 / square(size)),
       .target = constant({roundedToTwoDigits(0.58 * size)}),
       .unit = "m"},
      fmt::format("norm(pos({}) - {})", nameOf(load.body), listOf(load.target)));
  if (!goal_.turn.empty()) {
    task_.terms[1].weight = 15;
    // Squared, the few variants in which it tumbles away outweigh the many in which a flick is quicker.
    add({.name = "no_tumbling",
         .residual = Residual::Orientation,
         .weight = 20,
         .target = constant(goal_.turn),
         .frame = load.body});
  }
  cup(hand, load);
  add({.name = "calm", .residual = Residual::Velocity, .weight = 10, .frame = load.body});
  add({.name = "posture",
       .residual = Residual::JointPosition,
       .weight = 0.1,
       .target = constant(positionsOf(model_, anatomy_.postureJoints, task_.start.qpos)),
       .joints = anatomy_.postureJoints});
  add({.name = "joint_speed",
       .residual = Residual::JointSpeed,
       .weight = 0.002,
       .joints = anatomy_.postureJoints});
  task_.optimizer.method = Method::Ensemble;
  task_.optimizer.window = 0.5;
  task_.optimizer.noise = 0.2;
  // Sampling across variants does not lean on the errors of a long step, as iLQG does.
  const Integrator integrator = model_.options.integrator;
  if (model_.historySize == 0 &&
      (integrator == Integrator::ImplicitFast || integrator == Integrator::Implicit))
    task_.optimizer.timestep = std::min(0.01, 2.5 * model_.options.timestep);
}

}  // namespace kinegraph

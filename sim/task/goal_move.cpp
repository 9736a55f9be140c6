// The goal of moving a loose object: the choice among carrying, pushing and turning it in the hand, and what
// those share.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/task/geom_sets.hpp"
#include "sim/task/goal_builder.hpp"
#include "sim/task/grasp.hpp"
#include "sim/task/names.hpp"

namespace kinegraph {

namespace {

/// Rad/s: the joints of arms that work beside people are rated at 2 to 3.
constexpr double kArmSpeed = 2.5;
/// Rad/s along a way in joint space: the usual speed, and the most if it would take more than a share of the
/// time.
constexpr double kWaySpeed = 1, kFastestWay = 0.72 * kArmSpeed, kWayShare = 0.22;
/// M/s of a hand that slides or floats along a way, on average. A mocap body that steers it is a little
/// faster.
constexpr double kFastestSlide = 0.8;
/// Seconds in which a way gathers speed, and loses it. A jolt would shake a load out of the fingers.
constexpr double kEmptyRamp = 0.2, kLoadedRamp = 0.5;
/// About as many as an expression has room for.
constexpr int kMostKnots = 40;
constexpr double kWindow = 0.4, kTurnTolerance = 0.3;

/// A trapezoid of speed over time, along a way.
struct Timing {
  Timing(const Path& way, HostRobot& robot, const Hand& hand, double horizon, double rampSeconds)
      : length(lengthsAlong(way).back()), ramp(rampSeconds) {
    const bool slides = std::ranges::any_of(jointsAbove(robot.model(), hand.link), [&](int joint) {
      const JointType type = robot.model().joints[joint].type;
      return type == JointType::Slide || type == JointType::Free;
    });
    double metres = 0;
    Vec3d before{};
    for (size_t i = 0; slides && i < way.size(); ++i) {
      robot.place(way[i]);
      if (i > 0) metres += norm(robot.pose(hand.frame).pos - before);
      before = robot.pose(hand.frame).pos;
    }
    speed = std::min(std::clamp(length / (kWayShare * horizon), kWaySpeed, kFastestWay),
                     length / std::max(ramp, metres / kFastestSlide));
  }

  double seconds() const { return length / speed + ramp; }
  double rampLength() const { return speed * ramp / 2; }
  double timeAt(double along) const {
    if (along > length / 2) return seconds() - timeAt(std::max(length - along, 0.0));
    return along < rampLength() ? ramp * std::sqrt(along / rampLength()) : along / speed + ramp / 2;
  }

  double length, ramp, speed = 0;
};

}  // namespace

std::string listOf(const Vec3d& v) {
  const auto rounded = [](double x) { return std::round(x * 1e4) / 1e4 + 0.0; };
  return fmt::format("[{}, {}, {}]", rounded(v.x), rounded(v.y), rounded(v.z));
}

Term pull(const char* name, std::vector<int> stages, double weight) {
  return {.name = name,
          .norm = Norm::L2,
          .weight = weight,
          .softness = 0.005,
          .unit = "m",
          .stages = std::move(stages)};
}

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
  Load load(robot_, body);
  if (load.geoms.empty())
    throw InputError({model_.path},
                     fmt::format("'{}' has no geom that can collide, so nothing can move it", goal_.object));
  if (!goal_.target.empty()) load.target = Vec3d::load(goal_.target.data());
  if (!goal_.turn.empty()) load.turn = normalized(Quatd::load(goal_.turn.data()));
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
  Clearances gauge(model_);
  const bool inHand = !hand.gripper && !hand.controls.empty() &&
                      gauge.least(touch, gauge.bodiesAt(task_.start.qpos)) < load.halfHeight() / 2;
  expectAtEnd("place", inHand && goal_.target.empty() ? norm(load.half) * 0.9 : load.tolerance());
  if (inHand) return handle(hand, load);

  std::vector<int> scene;
  for (const FrameId geom : nearSurroundings()) scene.push_back(geom.id);
  Arm arm(task_, hand, load, anatomy_.geoms, scene);
  const std::optional<Pick> pick = planPick(task_, hand, load, arm);
  const auto squeeze =
      pick ? squeezeFor(task_, hand, load, pick->grasp.hand, pick->grasp.width) : std::nullopt;
  if (pick && squeeze) return carry(hand, load, *pick, *squeeze);
  if (load.target.z - load.pose.pos.z <= load.tolerance()) return push(hand, load, arm);
  const std::string lack =
      !hand.gripper ? "has no two fingers that close on each other"
      : pick ? fmt::format("cannot squeeze hard enough to hold its {:.3g} kg", massBelow(model_, body))
             : fmt::format("opens by {:.3g} m, and fits round it nowhere without touching it or the scene",
                           hand.gripper->opening);
  throw InputError({model_.path}, fmt::format("'{}' would have to be lifted, and the hand '{}' {}",
                                              goal_.object, frameName(model_, hand.frame), lack));
}

std::string GoalBuilder::pointOf(FrameId frame, const Vec3d& local) const {
  return norm(local) < 1e-4 ? fmt::format("pos({})", nameOf(frame))
                            : fmt::format("point({}, {})", nameOf(frame), listOf(local));
}

int GoalBuilder::addStage(const std::string& name, const std::string& until, const std::string& during,
                          int otherwise) {
  const auto compiled = [&](const std::string& text) {
    return text.empty() ? nullptr : compileExpression(text, task_, ExpressionKind::Condition);
  };
  task_.stages.push_back({name, compiled(until), compiled(during), otherwise});
  return static_cast<int>(task_.stages.size()) - 1;
}

void GoalBuilder::allowTimeFor(const std::vector<Path>& ways) {
  for (const Path& way : ways) {
    if (!goal_.seconds && !way.empty())
      task_.seconds += std::ceil(2 * lengthsAlong(way).back() / kWaySpeed) / 2;
  }
}

double GoalBuilder::secondsFor(const Hand& hand, const Path& way) {
  return way.empty() ? 0 : Timing(way, robot_, hand, task_.seconds, kEmptyRamp).seconds();
}

std::vector<int> GoalBuilder::followWay(const std::string& name, const Hand& hand, const Path& way,
                                        const std::string& held, int otherwise) {
  if (way.empty()) return {};
  const std::vector<int> joints = jointsAbove(model_, hand.link);
  const std::vector<std::string> all = kinegraph::namesOf(model_.joints);
  std::vector<std::string> names, points;
  names.reserve(joints.size());
  for (const int joint : joints) names.push_back(spelled(all[joint]));
  const Timing timing(way, robot_, hand, task_.seconds, held.empty() ? kEmptyRamp : kLoadedRamp);
  std::vector<double> knots = lengthsAlong(way);
  for (const double share : {1 / 9.0, 4 / 9.0, 1.0})  // at thirds of a ramp's time
    knots.insert(knots.end(), {share * timing.rampLength(), timing.length - share * timing.rampLength()});
  std::ranges::sort(knots);
  double last = -kInfinity<double>;
  for (const double along : knots) {
    if (timing.timeAt(along) < last + timing.seconds() / kMostKnots) continue;
    last = timing.timeAt(along);
    points.push_back(fmt::format("{:.3f}, [{:.3f}]", last,
                                 fmt::join(positionsOf(model_, joints, poseAlong(way, along)), ", ")));
  }
  const int stage =
      addStage(name, fmt::format("stage_time > {:.2f}", timing.seconds() - timing.ramp / 2), held, otherwise);
  add({.name = name, .norm = Norm::L2, .weight = 60, .softness = 0.1, .unit = "rad or m", .stages = {stage}},
      fmt::format("qpos({}) - interp(stage_time, {})", fmt::join(names, ", "), fmt::join(points, ", ")));
  return {stage};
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
void GoalBuilder::moveGently(const Hand& hand, const Load& load, const std::vector<int>& pulled) {
  robot_.place(task_.start.qpos);
  const double way =
      norm(robot_.pose(hand.frame) * hand.tip - load.pose.pos) + norm(load.target - load.pose.pos);
  const double pace = std::max(3 * way / task_.seconds, 0.05);
  add({.name = "pace",
       .residual = Residual::Velocity,
       .weight = roundedToTwoDigits(kPull * kWindow / (2 * pace)),
       .frame = hand.frame,
       .stages = pulled});
  if (load.turn) {
    // The same goes for a turn, against the cost on spin.
    const double angle = norm(rotationVector(*load.turn * load.pose.quat.inverse()));
    std::ranges::find(task_.terms, "turn", &Term::name)->weight =
        roundedToTwoDigits(2 * std::max(4 * angle / task_.seconds, 0.5) / kWindow);
  }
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

}  // namespace kinegraph

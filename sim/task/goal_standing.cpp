// The goals of a robot that can fall or travel.
#include <fmt/format.h>

#include <algorithm>

#include "sim/task/geom_sets.hpp"
#include "sim/task/goal_builder.hpp"
#include "sim/task/resting_start.hpp"
#include "sim/task/search_step.hpp"
#include "sim/task/servo.hpp"
#include "sim/task/simulated_model.hpp"

namespace kinegraph {
namespace {

constexpr double kGravity = 9.81;  // sets a robot's natural pace, whatever its model's gravity
/// Rad/s: about where the motors of today's legged robots run out of voltage, and the margin below it.
constexpr double kMotorSpeed = 20, kMotorSpeedMargin = 6;

double hoverTolerance(const Stance& stance) { return std::max(size(stance), 0.2); }

}  // namespace

double size(const Stance& stance) { return std::max(stance.height, 0.02); }
double naturalPace(const Stance& stance) { return std::sqrt(kGravity * size(stance)); }
double naturalTime(const Stance& stance) { return std::sqrt(size(stance) / kGravity); }

/// Feet take turns from front to back and from side to side.
std::vector<double> alternatingPhases(const Stance& stance) {
  std::vector<double> phases;
  for (const Vec3d& place : stance.footPlaces) {
    const auto ahead = std::ranges::count_if(stance.footPlaces, [&](const Vec3d& other) {
      return (other.y > 0) == (place.y > 0) && other.x > place.x;
    });
    phases.push_back((ahead + (place.y > 0)) % 2 == 0 ? 0 : 0.5);
  }
  return phases;
}

/// At no time on its side or at half its height, and not crouching its way along either.
void GoalBuilder::expectToStayUp(const Stance& stance) {
  for (Term& term : task_.terms) {
    if (term.name == "upright") term.limit = 1;
    if (term.name == "no_falling") term.limit = 0.25 * size(stance);
  }
  if (!stance.feet.empty()) expectOnAverage("no_falling", 0.05 * size(stance), Measure::Average);
}

/// The root near its standing height and level, and the limbs near their pose. Motors that have to stride get
/// servos, which take up most of what the model gets wrong.
Stance GoalBuilder::keepStanding(const std::vector<double>& qpos, bool strides) {
  chooseActions(qpos);
  if (strides) useServos(qpos);
  Stance stance(robot_, anatomy_, qpos);
  const FrameId root = anatomy_.rootFrame();
  const Quatd toRoot = robot_.pose(root).quat.inverse();
  // A robot with no feet flies, swims or rolls where it is.
  const double height = stance.feet.empty() ? robot_.pose(root).pos.z : stance.ground + 0.97 * stance.height;
  add({.name = "height",
       .residual = Residual::Height,
       .weight = stance.feet.empty() ? 30 : std::max(30.0, 8 / square(size(stance))),
       .target = constant({height}),
       .frame = root});

  if (!stance.feet.empty()) {
    // A tall robot falls slowly, and must look far enough ahead to see it.
    const double stride = std::round(22 * naturalTime(stance)) / 10;
    task_.optimizer.window = std::max(task_.optimizer.window, stride);
    task_.optimizer.timestep = coarseTimestep(*simulatedModel(task_), task_.optimizer.window);
    // A short window would gladly buy speed with a stumble.
    add({.name = "no_falling",
         .residual = Residual::Height,
         .norm = Norm::Below,
         .weight = 500 / square(size(stance)),
         .target = constant({stance.ground + 0.75 * stance.height}),
         .frame = root});
  }

  std::vector<int> hinges = anatomy_.rootJoints;
  std::erase_if(hinges, [&](int joint) { return model_.joints[joint].type != JointType::Hinge; });
  if (!hinges.empty()) {
    // The joints' own angles count whole turns, so a somersault does not pay.
    add({.name = "upright",
         .residual = Residual::JointPosition,
         .weight = 10,
         .target = constant(positionsOf(model_, hinges, qpos)),
         .joints = hinges});
  } else {
    add({.name = "upright",
         .residual = Residual::Upright,
         .weight = 10,
         .frame = root,
         .axis = toRoot * Vec3d{0, 0, 1}});
  }
  std::vector<int> limbs = anatomy_.postureJoints;
  std::erase_if(limbs, [&](int joint) { return isWheel(model_, stance, joint); });
  if (!limbs.empty()) keepPosture(limbs, qpos);
  add({.name = "effort", .residual = Residual::Effort, .weight = 0.1});
  return stance;
}

void GoalBuilder::keepPosture(const std::vector<int>& limbs, const std::vector<double>& qpos) {
  add({.name = "posture",
       .residual = Residual::JointPosition,
       .weight = 0.3,
       .target = constant(positionsOf(model_, limbs, qpos)),
       .joints = limbs});
  add({.name = "joint_speed", .residual = Residual::JointSpeed, .weight = 0.001, .joints = limbs});
}

bool GoalBuilder::turnsFreely() const {
  return !anatomy_.rootJoints.empty() && model_.joints[anatomy_.rootJoints[0]].type == JointType::Free;
}

void GoalBuilder::forward() {
  const bool slides = std::ranges::any_of(model_.joints, [&](const Joint& joint) {
    return joint.body == anatomy_.root && (joint.type == JointType::Free || joint.type == JointType::Slide);
  });
  if (!slides) {
    throw InputError(
        {model_.path},
        "--goal forward needs a robot whose root has a free or a slide joint; "
        "one that is fixed can reach, or take a pose. --floating frees the base of a URDF robot");
  }
  if (goal_.heading && !turnsFreely())
    throw InputError({model_.path}, "--heading needs a robot whose root has a free joint");
  const std::vector<double> qpos = holdablePose(model_, task_.start.qpos);
  const Stance stance(robot_, anatomy_, qpos);
  const double pace = naturalPace(stance), heading = goal_.heading.value_or(0);
  const double speed = goal_.speed.value_or(std::round(5 * pace) / 10);
  // Beyond its natural pace a robot must bound or gallop, and is better left to find out how.
  const bool strides =
      turnsFreely() && stance.feet.size() >= 2 && speed != 0 && std::abs(speed) < pace &&
      !anatomy_.postureJoints.empty() &&
      std::ranges::none_of(anatomy_.postureJoints, [&](int joint) { return isWheel(model_, stance, joint); });
  keepStanding(qpos, strides);
  const FrameId root = anatomy_.rootFrame();
  task_.title = fmt::format("{} goes forward at {:g} m/s", model_.name, speed);
  // At a slow pace the error is small in m/s, and would lose to the other terms.
  task_.terms.insert(task_.terms.begin(),
                     {.name = "speed",
                      .residual = Residual::CentreOfMassVelocity,
                      .weight = std::clamp(4 / square(speed), 1.5, 4.0),
                      .target = constant({speed * std::cos(heading), speed * std::sin(heading), 0}),
                      .scale = {1, 1, 0},
                      .frame = root});
  expectOnAverage("speed", std::max(0.25 * std::abs(speed), 0.03 * pace), Measure::SignedAverage);
  expectToStayUp(stance);
  if (stance.feet.empty()) expectAtEnd("height", hoverTolerance(stance));
  if (strides) task_.terms[0].ramp = roundedToTwoDigits(std::min(2 * naturalTime(stance), task_.seconds / 4));
  if (turnsFreely()) face(stance);
  if (!strides) return;
  alternateFeet(stance);
  walkLikeAMachine(stance);
}

/// A heading that is asked for is that of the robot's front, which points along +x at qpos0.
void GoalBuilder::face(const Stance& stance) {
  const FrameId root = anatomy_.rootFrame();
  const Quatd turn = robot_.pose(root).quat;
  Term term{.name = "heading", .residual = Residual::Heading, .weight = 2, .frame = root};
  term.axis = turn.inverse() * Vec3d{1, 0, 0};
  if (goal_.heading) {
    term.axis = HostRobot(model_).pose(root).quat.inverse() * Vec3d{1, 0, 0};
    const double first = std::atan2((turn * term.axis).y, (turn * term.axis).x);
    const double way = std::remainder(*goal_.heading - first, 2 * kPi<double>);
    const double seconds = std::min(4 * naturalTime(stance) * std::abs(way), task_.seconds / 2);
    const bool turns = seconds > task_.interval && !goal_.forPolicy;
    term.target =
        turns ? Track{{0, roundedToTwoDigits(seconds)}, {first, first + way}} : constant({first + way});
    term.weight = 10;
    task_.terms[0].ramp = std::max(task_.terms[0].ramp, term.target.times.back());
    expectAtEnd("heading", 0.3);
  }
  add(term);
}

void GoalBuilder::alternateFeet(const Stance& stance) {
  Term term{.name = "gait", .residual = Residual::Gait, .feet = stance.feet};
  term.gait = {.period = 2.5 * naturalTime(stance),
               .lift = (stance.feet.size() > 2 ? 0.25 : 0.08) * size(stance)};
  // A foot that stays down costs the same whatever its lift, or a biped would lean and not step.
  term.weight = 1.25 / square(term.gait.lift);
  term.gait.phases = alternatingPhases(stance);
  for (const Vec3d& place : stance.footPlaces) term.target.values.push_back(place.z);
  add(term);
}

/// What an engineer asks of a gait before it goes on a machine.
void GoalBuilder::walkLikeAMachine(const Stance& stance) {
  Term& posture = *std::ranges::find(task_.terms, "posture", &Term::name);
  std::vector<int> hinges;
  for (const int index : posture.joints) {
    // Arms that flail would stand in for balance.
    const Joint& joint = model_.joints[index];
    posture.scale.insert(posture.scale.end(), dofCount(joint.type), bearsFoot(stance, joint.body) ? 1 : 3);
    if (joint.type == JointType::Hinge) hinges.push_back(index);
  }
  if (goal_.forPolicy) return;
  if (!hinges.empty()) {
    add({.name = "motor_speed", .residual = Residual::JointSpeed, .joints = hinges});
    bound("motor_speed", -kMotorSpeed, kMotorSpeed, kMotorSpeedMargin);
    // A plan that spends its margin leaves none for the feedback on another model.
    task_.terms.back().weight = 10;
  }
  // Light legs follow every jerk of their setpoints, and overshoot on another model. A biped needs those
  // jerks to keep its balance.
  if (!isBiped(stance)) add({.name = "smoothness", .residual = Residual::Smoothness, .weight = 3});

  const Feet feet = feetOf(stance);
  double clearance = 0.08 * size(stance);
  std::vector<FrameId> others;
  bool costly = false;
  for (const int geom : anatomy_.geoms) {
    const FrameId body{FrameKind::Body, model_.geoms[geom].body};
    costly |= !isRound(model_.geoms[geom].type) && std::ranges::count(feet.soles, geom) == 0;
    if (std::ranges::count(feet.bodies, body.id) > 0) continue;
    if (others.empty() || others.back() != body) others.push_back(body);
    clearance = std::min(clearance, (robot_.bottom(geom) - feet.bottom) / 2);
  }
  const std::vector<FrameId> ground = nearSurroundings();
  const GeomPairs pairs(model_);
  std::erase_if(others, [&](FrameId body) {
    return std::ranges::all_of(
        ground, [&](FrameId geom) { return pairs.between(geomsOf(model_, body), {geom.id}).empty(); });
  });
  if (others.empty()) return;
  add({.name = "feet_only", .unit = "m"},
      fmt::format("distance({}, {}, {:.2g})", namesOf(others), namesOf(ground), 1.5 * clearance));
  bound("feet_only", 0, kInfinity<double>, clearance);
  if (!costly || model_.historySize > 0) return;

  // That constraint stands in for the other colliders while searching.
  searchOnSoles(feet);
  keepFeetApart(stance, stance.feet, 200);
}

bool GoalBuilder::bearsFoot(const Stance& stance, int body) const {
  return std::ranges::any_of(stance.feet,
                             [&](FrameId foot) { return isBelow(model_, model_.geoms[foot.id].body, body); });
}

Feet GoalBuilder::feetOf(const Stance& stance) const {
  Feet feet{.bottom = kInfinity<double>};
  for (const int geom : anatomy_.geoms) feet.bottom = std::min(feet.bottom, robot_.bottom(geom));
  const auto isWithin = [&](int geom, double share) {
    return robot_.bottom(geom) - feet.bottom < share * size(stance);
  };
  for (const int geom : anatomy_.geoms) {
    if (isWithin(geom, 0.02)) feet.bodies.push_back(model_.geoms[geom].body);
  }
  for (const FrameId foot : stance.feet) feet.bodies.push_back(model_.geoms[foot.id].body);
  for (const int geom : anatomy_.geoms) {
    const bool ofFoot = std::ranges::count(feet.bodies, model_.geoms[geom].body) > 0;
    if (ofFoot && (isWithin(geom, 0.08) || isRound(model_.geoms[geom].type))) feet.soles.push_back(geom);
  }
  return feet;
}

void GoalBuilder::searchOnSoles(const Feet& feet) {
  task_.optimizer.colliders = feet.soles;
  for (const FrameId geom : surroundings()) task_.optimizer.colliders.push_back(geom.id);
}

/// Two legs that cannot collide would cross.
void GoalBuilder::keepFeetApart(const Stance& stance, const std::vector<FrameId>& feet, double weight) {
  if (feet.size() != 2) return;
  const Vec3d apart = robot_.pose(feet[0]).pos - robot_.pose(feet[1]).pos;
  const Vec3d across = robot_.pose(anatomy_.rootFrame()).quat.inverse() * normalized(apart);
  add({.name = "stride_width",
       .norm = Norm::Below,
       .weight = weight / square(size(stance)),
       .target = constant({roundedToTwoDigits(0.8 * norm(apart))}),
       .unit = "m"},
      fmt::format("dot(local({}, pos({}) - pos({})), [{:.2f}, {:.2f}, {:.2f}])", nameOf(anatomy_.rootFrame()),
                  nameOf(feet[0]), nameOf(feet[1]), across.x, across.y, across.z));
}

void GoalBuilder::keepBalance(const Stance& stance) {
  add({.name = "still",
       .residual = Residual::CentreOfMassVelocity,
       .scale = {1, 1, 0.3},
       .frame = anatomy_.rootFrame()});
  if (stance.feet.empty()) return;
  add({.name = "balance",
       .residual = Residual::Balance,
       .weight = 20 / square(size(stance)),
       .frame = anatomy_.rootFrame(),
       .feet = stance.feet});
}

void GoalBuilder::stand() {
  task_.title = model_.name + " stands";
  if (!anatomy_.floating) return holdPose(holdablePose(model_, model_.qpos0));
  const Stance stance = keepStanding(holdablePose(model_, model_.qpos0));
  keepBalance(stance);
  expectAtEnd("height", stance.feet.empty() ? hoverTolerance(stance) : 0.15 * size(stance));
  expectAtEnd("upright", 0.4);
  expectAtEnd("still", 0.15 * naturalPace(stance));
  // This is for a robot that has to get up too, to which that term would be all that counts.
  std::erase_if(task_.terms, [](const Term& term) { return term.name == "no_falling"; });
}

void GoalBuilder::reachStanding() {
  const Stance stance = keepStanding(holdablePose(model_, task_.start.qpos));
  keepBalance(stance);
  if (!stance.feet.empty()) expectToStayUp(stance);
  if (stance.feet.empty()) std::erase_if(task_.terms, [](const Term& term) { return term.name == "height"; });
}

}  // namespace kinegraph

#include "sim/task/goal.hpp"

#include <cmath>
#include <numeric>

#include "sim/model/mocap.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/host_robot.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/names.hpp"
#include "sim/task/search_step.hpp"

namespace kinegraph {
namespace {

constexpr double kGravity = 9.81;  // sets a robot's natural pace, whatever its model's gravity

Track constant(std::vector<double> values) { return {.values = std::move(values)}; }

double roundedToTwoDigits(double value) { return std::stod(fmt::format("{:.2g}", value)); }

void checkPositions(const Model& model, const std::vector<double>& qpos, const std::string& flag) {
  if (std::ssize(qpos) == model.nq) return;
  throw InputError(
      fmt::format("{} has {} numbers, but the model has {} joint positions", flag, qpos.size(), model.nq));
}

/// A flag of another goal would be ignored.
void checkFlags(const Goal& goal, GoalKind kind) {
  const auto belongs = [&](bool given, const char* flag, GoalKind owner, const char* name) {
    if (given && kind != owner) throw InputError(fmt::format("{} goes with --goal {}", flag, name));
  };
  belongs(goal.speed.has_value(), "--speed", GoalKind::Forward, "forward");
  belongs(!goal.frame.empty(), "--frame", GoalKind::Reach, "reach");
  belongs(!goal.target.empty(), "--target", GoalKind::Reach, "reach");
  belongs(!goal.qpos.empty(), "--qpos", GoalKind::Pose, "pose");
  belongs(!goal.keyframe.empty(), "--keyframe", GoalKind::Pose, "pose");
}

/// What a mocap body is welded to cannot move without it.
std::vector<MocapMotion> mocapMotionsFor(const Model& model, const Goal& goal,
                                         const std::vector<double>& qpos) {
  if (goal.mocap) return *goal.mocap;
  const GoalKind kind = kindOfGoal(model, goal);
  std::vector<MocapMotion> motions;
  if (kind != GoalKind::Reach && kind != GoalKind::Pose) return motions;
  for (const MocapWeld& weld : mocapWelds(model)) {
    const MocapMode mode =
        kind == GoalKind::Pose && weld.holdsOrientation ? MocapMode::Pose : MocapMode::Position;
    if (std::ranges::count(motions, weld.mocap, &MocapMotion::body) == 0)
      motions.push_back(defaultMocapMotion(model, qpos, weld.mocap, mode));
  }
  return motions;
}

/// The first body that is welded to a steered one, or kNone.
int carriedBody(const Model& model, const std::vector<MocapMotion>& motions) {
  for (const MocapWeld& weld : mocapWelds(model)) {
    const auto motion = std::ranges::find(motions, weld.mocap, &MocapMotion::body);
    if (motion != motions.end() && motion->axes() > 0) return weld.body;
  }
  return kNone;
}

class GoalBuilder {
 public:
  GoalBuilder(std::shared_ptr<const Model> model, const Goal& goal)
      : model_(*model), goal_(goal), robot_(model_), anatomy_(model_) {
    task_.model = std::move(model);
    task_.start = requestedStart(model_, goal).value_or(restState(model_));
    task_.seconds = goal.seconds.value_or(task_.seconds);
    mocap_ = mocapMotionsFor(model_, goal, task_.start.qpos);
    carried_ = carriedBody(model_, mocap_);
    anatomy_ = Anatomy(model_, carried_);
    // Actuators on the world alone, such as a magnet, move whatever the goal names.
    if (carried_ == kNone && !anatomy_.actuated && !goal.frame.empty())
      anatomy_ = Anatomy(model_, bodyOf(model_, findFrame(model_, goal.frame, {model_.path})));
  }

  Task build() {
    const GoalKind kind = kindOfGoal(model_, goal_);
    checkFlags(goal_, kind);
    if (kind == GoalKind::Forward) forward();
    if (kind == GoalKind::Stand) stand();
    if (kind == GoalKind::Reach) reach();
    if (kind == GoalKind::Pose) pose();
    for (Term& term : task_.terms) {
      if (term.target.values.empty()) term.target.values.resize(targetWidth(task_, term));
    }
    std::erase_if(task_.terms, [&](const Term& term) { return rowCount(task_, term) == 0; });
    for (Outcome& outcome : task_.outcomes) outcome.within = roundedToTwoDigits(outcome.within);
    checkTask(task_, {model_.path});
    return task_;
  }

 private:
  void add(Term term) { task_.terms.push_back(std::move(term)); }

  /// The term must be within a bound at the end, and for long enough not to be passing through.
  void expectAtEnd(const std::string& term, double within) {
    task_.outcomes.push_back({term, {-std::min(task_.seconds / 8, 0.25)}, within});
  }

  /// Once the robot has got going.
  void expectOnAverage(const std::string& term, double within, Measure measure) {
    task_.outcomes.push_back({term, {-task_.seconds / 2}, within, measure});
  }

  /// At no time on its side or at half its height, and not crouching its way along either.
  void expectToStayUp(const Stance& stance) {
    for (Term& term : task_.terms) {
      if (term.name == "upright") term.limit = 1;
      if (term.name == "no_falling") term.limit = 0.25 * size(stance);
    }
    if (!stance.feet.empty()) expectOnAverage("no_falling", 0.05 * size(stance), Measure::Average);
  }

  /// Servos rest at `qpos`.
  void chooseActions(const std::vector<double>& qpos) {
    const bool fromKeyframe = !goal_.startKeyframe.empty();
    task_.actionSpace = defaultActionSpace(
        model_, qpos,
        fromKeyframe ? findKeyframe(model_, goal_.startKeyframe, {}).ctrl : std::vector<double>());
    setMocapMotions(task_, mocap_);
  }

  /// `qpos` if the robot can hold it; else the first keyframe that it can, or `qpos` bent to its limits.
  std::vector<double> holdablePose(const std::vector<double>& qpos) {
    if (withinLimits(model_, qpos) == qpos) return qpos;
    for (const Keyframe& keyframe : model_.keyframes) {
      if (withinLimits(model_, keyframe.qpos) == keyframe.qpos) return keyframe.qpos;
    }
    return bentToLimits(robot_, anatomy_, qpos);
  }

  /// The root near its standing height and level, and the limbs near their pose.
  Stance keepStanding(const std::vector<double>& qpos) {
    chooseActions(qpos);
    Stance stance(robot_, anatomy_, qpos);
    const FrameId root = anatomy_.rootFrame();
    const Quatd toRoot = robot_.pose(root).quat.inverse();
    // A robot with no feet flies, swims or rolls where it is.
    const double height =
        stance.feet.empty() ? robot_.pose(root).pos.z : stance.ground + 0.97 * stance.height;
    add({.name = "height",
         .residual = Residual::Height,
         .weight = stance.feet.empty() ? 30 : std::max(30.0, 8 / square(size(stance))),
         .target = constant({height}),
         .frame = root});

    if (!stance.feet.empty()) {
      // A tall robot falls slowly, and must look far enough ahead to see it.
      const double stride = std::round(22 * std::sqrt(size(stance) / kGravity)) / 10;
      task_.optimizer.window = std::max(task_.optimizer.window, stride);
      task_.optimizer.timestep = coarseTimestep(*task_.model, task_.optimizer.window);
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
    rolls_ = std::erase_if(limbs, [&](int joint) { return isWheel(model_, stance, joint); }) > 0;
    if (!limbs.empty()) keepPosture(limbs, qpos);
    add({.name = "effort", .residual = Residual::Effort, .weight = 0.1});
    return stance;
  }

  void keepPosture(const std::vector<int>& limbs, const std::vector<double>& qpos) {
    add({.name = "posture",
         .residual = Residual::JointPosition,
         .weight = 0.3,
         .target = constant(positionsOf(model_, limbs, qpos)),
         .joints = limbs});
    add({.name = "joint_speed", .residual = Residual::JointSpeed, .weight = 0.001, .joints = limbs});
  }

  /// The length by which paces and errors are judged.
  static double size(const Stance& stance) { return std::max(stance.height, 0.02); }

  static double naturalPace(const Stance& stance) { return std::sqrt(kGravity * size(stance)); }
  static double hoverTolerance(const Stance& stance) { return std::max(size(stance), 0.2); }

  bool turnsFreely() const {
    return !anatomy_.rootJoints.empty() && model_.joints[anatomy_.rootJoints[0]].type == JointType::Free;
  }

  void forward() {
    const bool slides = std::ranges::any_of(model_.joints, [&](const Joint& joint) {
      return joint.body == anatomy_.root && (joint.type == JointType::Free || joint.type == JointType::Slide);
    });
    if (!slides) {
      throw InputError(
          {model_.path},
          "--goal forward needs a robot whose root has a free or a slide joint; "
          "one that is fixed can reach, or take a pose. --floating frees the base of a URDF robot");
    }
    const Stance stance = keepStanding(holdablePose(task_.start.qpos));
    const double pace = naturalPace(stance);
    const double speed = goal_.speed.value_or(std::round(5 * pace) / 10);
    const FrameId root = anatomy_.rootFrame();
    task_.title = fmt::format("{} goes forward at {:g} m/s", model_.name, speed);
    // At a slow pace the error is small in m/s, and would lose to the other terms.
    task_.terms.insert(task_.terms.begin(), {.name = "speed",
                                             .residual = Residual::CentreOfMassVelocity,
                                             .weight = std::clamp(4 / square(speed), 1.5, 4.0),
                                             .target = constant({speed, 0, 0}),
                                             .scale = {1, 1, 0},
                                             .frame = root});
    expectOnAverage("speed", std::max(0.25 * std::abs(speed), 0.03 * pace), Measure::SignedAverage);
    expectToStayUp(stance);
    if (stance.feet.empty()) expectAtEnd("height", hoverTolerance(stance));
    if (!turnsFreely()) return;
    add({.name = "heading",
         .residual = Residual::Heading,
         .weight = 2,
         .frame = root,
         .axis = robot_.pose(root).quat.inverse() * Vec3d{1, 0, 0}});
    // Beyond its natural pace a robot must bound or gallop, and is better left to find out how.
    if (!rolls_ && stance.feet.size() >= 2 && speed != 0 && std::abs(speed) < pace) alternateFeet(stance);
  }

  /// Feet take turns from front to back and from side to side: a walk on two, a trot on four, a tripod on
  /// six.
  void alternateFeet(const Stance& stance) {
    Term term{
        .name = "gait", .residual = Residual::Gait, .weight = 20 / square(size(stance)), .feet = stance.feet};
    term.gait = {.period = 2.5 * std::sqrt(size(stance) / kGravity),
                 .lift = (stance.feet.size() > 2 ? 0.25 : 0.08) * size(stance)};
    for (const Vec3d& place : stance.footPlaces) {
      const auto ahead = std::ranges::count_if(stance.footPlaces, [&](const Vec3d& other) {
        return (other.y > 0) == (place.y > 0) && other.x > place.x;
      });
      term.gait.phases.push_back((ahead + (place.y > 0)) % 2 == 0 ? 0 : 0.5);
      term.target.values.push_back(place.z);
    }
    add(term);
  }

  void keepBalance(const Stance& stance) {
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

  void stand() {
    task_.title = model_.name + " stands";
    if (!anatomy_.floating) return holdPose(holdablePose(model_.qpos0));
    const Stance stance = keepStanding(holdablePose(model_.qpos0));
    keepBalance(stance);
    expectAtEnd("height", stance.feet.empty() ? hoverTolerance(stance) : 0.15 * size(stance));
    expectAtEnd("upright", 0.4);
    expectAtEnd("still", 0.15 * naturalPace(stance));
    // This is for a robot that has to get up too, to which that term would be all that counts.
    std::erase_if(task_.terms, [](const Term& term) { return term.name == "no_falling"; });
  }

  /// The last site beyond the last joint, since sites mark tool tips; else that joint's body. A hand
  /// that is welded to a mocap body is the end, whatever fingers it has.
  FrameId farEnd() const {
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
  Vec3d someTarget(const FrameId& frame) {
    std::vector<double> bent = holdablePose(task_.start.qpos);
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

  void reach() {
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
  }

  void reachStanding() {
    const Stance stance = keepStanding(holdablePose(task_.start.qpos));
    keepBalance(stance);
    if (!stance.feet.empty()) expectToStayUp(stance);
    if (stance.feet.empty())
      std::erase_if(task_.terms, [](const Term& term) { return term.name == "height"; });
  }

  /// A servo's effort is no cost, since it would pull the arm back to where it began; its jerks are.
  void spareEffort() {
    Term effort{.name = "effort", .residual = Residual::Effort, .weight = 0.01};
    for (int u = 0; u < model_.nu(); ++u) effort.scale.push_back(isPositionServo(model_, u) ? 0 : 1);
    effort.scale.resize(task_.actionSpace.size(), 1);
    if (std::ranges::count(effort.scale, 1) > 0) add(effort);
    if (std::ranges::count(effort.scale, 0) > 0 || task_.steeringCount() > 0)
      add({.name = "smoothness", .residual = Residual::Smoothness, .weight = 10});
  }

  void pose() {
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
  double poseTolerance(const std::vector<double>& qpos) const {
    double way = 0, play = 0;  // squared
    for (const Joint& joint : model_.joints) {
      const double *from = &task_.start.qpos[joint.qposAddress], *to = &qpos[joint.qposAddress];
      const bool slides = joint.type == JointType::Slide;
      if (dofCount(joint.type) == 1) {
        way += square(slides || joint.range.limited ? *to - *from
                                                    : std::remainder(*to - *from, 2 * kPi<double>));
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

  void holdPose(const std::vector<double>& qpos) {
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
  }

  const Model& model_;
  const Goal& goal_;
  HostRobot robot_;
  Anatomy anatomy_;
  Task task_;
  std::vector<MocapMotion> mocap_;
  int carried_ = kNone;
  bool rolls_ = false;  // on wheels
};

}  // namespace

State restState(const Model& model) {
  return {model.qpos0, std::vector<double>(model.nv), std::vector<double>(model.na)};
}

std::optional<State> requestedStart(const Model& model, const Goal& goal) {
  if (!goal.startKeyframe.empty()) {
    const Keyframe keyframe = findKeyframe(model, goal.startKeyframe, {model.path});
    return State{keyframe.qpos, keyframe.qvel, keyframe.act};
  }
  if (goal.startQpos.empty()) return std::nullopt;
  checkPositions(model, goal.startQpos, "--start-qpos");
  State start = restState(model);
  start.qpos = goal.startQpos;
  return start;
}

std::shared_ptr<const Model> withRequestedMocap(std::shared_ptr<const Model> model, const Goal& goal) {
  if (goal.startKeyframe.empty()) return model;
  const Keyframe keyframe = findKeyframe(*model, goal.startKeyframe, {model->path});
  return withMocapAt(std::move(model), keyframe.mocap);
}

GoalKind kindOfGoal(const Model& model, const Goal& goal) {
  if (goal.kind) return *goal.kind;
  if (!goal.qpos.empty() || !goal.keyframe.empty()) return GoalKind::Pose;
  const bool reaches = !goal.frame.empty() || !goal.target.empty() || !mocapWelds(model).empty();
  return goal.speed || (!reaches && Anatomy(model).floating) ? GoalKind::Forward : GoalKind::Reach;
}

Task taskForGoal(std::shared_ptr<const Model> model, const Goal& goal) {
  const bool mayMoveMocap = !mocapWelds(*model).empty() || (goal.mocap && !goal.mocap->empty());
  if ((model->nu() == 0 && !mayMoveMocap) || model->nv == 0) {
    throw InputError({model->path},
                     "the model has no actuator on a moving body, so there is nothing to optimise");
  }
  return GoalBuilder(withRequestedMocap(std::move(model), goal), goal).build();
}

}  // namespace kinegraph

#include "sim/task/goal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/model/mocap.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/goal_builder.hpp"
#include "sim/task/mocap_motion.hpp"
#include "sim/task/names.hpp"
#include "sim/task/resting_start.hpp"
#include "sim/task/servo.hpp"

namespace kinegraph {
namespace {

constexpr size_t kMostNearGeoms = 256;

/// A flag of another goal would be ignored.
void checkFlags(const Goal& goal, GoalKind kind) {
  const auto belongs = [&](bool given, const char* flag, bool suits, const char* owner) {
    if (given && !suits) throw InputError(fmt::format("{} goes with --goal {}", flag, owner));
  };
  const bool places = kind == GoalKind::Reach || kind == GoalKind::Move;
  belongs(goal.speed.has_value(), "--speed", kind == GoalKind::Forward || kind == GoalKind::Joystick,
          "forward or joystick");
  belongs(goal.rough.has_value(), "--rough", kind == GoalKind::Joystick, "joystick");
  belongs(!goal.motion.empty(), "--motion", kind == GoalKind::Track, "track");
  belongs(goal.heading.has_value(), "--heading", kind == GoalKind::Forward, "forward");
  belongs(!goal.frame.empty(), "--frame", places, "reach or move");
  belongs(!goal.target.empty(), "--target", places, "reach or move");
  belongs(!goal.object.empty(), "--object", kind == GoalKind::Move, "move");
  belongs(!goal.turn.empty(), "--turn", kind == GoalKind::Move, "move");
  belongs(!goal.qpos.empty(), "--qpos", kind == GoalKind::Pose, "pose");
  belongs(!goal.keyframe.empty(), "--keyframe", kind == GoalKind::Pose, "pose");
}

/// What a mocap body is welded to cannot move without it.
std::vector<MocapMotion> mocapMotionsFor(const Model& model, const Goal& goal,
                                         const std::vector<double>& qpos) {
  if (goal.mocap) return *goal.mocap;
  const GoalKind kind = kindOfGoal(model, goal);
  std::vector<MocapMotion> motions;
  if (kind == GoalKind::Forward || kind == GoalKind::Stand || kind >= GoalKind::Joystick) return motions;
  for (const MocapWeld& weld : mocapWelds(model)) {
    const MocapMode mode =
        kind != GoalKind::Reach && weld.holdsOrientation ? MocapMode::Pose : MocapMode::Position;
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

}  // namespace

double roundedToTwoDigits(double value) { return std::stod(fmt::format("{:.2g}", value)); }

void checkPositions(const Model& model, const std::vector<double>& qpos, const std::string& flag) {
  if (std::ssize(qpos) == model.nq) return;
  throw InputError(
      fmt::format("{} has {} numbers, but the model has {} joint positions", flag, qpos.size(), model.nq));
}

GoalBuilder::GoalBuilder(std::shared_ptr<const Model> model, const Goal& goal)
    : model_(*model), goal_(goal), robot_(model_), anatomy_(model_) {
  task_.model = std::move(model);
  // An arm that is welded to a mocap body has to start where that is.
  const std::optional<State> asked = requestedStart(model_, goal);
  const Keyframe resting = asked || !mocapWelds(model_).empty() ? Keyframe{} : restingStart(model_);
  task_.start = asked.value_or(resting.qpos.empty() ? restState(model_)
                                                    : State{resting.qpos, resting.qvel, resting.act});
  startControls_ =
      goal.startKeyframe.empty() ? resting.ctrl : findKeyframe(model_, goal.startKeyframe, {}).ctrl;
  if (std::ranges::all_of(startControls_, [](double control) { return control == 0; }))
    startControls_ = hoveringControls(model_, task_.start.qpos).value_or(startControls_);
  task_.seconds = goal.seconds.value_or(task_.seconds);
  mocap_ = mocapMotionsFor(model_, goal, task_.start.qpos);
  carried_ = carriedBody(model_, mocap_);
  anatomy_ = Anatomy(model_, carried_);
  // Actuators on the world alone, such as a magnet, move whatever the goal names.
  if (carried_ == kNone && !anatomy_.actuated && !goal.frame.empty())
    anatomy_ = Anatomy(model_, bodyOf(model_, findFrame(model_, goal.frame, {model_.path})));
}

Task GoalBuilder::build() {
  const GoalKind kind = kindOfGoal(model_, goal_);
  checkFlags(goal_, kind);
  if (kind == GoalKind::Forward) forward();
  if (kind == GoalKind::Stand) stand();
  if (kind == GoalKind::Reach) reach();
  if (kind == GoalKind::Pose) pose();
  if (kind == GoalKind::Move) move();
  if (kind == GoalKind::Joystick) joystick();
  if (kind == GoalKind::Track) track();
  for (Term& term : task_.terms) {
    if (term.target.values.empty()) term.target.values.resize(targetWidth(task_, term));
  }
  std::erase_if(task_.terms, [&](const Term& term) { return rowCount(task_, term) == 0; });
  for (Outcome& outcome : task_.outcomes) outcome.within = roundedToTwoDigits(outcome.within);
  checkTask(task_, {model_.path});
  return task_;
}

void GoalBuilder::add(Term term, const std::string& expression) {
  term.residual = Residual::Expression;
  term.expression = compileExpression(expression, task_);
  add(std::move(term));
}

void GoalBuilder::bound(const std::string& term, double low, double high, double margin) {
  const auto found = std::ranges::find(task_.terms, term, &Term::name);
  Term constraint = *found;
  task_.terms.erase(found);
  constraint.norm = Norm::Bounds;
  constraint.low.assign(rowCount(task_, constraint), low);
  constraint.high.assign(constraint.low.size(), high);
  constraint.margin = roundedToTwoDigits(margin);
  add(std::move(constraint));
}

std::string GoalBuilder::nameOf(FrameId frame) const { return spelled(frameName(model_, frame)); }

std::string GoalBuilder::namesOf(const std::vector<FrameId>& parts) const {
  std::string text;
  for (const FrameId part : parts) text += (text.empty() ? "" : ", ") + nameOf(part);
  return parts.size() == 1 ? text : "[" + text + "]";
}

/// The term must be within a bound at the end, and for long enough not to be passing through.
void GoalBuilder::expectAtEnd(const std::string& term, double within) {
  task_.outcomes.push_back({term, {-std::min(task_.seconds / 8, 0.25)}, within});
}

/// Once the robot has got going.
void GoalBuilder::expectOnAverage(const std::string& term, double within, Measure measure) {
  task_.outcomes.push_back({term, {-task_.seconds / 2}, within, measure});
}

/// Servos rest at `qpos`.
void GoalBuilder::chooseActions(const std::vector<double>& qpos) {
  task_.actionSpace = defaultActionSpace(model_, qpos, startControls_);
  setMocapMotions(task_, mocap_);
}

void GoalBuilder::useServos(const std::vector<double>& qpos) {
  if (!goal_.forPolicy && model_.options.integrator != Integrator::RK4)
    addServos(model_, qpos, task_.actionSpace);
}

/// A servo's effort is no cost, since it would pull the arm back to where it began; its jerks are.
void GoalBuilder::spareEffort() {
  Term effort{.name = "effort", .residual = Residual::Effort, .weight = 0.01};
  for (const Action& action : task_.actionSpace.actions)
    effort.scale.push_back(isSetpoint(model_, action) ? 0 : 1);
  if (std::ranges::count(effort.scale, 1) > 0) add(effort);
  if (std::ranges::count(effort.scale, 0) > 0 || task_.steeringCount() > 0)
    add({.name = "smoothness", .residual = Residual::Smoothness, .weight = 10});
}

std::vector<FrameId> GoalBuilder::surroundings() const {
  std::vector<FrameId> geoms;
  for (int geom = 0; geom < std::ssize(model_.geoms); ++geom) {
    if (canCollide(model_, geom) && !isBelow(model_, model_.geoms[geom].body, anatomy_.root))
      geoms.push_back({FrameKind::Geom, geom});
  }
  return geoms;
}

std::vector<FrameId> GoalBuilder::nearSurroundings() {
  std::vector<FrameId> geoms = surroundings();
  if (geoms.size() <= kMostNearGeoms) return geoms;
  robot_.place(task_.start.qpos);
  std::vector<std::pair<double, int>> byDistance;
  const Vec3d root = robot_.pose(anatomy_.rootFrame()).pos;
  for (const FrameId geom : geoms) {
    const GeomType type = model_.geoms[geom.id].type;
    const bool wide = type == GeomType::Plane || type == GeomType::HeightField;
    byDistance.emplace_back(wide ? 0 : norm(robot_.pose(geom).pos - root) - norm(model_.geoms[geom.id].size),
                            geom.id);
  }
  std::ranges::sort(byDistance);
  geoms.resize(kMostNearGeoms);
  for (size_t i = 0; i < geoms.size(); ++i) geoms[i].id = byDistance[i].second;
  return geoms;
}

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
  if (goal.rough) return GoalKind::Joystick;
  if (!goal.motion.empty()) return GoalKind::Track;
  if (!goal.qpos.empty() || !goal.keyframe.empty()) return GoalKind::Pose;
  if (!goal.object.empty() || !goal.turn.empty()) return GoalKind::Move;
  const bool reaches = !goal.frame.empty() || !goal.target.empty() || !mocapWelds(model).empty();
  return goal.speed || goal.heading || (!reaches && Anatomy(model).floating) ? GoalKind::Forward
                                                                             : GoalKind::Reach;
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

// What a robot is to do, as plain data: docs/tasks.md describes each field under its key in a task file.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/mjcf/portable_model.hpp"
#include "sim/model/model.hpp"
#include "sim/task/expression.hpp"
#include "sim/task/methods.hpp"
#include "sim/task/term_kinds.hpp"

namespace kinegraph {

/// A value in time: straight from each waypoint to the next, and constant before the first and after the
/// last.
struct Track {
  std::vector<double> times{0};  // rising
  std::vector<double> values;    // [times][width]

  int width() const { return static_cast<int>(values.size() / times.size()); }
  std::vector<double> at(double time) const;
};

/// q and -q are one rotation, but only the nearer of them may be interpolated to.
void alignQuaternions(Track& track, int column);

struct Span {
  double from = 0, until = kInfinity<double>;  // seconds; a negative `from` counts back from the horizon
  bool final = false;                          // in place of those, the motion's last instant

  /// With `from` counted from the start.
  Span within(double horizon) const {
    return final ? Span{horizon, horizon} : Span{from < 0 ? std::max(horizon + from, 0.0) : from, until};
  }
  bool contains(double time) const { return time > from - 1e-9 && time < until + 1e-9; }
};

/// When each foot is in the air, and how high.
struct Gait {
  double period = 0.5;         // seconds
  double lift = 0.06;          // metres
  double stance = 0.5;         // the share of a period on the ground
  std::vector<double> phases;  // by foot, in periods
};

/// Costs `weight` times the norm of `scale` times the residual, for each second within `span`. A constraint
/// keeps each row of that from `low` to `high`.
struct Term {
  std::string name;
  Residual residual = Residual::Position;
  Norm norm = Norm::Quadratic;
  double weight = 1;
  double softness = 0.01;            // smooth L1 and L2 are quadratic within about this size
  double limit = kInfinity<double>;  // a longer scaled residual fails a motion, and ends an episode
  Span span;
  Track target;
  std::vector<double> scale;  // by row; empty for ones

  FrameId frame;
  std::optional<FrameId> relativeTo;
  Vec3d axis{0, 0, 1};  // in `frame`: what Upright keeps up and Heading points
  std::vector<FrameId> feet;
  std::vector<int> joints;
  int sensor = 0;
  bool wrap = false;       // whole turns of an unlimited hinge do not count
  double lookahead = 0.2;  // Balance: seconds of the centre of mass's velocity
  Gait gait;
  SharedExpression expression;
  std::string unit;   // of an expression, for people
  double period = 1;  // Loop: seconds before the end at which the state is the last one

  double ramp = 0;          // seconds in which the target rises from zero
  std::vector<int> stages;  // in which it counts; empty for all

  std::vector<double> low, high;  // by row
  std::optional<double> margin;   // within the bounds, where the optimiser begins to push back

  bool isConstraint() const { return norm == Norm::Bounds; }
};

/// A part of a motion with terms of its own. The next begins once `until` holds; if `during` fails, the
/// motion goes back to the stage `otherwise`. Either may be null.
struct TaskStage {
  std::string name;
  SharedExpression until, during;
  int otherwise = 0;
};

struct StageStart {
  int stage = 0;
  double time = 0;

  bool operator==(const StageStart&) const = default;
};

/// A mocap body follows waypoints, or the optimiser steers its position, or that and its orientation.
enum class MocapMode { Waypoints, Position, Pose };

struct MocapMotion {
  int body = 0;
  MocapMode mode = MocapMode::Waypoints;
  Track waypoints;                      // a position and a unit quaternion each
  std::array<double, 3> low{}, high{};  // the box in the world that a steered body stays in
  double speed = 1, turnSpeed = 3;      // its greatest along and about each axis

  /// The number of its actions.
  int axes() const { return 3 * static_cast<int>(mode); }
};

/// A driven actuator: ctrl = rest + scale * action, within [low, high]. The velocities of steered mocap
/// bodies count as controls after the model's own, and their actions come last.
struct Action {
  int actuator = 0;  // into Model::controls, of which a pid or a DC motor may have several
  double low = -1, high = 1;
  double scale = 1;
  /// Of a servo that stands before a motor (servo.hpp), whose setpoint is then the control.
  double stiffness = 0, damping = 0;

  bool hasServo() const { return stiffness > 0; }
  bool isFixed() const { return low == high; }
  bool operator==(const Action&) const = default;
};

struct ActionSpace {
  std::vector<Action> actions;
  std::vector<double> rest;  // by control; actuators that are not driven stay here
  bool spline = false;       // controls run straight from one action to the next, rather than being held

  int size() const { return static_cast<int>(actions.size()); }
  bool operator==(const ActionSpace&) const = default;
};

constexpr int kMostMotionTries = 1000;

/// What is left out suits the method and the device.
struct OptimizerSettings {
  Method method = Method::Hybrid;
  double window = 0.6;             // seconds planned at a time; 0 for the whole horizon
  double commit = 0.1;             // seconds by which the window moves on
  std::optional<double> coast;     // the same, once the motion has come to meet its outcomes
  std::optional<double> timestep;  // of the physics in a window's search; see search_step.hpp
  std::vector<int> colliders;      // the moving geoms that touch anything in a window's search; empty for all
  std::optional<int> iterations;   // for each place of the window
  std::optional<int> refinements;  // iterations on the whole horizon
  int tries = 1;                   // the most motions that are planned, until one holds in its trials
  std::optional<int> worlds;       // perturbed plans in an iteration
  std::optional<int> starts;       // plans that iLQG improves side by side
  std::optional<int> ilqgSteps;    // in an iteration
  double knotSpacing = 0.1;        // seconds, of the splines that perturb and update plans
  double noise = 0.3;              // in actions
  double rate = 0.1;               // Adam's, in actions
  std::uint64_t seed = 0;

  bool operator==(const OptimizerSettings&) const = default;
};

constexpr int kMostTrials = 10'000;

/// How far the real robot may be from its model, either way.
struct Uncertainty {
  double mass = 0.1;              // as a share, for each body
  double friction = 0.2;          // as a share, for all geoms together
  std::vector<double> frictions;  // the least and the greatest sliding friction, in place of that share
  double payload = 0;             // on the root, from none, as a share of the robot's mass
  double centre = 0;              // metres, of the root's centre of mass along each axis
  double gains = 0.05;            // as a share, for each actuator
  double damping = 0;             // as a share, for all joints together
  double delay = 0;               // seconds, from none
  double joints = 0.005;          // radians, of each hinge at the start
  double objects = 0.002;         // metres, of each loose body at the start
  std::optional<int> variants;    // worlds that a plan is made across, the model's own among them
  int trials = 20;                // fresh ones that a motion is tried in
  double share = 0.8;             // of those, that must meet every outcome

  bool operator==(const Uncertainty&) const = default;
};

enum class Learner { Shac, Ppo };

/// For a method that trains a policy, which also reads the optimiser's worlds, refinements and seed.
struct PolicySettings {
  Learner learner = Learner::Shac;
  std::vector<int> actor{128, 64, 32}, critic{64, 64};  // the widths of hidden layers
  double window = 0.64;                                 // seconds that the worlds go on in one step
  double episode = 5;                                   // seconds, on average
  double discount = 0.99;                               // for each interval
  double rate = 2e-3;
  double noise = 0.3;          // on the network's outputs
  double clip = 3;             // SHAC: the longest gradient by a state, in usual ones
  double divergence = 0.02;    // PPO: of the actions after a step from those before, in nats
  int epochs = 4;              // PPO: passes over a window
  double spread = 0.1;         // of first states, in radians or metres
  double push = 0.2;           // m/s
  std::vector<double> speeds;  // the least and the greatest that are commanded; or empty
  std::optional<bool> observesPlace;
  bool mirror = false;  // left and right learn as one
  /// [levels][x, y, z]: shifts of the start to ever harder ground. A world moves up as it survives.
  std::vector<double> course;

  bool operator==(const PolicySettings&) const = default;
};

/// Something that a policy sees. With no sensor and no expression, its name says what (observations.hpp).
struct Observation {
  std::string name;
  std::string sensor, expression;
  double noise = 0;  // uniform, either way
  int history = 1;   // the number of its latest values
  bool criticOnly = false;

  bool operator==(const Observation&) const = default;
};

/// What a joystick asks for: forward and sideways in m/s, and turning in rad/s.
using Twist = std::array<double, 3>;

/// Training draws them, and every other motion follows the script.
struct Commands {
  Twist low{}, high{};
  double every = 4;     // seconds between draws, on average
  double still = 0.15;  // the share of draws that are all zero
  Track script{.values = {0, 0, 0}};
};

/// Of a residual over a span: its largest length, the mean of its length, or the length of its mean.
enum class Measure { Largest, Average, SignedAverage };

/// What a finished motion must achieve: a measure of a term's scaled residual is within a bound.
struct Outcome {
  std::string term;
  Span span;
  double within = 0;
  Measure measure = Measure::Largest;
};

struct State {
  std::vector<double> qpos, qvel, act;

  bool operator==(const State&) const = default;
};

struct Task {
  std::string title;
  std::shared_ptr<const Model> model;
  std::shared_ptr<const PortableModel> modelFiles;  // for saved runs to carry; may be null
  std::vector<std::string> referenceFiles;          // that the terms' targets were read from
  State start;
  double seconds = 3;
  double interval = 0.02;     // between actions; rounded to whole physics steps
  double finalSeconds = 0.2;  // the last state of a plan counts for this much longer
  double period = 0;          // seconds of one turn of `phase`; 0 for that of the first gait
  ActionSpace actionSpace;
  std::vector<MocapMotion> mocap;  // of the bodies that move; set by `setMocapMotions`
  OptimizerSettings optimizer;
  PolicySettings policy;
  std::vector<Observation> observations;  // the critic's own last; with none, a policy sees the state
  std::optional<Commands> commands;
  Uncertainty uncertainty;
  Track guess;             // actions to start the search from, as far as they go; may have no values
  Track guessedPositions;  // qpos at the same times, along which episodes begin; may have no values
  std::vector<TaskStage> stages;
  /// When one motion's stages begin; in no file. With none, the first goes on for ever.
  std::vector<StageStart> timetable;
  std::vector<Term> terms;  // the constraints last
  std::vector<Outcome> outcomes;

  int stepsPerInterval() const;
  double intervalSeconds() const { return stepsPerInterval() * model->options.timestep; }
  /// The nearest whole number of intervals, and one at least.
  int intervalsIn(double duration) const;
  int intervals() const { return intervalsIn(seconds); }
  int steps() const { return intervals() * stepsPerInterval(); }
  /// `seconds`, as it is rounded.
  double horizon() const { return intervals() * intervalSeconds(); }
  bool trainsPolicy() const { return infoOf(optimizer.method).trainsPolicy; }
  /// The coordinates of the steered mocap bodies. Each adds an action, a control and an activation.
  int steeringCount() const;
  /// Whether the cost or the controls of an interval depend on the action before it.
  bool remembersAction() const;
  /// `period`, or the first gait's, or 0.
  double phasePeriod() const;
  /// By Clock.
  std::array<double, kClockCount> clocksAt(double time) const;
  StageStart stageAt(double time) const;
  /// Whether the time is within the term's span and stages.
  bool counts(const Term& term, double time) const;
};

std::string unitOf(const Task& task, const Term& term);
int rowCount(const Task& task, const Term& term);
int targetWidth(const Task& task, const Term& term);
/// Where each quaternion begins in a row of the term's target.
std::vector<int> quaternionColumns(const Task& task, const Term& term);
bool hasZeroQuaternion(const Task& task, const Term& term);
/// The term's target, with the lift of a gait's feet.
std::vector<double> targetAt(const Term& term, double time);
/// A constraint's row, in its unit.
double marginOf(const Term& constraint, int row);
/// The model's own that the term reads, or those that its expression has made up.
std::vector<Sensor> sensorsOf(const Task& task, const Term& term);
/// Whether a term depends on the action at its instant, and so has no part in a motion's last.
bool readsAction(const Task& task, const Term& term);
/// Why no term can read it, if so.
std::optional<std::string> whyUnreadable(const Sensor& sensor);
/// Puts a term after the others of its kind, and returns its place.
int addTerm(Task& task, Term term);
/// Compiles the task's expressions again, for other actions.
void recompileExpressions(Task& task);
/// Whether the target is one point in the world, which a user may drag.
bool hasPointTarget(const Term& term);

/// Throws InputError for a task that the optimisers cannot take: one too long, with nothing to drive or to
/// achieve, or with a term whose parts do not fit together.
void checkTask(const Task& task, const SourceLocation& where = {});

/// The seconds between the instants at which outcomes look at a term: a physics step, or an action's
/// interval.
double judgedEvery(const Task& task, const Term& term);

/// A sentence if its span holds no instant of the motion, so that it can have no effect.
std::optional<std::string> whyIdle(const Task& task, const Term& term);
std::optional<std::string> whyIdle(const Task& task, const Outcome& outcome);
/// Of the first such term or outcome.
std::optional<std::string> whyAnyIdle(const Task& task);

}  // namespace kinegraph

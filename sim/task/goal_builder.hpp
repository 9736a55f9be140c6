// Builds the task of a goal. Each kind of goal has a file of its own.
#pragma once

#include "sim/task/anatomy.hpp"
#include "sim/task/free_path.hpp"
#include "sim/task/goal.hpp"
#include "sim/task/host_robot.hpp"

namespace kinegraph {

class Arm;
struct Hand;
struct Load;
struct Pick;
struct Squeeze;

inline Track constant(std::vector<double> values) { return {.values = std::move(values)}; }
double roundedToTwoDigits(double value);
void checkPositions(const Model& model, const std::vector<double>& qpos, const std::string& flag);

/// The length by which a robot's paces and errors are judged, and the speed and the time that go with it.
double size(const Stance& stance);
double naturalPace(const Stance& stance);
double naturalTime(const Stance& stance);
inline bool isBiped(const Stance& stance) { return stance.feet.size() == 2; }
/// By foot, in periods: a walk on two, a trot on four, a tripod on six.
std::vector<double> alternatingPhases(const Stance& stance);
/// An expression that is 1 under a command, and else `still`.
std::string whileSent(double still);

/// Of a distance, for each metre and second.
constexpr double kPull = 30;
/// A term that draws as hard from any distance.
Term pull(const char* name, std::vector<int> stages, double weight = kPull);
/// For an expression, to a tenth of a millimetre.
std::string listOf(const Vec3d& v);

/// A foot is all of its body, and whatever else is as low as its sole.
struct Feet {
  std::vector<int> bodies, soles;
  double bottom;
};

class GoalBuilder {
 public:
  GoalBuilder(std::shared_ptr<const Model> model, const Goal& goal);

  Task build();

 private:
  // goal.cpp
  void add(Term term) { addTerm(task_, std::move(term)); }
  /// The same, with an expression as its residual.
  void add(Term term, const std::string& expression);
  /// Makes it a constraint with the same bounds in every row.
  void bound(const std::string& term, double low, double high, double margin);
  std::string nameOf(FrameId frame) const;
  std::string namesOf(const std::vector<FrameId>& parts) const;
  void expectAtEnd(const std::string& term, double within);
  void expectOnAverage(const std::string& term, double within, Measure measure);
  void chooseActions(const std::vector<double>& qpos);
  /// Before the motors, unless the task is for a policy or the integrator rules them out.
  void useServos(const std::vector<double>& qpos);
  void spareEffort();
  /// The geoms that can collide and are not the robot's.
  std::vector<FrameId> surroundings() const;
  /// Those nearest the robot, where a scene has more than a constraint can afford to watch.
  std::vector<FrameId> nearSurroundings();

  // goal_standing.cpp
  void forward();
  void stand();
  void reachStanding();
  Stance keepStanding(const std::vector<double>& qpos, bool strides = false);
  void keepPosture(const std::vector<int>& limbs, const std::vector<double>& qpos);
  void keepBalance(const Stance& stance);
  void expectToStayUp(const Stance& stance);
  bool turnsFreely() const;
  void face(const Stance& stance);
  void alternateFeet(const Stance& stance);
  void walkLikeAMachine(const Stance& stance);
  bool bearsFoot(const Stance& stance, int body) const;
  Feet feetOf(const Stance& stance) const;
  void searchOnSoles(const Feet& feet);
  void keepFeetApart(const Stance& stance, const std::vector<FrameId>& feet, double weight);

  // goal_joystick.cpp
  void joystick();
  /// A task that trains for a real machine: what it sees, and how it may differ from its model.
  void trainForAMachine(const Stance& stance);
  void followCommands(const Stance& stance);
  void moveCalmly(const Stance& stance);
  void keepQuiet(const Stance& stance);

  // goal_stepping.cpp
  void stepInTime(const Stance& stance);
  void bendKnees(const Stance& stance, const std::vector<double>& qpos);
  void placeSteps(const Stance& stance);
  std::vector<FrameId> footFrames(const Stance& stance) const;
  /// For each foot, how far it is above where it stands.
  std::string footLifts(const Stance& stance) const;

  // goal_track.cpp
  void track();
  void trackRoot(const Track& positions, const Stance& stance);

  // goal_arm.cpp
  void reach();
  void pose();
  FrameId farEnd() const;
  Vec3d someTarget(const FrameId& frame);
  void keepClear(FrameId frame, const Vec3d& target, double length);
  double poseTolerance(const std::vector<double>& qpos) const;
  void holdPose(const std::vector<double>& qpos);
  void keepOffStops(const std::vector<double>& qpos);

  // goal_move.cpp
  void move();
  std::string pointOf(FrameId frame, const Vec3d& local) const;
  /// Returns its number.
  int addStage(const std::string& name, const std::string& until, const std::string& during = "",
               int otherwise = 0);
  /// Lengthens a horizon that was not asked for.
  void allowTimeFor(const std::vector<Path>& ways);
  /// With an empty hand.
  double secondsFor(const Hand& hand, const Path& way);
  /// The stage in which the arm follows it; none for an empty way. A hand with a load has the condition
  /// `held`.
  std::vector<int> followWay(const std::string& name, const Hand& hand, const Path& way,
                             const std::string& held = "", int otherwise = 0);
  void setFingers(const Hand& hand, const std::string& name, const std::vector<double>& controls,
                  std::vector<int> stages);
  /// `pulled` has the stages in which a steady pull leads the hand.
  void moveGently(const Hand& hand, const Load& load, const std::vector<int>& pulled);

  // goal_carry.cpp
  void carry(const Hand& hand, const Load& load, const Pick& pick, const Squeeze& squeeze);

  // goal_push.cpp
  void push(const Hand& hand, const Load& load, Arm& arm);

  // goal_handle.cpp
  void cup(const Hand& hand, const Load& load);
  void handle(const Hand& hand, const Load& load);

  const Model& model_;
  const Goal& goal_;
  HostRobot robot_;
  Anatomy anatomy_;
  Task task_;
  std::vector<double> startControls_;  // that hold the start; may be empty
  std::vector<MocapMotion> mocap_;
  int carried_ = kNone;
};

}  // namespace kinegraph

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/task/task.hpp"

namespace kinegraph {

enum class GoalKind { Forward, Stand, Reach, Pose, Move, Joystick, Track };
constexpr std::array kGoalNames{"forward", "stand", "reach", "pose", "move", "joystick", "track"};

/// What the goal flags say. Whatever is left out is found by looking at the model.
struct Goal {
  std::optional<GoalKind> kind;
  std::optional<double> seconds;
  std::optional<double> speed;    // forward: m/s along +x; joystick: the fastest
  std::optional<double> heading;  // forward: radians from +x, in place of that
  std::string frame;              // reach: a site or body; move: the hand
  std::vector<double> target;     // reach, move: x y z
  std::string object;             // move: a body
  std::vector<double> turn;       // move: w x y z
  std::vector<double> qpos;       // pose
  std::string keyframe;           // pose
  std::optional<double> rough;    // joystick: metres, of the bumps that `openProblem` adds to the floor
  std::string motion;             // track: a saved run, a clip or a table
  std::vector<double> startQpos;
  std::string startKeyframe;
  std::optional<std::vector<MocapMotion>> mocap;  // else reach and pose steer those that are welded
  bool improvise = false;                         // reach: choose a frame or a target that is left out
  bool forPolicy = false;                         // so it has nothing that needs a clock

  /// Whether it says what to do, and not only from where and for how long.
  bool named() const {
    return kind || speed || heading || !object.empty() || !turn.empty() || !frame.empty() ||
           !target.empty() || !qpos.empty() || !keyframe.empty() || !motion.empty() || rough;
  }
};

/// Its own kind, or the one that its flags belong to. Else a robot that can travel goes forward, and any
/// other reaches.
GoalKind kindOfGoal(const Model& model, const Goal& goal);

/// Builds a task by looking at the model. Throws InputError for a goal that does not suit the model.
Task taskForGoal(std::shared_ptr<const Model> model, const Goal& goal);

/// Still, at qpos0.
State restState(const Model& model);

/// The first state that the goal's flags ask for, if any do.
std::optional<State> requestedStart(const Model& model, const Goal& goal);
/// The model, with its mocap bodies where the first keyframe that the flags ask for has them.
std::shared_ptr<const Model> withRequestedMocap(std::shared_ptr<const Model> model, const Goal& goal);

}  // namespace kinegraph

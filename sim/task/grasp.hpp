// Where a gripper takes hold of an object, and the ways there and onwards.
#pragma once

#include "sim/task/arm.hpp"

namespace kinegraph {

/// Its vectors are in the world, at the start.
struct Grasp {
  Vec3d centre;         // of the load, between the fingers
  Vec3d across, ahead;  // along which the fingers meet, and the hand points
  bool round;           // the load is as wide whichever way they meet
  double width;
  double depth;  // by which the fingertips pass the centre; negative on a tall load
  double hover;  // how far back the hand waits
  Posed hand;
};

struct Pick {
  Grasp grasp;
  double lift = 0;  // metres by which the load rises before it moves on
  /// In joint space, to where the hand waits and from where the load is lifted. Each is empty if a pull in a
  /// straight line does as well, or no way was found.
  Path approach, crossing;
};

/// Of the grasps that fit the hand, the one nearest to how it is held with which the arm gets furthest.
std::optional<Pick> planPick(const Task& task, const Hand& hand, const Load& load, Arm& arm);

}  // namespace kinegraph

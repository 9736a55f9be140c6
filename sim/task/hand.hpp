// A robot's hand and how it closes, found by looking at the model and by trying its actuators.
#pragma once

#include "sim/task/load.hpp"
#include "sim/task/task.hpp"

namespace kinegraph {

/// Fingers that close on each other. Its vectors are in the hand's frame.
struct Gripper {
  std::vector<double> open, closed;          // for each of the hand's controls
  std::vector<int> positions;                // in qpos, of the fingers' joints
  std::vector<double> openPose, closedPose;  // qpos
  Vec3d across;                              // along which the fingers meet
  double opening, length;                    // metres between them, and from the palm to their tips
};

struct Hand {
  FrameId frame;
  int link;                         // the body that bears the frame and all the fingers
  std::vector<int> controls;        // that move its fingers and nothing else
  std::vector<int> geoms;           // that can collide, of the hand and its fingers
  std::vector<FrameId> fingertips;  // the last link of each finger
  Vec3d tip, ahead;  // its foremost point when closed, and the way that it points; in its frame
  std::optional<Gripper> gripper;
};

/// Of the robot's bodies from which several limbs branch, that nearest the point; or nothing.
std::optional<FrameId> findPalm(const Task& task, int root, const Vec3d& near);

/// For a task that has its start and its actions.
Hand handAt(const Task& task, FrameId frame);

struct Squeeze {
  std::vector<double> controls;  // for each of the hand's
  bool firm;                     // it bears several times the load's weight
};

/// A gentle one with which a gripper at `pose` holds the load firmly, by trying them; else the hardest.
/// Nothing, if the load falls out even then.
std::optional<Squeeze> squeezeFor(const Task& task, const Hand& hand, const Load& load, const Posed& pose,
                                  double width);

}  // namespace kinegraph

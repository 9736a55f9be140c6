// A robot's hand and how it closes, found by looking at the model and by trying its actuators.
#pragma once

#include "sim/task/task.hpp"

namespace kinegraph {

/// Fingers that close on each other. Its vectors are in the hand's frame.
struct Gripper {
  std::vector<double> open, closed;  // for each of the hand's controls
  Vec3d across;                      // along which the fingers meet
  double opening, length;            // metres between them, and from their bases to their tips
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

}  // namespace kinegraph
